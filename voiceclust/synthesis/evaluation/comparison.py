"""How far a spoken sentence lies from its recording. Only the two sounds count, so any voices can be compared."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from voiceclust.signal.acoustics import CEPSTRUM, LOG_F0, POWER, SHIFT

TO_DB = 10 / np.log(10) * np.sqrt(2)  # from a distance between mel-cepstra
TO_SEMITONES = 12 / np.log(2)

_PHONES_AT_ONCE = 150  # warping takes memory by the square of the length
_MOST_FRAMES = 4000  # in such a stretch; a longer one is thinned out
_SILENT, _AUDIBLE = -10.0, -7.0  # log power below the sentence's loudest: 43 and 30 dB
_JUMP_FRAMES = 2  # on either side


class Sentence(NamedTuple):
    frames: np.ndarray  # (frames, CHANNELS)
    edges: np.ndarray  # (phones + 1,), in seconds; in spoken sound they need only be roughly right


class Differences(NamedTuple):
    mcd_db: float
    pitch_semitones: float
    duration_ms: float


def compare(spoken: Sentence, recorded: Sentence, is_scored: np.ndarray) -> Differences:
    """The differences over the phones that `is_scored` marks, once the sounds are aligned by time warping."""
    matched = _match(spoken, recorded)
    edges = np.rint(recorded.edges / SHIFT).astype(np.intp).clip(0, len(matched) - 1)
    scored = np.arange(edges[0], edges[-1])[np.repeat(is_scored, np.diff(edges))]
    real, made = recorded.frames[scored], spoken.frames[matched[scored]]
    is_voiced = (real[:, LOG_F0] > 0) & (made[:, LOG_F0] > 0)
    # Beside a pause, warping may count some of the pause's length to the phone.
    is_inner = is_scored & np.append(True, is_scored[:-1]) & np.append(is_scored[1:], True)
    length_errors = (np.diff(matched[edges]) - np.diff(edges))[is_inner] * SHIFT
    return Differences(
        TO_DB * _mean(np.linalg.norm((real - made)[:, CEPSTRUM], axis=1)),
        TO_SEMITONES * _mean(np.abs(real - made)[is_voiced, LOG_F0]),
        1000 * _mean(length_errors**2) ** 0.5,
    )


def jumps(frames: np.ndarray, times: np.ndarray) -> tuple[float, float]:
    """The mean change across these times, over 20 ms: of the spectrum in dB, and of the pitch in semitones."""
    at = np.rint(times / SHIFT).astype(np.intp)
    at = at[(at >= _JUMP_FRAMES) & (at < len(frames) - _JUMP_FRAMES)]
    before, after = frames[at - _JUMP_FRAMES], frames[at + _JUMP_FRAMES]
    is_voiced = (before[:, LOG_F0] > 0) & (after[:, LOG_F0] > 0)
    return (
        TO_DB * _mean(np.linalg.norm((after - before)[:, CEPSTRUM], axis=1)),
        TO_SEMITONES * _mean(np.abs(after - before)[is_voiced, LOG_F0]),
    )


def _mean(values: np.ndarray) -> float:
    return float(values.mean()) if len(values) else np.nan


def _match(spoken: Sentence, recorded: Sentence) -> np.ndarray:
    """For each recorded frame, a spoken one. A long sentence is aligned in stretches, from mid-phone to mid-phone."""
    from voiceclust.signal.warping import warping_path

    bounds = []
    for frames, edges in (recorded, spoken):
        middles = ((edges[:-1] + edges[1:]) / 2)[_PHONES_AT_ONCE:-1:_PHONES_AT_ONCE]
        bounds.append([0, *np.rint(middles / SHIFT).astype(int).clip(0, len(frames) - 1), len(frames)])
    real, made = _for_aligning(recorded.frames), _for_aligning(spoken.frames)
    matched = np.zeros(len(real), np.intp)
    for (first, last), (start, stop) in zip(*map(pairwise, bounds), strict=True):
        if last > first:
            step = max(last - first, stop - start) // _MOST_FRAMES + 1
            rows, columns = real[first:last:step], made[start : max(stop, start + 1) : step]
            path = warping_path(np.concatenate([rows, columns]).astype(np.float32), len(rows))
            matched[first:last] = start + step * path.repeat(step)[: last - first]
    return matched


def _for_aligning(frames: np.ndarray) -> np.ndarray:
    """The cepstra fade to nothing in silence, so that a pause matches a pause whatever the noise in it."""
    audible = np.interp(frames[:, POWER] - frames[:, POWER].max(), [_SILENT, _AUDIBLE], [0, 1])[:, None]
    return np.column_stack([frames[:, CEPSTRUM] * audible, 2 * audible])
