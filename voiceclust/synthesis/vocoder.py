"""From an .htsvoice's parameter tracks to samples, by the WORLD vocoder."""

import re
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from voiceclust.formats.htsvoice import FULL_SCALE
from voiceclust.signal.libraries import world
from voiceclust.tying.filters import aperiodicity_of, log_power_basis, warped

_LOWEST_F0 = 20.0  # as in hts_engine
_LOG_POWER_LIMIT = 60  # keeps a damaged voice's spectra finite
_FRAMES_AT_ONCE = 4000  # WORLD holds two whole spectra a frame, so a long utterance is cut where it is quiet
# For a voice with no low-pass stream: aperiodicity in dB at these frequencies, typical of voiced speech.
_USUAL_HERTZ, _USUAL_DECIBELS = (0, 3000, 8000), (-60, -10, -1)


@dataclass(frozen=True, eq=False)
class Parameters:
    """A row a frame. `f0` is in Hz, and 0 where unvoiced. `option` is the spectrum stream's OPTION line."""

    spectrum: np.ndarray
    f0: np.ndarray
    low_pass: np.ndarray | None
    option: str


def synthesise(parameters: Parameters, sample_rate: int, frame_samples: float) -> np.ndarray:
    """Samples between -1 and 1, `frame_samples` of them to a frame."""
    bins = world().get_cheaptrick_fft_size(sample_rate) // 2 + 1
    f0 = np.where(parameters.f0 > 0, parameters.f0.clip(_LOWEST_F0, sample_rate / 4), 0)
    frame_ms = 1000 * frame_samples / sample_rate
    samples = np.zeros(round(len(f0) * frame_samples), np.float32)
    for first, end in pairwise(_cuts(parameters.spectrum[:, 0])):
        frames = np.minimum(np.arange(first, end + 2), len(f0) - 1)  # WORLD needs frames past the last sample
        log_power = _log_power(parameters.spectrum[frames], parameters.option, bins)
        power = np.exp(log_power.clip(-_LOG_POWER_LIMIT, _LOG_POWER_LIMIT))
        if parameters.low_pass is None:
            decibels = np.interp(np.linspace(0, sample_rate / 2, bins), _USUAL_HERTZ, _USUAL_DECIBELS)
            aperiodicity = np.tile(10 ** (decibels / 20), (len(frames), 1))
        else:
            aperiodicity = aperiodicity_of(parameters.low_pass[frames], bins)
        aperiodicity[f0[frames] == 0] = 1
        piece = samples[round(first * frame_samples) : round(end * frame_samples)]
        piece[:] = world().synthesize(f0[frames], power, aperiodicity, sample_rate, frame_ms)[: len(piece)]
    return samples / max(FULL_SCALE, np.abs(samples).max(initial=0))


def _cuts(gain: np.ndarray) -> list[int]:
    cuts = [0]
    while len(gain) - cuts[-1] > _FRAMES_AT_ONCE:
        earliest = cuts[-1] + _FRAMES_AT_ONCE // 2
        cuts.append(earliest + int(gain[earliest : cuts[-1] + _FRAMES_AT_ONCE].argmin()))
    return [*cuts, len(gain)]


def _option(option: str, name: str) -> float:
    match = re.search(rf"{name}=(-?[0-9]*\.?[0-9]+)", option)
    return float(match[1]) if match else 0.0


def _log_power(spectrum: np.ndarray, option: str, bins: int) -> np.ndarray:
    """(frames, bins), from mel-cepstra or, if the option has a GAMMA, from a gain and line spectral pairs."""
    alpha, stages = _option(option, "ALPHA"), _option(option, "GAMMA")
    if not stages:
        return spectrum @ log_power_basis(spectrum.shape[1], alpha, bins)
    gain, pairs = spectrum[:, :1], np.sort(spectrum[:, 1:], axis=1)
    log_gain = gain if _option(option, "LN_GAIN") else np.log(np.maximum(gain, 1e-10))
    # The filter is 1 / A^stages. The pairs are, in turn, roots of the two polynomials whose mean is A.
    cosine = np.cos(warped(np.linspace(0, np.pi, bins), alpha))
    is_even = pairs.shape[1] % 2 == 0
    fixed_roots = ((1 + cosine) / 2, (1 - cosine) / 2) if is_even else (0.25, 1 - cosine**2)
    squares = [np.ones((len(pairs), bins)) * roots for roots in fixed_roots]
    for number, frequency in enumerate(pairs.T):
        squares[number % 2] *= 4 * (cosine - np.cos(frequency)[:, None]) ** 2
    return 2 * log_gain - stages * np.log(np.maximum(squares[0] + squares[1], 1e-30))
