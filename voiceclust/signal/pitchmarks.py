"""Pitch marks, at which waveforms are cut and overlapped."""

import numpy as np

from voiceclust.signal.acoustics import SHIFT

_UNVOICED_STEP = 0.01
_SMOOTHING_HZ = 700
# Where the next peak is sought, in periods from the last mark.
_WITHIN_VOICING, _AT_ONSET = (0.8, 1.2), (0.5, 1.5)


def pitchmarks(samples: np.ndarray, sample_rate: int, log_f0: np.ndarray) -> np.ndarray:
    """Times a period apart, on the peaks of the smoothed waveform; evenly spaced where there is no voicing.

    `log_f0` has an entry a frame, which is 0 where there is none.
    """
    smooth = np.convolve(samples, np.hanning(max(sample_rate // _SMOOTHING_HZ, 3)), "same")
    if (smooth.astype(np.float64) ** 3).sum() < 0:  # the sharper peaks point down
        smooth = -smooth
    periods = np.where(log_f0 > 0, sample_rate / np.exp(log_f0), 0).tolist()
    marks: list[int] = []
    mark, was_voiced = 0, False
    while True:
        period = periods[min(round(mark / sample_rate / SHIFT), len(periods) - 1)]
        if period:
            low, high = _WITHIN_VOICING if was_voiced else _AT_ONSET
            first, last = mark + round(low * period), mark + round(high * period)
            mark = first + int(smooth[first:last].argmax()) if last <= len(smooth) else len(smooth)
        else:
            mark += round(_UNVOICED_STEP * sample_rate)
        if mark >= len(smooth):
            return np.array([*marks, max(len(smooth) - 1, 0)]) / sample_rate
        marks.append(mark)
        was_voiced = bool(period)
