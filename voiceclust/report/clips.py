"""The units' sound, made small enough to embed in a page.

A clip is one unit's sound, scaled to its own peak and rounded to 8 bits. Clips are joined into short FLAC files, called
chunks, so that the browser decodes little at a time. To play the sound around a unit, the page joins the clips of the
units that were recorded beside it. Sound that belongs to no unit, such as a banned phone, is thus never in the page.
"""

import base64
import io
import math
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from voiceclust.errors import VoiceclustError
from voiceclust.formats.audio import resample
from voiceclust.units.arrays import Units
from voiceclust.units.recordings import Recordings

CLIP_RATE = 16_000
LONGEST_SECONDS = 2.0
CONTEXT_SECONDS = 0.3  # played on either side of a unit
_CHUNK_CLIPS = 64
_FINEST_STEP = 2.0**-12  # Without this floor, a pause's faint noise would take more bytes than speech.
_LEAST_BYTES_A_SECOND = 9_000  # This bounds how much sound is read before its compressed size is known.
_BYTES_A_CLIP = 16  # Each clip also has entries in the page's arrays.
_MARGIN = 320  # The resampling filter needs this many samples on either side to settle.


@dataclass
class Clips:
    """The clips of `units` lie end to end in the base 64 `chunks`. A clip times its step has its true level."""

    units: list[int] = field(default_factory=list)
    lengths: list[int] = field(default_factory=list)
    steps: list[float] = field(default_factory=list)
    chunks: list[str] = field(default_factory=list)
    missing: int = 0  # recordings that could not be read
    warnings: tuple[str, ...] = ()

    def for_page(self) -> dict[str, Any]:
        return {
            "clipUnits": np.array(self.units, int),
            "clipLengths": np.array(self.lengths, int),
            "clipSteps": np.array(self.steps, np.float32),
            "chunkClips": _CHUNK_CLIPS,
            "rate": CLIP_RATE,
            "contextSeconds": CONTEXT_SECONDS,
        }


class _Clip(NamedTuple):
    samples: np.ndarray  # 8 bits
    step: float


def _rounded(samples: np.ndarray) -> _Clip:
    step = max(float(np.abs(samples).max(initial=0)) / 127, _FINEST_STEP)
    return _Clip(np.rint(samples / step).astype(np.int8), step)


def _stretch(recordings: Recordings, number: int, first: int, last: int) -> np.ndarray:
    """A recording from sample `first` to `last`, both counted at the clips' rate."""
    rate = recordings.sample_rate
    if rate == CLIP_RATE:
        return recordings.samples(number, first, last - first)
    period = CLIP_RATE // math.gcd(CLIP_RATE, rate)  # The samples of the two rates coincide this often.
    origin = (first - _MARGIN) // period * period
    samples = recordings.samples(
        number, origin * rate // CLIP_RATE, (last + _MARGIN - origin) * rate // CLIP_RATE
    )
    return resample(samples, rate, CLIP_RATE)[first - origin : last - origin]


def _clips_of(recordings: Recordings, number: int, spans: np.ndarray) -> list[_Clip]:
    """`spans` is (units, 2): the first and last samples of units of one recording, in order."""
    clips = []
    for near in np.split(spans, 1 + np.flatnonzero(spans[1:, 0] - spans[:-1, 1] > CLIP_RATE)):
        first = int(near.min())
        samples = _stretch(recordings, number, first, int(near.max()))
        clips += [_rounded(samples[start:end]) for start, end in (near - first).tolist()]
    return clips


def _chunk(clips: list[np.ndarray]) -> str:
    import soundfile

    samples = np.concatenate(clips).astype(np.int16) << 8
    soundfile.write(encoded := io.BytesIO(), samples, CLIP_RATE, "PCM_S8", format="FLAC")
    return base64.b64encode(encoded.getbuffer()).decode()


def make_clips(units: Units, recordings: Recordings, wanted: np.ndarray, room: int) -> Clips:
    """The clips of as many `wanted` units as fit in `room` bytes, taken in the given order."""
    spans = np.rint(np.column_stack([units.start, units.end]) * CLIP_RATE).astype(np.intp)
    spans[:, 1] = spans[:, 0] + (spans[:, 1] - spans[:, 0]).clip(1, round(LONGEST_SECONDS * CLIP_RATE))
    wanted = wanted[np.cumsum(np.diff(spans[wanted])) <= CLIP_RATE * room / _LEAST_BYTES_A_SECOND]
    clips: dict[int, _Clip] = {}
    in_order, faults = np.sort(wanted), []
    numbers, firsts = np.unique(units.utterance[in_order], return_index=True)
    for number, own in zip(numbers.tolist(), np.split(in_order, firsts[1:]), strict=False):
        try:
            clips.update(zip(own.tolist(), _clips_of(recordings, number, spans[own]), strict=True))
        except VoiceclustError as error:
            faults.append(error)
    sound, found = Clips(missing=len(faults)), [unit for unit in wanted.tolist() if unit in clips]
    if faults:
        outcome = f"{len(faults):,} of the recordings are left out" if clips else "the page has no sound"
        sound.warnings = (f"{outcome}. {faults[0]}",)
    for start in range(0, len(found), _CHUNK_CLIPS):
        chunk_units = found[start : start + _CHUNK_CLIPS]
        samples, steps = zip(*(clips[unit] for unit in chunk_units), strict=True)
        chunk = _chunk(list(samples))
        if (room := room - len(chunk) - _BYTES_A_CLIP * _CHUNK_CLIPS) < 0:
            break
        sound.chunks.append(chunk)
        sound.units += chunk_units
        sound.lengths += map(len, samples)
        sound.steps += steps
    return sound
