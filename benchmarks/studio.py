"""How soon the studio answers with 20 minutes recorded, and how well it judges takes of real speech.

`speed` starts the real command and sends it takes over HTTP, at 48 kHz as a browser does. `verdicts` reads sentences
into an empty studio, each one rightly and also with each kind of fault.
"""

import re
import shutil
import subprocess
import time
import warnings
from collections import Counter, defaultdict
from contextlib import closing

import httpx
import numpy as np
import psutil

from benchmarks.corpora import prompts
from benchmarks.harness import places_from_arguments, voiceclust
from benchmarks.transcribed import spoken_words
from voiceclust.formats.audio import read_audio
from voiceclust.studio.judging import judge
from voiceclust.studio.session import READING, Session
from voiceclust.studio.takes import Takes

RATE = 48_000
MINUTES, TRIALS = 20, 10
SENTENCES_JUDGED = 60


def russian_sentences(places):
    folder = places.russian()
    return [
        (folder / f"wav/{name}.wav", text) for name, text in prompts(folder / "etc/txt.done.data").items()
    ]


def english_sentences(places):
    sounds = sorted((places.shared / "data/ljspeech/lj100").glob("*.flac"))
    texts = {
        path: " ".join(word for word, _ in spoken_words(path.with_suffix(".TextGrid"))) for path in sounds
    }
    return [(path, text) for path, text in texts.items() if "<unk>" not in text]


def as_take(path):
    """A recording with the margins that the page adds, in a quiet room."""
    samples = np.pad(read_audio(path, RATE), RATE * 4 // 10)
    samples *= 0.5 / np.abs(samples).max()
    return with_noise(samples, -70)


def with_noise(samples, decibels):
    noise = np.random.default_rng(len(samples)).normal(0, 10 ** (decibels / 20), len(samples))
    return (samples + noise).astype(np.float32)


def new_folder(places, name, sentences):
    """An empty folder, and a list of the sentences to read."""
    shutil.rmtree(folder := places.work / name, ignore_errors=True)
    rows = "".join(f"{path.stem}|{text}\n" for path, text in sentences)
    (listing := places.work / f"{name}.csv").write_text(rows, encoding="utf-8")
    return folder, listing


def speed(places):
    sentences = russian_sentences(places)
    folder, listing = new_folder(places, "studio-speed", sentences)
    takes, waiting, seconds = Takes(folder, None), iter(sentences), 0
    while seconds < 60 * MINUTES:
        path, text = next(waiting)
        takes.use(take := takes.save(as_take(path), RATE, text, path.stem))
        seconds += take.seconds
    command = voiceclust("studio", folder, "--language", "ru", "--text", listing, "--port", 0)
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = re.search(r"http\S+", server.stdout.readline())[0]
            with httpx.Client(base_url=address, timeout=600, trust_env=False) as client:
                timed = Stopwatch(psutil.Process(server.pid), start)
                time_a_session(client, waiting, timed)
        finally:
            server.terminate()
    print(
        f"\n| with {seconds / 60:.0f} minutes recorded | median, s | worst, s | median CPU, s |\n|---|--:|--:|--:|"
    )
    for name, rows in timed.rows.items():
        wall, cpu = np.transpose(rows)
        print(f"| {name} | {np.median(wall):.2f} | {wall.max():.2f} | {np.median(cpu):.2f} |")


class Stopwatch:
    """Notes the wall time and the server's CPU time since the last `restart`."""

    def __init__(self, server, start):
        self.server, self.start, self.rows = server, np.array([start, 0]), defaultdict(list)

    def now(self):
        return np.array([time.perf_counter(), sum(self.server.cpu_times()[:2])])

    def restart(self):
        self.start = self.now()

    def note(self, name):
        self.rows[name].append(self.now() - self.start)


def time_a_session(client, sentences, timed):
    query = {"studio": re.search(r'name="studio" content="(\w+)"', client.get("/").text)[1]}

    def act(path, **body):
        return client.post(path, params=query, json=body).raise_for_status().json()

    def wait_until(is_done):
        while not is_done(voice := act("/state")["state"]["voice"]):
            assert not voice["fault"], voice["fault"]
            time.sleep(0.05)

    def record():
        path, text = next(sentences)
        take = query | {"rate": RATE, "text": text, "upload": path.stem, "purpose": READING}
        sound = as_take(path).tobytes()
        timed.restart()
        return client.post("/takes", params=take, content=sound).raise_for_status().json()

    timed.note("the page answers, after the command starts")
    wait_until(lambda voice: not voice["is_busy"])
    timed.note("the voice is ready, after the command starts")
    for _ in range(TRIALS):
        before = act("/state")["state"]["voice"]["recordings"]
        assert record()["take"]["in_use"]
        timed.note("a take is saved and judged")
        wait_until(lambda voice, before=before: voice["recordings"] > before)
        timed.note("a take is in the voice")
        text = " ".join(next(sentences)[1].split()[:8])
        timed.restart()
        word = max(act("/say", text=text)["words"], key=lambda word: len(word["text"]))
        timed.note("eight words are heard")
        for name, path, change in [
            ("other units are heard", "/ban", {"word": word["text"], "spans": word["spans"]}),
            (
                "another pronunciation is heard",
                "/pronounce",
                {"word": word["text"], "pronunciation": "молоко"},
            ),
            ("an undoing is heard", "/undo", {}),
        ]:
            timed.restart()
            act(path, **change)
            act("/say", text=text)
            timed.note(name)
    record()
    for _ in range(TRIALS):
        record()
        timed.note("a take is saved and judged, during a build")
    wait_until(lambda voice: not voice["is_busy"])
    timed.restart()
    client.post("/voice", params=query).raise_for_status()
    timed.note("the voice is packed and downloaded")


def spoilt(samples, text, other_text):
    """Each fault's name, with the samples, the text, and the verdict that it should get."""
    loud = np.flatnonzero(np.abs(samples) > 0.25)
    words, others = text.split(), sorted(other_text.split(), key=len)
    middle = len(words) // 2
    yield "12 dB above full scale", (samples * 8).clip(-1, 1), text, "clipped"
    yield "30 dB quieter", samples / 32, text, "too quiet"
    yield "noise about 15 dB below the speech", with_noise(samples, -33), text, "noisy"
    yield "stopped in a loud syllable", samples[: loud[-1]], text, "cut off at the end"
    yield "another sentence", samples, other_text, "misread"
    yield "three words left out", samples, " ".join(words[:middle] + others[-3:] + words[middle:]), "misread"
    yield (
        "one word changed",
        samples,
        " ".join([*words[:middle], others[-1], *words[middle + 1 :]]),
        "misread",
    )


def verdicts(places):
    warnings.simplefilter("ignore")
    for language, sentences in (("en-us", english_sentences(places)), ("ru", russian_sentences(places))):
        sentences = sentences[: SENTENCES_JUDGED + 1]
        folder, listing = new_folder(places, f"studio-{language}", sentences)
        trials = Takes(new_folder(places, "studio-trials", [])[0], None)
        right, aside, tried = Counter(), Counter(), Counter()
        with closing(Session(folder, [listing], language, None)) as session:
            for number, (path, text) in enumerate(sentences[:-1]):
                samples = as_take(path)
                if (aligner := session.growing.aligner) and number % 2:
                    for name, sound, said, expected in spoilt(samples, text, sentences[number + 1][1]):
                        take = trials.save(sound, RATE, said, name)
                        found = judge(trials.sound_of(take), said, session.settings.front_end, aligner)
                        right[name] += expected in [problem["kind"] for problem in found["problems"]]
                        aside[name] += bool(found["problems"])
                        tried[name] += 1
                take = session.add_take(samples, RATE, text, path.stem, READING)
                right["no fault"] += take.in_use
                tried["no fault"] += 1
                aside["no fault"] += not take.in_use
                while session.growing.is_busy:
                    time.sleep(0.05)
        print(f"\n| takes in {language} | tried | set aside | with the right verdict |\n|---|--:|--:|--:|")
        for name in tried:
            print(f"| {name} | {tried[name]} | {aside[name]} | {right[name]} |")


if __name__ == "__main__":
    PARTS = {"speed": speed, "verdicts": verdicts}
    chosen_places, parts = places_from_arguments(__doc__, PARTS)
    for part in parts:
        PARTS[part](chosen_places)
