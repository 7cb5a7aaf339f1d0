"""Each frame's spectral envelope, by CheapTrick (Morise, 2015), and how noisy each of its bands is.

CheapTrick's window, smoothing and lifter all depend on F0. Here F0 is rounded to a semitone, so that frames share
them and each step is one product of matrices. That is several times faster than WORLD's frame by frame.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from voiceclust.signal.acoustics import without_cliff
from voiceclust.tying.filters import cepstrum_basis, warped

_BAND_HERTZ = (0, 800, 1600, 2600, 4000, 6000, 9000, 14000)  # Each triangular band peaks at one of these.
# The lags are multiples of the tracker's period. A period between two of them counts as a little noisy in the
# high bands, as it would from jitter.
_LAGS = 2 ** np.linspace(-0.1, 0.1, 41)
_LOW_BANDS = 3  # Only these bands choose the best lag.
_LEAST_NOISE = 1e-3

_UNVOICED_F0 = 300.0  # This gives a window of 10 ms.
_PERIODS_IN_WINDOW = 3
_SMOOTHING_WIDTH = 2 / 3  # This is a share of F0.
_RECOVERY = -0.15  # CheapTrick's q1 restores the peaks that smoothing lowers.
_POINTS = 192  # The smoothed spectrum is sampled at so many even steps of warped frequency.
_FINE_BINS = 1025
_FRAMES_AT_A_TIME = 256
_QUIETEST = 1e-10  # Digital silence gets about the power of rounding to 16 bits.

# A cliff in the spectrum makes hts_engine's filter unstable. So the level below the band's edge carries on past
# it and then falls gently, and no point lies far below its frame's mean power.
_TRUSTED_SHARE, _EDGE_SHARE = 0.92, 0.85  # Resampling dulls the top of the bandwidth.
_EMPTY_BAND_SLOPE = 0.25  # The fall is spread over this share of the bandwidth.
_DEEPEST_DB = 60


def band_hertz(sample_rate: int) -> np.ndarray:
    """The middle of each band of a voice with this sampling rate."""
    return np.array([hertz for hertz in _BAND_HERTZ if hertz < sample_rate / 2], float)


@dataclass(frozen=True, eq=False)
class PeriodSearch:
    """Measures how exactly each band repeats after one period, in frames whose F0 is within a semitone of one value.

    A band's correlation at a lag is a sum over its power spectrum, so one product with `cosines` tries every lag
    in every band. It is divided by the window's own correlation at that lag (Boersma, 1993).
    """

    bands: np.ndarray  # (bins, bands)
    cosines: np.ndarray  # (bins, bands * lags)

    @classmethod
    def of(cls, f0: float, sample_rate: int, window: np.ndarray, fft_size: int) -> "PeriodSearch":
        hertz, middles = np.fft.rfftfreq(fft_size, 1 / sample_rate), band_hertz(sample_rate)
        bands = np.column_stack([np.interp(hertz, middles, peak) for peak in np.eye(len(middles))])
        bands[hertz < f0 / 2] = 0  # This is rumble, not speech.
        cosines = np.cos(2 * np.pi * hertz[:, None] * _LAGS / f0)
        of_window = np.abs(np.fft.rfft(window, fft_size)) ** 2
        of_window[0] /= 2  # The other bins stand for two frequencies each.
        cosines /= of_window @ cosines / of_window.sum()
        in_bands = (bands[:, :, None] * cosines[:, None]).reshape(len(hertz), -1)
        return cls(bands.astype(np.float32), in_bands.astype(np.float32))

    def log_noise(self, power: np.ndarray) -> np.ndarray:
        """Each band's log share of noise at the best lag, as (frames, bands). `power` is (frames, bins)."""
        correlation = (power @ self.cosines).reshape(len(power), -1, len(_LAGS))
        correlation /= (power @ self.bands)[:, :, None] + np.finfo(np.float32).tiny
        best = correlation[:, :_LOW_BANDS].sum(axis=1).argmax(axis=1)
        noise = 1 - correlation[np.arange(len(power)), :, best]
        return np.log(noise.clip(_LEAST_NOISE, 1))


@dataclass(frozen=True, eq=False)
class _Operators:
    """The matrices that analyse all frames with one F0."""

    window: np.ndarray  # (samples,), of unit energy
    fft_size: int
    smoothing: np.ndarray  # (bins, _POINTS), on power
    lifter: np.ndarray  # (_POINTS, cepstra), on log power
    periods: PeriodSearch


def analyse_frames(
    samples: np.ndarray,
    centres: np.ndarray,
    f0: np.ndarray,
    *,
    sample_rate: int,
    size: int,
    alpha: float,
    bandwidth: float,
) -> np.ndarray:
    """Each frame's row holds its mel-cepstra, and then each band's log share of noise (0 if unvoiced).

    The cepstra are a filter that gives the samples' spectrum when it is driven at unit power.

    Args:
        samples: The sound, at `sample_rate`.
        centres: The sample at the middle of each frame.
        f0: Each frame's F0 in Hz, or 0 if it is unvoiced.
        size: The number of cepstra, the gain included.
        alpha: The all-pass constant.
        bandwidth: The frequency in Hz above which the samples hold nothing.
    """
    from scipy.fft import rfft

    semitones = np.rint(12 * np.log2(np.where(f0 > 0, f0, _UNVOICED_F0))).astype(int)
    margin = len(_operators(int(semitones.min()), sample_rate, size, alpha).window)
    padded = np.pad(samples.astype(np.float32), margin)
    rows = np.zeros((len(f0), size + len(band_hertz(sample_rate))), np.float32)
    for semitone in np.unique(semitones).tolist():
        steps, alike = _operators(semitone, sample_rate, size, alpha), np.flatnonzero(semitones == semitone)
        stretches = np.lib.stride_tricks.sliding_window_view(padded, len(steps.window))
        for frames in np.split(alike, range(_FRAMES_AT_A_TIME, len(alike), _FRAMES_AT_A_TIME)):
            windowed = stretches[centres[frames] + margin - len(steps.window) // 2]
            windowed -= (windowed @ steps.window)[:, None] / steps.window.sum()
            windowed *= steps.window
            power = np.square(np.abs(rfft(windowed, steps.fft_size)))
            if (is_voiced := f0[frames] > 0).any():
                rows[frames[is_voiced], size:] = steps.periods.log_noise(power[is_voiced])
            power = power @ steps.smoothing
            power += power.mean(axis=1, keepdims=True) * 10 ** (-_DEEPEST_DB / 10) + _QUIETEST
            rows[frames, :size] = _without_cliff(np.log(power), sample_rate, alpha, bandwidth) @ steps.lifter
    return rows


@lru_cache
def _point_hertz(sample_rate: int, alpha: float) -> np.ndarray:
    return warped(np.linspace(0, np.pi, _POINTS), -alpha) * sample_rate / (2 * np.pi)


def _without_cliff(log_power: np.ndarray, sample_rate: int, alpha: float, bandwidth: float) -> np.ndarray:
    hertz = _point_hertz(sample_rate, alpha)
    edge, trusted = np.searchsorted(hertz, [_EDGE_SHARE * bandwidth, _TRUSTED_SHARE * bandwidth])
    fallen = np.clip((hertz[trusted:] / bandwidth - 1) / _EMPTY_BAND_SLOPE, 0, 1)
    return without_cliff(log_power, int(edge) - 1, int(trusted), fallen)


@lru_cache(maxsize=128)
def _operators(semitone: int, sample_rate: int, size: int, alpha: float) -> _Operators:
    from scipy.fft import next_fast_len

    f0 = 2 ** (semitone / 12)
    half = _PERIODS_IN_WINDOW * sample_rate / f0 / 2
    window = 1 + np.cos(np.pi * np.arange(-round(half), round(half) + 1) / half)
    fft_size = 2 * next_fast_len(len(window) * 3 // 4, real=True)  # This gives each harmonic four bins.
    return _Operators(
        (window / np.linalg.norm(window)).astype(np.float32),
        fft_size,
        _smoothing(f0, sample_rate, fft_size, _point_hertz(sample_rate, alpha)).astype(np.float32),
        _lifter(f0, sample_rate, size, alpha).astype(np.float32),
        PeriodSearch.of(f0, sample_rate, window, fft_size),
    )


def _smoothing(f0: float, sample_rate: int, fft_size: int, points: np.ndarray) -> np.ndarray:
    """Each point takes the mean power of a band around it. Bands reflect at 0 and at half the sampling rate."""
    step = sample_rate / fft_size
    bins, width = np.arange(fft_size // 2 + 1) * step, np.maximum(_SMOOTHING_WIDTH * f0, np.gradient(points))

    def overlap(frequencies: np.ndarray) -> np.ndarray:
        """How much of a bin at each of `frequencies` lies in each band, as (bins, points)."""
        reach = (width + step) / 2 - np.abs(frequencies[:, None] - points)
        return reach.clip(0, step) / width

    shares = overlap(bins)
    shares[1:-1] += (overlap(-bins) + overlap(sample_rate - bins))[1:-1]
    # Nothing sounds below F0. What lies there is mirrored about F0 / 2, as though a harmonic stood at 0.
    below = bins < f0
    shares[below] += (overlap(f0 - bins) + overlap(bins - f0))[below]
    return shares


def _lifter(f0: float, sample_rate: int, size: int, alpha: float) -> np.ndarray:
    """Removes what is left of the harmonics, and gives mel-cepstra."""
    from scipy.fft import dct, idct

    quefrency_in_periods = np.arange(_FINE_BINS) * f0 / sample_rate
    lifter = np.sinc(quefrency_in_periods) * (
        1 - 2 * _RECOVERY + 2 * _RECOVERY * np.cos(2 * np.pi * quefrency_in_periods)
    )
    quefrencies = dct(_interpolation(alpha), type=1)
    return idct(quefrencies * lifter, type=1) @ _fine_basis(size, alpha)


@lru_cache
def _interpolation(alpha: float) -> np.ndarray:
    """A matrix that interpolates from the warped points to even steps of frequency."""
    places = warped(np.linspace(0, np.pi, _FINE_BINS), alpha) * (_POINTS - 1) / np.pi
    return np.maximum(1 - np.abs(places - np.arange(_POINTS)[:, None]), 0)


@lru_cache
def _fine_basis(size: int, alpha: float) -> np.ndarray:
    return cepstrum_basis(size, alpha, _FINE_BINS)
