"""Analysing one long recording, for the time and the memory that it takes."""

import shutil
import sys
from itertools import cycle

import soundfile

from benchmarks.harness import Job

_SURVEY = """import os, sys
from voiceclust import Executor
from voiceclust.signal.survey import survey_recordings
os.environ["VOICECLUST_CACHE"] = sys.argv[2]
survey_recordings([sys.argv[1]], Executor(1))"""


def jobs(places, size):
    minutes = {"small": 6, "usual": 60, "tenfold": 600}[size]
    path, cache = places.work / f"long-{minutes}.wav", places.work / "long-cache"
    if not path.exists():
        recordings = sorted((places.russian() / "wav").glob("*.wav"))
        with soundfile.SoundFile(path, "w", 16_000, 1) as sound:
            for recording in cycle(recordings):
                sound.write(soundfile.read(recording, dtype="int16")[0])
                if sound.frames >= minutes * 60 * 16_000:
                    break
    yield Job(
        f"analyse one recording of {minutes} minutes",
        [sys.executable, "-c", _SURVEY, path, cache],
        before=lambda: shutil.rmtree(cache, ignore_errors=True),
    )
