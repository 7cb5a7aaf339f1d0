"""Fitting a voice's spectrum to the engines, so that it is clear, stable and unclipped with no flags.

Means blur formants, and a post-filter sharpens them. It is linear, so it can be built into the Gaussians. How
much of it the engine's filter can bear, and how loud the result may be, is found by trying a few sentences.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from voiceclust.formats.htsvoice import FULL_SCALE, HtsVoice, VoiceStream
from voiceclust.tying.filters import cepstrum_basis, impulse_responses
from voiceclust.tying.generation import Trajectory, generate_all, likeliest_durations

# These pairs are tried in turn. One factor scales how far cepstra lie from the speaker's mean, and one that mean.
_CONTRASTS = ((1.4, 1), (1.3, 1), (1.2, 1), (1.1, 1), (1, 1), (0.9, 0.9), (0.8, 0.8), (0.7, 0.7), (0.5, 0.5))
_STABLE_UP_TO = 7.0  # The engine's Padé approximation of exp(F) is unstable once |F| passes 7.65.
# A train of pulses has a harmonic at 0 Hz, which speech lacks. Frequencies are multiples of the usual F0.
_LOW_CUT_AT, _LOW_CUT_DECIBELS = (0, 0.75, 1.5), (-15, -3, 0)
_FINE_BINS, _COARSE_BINS = 2049, 129
_LOUDEST_GAIN = 0.5  # Pulses peak higher than speech of the same power.
_HIGHEST_PEAK = 0.6  # This leaves room for sentences that are louder than the trial ones.
_NOISE_CREST = 4  # The peak of noise is about so many times its root mean square.


def finished(voice: HtsVoice, alpha: float, sentences: Sequence[Sequence[str]]) -> HtsVoice:
    """Build in the post-filter, and scale the level from ±1 to the engines'. `sentences` are trial labels."""
    spectrum, log_f0 = _trial(voice, sentences)
    mean, low_cut = spectrum.values.mean(axis=0), np.zeros(spectrum.values.shape[1])
    if len(log_f0.values):
        multiples = np.linspace(0, voice.rate / 2 / np.exp(log_f0.values.mean()), _FINE_BINS)
        decibels = np.interp(multiples, _LOW_CUT_AT, _LOW_CUT_DECIBELS)
        low_cut = decibels * np.log(10) / 10 @ cepstrum_basis(len(mean), alpha, _FINE_BINS)
    for of_contrast, of_mean in _CONTRASTS:
        scale = np.full(len(mean), of_contrast, float)
        scale[:2] = 1, of_mean  # The gain and the tilt are not formants, so they are not sharpened.
        offset = np.append(0, (of_mean - scale[1:]) * mean[1:])
        if _largest_exponent(spectrum.values * scale + offset + low_cut, alpha) <= _STABLE_UP_TO:
            break
    voice = _with_spectrum(voice, _reshaped(voice.streams[0], scale, offset, alpha))
    voice = _with_spectrum(voice, _shifted(voice.streams[0], low_cut))
    gain = FULL_SCALE * min(_LOUDEST_GAIN, _HIGHEST_PEAK / _peak(voice, alpha, sentences))
    return _with_spectrum(voice, _shifted(voice.streams[0], np.log([gain])))


def _with_spectrum(voice: HtsVoice, spectrum: VoiceStream) -> HtsVoice:
    return replace(voice, streams=[spectrum, *voice.streams[1:]])


def _trial(voice: HtsVoice, sentences: Sequence[Sequence[str]]) -> list[Trajectory]:
    """The spectrum and log F0 of the sentences, end to end."""
    voice = replace(voice, streams=voice.streams[:2])
    tracks = [
        generate_all(voice, labels, likeliest_durations(voice.duration.lookup(labels)[:, 0]))
        for labels in sentences
    ]
    return [
        Trajectory(
            np.vstack([one.values for one in stream]), np.concatenate([one.is_present for one in stream])
        )
        for stream in zip(*tracks, strict=True)
    ]


def _shifted(stream: VoiceStream, offset: np.ndarray) -> VoiceStream:
    """Add `offset` to the means of the first cepstra."""
    pdfs = [rows.copy() for rows in stream.model.pdfs]
    for rows in pdfs:
        rows[:, : len(offset)] += offset
    return replace(stream, model=replace(stream.model, pdfs=pdfs))


def _reshaped(stream: VoiceStream, scale: np.ndarray, offset: np.ndarray, alpha: float) -> VoiceStream:
    """Multiply the cepstra by `scale` and add `offset`. Each state keeps its power."""
    size, of_means = stream.vector_length, np.tile(scale, len(stream.windows))

    def power(pdfs: np.ndarray) -> np.ndarray:
        return np.square(impulse_responses(pdfs[:, :size], alpha)).sum(axis=1)

    def reshaped(pdfs: np.ndarray) -> np.ndarray:
        changed = pdfs * np.append(of_means, of_means**2)
        changed[:, :size] += offset
        changed[:, 0] += np.log(power(pdfs) / power(changed)) / 2
        return changed.astype(np.float32)

    variance = stream.global_variance
    if variance is not None:
        factors = np.append(scale**2, scale**4).astype(np.float32)
        variance = replace(variance, pdfs=[rows * factors for rows in variance.pdfs])
    model = replace(stream.model, pdfs=list(map(reshaped, stream.model.pdfs)))
    return replace(stream, model=model, global_variance=variance)


def _largest_exponent(cepstra: np.ndarray, alpha: float) -> float:
    """The engine's filter is exp(F1) exp(F2), where F1 has the first coefficient and F2 the rest (Imai, 1983)."""
    coefficients = cepstra.copy()
    for order in reversed(range(cepstra.shape[1] - 1)):
        coefficients[:, order] -= alpha * coefficients[:, order + 1]
    delays = np.exp(-1j * np.arange(cepstra.shape[1])[:, None] * np.linspace(0, np.pi, _COARSE_BINS))
    responses = delays[1:] + alpha * delays[:-1]  # Each coefficient but the gain has a row.
    first, rest = coefficients[:, 1] * (1 + alpha), coefficients[:, 2:] @ responses[1:]
    return max(np.abs(first).max(), np.abs(rest).max())


def _peak(voice: HtsVoice, alpha: float, sentences: Sequence[Sequence[str]]) -> float:
    """Estimate the largest sample that an engine would give."""
    spectrum, log_f0 = _trial(voice, sentences)
    responses = impulse_responses(spectrum.values, alpha)
    # A pulse has the power of its whole period, so low voices peak highest.
    pulses = np.sqrt(voice.rate / np.exp(log_f0.values[:, 0]))
    of_pulses = pulses * np.abs(responses[log_f0.is_present]).max(axis=1)
    return max(of_pulses.max(initial=0), _NOISE_CREST * np.linalg.norm(responses, axis=1).max())
