"""Units' sound, packed small: each scaled to its own peak and rounded to 8 bits, many to a FLAC reel."""

import base64
import io
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from voiceclust.errors import VoiceclustError
from voiceclust.formats.audio import read_audio
from voiceclust.units.recordings import Recordings
from voiceclust.units.voice import Voice

RATE = 16_000
LONGEST_SECONDS = 2.0
_REEL_CLIPS = 64
_FINEST_STEP = 2.0**-12  # a pause's faint noise would otherwise cost more than speech
_LEAST_BYTES_A_SECOND = 9_000  # bounds how much is read before it is known what fits
_BYTES_A_CLIP = 16  # its entries in the page's tables
_WORTH_A_READ = 1.0  # seconds of a recording that take as long to read as one more seek


@dataclass
class Sound:
    """`units` lie end to end on the `reels`, which are in base 64. A sample times its `step` is the sound."""

    units: list[int] = field(default_factory=list)
    lengths: list[int] = field(default_factory=list)
    steps: list[float] = field(default_factory=list)
    reels: list[str] = field(default_factory=list)
    missing: int = 0  # recordings that could not be read
    warnings: tuple[str, ...] = ()

    def for_page(self) -> dict[str, Any]:
        return {
            "clipUnits": np.array(self.units, int),
            "clipLengths": np.array(self.lengths, int),
            "clipSteps": np.array(self.steps, np.float32),
            "reelClips": _REEL_CLIPS,
            "rate": RATE,
        }


def _rounded(samples: np.ndarray) -> tuple[np.ndarray, float]:
    step = max(float(np.abs(samples).max(initial=0)) / 127, _FINEST_STEP)
    return np.rint(samples / step).astype(np.int8), step


def _clips(recordings: Recordings, number: int, spans: np.ndarray) -> list[tuple[np.ndarray, float]]:
    """`spans` are the first and last samples of units of one recording."""
    path, first, last = recordings.path(number), spans.min(), spans.max()
    if last - first > len(spans) * _WORTH_A_READ * RATE:
        return [_rounded(read_audio(path, RATE, start / RATE, end / RATE)) for start, end in spans.tolist()]
    samples = read_audio(path, RATE, first / RATE, last / RATE)
    return [_rounded(samples[start:end]) for start, end in (spans - first).tolist()]


def _reel(clips: list[np.ndarray]) -> str:
    import soundfile

    samples = np.concatenate(clips).astype(np.int16) << 8
    soundfile.write(encoded := io.BytesIO(), samples, RATE, "PCM_S8", format="FLAC")
    return base64.b64encode(encoded.getbuffer()).decode()


def pack_sound(voice: Voice, recordings: Recordings, wanted: np.ndarray, room: int) -> Sound:
    """As many of the `wanted` units, from the first, as take `room` bytes of a page."""
    spans = np.rint(np.column_stack([voice.array("start"), voice.array("end")]) * RATE).astype(np.intp)
    spans[:, 1] = spans[:, 0] + (spans[:, 1] - spans[:, 0]).clip(1, round(LONGEST_SECONDS * RATE))
    wanted = wanted[np.cumsum(np.diff(spans[wanted])) <= RATE * room / _LEAST_BYTES_A_SECOND]
    clips: dict[int, tuple[np.ndarray, float]] = {}
    in_order, faults = np.sort(wanted), []
    numbers, firsts = np.unique(voice.array("utterance")[in_order], return_index=True)
    for number, units in zip(numbers.tolist(), np.split(in_order, firsts[1:]), strict=False):
        try:
            clips.update(zip(units.tolist(), _clips(recordings, number, spans[units]), strict=True))
        except VoiceclustError as error:
            faults.append(error)
    sound, found = Sound(missing=len(faults)), [unit for unit in wanted.tolist() if unit in clips]
    if faults:
        outcome = f"{len(faults):,} of the recordings are left out" if clips else "the page has no sound"
        sound.warnings = (f"{outcome}. {faults[0]}",)
    for start in range(0, len(found), _REEL_CLIPS):
        reel_units = found[start : start + _REEL_CLIPS]
        samples, steps = zip(*(clips[unit] for unit in reel_units), strict=True)
        reel = _reel(list(samples))
        if (room := room - len(reel) - _BYTES_A_CLIP * _REEL_CLIPS) < 0:
            break
        sound.reels.append(reel)
        sound.units += reel_units
        sound.lengths += map(len, samples)
        sound.steps += steps
    return sound
