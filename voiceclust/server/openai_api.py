"""OpenAI's speech API over HTTP, and the front page."""

import base64
import json
from collections.abc import AsyncIterator, Collection
from dataclasses import dataclass
from typing import Any

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse, Response, StreamingResponse
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from voiceclust.errors import VoiceclustError
from voiceclust.formats.audio_stream import MEDIA_TYPES
from voiceclust.server.messages import Chunk, Order, WorkerError
from voiceclust.server.pool import MOST_CHARACTERS, MOST_REQUEST_BYTES, Pool
from voiceclust.synthesis.plan import FASTEST, SLOWEST
from voiceclust.text.ssml.reader import looks_like_ssml
from voiceclust.web.app import json_object, make_app, page_routes

# Many programs offer only these names, so each means the default voice.
_STOCK_VOICES = (
    "alloy", "ash", "ballad", "cedar", "coral", "echo", "fable", "marin", "nova", "onyx", "sage", "shimmer", "verse",
)  # fmt: skip


def http_app(pool: Pool, host: str, key: str | None) -> Starlette:
    async def speech(request: Request) -> Response:
        try:
            return _speech_response(pool, await json_object(request))
        except _FieldError as error:
            return _error_response(400, str(error), error.field)

    voices = [
        {"id": voice.name, "name": voice.name, "language": voice.language, "sample_rate": voice.sample_rate}
        for voice in pool.voices
    ]
    models = [
        {"id": voice.name, "object": "model", "created": 0, "owned_by": "voiceclust"} for voice in pool.voices
    ]

    async def list_voices(_: Request) -> Response:
        return JSONResponse({"voices": voices})

    async def list_models(_: Request) -> Response:
        return JSONResponse({"object": "list", "data": models})

    routes = [
        Route("/v1/audio/speech", speech, methods=["POST"]),
        Route("/v1/audio/voices", list_voices),
        Route("/v1/models", list_models),
        *page_routes("voiceclust.server", "serve.html", limit=MOST_CHARACTERS, needs_key=bool(key)),
    ]
    return make_app(routes, body_limit=MOST_REQUEST_BYTES, host=host, key=key, error_response=_error_response)


class _FieldError(VoiceclustError):
    def __init__(self, field: str, cause: str):
        super().__init__(cause)
        self.field = field


def _error(status: int, message: str, field: str | None = None) -> dict[str, Any]:
    kind = "server_error" if status >= 500 else "invalid_request_error"
    code = "invalid_api_key" if status == 401 else None
    return {"error": {"message": message, "type": kind, "param": field, "code": code}}


def _error_response(status: int, message: str, field: str | None = None) -> Response:
    return JSONResponse(_error(status, message, field), status)


def _speech_response(pool: Pool, body: dict[str, Any]) -> Response:
    """Fields that have no meaning here, such as `instructions`, are passed over. Null is the same as absent."""
    fields = {name: value for name, value in body.items() if value is not None}
    text, speed = fields.get("input"), fields.get("speed", 1)
    if not isinstance(text, str):
        raise _FieldError("input", "'input' must be the text to speak, as a string")
    if type(speed) not in (int, float) or not SLOWEST <= speed <= FASTEST:
        raise _FieldError("speed", f"'speed' must be a number from {SLOWEST} to {FASTEST}")
    granularities = fields.get("timestamp_granularities", [])
    if granularities not in ([], ["word"]):
        raise _FieldError("timestamp_granularities", "'timestamp_granularities' must be [\"word\"]")
    # Plain sound has no place for timings.
    as_events = _choice(fields, "stream_format", ["sse"] if granularities else ["audio", "sse"]) == "sse"
    order = Order(
        _voice_name(pool, fields),
        text,
        _choice(fields, "response_format", MEDIA_TYPES),
        ssml=looks_like_ssml(text),
        rate=speed,
        has_timings=bool(granularities),
    )
    return _SpeechResponse(pool, order, as_events)


def _choice(fields: dict[str, Any], name: str, choices: Collection[str]) -> str:
    """The first choice is the default."""
    value = fields.get(name, next(iter(choices)))
    if not isinstance(value, str) or value not in choices:
        raise _FieldError(name, f"'{name}' must be {' or '.join(choices)}")
    return value


def _voice_name(pool: Pool, fields: dict[str, Any]) -> str:
    """Where the request names no voice of ours, its model may, since the voices are listed as models too."""
    name, names = fields.get("voice"), [voice.name for voice in pool.voices]
    if isinstance(name, dict):
        name = name.get("id", name)
    if name is None or (name in _STOCK_VOICES and name not in names):
        return fields["model"] if fields.get("model") in names else names[0]
    try:
        return pool.voice(name).name
    except VoiceclustError as error:
        raise _FieldError("voice", str(error)) from None


@dataclass(eq=False)
class _SpeechResponse(Response):
    """It makes the first phrase before it sends its status, so that a bad request still gets an error."""

    pool: Pool
    order: Order
    as_events: bool

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        has_begun = False
        try:
            async with self.pool.speaking(self.order) as chunks:
                has_begun = True
                if self.as_events:
                    response = StreamingResponse(_events(chunks), media_type="text/event-stream")
                else:
                    sound = (chunk.sound async for chunk in chunks)
                    response = StreamingResponse(sound, media_type=MEDIA_TYPES[self.order.sound_format])
                await response(scope, receive, send)
        except (VoiceclustError, WorkerError) as error:
            # Once sound has gone out, the connection is closed before its end, and the client sees that.
            if not has_begun:
                status = _status_of(error)
                await _error_response(status, str(error), "input" if status == 400 else None)(
                    scope, receive, send
                )


async def _events(chunks: AsyncIterator[Chunk]) -> AsyncIterator[str]:
    def event(kind: str, fields: dict[str, Any]) -> str:
        return f"data: {json.dumps({'type': kind, **fields})}\n\n"

    try:
        async for chunk in chunks:
            yield event(
                "speech.audio.delta", {"audio": base64.b64encode(chunk.sound).decode(), **chunk.timings}
            )
    except (VoiceclustError, WorkerError) as error:
        yield event("error", _error(_status_of(error), str(error)))
    else:
        yield event(
            "speech.audio.done", {"usage": {"input_tokens": 0, "output_tokens": 0, "total_tokens": 0}}
        )


def _status_of(error: Exception) -> int:
    return 400 if isinstance(error, VoiceclustError) else 500
