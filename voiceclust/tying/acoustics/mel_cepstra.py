"""Mel-cepstra: the log amplitude of a filter as a sum of cosines, on a frequency scale warped like the ear's."""

import numpy as np

_RESPONSE_BINS = 257


def warped(frequencies: np.ndarray, alpha: float) -> np.ndarray:
    """Where the all-pass constant `alpha` moves each frequency; both are in radians, from 0 to pi.

    Warping by -alpha moves them back.
    """
    return frequencies + 2 * np.arctan2(alpha * np.sin(frequencies), 1 - alpha * np.cos(frequencies))


def log_power_basis(size: int, alpha: float, bins: int) -> np.ndarray:
    """(size, bins): mel-cepstra times this give log power, at even steps from 0 to half the sampling rate."""
    return 2 * np.cos(np.arange(size)[:, None] * warped(np.linspace(0, np.pi, bins), alpha))


def cepstrum_basis(size: int, alpha: float, bins: int) -> np.ndarray:
    """(bins, size): log power times this gives the mel-cepstra nearest to it on the warped scale.

    >>> log_power = np.array([1.0, 0.5, -0.25]) @ log_power_basis(3, 0.42, 257)
    >>> (log_power @ cepstrum_basis(3, 0.42, 257)).round(6).tolist()
    [1.0, 0.5, -0.25]
    """
    stretch = np.gradient(warped(np.linspace(0, np.pi, bins), alpha))  # each bin's width on the warped scale
    stretch[[0, -1]] /= 2
    weights = np.sqrt(stretch)
    return weights[:, None] * np.linalg.pinv(log_power_basis(size, alpha, bins) * weights)


def impulse_responses(cepstra: np.ndarray, alpha: float) -> np.ndarray:
    """(rows, samples): how each row's filter, which has minimum phase, answers a single pulse."""
    from scipy.fft import irfft

    phases = np.arange(cepstra.shape[1])[:, None] * warped(np.linspace(0, np.pi, _RESPONSE_BINS), alpha)
    cepstra, phases = cepstra.astype(np.float32), phases.astype(np.float32)
    amplitude, angle = np.exp(cepstra @ np.cos(phases)), -cepstra @ np.sin(phases)
    return irfft(amplitude * (np.cos(angle) + 1j * np.sin(angle)))
