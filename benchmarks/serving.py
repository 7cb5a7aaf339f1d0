"""`voiceclust serve` beside Piper's own HTTP server, and under a long load.

Run `python -m benchmarks.serving`. The part `speed` needs `pip install piper-tts flask huggingface_hub`. Both servers
listen on the loopback address, one at a time, and share the machine with the clients.
"""

import hashlib
import http.client
import json
import re
import socket
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from itertools import count
from typing import NamedTuple

import numpy as np
import psutil

import voiceclust as vc
from benchmarks.harness import benchmark_parser, places_from, voiceclust
from benchmarks.speed_latency import PIPER_MODEL, english_sentences, english_voice, packed, texts_from
from voiceclust.formats.audio_output import as_16_bit

HOST = "127.0.0.1"
WAV_HEADER_BYTES, MP3_BYTES_A_SECOND = 44, 8000
SENTENCES_IN_PARAGRAPH = 4
FEW_CLIENTS, MANY_CLIENTS = 4, 50
DROPPED_EVERY = 20  # In the long load, one request in so many is dropped after its first sound.
MEMORY_READINGS = 10


class Server(NamedTuple):
    process: subprocess.Popen
    port: int
    path: str
    body: Callable[[str], dict]

    def family(self):
        parent = psutil.Process(self.process.pid)
        return [parent, *parent.children(recursive=True)]

    def cpu_seconds(self):
        return sum(sum(member.cpu_times()[:2]) for member in self.family())

    def megabytes(self):
        return sum(member.memory_info().rss for member in self.family()) / 1e6

    def ask(self, text, is_dropped=False):
        """On a new connection: the seconds until the first sound, and the whole answer."""
        start = time.perf_counter()
        with closing(http.client.HTTPConnection(HOST, self.port, timeout=120)) as connection:
            connection.request("POST", self.path, json.dumps(self.body(text)).encode())
            answer = connection.getresponse()
            first = answer.read(1000)  # This is more than any header.
            wait = time.perf_counter() - start
            if answer.status != 200:
                raise OSError(f"status {answer.status}: {first}")
            return wait, first if is_dropped else first + answer.read()


@contextmanager
def running(command, **options):
    with subprocess.Popen(command, text=True, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


@contextmanager
def ours(voice, sound_format="wav"):
    with running(voiceclust("serve", voice, "--port", 0), stdout=subprocess.PIPE) as process:
        port = int(re.search(r":(\d+)/", process.stdout.readline())[1])
        yield Server(
            process, port, "/v1/audio/speech", lambda text: {"input": text, "response_format": sound_format}
        )


@contextmanager
def piper(log):
    from huggingface_hub import hf_hub_download

    model, _ = (hf_hub_download("rhasspy/piper-voices", PIPER_MODEL + end) for end in ("", ".json"))
    with socket.create_server((HOST, 0)) as free:
        port = free.getsockname()[1]
    command = [sys.executable, "-m", "piper.http_server", "--host", HOST, "--port", str(port), "-m", model]
    with log.open("w") as output, running(command, stdout=output, stderr=output) as process:
        while "Running on" not in log.read_text():
            if process.poll() is not None:
                sys.exit(log.read_text())
            time.sleep(0.2)
        yield Server(process, port, "/synthesize", lambda text: {"text": text})


def seconds_of(sound):
    if not sound.startswith(b"RIFF"):
        return len(sound) / MP3_BYTES_A_SECOND
    return (len(sound) - WAV_HEADER_BYTES) / int.from_bytes(sound[28:32], "little")


def print_speed(name, server, sentences):
    singles, words, _ = texts_from(sentences)
    starts = range(len(singles), len(sentences), SENTENCES_IN_PARAGRAPH)
    paragraphs = [" ".join(sentences[start : start + SENTENCES_IN_PARAGRAPH]) for start in starts]
    server.ask("One, two.")
    cells = []
    for texts in (words, singles, paragraphs):
        middle, high = 1000 * np.percentile([server.ask(text)[0] for text in texts], [50, 95])
        cells.append(f"{middle:.1f} ({high:.0f})")
    for clients in (1, FEW_CLIENTS):
        start, cpu_start = time.perf_counter(), server.cpu_seconds()
        with ThreadPoolExecutor(clients) as threads:
            sound = sum(threads.map(lambda text: seconds_of(server.ask(text)[1]), sentences))
        cells.append(f"{sound / (time.perf_counter() - start):.0f}")
    cells += [f"{sound / (server.cpu_seconds() - cpu_start):.0f}", f"{server.megabytes():.0f}"]
    print(f"| {name} | {' | '.join(cells)} |", flush=True)


def print_load(server, voice, sentences, seconds):
    """Every answer is compared with what `speak` gives. It returns the number of faults."""
    opened, numbers = vc.open_any_voice(voice), count()
    expected = [hashlib.sha1(as_16_bit(vc.speak(opened, text=text).samples)).digest() for text in sentences]
    waits, lengths, errors, wrong = [], [], [], []

    def client():
        while time.perf_counter() < start + seconds:
            number = next(numbers)
            is_dropped, place = number % DROPPED_EVERY == 0, number % len(sentences)
            # A dropped request has a text that is new, which would show a cache that never stops growing.
            text = f"Number {number}. {sentences[place]} " * 3 if is_dropped else sentences[place]
            try:
                wait, sound = server.ask(text, is_dropped)
            except (OSError, http.client.HTTPException) as error:
                errors.append(error)
                continue
            waits.append(wait)
            lengths.append(seconds_of(sound))
            if not is_dropped and hashlib.sha1(sound[WAV_HEADER_BYTES:]).digest() != expected[place]:
                wrong.append(number)

    memory, start, cpu_start = [server.megabytes()], time.perf_counter(), server.cpu_seconds()
    with ThreadPoolExecutor(MANY_CLIENTS) as threads:
        clients = [threads.submit(client) for _ in range(MANY_CLIENTS)]
        for _ in range(MEMORY_READINGS):
            time.sleep(seconds / MEMORY_READINGS)
            memory.append(server.megabytes())
        for one in clients:
            one.result()
    elapsed, (middle, high) = time.perf_counter() - start, 1000 * np.percentile(waits, [50, 95])
    print(
        f"\n{MANY_CLIENTS} clients for {elapsed:.0f} s: {len(waits):,} answers, {len(errors)} errors",
        *errors[:3],
    )
    print(f"answers that differ from speak: {len(wrong)}")
    print(f"seconds of speech a second: {sum(lengths) / elapsed:.0f}")
    print(f"the server's CPU seconds: {server.cpu_seconds() - cpu_start:.0f}")
    print(f"first sound, ms: {middle:.0f} ({high:.0f})")
    print("MB before the load, and after each tenth:", *(f"{reading:.0f}" for reading in memory))
    return len(errors) + len(wrong)


def main():
    parser = benchmark_parser(__doc__)
    parser.add_argument("--part", nargs="+", choices=["speed", "load"], default=["speed", "load"])
    parser.add_argument("--seconds", type=float, default=300, help="the length of the load (default: 300)")
    options = parser.parse_args()
    places = places_from(options)
    sentences, voice = english_sentences(places), packed(english_voice(places))
    if "speed" in options.part:
        print("The wait for the first sound is in ms: the median and the 95th percentile.")
        print(
            f"| server | word | sentence | paragraph | speech a second | {FEW_CLIENTS} clients | a CPU second | MB |"
        )
        print("|---|--:|--:|--:|--:|--:|--:|--:|")
        for sound_format in ("wav", "mp3"):
            with ours(voice, sound_format) as server:
                print_speed(f"voiceclust, {sound_format}", server, sentences)
        with piper(places.work / "piper-server.log") as server:
            print_speed("Piper, wav", server, sentences)
    if "load" in options.part:
        with ours(voice) as server:
            sys.exit(print_load(server, voice, sentences, options.seconds) > 0)


if __name__ == "__main__":
    main()
