"""Bringing the two sides of a join together. Each goes half of the way, and less and less with distance from the join.

A sound here is a piece's samples with a margin at each end, and is changed in place.
"""

from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

MARGIN_SECONDS = 0.024

_WINDOW_SECONDS = 0.025  # in which the spectra are compared
_SPECTRUM_SECONDS = 0.05  # over which the correction fades out
_DETAIL = 8  # cosines that describe the difference, up to 8 kHz; more would follow single harmonics
_MOST_GAIN = 1.5  # in nepers, 13 dB
_FLOOR = 1e-9

_PITCH_SECONDS = 0.06
_LEAST_STEP, _MOST_STEP = 0.005, 0.4  # in log F0; a larger one is more likely the pitch tracker's error
_TAPS, _PHASES = 8, 64
_ONES = np.ones(_TAPS, np.float32)  # a product with these is the quickest sum of short rows


class _Transforms(NamedTuple):
    """What smoothing needs at one sampling rate."""

    window: np.ndarray
    analysed: int  # the size of the FFT for comparing
    filtered: int  # the size of the FFT for filtering
    to_cosines: np.ndarray  # (cosines, analysed bins): fits a difference of log spectra
    from_cosines: np.ndarray  # (cosines, filtered bins)


@cache
def _transforms(sample_rate: int) -> _Transforms:
    window = np.hanning(round(_WINDOW_SECONDS * sample_rate)).astype(np.float32)
    analysed, filtered = (
        fft_size(seconds * sample_rate)
        for seconds in (_WINDOW_SECONDS, _SPECTRUM_SECONDS + 2 * MARGIN_SECONDS)
    )
    orders = np.arange(max(round(_DETAIL * sample_rate / 16_000), 4) + 1)

    def cosines(size: int) -> np.ndarray:
        return np.cos(np.outer(orders, np.linspace(0, np.pi, size // 2 + 1)))

    to_cosines = np.linalg.pinv(cosines(analysed)).T.copy()
    return _Transforms(
        window, analysed, filtered, to_cosines.astype(np.float32), cosines(filtered).astype(np.float32)
    )


def fft_size(samples: float) -> int:
    """A size with small factors, which is quick."""
    return min(
        size for odd in (1, 3, 5, 9, 25) for power in range(20) if (size := odd << power + 1) >= samples
    )


def smooth_spectra(sounds: list[np.ndarray], margin: int, sample_rate: int) -> None:
    """Filter the sound on each side of every join by half the difference between the two sides' envelopes."""
    if len(sounds) < 2:
        return
    transforms, joins = _transforms(sample_rate), len(sounds) - 1
    # Each side is seen from its join: the earlier one backwards, which a filter of zero phase cannot tell.
    sides = [*(sound[::-1] for sound in sounds[:-1]), *sounds[1:]]
    near = np.zeros((2 * joins, transforms.filtered), np.float32)
    for row, side in zip(near, sides, strict=True):
        row[: len(side)] = side[: transforms.filtered]

    first = margin - len(transforms.window) // 2
    spectra = np.abs(
        np.fft.rfft(near[:, first : first + len(transforms.window)] * transforms.window, transforms.analysed)
    )
    levels = np.log(spectra * spectra + np.float32(_FLOOR)) / 2
    # A matrix product would wake BLAS's threads, which would then spin through all the rest of speaking.
    cosines = np.einsum("jb,cb->jc", (levels[joins:] - levels[:joins]) / 2, transforms.to_cosines)
    halfway = np.einsum("jc,cb->jb", cosines, transforms.from_cosines)
    gains = np.exp(halfway.clip(-_MOST_GAIN, _MOST_GAIN))
    changes = np.fft.irfft(np.fft.rfft(near) * (np.concatenate([gains, 1 / gains]) - 1), transforms.filtered)
    for side, change in zip(sides, changes, strict=True):
        shares = _falling(margin, min(round(_SPECTRUM_SECONDS * sample_rate), len(side) - 2 * margin))
        side[: len(shares)] += shares * change[: len(shares)]


@lru_cache(maxsize=256)
def _falling(margin: int, length: int) -> np.ndarray:
    """1 over the margin, and then down to 0 over `length` samples."""
    return np.minimum(np.arange(margin + length, 0, -1, dtype=np.float32) / np.float32(max(length, 1)), 1)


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
