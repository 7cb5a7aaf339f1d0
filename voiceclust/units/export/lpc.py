"""Linear prediction at each pitch mark. Flite stores sound as these filters and their residual."""

import numpy as np

ORDER = 16
_WINDOW = 0.025  # seconds
_PRE_EMPHASIS = 0.95
# Noise at -20 dB keeps the coefficients small. Without it, those of band-limited sound pass 30, and overflow in
# Flite's fixed-point filter.
_NOISE_FLOOR = 0.01
_TINY = 1e-12  # a power that makes digital silence solvable


def lpc_frames(samples: np.ndarray, rate: int, marks: np.ndarray) -> np.ndarray:
    """(marks, 1 + ORDER): the residual's power, then the weights of the earlier samples, the latest first."""
    half = round(_WINDOW * rate / 2)
    emphasised = np.pad(samples - _PRE_EMPHASIS * np.append(0, samples[:-1]), (half, half + 1))
    windows = np.lib.stride_tricks.sliding_window_view(emphasised, 2 * half)
    frames = windows[np.rint(marks * rate).astype(np.intp)] * np.hanning(2 * half)
    lags = np.arange(ORDER + 1)
    correlation = np.column_stack(
        [np.einsum("ij,ij->i", frames[:, lag:], frames[:, : 2 * half - lag]) for lag in lags]
    )
    correlation[:, 0] = correlation[:, 0] * (1 + _NOISE_FLOOR) + _TINY
    toeplitz = correlation[:, np.abs(lags[:ORDER, None] - lags[:ORDER])]  # (marks, ORDER, ORDER)
    weights = np.linalg.solve(toeplitz, correlation[:, 1:, None])[:, :, 0]
    power = correlation[:, 0] - (weights * correlation[:, 1:]).sum(axis=1)
    return np.column_stack([power, weights])
