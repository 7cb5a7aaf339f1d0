"""What a voice models in each frame: mel-cepstra and log F0, with their deltas."""

from functools import cache

import numpy as np

from voiceclust.signal.acoustics import ALPHA, LOG_F0, ORDER, POWER, RATE

STATES = 5
WINDOWS = ((1.0,), (-0.5, 0.0, 0.5), (1.0, -2.0, 1.0))
CEPSTRA = ORDER + 1

# A frame's row of statistics, in the terms of `Streams`: the spectrum's, then those of log F0.
SPECTRUM = slice(0, 1 + 2 * len(WINDOWS) * CEPSTRA)
PITCH = slice(SPECTRUM.stop, SPECTRUM.stop + 1 + 3 * len(WINDOWS))

# hts_engine writes 16-bit samples. Its pulses peak higher than speech of the same power, so 6 dB are kept free.
_FULL_SCALE = 32768 / 2
_WINDOW_ENERGY = float((np.blackman(RATE // 40) ** 2).sum())  # of the analysis window
_QUIETEST = 0.1  # power in 16-bit units; about that of rounding, which digital silence lacks


@cache
def _log_power_basis() -> np.ndarray:
    """Mel-cepstra times this give the filter's log power at evenly spaced frequencies."""
    frequency = (np.arange(128) + 0.5) * np.pi / 128
    warped = frequency + 2 * np.arctan2(ALPHA * np.sin(frequency), 1 - ALPHA * np.cos(frequency))
    return (2 * np.cos(np.arange(CEPSTRA)[:, None] * warped)).astype(np.float32)


def filter_cepstra(frames: np.ndarray) -> np.ndarray:
    """Mel-cepstra whose filter, driven at unit power as hts_engine drives it, gives each frame's power."""
    cepstra = frames[:, :CEPSTRA].copy()
    shape = np.exp(cepstra[:, 1:] @ _log_power_basis()[1:]).mean(axis=1)
    power = np.exp(frames[:, POWER]) * (_FULL_SCALE**2 / _WINDOW_ENERGY) + _QUIETEST
    cepstra[:, 0] = np.log(power / shape) / 2
    return cepstra


def _with_deltas(static: np.ndarray) -> np.ndarray:
    padded = np.concatenate([static[:1], static, static[-1:]])
    before, after = padded[:-2], padded[2:]
    return np.hstack([static, (after - before) / 2, before - 2 * static + after])


def frame_statistics(frames: np.ndarray) -> np.ndarray:
    """One row a frame. A delta of log F0 is voiced only where all three of its frames are."""
    spectrum, ones = _with_deltas(filter_cepstra(frames)), np.ones((len(frames), 1), np.float32)
    pitch = _with_deltas(np.where(frames[:, LOG_F0] > 0, frames[:, LOG_F0], np.nan)[:, None])
    pitch[np.isnan(pitch[:, 2]), 1] = np.nan
    voiced, pitch = ~np.isnan(pitch), np.nan_to_num(pitch)
    return np.hstack([ones, spectrum, spectrum**2, ones, voiced, pitch, pitch**2])
