"""Wyoming, the protocol of Home Assistant.

A client sends a whole text in `synthesize`, or a text as it is written between `synthesize-start` and
`synthesize-stop`. After an error the connection is closed, since older clients wait for nothing else.
"""

import asyncio
import socket
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass

from wyoming.audio import AudioChunk, AudioStart, AudioStop
from wyoming.error import Error
from wyoming.event import Event, async_read_event, async_write_event
from wyoming.info import Attribution, Describe, Info, TtsProgram, TtsVoice
from wyoming.ping import Ping, Pong
from wyoming.tts import Synthesize, SynthesizeChunk, SynthesizeStart, SynthesizeStop, SynthesizeStopped

from voiceclust import __version__
from voiceclust.errors import VoiceclustError
from voiceclust.formats.audio_stream import RAW
from voiceclust.server.messages import Chunk, OpenVoice, Order, WorkerError
from voiceclust.server.pool import MOST_REQUEST_BYTES, Pool, check_length
from voiceclust.synthesis.screen_reader.voice_list import language_fit
from voiceclust.text.ssml.reader import looks_like_ssml

_SAMPLE_BYTES = 2
_CHUNK_BYTES = 8192 * _SAMPLE_BYTES
_SECONDS_TO_READ_ERROR = 2


@asynccontextmanager
async def wyoming_server(pool: Pool, listener: socket.socket) -> AsyncIterator[None]:
    """Answer on a socket for as long as the block lasts."""
    clients: set[asyncio.Task[None]] = set()

    def welcome(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        task = asyncio.create_task(_Client(pool, reader, writer).run())
        clients.add(task)
        task.add_done_callback(clients.discard)

    def protocol() -> asyncio.StreamReaderProtocol:
        return asyncio.StreamReaderProtocol(_BoundedReader(MOST_REQUEST_BYTES), welcome)

    server = await asyncio.get_running_loop().create_server(protocol, sock=listener)
    try:
        yield
    finally:
        server.close()
        for task in clients:
            task.cancel()
        await asyncio.gather(*clients, return_exceptions=True)


class _BoundedReader(asyncio.StreamReader):
    """The library would read an event of whatever length its header states."""

    async def readexactly(self, n: int) -> bytes:
        if n > MOST_REQUEST_BYTES:
            raise OverflowError(f"an event has {n:,} bytes; the limit is {MOST_REQUEST_BYTES:,}")
        return await super().readexactly(n)


@dataclass
class _TextStream:
    """A text that is still being written."""

    voice: OpenVoice
    ssml: bool
    waiting: str = ""  # This has not been spoken yet.
    characters: int = 0


class _Client:
    def __init__(self, pool: Pool, reader: asyncio.StreamReader, writer: asyncio.StreamWriter):
        self._pool, self._reader, self._writer = pool, reader, writer
        self._stream: _TextStream | None = None

    async def run(self) -> None:
        try:
            with suppress(OSError, asyncio.IncompleteReadError):  # The client has gone.
                try:
                    while (event := await self._next_event()) is not None:
                        await self._answer(event)
                except (VoiceclustError, WorkerError) as error:
                    await self._refuse(error)
        finally:
            self._writer.close()

    async def _next_event(self) -> Event | None:
        with _reading():
            event = await async_read_event(self._reader)
            if event is not None:
                event.data = {**event.data}  # It must be an object.
        if event is None and not self._reader.at_eof():  # The library gives None for bad JSON too.
            raise VoiceclustError(
                f"an event must begin with a line of JSON, of at most {MOST_REQUEST_BYTES:,} bytes"
            )
        return event

    async def _answer(self, event: Event) -> None:
        """Events of other kinds are passed over, as the protocol asks."""
        stream = self._stream
        if Describe.is_type(event.type):
            await self._send(_info(self._pool.voices).event())
        elif Ping.is_type(event.type):
            await self._send(Pong(_text_of(event) if event.data.get("text") else None).event())
        elif Synthesize.is_type(event.type) and stream is None:  # In a stream it only repeats the text.
            voice, text = self._voice_of(event), _text_of(event)
            async with self._pool.speaking(_order(voice, text, _is_ssml(event))) as chunks:
                await self._send(AudioStart(voice.sample_rate, _SAMPLE_BYTES, 1).event())
                await self._send_sound(voice, chunks)
            await self._send(AudioStop().event())
        elif SynthesizeStart.is_type(event.type):
            self._stream = stream = _TextStream(self._voice_of(event), _is_ssml(event))
            await self._send(AudioStart(stream.voice.sample_rate, _SAMPLE_BYTES, 1).event())
        elif SynthesizeChunk.is_type(event.type):
            await self._add_text(self._open_stream(event), _text_of(event))
        elif SynthesizeStop.is_type(event.type):
            stream, self._stream = self._open_stream(event), None
            await self._speak_part(stream, stream.waiting)
            await self._send(AudioStop().event())
            await self._send(SynthesizeStopped().event())

    def _open_stream(self, event: Event) -> _TextStream:
        if self._stream is None:
            raise VoiceclustError(f"{event.type} needs a synthesize-start before it")
        return self._stream

    async def _add_text(self, stream: _TextStream, text: str) -> None:
        stream.characters += len(text)
        check_length(stream.characters)
        stream.waiting += text
        if not (stream.ssml or looks_like_ssml(stream.waiting)):  # SSML can be checked only when it is whole.
            ready, stream.waiting = await self._pool.whole_sentences(stream.voice, stream.waiting)
            await self._speak_part(stream, ready)

    async def _speak_part(self, stream: _TextStream, text: str) -> None:
        if text:
            order = _order(stream.voice, text, stream.ssml)._replace(may_be_silent=True)
            async with self._pool.speaking(order) as chunks:
                await self._send_sound(stream.voice, chunks)

    async def _send_sound(self, voice: OpenVoice, chunks: AsyncIterator[Chunk]) -> None:
        async for chunk in chunks:
            for start in range(0, len(chunk.sound), _CHUNK_BYTES):
                sound = chunk.sound[start : start + _CHUNK_BYTES]
                await self._send(AudioChunk(voice.sample_rate, _SAMPLE_BYTES, 1, sound).event())

    def _voice_of(self, event: Event) -> OpenVoice:
        with _reading():
            wanted = event.data.get("voice") or {}
            if wanted.get("name"):
                return self._pool.voice(wanted["name"])
            language = wanted.get("language") or ""
            return max(self._pool.voices, key=lambda voice: language_fit(voice.language or "und", language))

    async def _send(self, event: Event) -> None:
        await async_write_event(event, self._writer)

    async def _refuse(self, error: Exception) -> None:
        code = "invalid-request" if isinstance(error, VoiceclustError) else "server-error"
        await self._send(Error(str(error), code).event())
        self._writer.write_eof()
        # To close with unread input would reset the connection, and the client could lose the error.
        async with asyncio.timeout(_SECONDS_TO_READ_ERROR):
            while await self._reader.read(_CHUNK_BYTES):
                pass


@contextmanager
def _reading() -> Iterator[None]:
    """The library checks no types, so a malformed event shows itself as one of these errors."""
    try:
        yield
    except OverflowError as error:
        raise VoiceclustError(str(error)) from None
    except (AttributeError, KeyError, TypeError, RecursionError):
        raise VoiceclustError("an event lacks a field, or has one of the wrong type") from None


def _text_of(event: Event) -> str:
    with _reading():
        return event.data["text"].encode(errors="replace").decode()  # JSON can spell half of a character.


def _is_ssml(event: Event) -> bool:
    return event.data.get("text_format") == "ssml"


def _order(voice: OpenVoice, text: str, ssml: bool) -> Order:
    return Order(voice.name, text, RAW, ssml=ssml or looks_like_ssml(text))


def _info(voices: list[OpenVoice]) -> Info:
    maker = Attribution("voiceclust", "")
    # Home Assistant shows a voice's description as its name.
    listed = [
        TtsVoice(voice.name, maker, True, voice.name, None, [voice.language or "und"]) for voice in voices
    ]
    program = TtsProgram("voiceclust", maker, True, "Voices built with voiceclust", __version__, listed)
    program.supports_synthesize_streaming = True
    return Info(tts=[program])
