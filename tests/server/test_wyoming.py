"""The server as the client of the `wyoming` package sees it, used as Home Assistant uses it."""

import asyncio
import socket

import pytest
from wyoming.audio import AudioChunk, AudioStart
from wyoming.client import AsyncTcpClient
from wyoming.error import Error
from wyoming.event import Event, read_event
from wyoming.info import Describe, Info
from wyoming.ping import Ping
from wyoming.tts import Synthesize, SynthesizeChunk, SynthesizeStart, SynthesizeStop, SynthesizeVoice

TEXT = "Good morning, Dr. Lee. The boat leaves at 9. Be there!"


async def events_up_to(client, last_type):
    events = []
    while not events or events[-1].type != last_type:
        events.append(await asyncio.wait_for(client.read_event(), 60))
    return events


async def exchange(server, sent, last_type):
    async with AsyncTcpClient("127.0.0.1", server.wyoming) as client:
        for one in sent:
            await client.write_event(one if isinstance(one, Event) else one.event())
        return await events_up_to(client, last_type)


def sound_of(events):
    return b"".join(AudioChunk.from_event(event).audio for event in events if AudioChunk.is_type(event.type))


def test_the_voices_are_described(server):
    pong, info = asyncio.run(exchange(server, [Event("unheard-of"), Ping("a"), Describe()], "info"))
    (program,) = Info.from_event(info).tts
    assert (pong.data["text"], program.installed, program.supports_synthesize_streaming) == ("a", True, True)
    assert [(voice.name, voice.languages) for voice in program.voices] == [("demo", ["en"]), ("hmm", ["en"])]


def test_clients_at_once_get_the_samples_of_speak(server, spoken):
    ssml = "Good <break/> day"
    requests = [
        (Synthesize(TEXT), spoken(TEXT)),
        (Synthesize(TEXT, SynthesizeVoice(language="en_GB")), spoken(TEXT)),
        (Synthesize(TEXT, SynthesizeVoice("hmm")), spoken(TEXT, "hmm")),
        (Synthesize(ssml, text_format="ssml"), spoken(ssml, ssml=True)),
    ] * 3

    async def all_at_once():
        return await asyncio.gather(*(exchange(server, [request], "audio-stop") for request, _ in requests))

    for events, (_, expected) in zip(asyncio.run(all_at_once()), requests, strict=True):
        start = AudioStart.from_event(events[0])
        assert (start.rate, start.width, start.channels, sound_of(events)) == (16_000, 2, 1, expected)


def test_streamed_text_is_spoken_before_it_has_ended(server, spoken):
    async def stream():
        async with AsyncTcpClient("127.0.0.1", server.wyoming) as client:
            await client.write_event(SynthesizeStart().event())
            for text in ("Good mor", "ning, Dr. ", "Lee", ". The "):
                await client.write_event(SynthesizeChunk(text).event())
            events = await events_up_to(client, "audio-chunk")
            for one in (SynthesizeChunk("boat leaves at 9. Be there!"), Synthesize(TEXT), SynthesizeStop()):
                await client.write_event(one.event())
            events += await events_up_to(client, "synthesize-stopped")
            await client.write_event(Synthesize("Yes").event())
            return events, await events_up_to(client, "audio-stop")

    events, later = asyncio.run(stream())
    assert (events[0].type, events[-2].type) == ("audio-start", "audio-stop")
    assert (sound_of(events), sound_of(later)) == (spoken(TEXT), spoken("Yes"))


def test_streamed_ssml_is_spoken_when_it_is_whole(server, spoken):
    parts = ["<spe", "ak>Good morning. <sub alias='Come in. ", "Now.'>x</sub></speak>"]
    sent = [SynthesizeStart(), *map(SynthesizeChunk, parts), SynthesizeStop()]
    assert sound_of(asyncio.run(exchange(server, sent, "synthesize-stopped"))) == spoken(
        "".join(parts), ssml=True
    )


@pytest.mark.parametrize(
    ("sent", "cause"),
    [
        ([Synthesize("Yes", SynthesizeVoice("nobody"))], "there is no voice 'nobody'"),
        ([Synthesize("a" * 20_001)], "the limit is 20,000"),
        ([Synthesize("a" * 1_000_000)], "the limit is 260,000"),
        (
            [SynthesizeStart(), SynthesizeChunk("." * 15_000), SynthesizeChunk("." * 15_000)],
            "the limit is 20,000",
        ),
        ([Synthesize("")], "no word to speak"),
        ([SynthesizeChunk("Yes")], "needs a synthesize-start"),
        ([Event("synthesize", {"text": 5})], "wrong type"),
        ([Event("synthesize", {"text": "Yes", "voice": "demo"})], "wrong type"),
        ([Event("synthesize")], "lacks a field"),
    ],
)
def test_a_bad_request_gets_an_error_event(server, sent, cause):
    assert cause in Error.from_event(asyncio.run(exchange(server, sent, "error"))[-1]).text


@pytest.mark.parametrize(
    "line", [b"{oops\n", b"[1]\n", b"POST / HTTP/1.1\r\n", b'{"type": "ping", "data": 1}\n']
)
def test_what_is_no_event_gets_an_error_and_is_disconnected(server, line):
    with (
        socket.create_connection(("127.0.0.1", server.wyoming), 60) as connection,
        connection.makefile("rb") as answer,
    ):
        connection.sendall(line)
        assert (read_event(answer).type, read_event(answer)) == ("error", None)


def test_the_server_goes_on_after_clients_that_vanish(server, spoken):
    for _ in range(3):
        asyncio.run(exchange(server, [Synthesize(f"{TEXT} " * 300)], "audio-chunk"))
    with socket.create_connection(("127.0.0.1", server.wyoming)) as connection:
        connection.sendall(b'{"type": "synthesize", "data_length": 100}\n{"te')
    assert sound_of(asyncio.run(exchange(server, [Synthesize(TEXT)], "audio-stop"))) == spoken(TEXT)
