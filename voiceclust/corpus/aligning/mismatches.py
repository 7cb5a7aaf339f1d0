"""Telling where a transcript is not what its recording says.

The aligner must find a path even then, and along it the sound is unlike the phones, tick after tick.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

Stretch = tuple[int, int]  # the first tick, and the one after the last

_ALLOWANCE = 2.0  # of misfit above the corpus's usual, which a tick may have and count for nothing
# A stretch is wrong once its misfit beyond that adds up to this: a third of a second of quite another sound.
_LEAST_EXCESS = 190
_LEAST_EXCESS_THROUGHOUT = 70  # likewise, for a recording whose phones are beyond the allowance on average
_TIMES_THE_USUAL = 3.5  # in a noisy corpus, the excess must also be this many times a sentence's usual worst
_SENTENCE_TICKS = 1000


class TickFit(NamedTuple):
    """For each tick of an aligned recording."""

    misfits: np.ndarray
    is_phone: np.ndarray  # and not a pause


def wrong_stretches(fits: Sequence[TickFit]) -> list[list[Stretch]]:
    """For each recording, the stretches that do not say what they are aligned to, worst first."""
    means = [fit.misfits[fit.is_phone].mean(dtype=float) if fit.is_phone.any() else 0.0 for fit in fits]
    allowed = float(np.median(means)) + _ALLOWANCE
    sentences = (
        part
        for fit in fits
        for part in np.array_split(fit.misfits, max(len(fit.misfits) // _SENTENCE_TICKS, 1))
    )
    usual_worst = np.median([_worst(misfits.astype(float) - allowed)[0] for misfits in sentences])
    least = max(_LEAST_EXCESS, _TIMES_THE_USUAL * usual_worst)
    found = []
    for fit, mean in zip(fits, means, strict=True):
        excess = fit.misfits.astype(float) - allowed
        if mean > allowed and _worst(excess)[0] > _LEAST_EXCESS_THROUGHOUT:
            found.append([(0, len(excess))])
        else:
            found.append(_stretches_above(excess, least))
    return found


def _stretches_above(excess: np.ndarray, least: float) -> list[Stretch]:
    stretches = []
    while (worst := _worst(excess))[0] > least:
        stretches.append(worst[1])
        excess[slice(*worst[1])] = -worst[0]  # so that no later stretch reaches across it
    return stretches


def _worst(excess: np.ndarray) -> tuple[float, Stretch]:
    """The largest sum of neighbouring values, and where they lie.

    >>> _worst(np.array([1.0, -3, 2, -1, 4, -9]))
    (5.0, (2, 5))
    """
    running = np.concatenate([[0], np.cumsum(excess)])
    end = int((running - np.minimum.accumulate(running)).argmax())
    start = int(running[: end + 1].argmin())
    return float(running[end] - running[start]), (start, end)
