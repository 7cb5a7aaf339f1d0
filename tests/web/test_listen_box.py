import base64
import io

import soundfile
from playwright.sync_api import expect
from starlette.responses import JSONResponse
from starlette.routing import Route

from tests.web.serving import serving
from voiceclust import VoiceclustError
from voiceclust.web.app import json_object, make_app, page_routes

PAGE = """{% extends "frame.html" %}{% from "listen.html" import listen_box %}
{% block head %}<script type="module" src="assets/page.js"></script>{% endblock %}
{% block main %}{% call listen_box() %}<select></select>{% endcall %}{% endblock %}"""
SCRIPT = """import { ListenBox } from "./listen.js";
import { ask, blobOfBase64 } from "./requests.js";
new ListenBox({ async speak(text, signal) {
  const answer = await (await ask("speak", { json: { text }, signal })).json();
  return { ...answer, sound: blobOfBase64(answer.sound) };
} });"""


async def speak(request):
    if (await json_object(request))["text"] == "no":
        raise VoiceclustError("cannot read <no>")
    sound = io.BytesIO()
    soundfile.write(sound, [0.0] * 80000, 8000, format="WAV")
    words = [{"offsets": [2, 5], "start": 0, "end": 10}]
    return JSONResponse({"sound": base64.b64encode(sound.getvalue()).decode(), "words": words})


def test_the_box_plays_marks_the_word_and_shows_errors(browser, tmp_path, monkeypatch):
    assets = tmp_path / "box_page" / "assets"
    assets.mkdir(parents=True)
    (assets.parent / "__init__.py").touch()
    (assets / "page.html").write_text(PAGE)
    (assets / "page.js").write_text(SCRIPT)
    monkeypatch.syspath_prepend(tmp_path)
    routes = [Route("/speak", speak, methods=["POST"]), *page_routes("box_page", "page.html")]
    with serving(make_app(routes, body_limit=100)) as address, browser.new_page() as page:
        page.goto(address)
        box = page.get_by_label("Type anything")
        box.fill("😀 <b>!")
        box.press("Enter")
        expect(page.locator(".word.heard")).to_have_text("<b>")
        expect(page.locator(".spoken")).to_have_text("😀 <b>!")
        box.fill("no")
        box.press("Enter")
        expect(page.get_by_role("status")).to_have_text("Cannot read <no>.")
