"""Pitch marks, at which waveforms are cut and overlapped."""

import numpy as np

from voiceclust.signal.acoustics import SHIFT

_UNVOICED_STEP = 0.01


def pitchmarks(samples: np.ndarray, rate: int, log_f0: np.ndarray) -> np.ndarray:
    """Times a period apart, on the peaks of the smoothed waveform; evenly spaced where there is no voicing."""
    smooth = np.convolve(samples, np.hanning(max(rate // 700, 3)), "same")
    smooth *= (
        1 if (smooth.astype(np.float64) ** 3).sum() >= 0 else -1
    )  # the sharper peaks, whichever way they point
    periods = np.where(log_f0 > 0, rate / np.exp(log_f0), 0).tolist()
    marks: list[int] = []
    mark, was_voiced = 0, False
    while True:
        period = periods[min(round(mark / rate / SHIFT), len(periods) - 1)]
        if period:
            low, high = (0.8, 1.2) if was_voiced else (0.5, 1.5)
            first, last = mark + round(low * period), mark + round(high * period)
            mark = first + int(smooth[first:last].argmax()) if last <= len(smooth) else len(smooth)
        else:
            mark += round(_UNVOICED_STEP * rate)
        if mark >= len(smooth):
            return np.array([*marks, max(len(smooth) - 1, 0)]) / rate
        marks.append(mark)
        was_voiced = bool(period)
