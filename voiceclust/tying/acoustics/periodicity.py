"""How far each band of a voiced frame repeats after one period.

The correlation of a band at a lag is a sum over its power spectrum, so one product with a matrix of cosines
tries every lag in every band. It is divided by the window's own correlation at that lag (Boersma, 1993).
"""

from dataclasses import dataclass

import numpy as np

_BAND_HERTZ = (0, 800, 1600, 2600, 4000, 6000, 9000, 14000)  # the peak of each triangular band
# Between two of these lags a period counts as a little noisy in the high bands, as it would from jitter.
_LAGS = 2 ** np.linspace(-0.1, 0.1, 41)  # as multiples of the period that the tracker found
_LOW_BANDS = 3  # which choose among the lags
_LEAST_NOISE = 1e-3


def band_hertz(rate: int) -> np.ndarray:
    """The middle of each band of a voice with this sampling rate."""
    return np.array([hertz for hertz in _BAND_HERTZ if hertz < rate / 2], float)


@dataclass(frozen=True, eq=False)
class PeriodSearch:
    """For frames whose F0 is within a semitone of the one that it was made for."""

    bands: np.ndarray  # (bins, bands)
    cosines: np.ndarray  # (bins, bands * lags)

    @classmethod
    def of(cls, f0: float, rate: int, window: np.ndarray, fft_size: int) -> "PeriodSearch":
        hertz, middles = np.fft.rfftfreq(fft_size, 1 / rate), band_hertz(rate)
        bands = np.column_stack([np.interp(hertz, middles, peak) for peak in np.eye(len(middles))])
        bands[hertz < f0 / 2] = 0  # rumble
        cosines = np.cos(2 * np.pi * hertz[:, None] * _LAGS / f0)
        of_window = np.abs(np.fft.rfft(window, fft_size)) ** 2
        of_window[0] /= 2  # the other bins stand for two frequencies each
        cosines /= of_window @ cosines / of_window.sum()
        in_bands = (bands[:, :, None] * cosines[:, None]).reshape(len(hertz), -1)
        return cls(bands.astype(np.float32), in_bands.astype(np.float32))

    def log_noise(self, power: np.ndarray) -> np.ndarray:
        """From spectra, (frames, bins): each band's log share of noise, (frames, bands), at the best lag."""
        correlation = (power @ self.cosines).reshape(len(power), -1, len(_LAGS))
        correlation /= (power @ self.bands)[:, :, None] + np.finfo(np.float32).tiny
        best = correlation[:, :_LOW_BANDS].sum(axis=1).argmax(axis=1)
        noise = 1 - correlation[np.arange(len(power)), :, best]
        return np.log(noise.clip(_LEAST_NOISE, 1))
