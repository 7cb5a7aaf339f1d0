"""The studio's HTTP interface, which only its own page uses. No request names a file."""

import base64
import tempfile
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from voiceclust.errors import VoiceclustError
from voiceclust.studio.corrections import Span
from voiceclust.studio.prompter import MAX_SENTENCE_CHARACTERS
from voiceclust.studio.session import ABANDONED, READING, TEST, Session
from voiceclust.web.app import json_object, make_app, page_routes

MAX_TAKE_SECONDS = 55  # The page stops a take here, since a build would cut one of a minute into sentences.
_MOST_SECONDS = MAX_TAKE_SECONDS + 10  # A browser may stop it late.
MAX_SPOKEN_CHARACTERS = 1000
_LOWEST_RATE, _HIGHEST_RATE = 8000, 192_000
_BODY_LIMIT = 4 * _HIGHEST_RATE * _MOST_SECONDS
_MOST_SPANS = 2000


def studio_app(session: Session) -> Starlette:
    def require_own_page(request: Request) -> None:
        """A tab may still be open from another folder's studio, which had the same address."""
        if request.query_params.get("studio") != session.settings.given["id"]:
            raise HTTPException(409, "this page belongs to the studio of another folder; reload it")

    def action(path: str, act: Callable[[dict], dict | None]) -> Route:
        """The answer has what `act` returns, and the new state."""

        async def answer(request: Request) -> Response:
            require_own_page(request)
            body = await json_object(request)
            return await run_in_threadpool(
                lambda: JSONResponse((act(body) or {}) | {"state": session.state()})
            )

        return Route(path, answer, methods=["POST"])

    async def add_take(request: Request) -> Response:
        require_own_page(request)
        try:
            arguments = _take_of(await request.body(), dict(request.query_params))
        except VoiceclustError as error:
            # The page keeps a take and sends it again after any error but this one.
            raise HTTPException(422, str(error)) from None
        take = await run_in_threadpool(session.add_take, *arguments)
        return JSONResponse({"take": asdict(take), "state": await run_in_threadpool(session.state)})

    def say(body: dict) -> dict:
        if not isinstance(text := body.get("text"), str) or len(text) > MAX_SPOKEN_CHARACTERS:
            raise VoiceclustError(f"give a text of at most {MAX_SPOKEN_CHARACTERS:,} characters")
        sound, words, unreadable = session.say(text)
        return {"sound": base64.b64encode(sound).decode(), "words": words, "unreadable": unreadable}

    def sound_of_take(request: Request) -> Response:
        return Response(session.sound_of(request.path_params["name"]), media_type="audio/flac")

    def packed_voice(request: Request) -> Response:
        require_own_page(request)
        with tempfile.TemporaryDirectory() as folder:
            session.pack(path := Path(folder, "packed.voice"))
            return Response(path.read_bytes(), media_type="application/octet-stream")

    page = page_routes(
        "voiceclust.studio",
        "studio.html",
        name=session.folder.name,
        studio=session.settings.given["id"],
        language=session.settings.language or "",
        max_sentence=MAX_SENTENCE_CHARACTERS,
        max_spoken=MAX_SPOKEN_CHARACTERS,
        max_seconds=MAX_TAKE_SECONDS,
    )
    routes = [
        action("/state", lambda _: None),
        Route("/takes", add_take, methods=["POST"]),
        Route("/takes/{name}", sound_of_take),
        action("/use", lambda body: session.use(_line(body, "take"))),
        action("/set-aside", lambda body: session.set_aside(_line(body, "take"))),
        action("/want", lambda body: session.want(_line(body, "sentence"))),
        action("/skip", lambda body: session.skip(_line(body, "sentence"))),
        action("/say", say),
        action("/choices", lambda body: session.choices_for(_line(body, "word"))),
        action("/ban", lambda body: session.ban(_line(body, "word"), _spans(body.get("spans")))),
        action(
            "/pronounce", lambda body: session.pronounce(_line(body, "word"), _line(body, "pronunciation"))
        ),
        action("/undo", lambda _: session.undo()),
        Route("/voice", packed_voice, methods=["POST"]),
    ]
    return make_app([*routes, *page], body_limit=_BODY_LIMIT)


def _line(values: dict[str, Any], name: str) -> str:
    """A text on one line, with no tab or control character that could break a row of a file."""
    value = values.get(name)
    if not isinstance(value, str) or len(value) > MAX_SPOKEN_CHARACTERS:
        raise VoiceclustError(f"the {name} must be a text of at most {MAX_SPOKEN_CHARACTERS:,} characters")
    if not (words := "".join(max(character, " ") for character in value).split()):
        raise VoiceclustError(f"the {name} is empty")
    return " ".join(words)


def _spans(rows: Any) -> list[Span]:
    try:
        return [(str(name), float(start), float(end)) for name, start, end in rows[:_MOST_SPANS]]
    except (TypeError, ValueError, KeyError, OverflowError):
        raise VoiceclustError("the spans must be rows of a recording, a start and an end") from None


def _take_of(body: bytes, query: dict[str, str]) -> tuple[np.ndarray, int, str, str, str]:
    """The arguments of `add_take`. The body has one channel of 32-bit floats."""
    rate, purpose = _line(query, "rate"), _line(query, "purpose")
    if not (rate.isdecimal() and _LOWEST_RATE <= int(rate) <= _HIGHEST_RATE):
        raise VoiceclustError(f"the sampling rate must be from {_LOWEST_RATE:,} to {_HIGHEST_RATE:,} Hz")
    if purpose not in (READING, TEST, ABANDONED):
        raise VoiceclustError(f"the purpose must be {READING}, {TEST} or {ABANDONED}")
    samples = np.frombuffer(body, "<f4", len(body) // 4)
    if not int(rate) / 10 <= len(samples) <= int(rate) * _MOST_SECONDS or not np.isfinite(samples).all():
        raise VoiceclustError(f"a take must hold from 0.1 to {MAX_TAKE_SECONDS} seconds of sound")
    return samples.clip(-1, 1), int(rate), _line(query, "text"), _line(query, "upload"), purpose
