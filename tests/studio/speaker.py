"""A synthetic speaker who reads the demo's sentences, and a studio in a process of its own."""

import re
import subprocess
import sys

import numpy as np

from tests.support import DEMO, ROOT
from voiceclust.formats.audio import read_audio

RATE = 16_000
SENTENCES = (ROOT / "recipes/demo-sentences.txt").read_text().splitlines()


def text_of(*numbers):
    return " ".join(SENTENCES[number] for number in numbers)


def reading(*numbers, before=0.4, after=0.4, noise=2e-4):
    """The samples of some sentences, between two silences and in a quiet room."""
    parts = [read_audio(DEMO / f"demo_{number + 1:03}.flac", RATE) for number in numbers]
    samples = np.pad(np.concatenate(parts), (round(before * RATE), round(after * RATE)))
    samples *= 0.5 / np.abs(samples).max()
    return (samples + np.random.default_rng(numbers[0]).normal(0, noise, len(samples))).astype(np.float32)


def clipped(samples):
    return (samples * 8).clip(-1, 1)


class StudioProcess:
    """The command, as a user starts it. A second start has the same port, and no other option."""

    def __init__(self, folder, *options):
        self.folder, self.errors = folder, folder.parent / "errors.txt"
        self._start("--port", "0", *options)

    def _start(self, *options):
        command = [sys.executable, "-m", "voiceclust", "studio", *map(str, [self.folder, *options])]
        with self.errors.open("a") as errors:
            self.process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=errors, text=True)
        found = re.search(r"http://127\.0\.0\.1:(\d+)/", self.process.stdout.readline())
        assert found, self.errors.read_text()
        self.address, self._port = found[0], found[1]

    def kill(self):
        self.process.kill()
        self.process.communicate()

    def start_again(self):
        self._start("--port", self._port)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.terminate()
        self.process.communicate()
        assert self.errors.read_text() == ""
