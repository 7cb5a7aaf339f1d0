import httpx
import pytest
from starlette.responses import JSONResponse
from starlette.routing import Route

from tests.web.serving import serving
from voiceclust import VoiceclustError
from voiceclust.web.app import json_object, make_app, page_routes
from voiceclust.web.listening import listen


async def echo(request):
    return JSONResponse(await json_object(request))


def app(**options):
    routes = [Route("/echo", echo, methods=["POST"]), *page_routes("voiceclust.web", "frame.html")]
    return make_app(routes, body_limit=5000, **options)


@pytest.fixture(scope="module")
def client():
    with serving(app()) as address, httpx.Client(base_url=address, trust_env=False) as client:
        yield client


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 200),
        ({"Host": "localhost:9"}, 200),
        ({"Host": "[::1]:9"}, 200),
        ({"Host": "localhost:9", "Origin": "http://localhost:9"}, 200),
        ({"Sec-Fetch-Site": "same-origin"}, 200),
        ({"Host": "other.example"}, 403),
        ({"Host": "127.0.0.1.other.example", "Sec-Fetch-Site": "same-origin"}, 403),
        ({"Origin": "http://other.example"}, 403),
        ({"Origin": "null"}, 403),
        ({"Host": "localhost:9", "Origin": "http://localhost:10"}, 403),
        ({"Sec-Fetch-Site": "same-site"}, 403),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
    ],
)
def test_only_our_own_names_and_pages_are_answered(client, headers, status):
    response = client.post("/echo", json={"a": "é"}, headers=headers)
    assert response.status_code == status
    assert list(response.json()) == (["a"] if status == 200 else ["error"])
    assert "frame-ancestors 'none'" in response.headers["content-security-policy"]


def test_a_link_opens_the_page_but_not_under_another_name(client):
    assert "assets/web.css" in client.get("/", headers={"Sec-Fetch-Site": "cross-site"}).text
    assert client.get("/", headers={"Host": "other.example"}).status_code == 403


def test_only_assets_are_served(client):
    assert "--accent" in client.get("/assets/base.css").text
    assert client.get("/assets/listen.js").headers["content-type"].startswith("text/javascript")
    assert client.get("/assets/%2e%2e/app.py").status_code == 404


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        (b"{", 400, "not valid JSON"),
        (b"\xff", 400, "not valid JSON"),
        (b'{"a": "\\ud800"}', 400, "not valid JSON"),
        (b"[" * 4000, 400, "not valid JSON"),
        (b"[]", 400, "a JSON object"),
        (b" " * 5001, 413, "5,000 bytes"),
        ([b" " * 3000] * 2, 413, "Too Large"),
    ],
    ids=range(7),
)
def test_a_bad_body_is_told_its_cause(client, body, status, cause):
    response = client.post("/echo", content=body if isinstance(body, bytes) else iter(body))
    assert response.status_code == status
    assert cause in response.json()["error"]["message"]


def test_beyond_the_loopback_address_a_key_is_needed():
    with pytest.raises(VoiceclustError, match="needs a key"):
        app(host="0.0.0.0")
    with (
        serving(app(host="0.0.0.0", key="sesame")) as address,
        httpx.Client(base_url=address, headers={"Host": "speech.example"}, trust_env=False) as client,
    ):
        given = ["", "Bearer wrong", "Basic sesame", "Bearer sesame"]
        answers = [client.post("/echo", json={}, headers={"Authorization": one}) for one in given]
        assert [answer.status_code for answer in answers] == [401, 401, 401, 200]
        assert client.get("/").status_code == 200


def test_a_port_that_cannot_be_had_is_named():
    with listen(0) as taken, pytest.raises(VoiceclustError, match=r"port \d+: Address already in use"):
        listen(taken.getsockname()[1])
    with pytest.raises(VoiceclustError, match="65535"):
        listen(70000)
