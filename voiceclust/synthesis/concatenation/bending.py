"""Bringing the two sides of a join to one pitch. Each goes half of the way at the join, and less further from it.

A sound here is a piece's samples with a margin at each end, and is changed in place.
"""

from functools import cache, lru_cache

import numpy as np

MARGIN_SECONDS = 0.024

_PITCH_SECONDS = 0.06
_LEAST_STEP, _MOST_STEP = 0.005, 0.5  # in log F0; a larger one is more likely the pitch tracker's error
_TAPS, _PHASES = 8, 64
_ONES = np.ones(_TAPS, np.float32)  # a product with these is the quickest sum of short rows


def bend_pitch(before: np.ndarray, after: np.ndarray, step: float, margin: int, sample_rate: int) -> None:
    """Play the two sides a little faster or slower near the join, so that they meet at one pitch.

    `step` is the rise in log F0 across the join, or NaN.
    """
    if _LEAST_STEP < abs(step) < _MOST_STEP:
        _bend(before[::-1], step / 2, margin, sample_rate)
        _bend(after, -step / 2, margin, sample_rate)


def _bend(side: np.ndarray, change: float, margin: int, sample_rate: int) -> None:
    """The speed is 1 + `change` at the join, and goes back to 1 where the samples fall in with the recording's own."""
    length = min(round(_PITCH_SECONDS * sample_rate), len(side) - 2 * margin)
    if length < _TAPS:
        return
    first = margin // 3  # The rest of the margin is too far from the join to be heard.
    straight, lag = _course(first, margin, length)
    places = (straight - np.float32(change) * lag).astype(np.intp)  # in phases, of which a sample has _PHASES
    source = np.ascontiguousarray(side[: margin + length + margin])
    windows = np.ndarray(
        (len(source) - _TAPS + 1, _TAPS), np.float32, source, strides=2 * source.strides
    ).copy()
    around = windows.take(places // _PHASES - (_TAPS // 2 - 1), axis=0, mode="clip")
    around *= _interpolators().take(places & (_PHASES - 1), axis=0)
    side[first : margin + length] = around @ _ONES


@lru_cache(maxsize=256)
def _course(first: int, margin: int, length: int) -> tuple[np.ndarray, np.ndarray]:
    """Each sample's own place, and how far behind it is read if the speed changes by 1.

    Both count in phases, the steps between two samples. The places include a half, for rounding.
    """
    remaining = np.arange(margin + length - first, 0, -1, dtype=np.float32)
    within = np.minimum(remaining, length)
    lag = within * within / (2 * length) + (remaining - within)
    return (margin + length - remaining) * _PHASES + 0.5, lag * _PHASES


@cache
def _interpolators() -> np.ndarray:
    """(_PHASES, _TAPS): Lanczos's weights for the points between one sample and the next."""
    distances = np.arange(_TAPS) - (_TAPS // 2 - 1) - np.arange(_PHASES)[:, None] / _PHASES
    weights = np.sinc(distances) * np.sinc(distances / (_TAPS // 2))
    return (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)
