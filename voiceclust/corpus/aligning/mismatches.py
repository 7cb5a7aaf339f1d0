"""Telling which transcripts are not what their recordings say."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from voiceclust.hmm.misfit import deviations
from voiceclust.hmm.ticks import TICK

_WINDOW = 60  # ticks


class Timing(NamedTuple):
    """What aligning one recording gave."""

    slots: list[int]  # of its script, those that were spoken
    ends: list[int]  # the tick at which each ends
    misfit: float  # the mean over its phones' ticks
    worst_misfit: float  # the mean over its worst stretch, pauses included
    worst_at: float  # seconds to the middle of that stretch


def fit_of(misfits: np.ndarray, is_phone: np.ndarray) -> tuple[float, float, float]:
    """The last three fields of a `Timing`, from the misfit of each tick."""
    window = min(_WINDOW, len(misfits))
    running = np.concatenate([[0], np.cumsum(misfits, dtype=float)])
    stretches = (running[window:] - running[:-window]) / _WINDOW
    worst = int(stretches.argmax())
    mean = float(misfits[is_phone].sum() / max(is_phone.sum(), 1))
    return mean, float(stretches[worst]), (worst + window / 2) * TICK


def mismatches(timings: Sequence[Timing]) -> list[str]:
    """For each timing, why its transcript is not believed; or "" if it is."""
    overall = deviations(np.array([timing.misfit for timing in timings]), 0.2)
    local = deviations(np.array([timing.worst_misfit for timing in timings]), 0.4)
    causes = []
    for timing, whole, part in zip(timings, overall, local, strict=True):
        if whole > 5:
            causes.append("does not match its transcript")
        elif part > 5:
            causes.append(f"does not match its transcript near {timing.worst_at:.1f} s")
        else:
            causes.append("")
    return causes
