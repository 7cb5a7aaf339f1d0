"""Acoustic frames: mel-cepstra, power and log F0, every 5 ms."""

import importlib
import sys
import types
from functools import cache
from typing import Any

import numpy as np

from voiceclust.formats.audio import resample

RATE = 16_000
SHIFT = 0.005
ORDER = 24
ALPHA = 0.42
LOWEST_F0, HIGHEST_F0 = 60, 500

# A frame's channels. Frame i is centred on time i * SHIFT. Log F0 is 0 where there is no voicing.
CEPSTRUM = slice(1, ORDER + 1)
POWER, LOG_F0 = ORDER + 1, ORDER + 2
CHANNELS = ORDER + 3

_HOP, _WINDOW, _FFT = 80, 400, 512
_TRUSTED_BINS = 232  # up to 7.25 kHz
_FLOOR = 1e-10  # keeps digital silence finite
_PITCH_RATE = 8000  # RAPT is five times faster here, at every second frame, than on the frames themselves

# Everything that the frames depend on, for the cache's key. The first number counts changes to this module.
SETTINGS = (2, RATE, _HOP, _WINDOW, _FFT, ORDER, ALPHA, LOWEST_F0, HIGHEST_F0, _PITCH_RATE)


def sptk() -> Any:
    """pysptk. It imports pkg_resources, which setuptools dropped, only to find an example file."""
    if "pysptk" not in sys.modules and "pkg_resources" not in sys.modules:
        sys.modules["pkg_resources"] = types.ModuleType("pkg_resources")
        try:
            importlib.import_module("pysptk")
        finally:
            del sys.modules["pkg_resources"]
    return importlib.import_module("pysptk")


@cache
def _warp() -> np.ndarray:
    """pysptk's sp2mc is linear in the log spectrum, so a product with this matrix does it for all frames."""
    log_spectra = np.eye(_FFT // 2 + 1)
    # Resampling dulls the last tenth of the band, so the level just below it stands in. Otherwise a recording's
    # sampling rate would show in its cepstra.
    log_spectra[:, _TRUSTED_BINS:] = log_spectra[:, _TRUSTED_BINS - 16 : _TRUSTED_BINS].mean(
        axis=1, keepdims=True
    )
    return sptk().sp2mc(np.exp(log_spectra), ORDER, ALPHA).astype(np.float32)


def analyse(samples: np.ndarray) -> np.ndarray:
    """The frames of samples at RATE, as (frames, CHANNELS)."""
    from scipy.fft import rfft

    windows = np.lib.stride_tricks.sliding_window_view(np.pad(samples, _WINDOW // 2), _WINDOW)[::_HOP]
    frames, taper = np.empty((len(windows), CHANNELS), np.float32), np.blackman(_WINDOW).astype(np.float32)
    padded = np.zeros((256, _FFT), np.float32)
    for start in range(0, len(windows), len(padded)):
        block = frames[start : start + len(padded)]
        np.multiply(windows[start : start + len(block)], taper, out=padded[: len(block), :_WINDOW])
        spectrum = rfft(padded[: len(block)])
        power = spectrum.real**2 + spectrum.imag**2 + np.float32(_FLOOR)
        block[:, POWER] = np.log(power[:, :_TRUSTED_BINS].mean(axis=1))
        block[:, : ORDER + 1] = np.log(power) @ _warp()
    frames[:, LOG_F0] = _log_f0(samples, len(frames))
    return frames


def _log_f0(samples: np.ndarray, frames: int) -> np.ndarray:
    narrow = resample(samples, RATE, _PITCH_RATE)
    hop = round(2 * SHIFT * _PITCH_RATE)
    # RAPT finds nothing in audio scaled to 1 and refuses short input. Its dither draws numbers in pairs and
    # keeps a spare one between calls, so only an even length gives the same answer every time.
    narrow = np.pad(narrow * 32768, (0, 10 * hop - len(narrow) % hop)).astype(np.float32)
    f0 = sptk().rapt(narrow, _PITCH_RATE, hop, LOWEST_F0, HIGHEST_F0)
    log_f0 = np.log(np.maximum(f0, 1))
    both = np.repeat(log_f0, 2)
    between = np.flatnonzero((f0[:-1] > 0) & (f0[1:] > 0))
    both[2 * between + 1] = (log_f0[between] + log_f0[between + 1]) / 2
    return both[:frames]


def continuous_log_f0(frames: np.ndarray) -> np.ndarray:
    """Log F0 drawn straight across the unvoiced stretches."""
    voiced = np.flatnonzero(frames[:, LOG_F0])
    if not len(voiced):
        return np.full(len(frames), np.log(LOWEST_F0 * HIGHEST_F0) / 2, np.float32)
    return np.interp(np.arange(len(frames)), voiced, frames[voiced, LOG_F0]).astype(np.float32)


def frame_spans(starts: np.ndarray, ends: np.ndarray, frames: int) -> tuple[np.ndarray, np.ndarray]:
    """The first frame of each interval, and the one after its last. Every interval gets at least one."""
    first = np.clip(np.rint(starts / SHIFT).astype(np.intp), 0, frames - 1)
    return first, np.clip(np.rint(ends / SHIFT).astype(np.intp), first + 1, frames)
