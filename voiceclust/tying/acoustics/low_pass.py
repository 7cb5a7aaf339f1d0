"""Aperiodicity as hts_engine's low-pass filters, and back.

In a voiced frame the engine passes pulses through the filter, and noise through one minus the filter.
Aperiodicity is WORLD's: the amplitude of the noise as a share of the whole, at each frequency.
"""

import numpy as np

_LEAST_APERIODICITY = 1e-3  # WORLD's floor


def _cosines(taps: int, bins: int) -> np.ndarray:
    """(taps, bins): a symmetric filter times this is its gain from 0 to half the sampling rate."""
    return np.cos((np.arange(taps) - taps // 2)[:, None] * np.linspace(0, np.pi, bins))


def low_pass_filters(aperiodicity: np.ndarray, taps: int) -> np.ndarray:
    """The filters (rows, taps) that mix noise and pulses as `aperiodicity` (rows, bins) says. `taps` is odd."""
    periodicity = np.sqrt(1 - aperiodicity**2)
    gain = periodicity / (periodicity + aperiodicity)
    # Noise among the low harmonics would be heard most, so errors count for more where there is little.
    weights = 1 / np.maximum(aperiodicity.mean(axis=0), 0.03)
    return (gain * weights) @ np.linalg.pinv(_cosines(taps, aperiodicity.shape[1]) * weights)


def aperiodicity_of(filters: np.ndarray, bins: int) -> np.ndarray:
    """The aperiodicity (rows, bins) that `filters` (rows, taps) give.

    >>> aperiodicity_of(low_pass_filters(np.full((1, 9), 0.6), 5), 3).round(3).tolist()
    [[0.6, 0.6, 0.6]]
    """
    gain = filters @ _cosines(filters.shape[1], bins)
    return np.maximum(np.abs(1 - gain) / np.hypot(gain, 1 - gain), _LEAST_APERIODICITY)
