"""From tied states to the streams of an .htsvoice, adjusted so that engines need no flags."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from voiceclust.formats.htsvoice import FULL_SCALE, HtsVoice, TiedModel, VoiceStream
from voiceclust.hmm.deltas import WINDOWS
from voiceclust.signal.acoustics import SHIFT
from voiceclust.trees.pruning.best_first import keep_best_splits
from voiceclust.tying.acoustics.analysis import Analysis
from voiceclust.tying.acoustics.low_pass import low_pass_filters
from voiceclust.tying.acoustics.mel_cepstra import cepstrum_basis, impulse_responses
from voiceclust.tying.acoustics.periodicity import band_hertz
from voiceclust.tying.clustering import TiedStates
from voiceclust.tying.engines.state_durations import likeliest_durations
from voiceclust.tying.engines.trajectories import generate_all
from voiceclust.tying.model import TiedHmms, TiedStream
from voiceclust.tying.passes import TiedSums

_POST_FILTER = 0.4  # what `hts_engine -b` would add to the cepstra past the spectrum's tilt
_LOW_CUT_F0S, _LOW_CUT_DECIBELS = (0, 0.75, 1.5), (-15, -3, 0)
_FINE_BINS = 2049
_LOW_PASS_LEAVES = 300  # in a tree
_LOW_PASS_SECONDS = 0.002
_LOW_PASS_BINS = 129
_LEAST_SPREAD = 0.01  # of a global variance, as a share of its mean
_LOUDEST_GAIN = 0.5  # pulses peak higher than speech of the same power
_HIGHEST_PEAK = 0.6  # in the trial sentences, which leaves room for louder ones
_NOISE_CREST = 4  # peak over root mean square


def voice_of(
    hmms: TiedHmms, duration: TiedStates, sums: TiedSums, analysis: Analysis, settings: dict[str, str]
) -> HtsVoice:
    """A voice whose filter gives samples between -1 and 1; `at_safe_level` makes it fit for an engine."""
    total = sums.statistics[:, hmms.observed.pitch].sum(axis=0, keepdims=True)
    usual_f0 = np.exp(hmms.pitch.streams.estimate(total)[0, 0])
    streams = [
        _spectrum(hmms.spectrum, sums.variances[:, :-1], analysis, usual_f0),
        _log_f0(hmms.pitch, sums.variances[:, -1:]),
        _low_pass(hmms.spectrum, sums, analysis.rate),
    ]
    durations = _model("dur", [duration], [duration.parameters])
    return HtsVoice(analysis.rate, round(analysis.rate * SHIFT), durations, streams, settings)


def _model(name: str, trees: Sequence[TiedStates], pdfs: Sequence[np.ndarray]) -> TiedModel:
    return TiedModel.of(pdfs, [tied.named(f"{name}_s{state}_", state) for state, tied in enumerate(trees, 2)])


def _global_variance(name: str, variances: np.ndarray) -> TiedModel | None:
    """`variances` has a row an utterance. From them engines restore the contrast that means lose."""
    known = variances[(variances > 0).all(axis=1)]
    if not len(known):
        return None
    mean = known.mean(axis=0)
    pdf = np.append(mean, np.maximum(known.var(axis=0), (_LEAST_SPREAD * mean) ** 2))
    return TiedModel([pdf[None].astype(np.float32)], f'{{*}}[2]\n   "gv_{name}_1"\n')


def _spectrum(stream: TiedStream, variances: np.ndarray, analysis: Analysis, f0: float) -> VoiceStream:
    """Means blur formants. A post-filter sharpens them; being linear, it can be built into the Gaussians."""
    size = analysis.cepstra
    scale = np.where(np.arange(size) < 2, 1, 1 + _POST_FILTER)
    # A train of pulses also has a harmonic at 0 Hz, which speech lacks.
    decibels = np.interp(np.linspace(0, analysis.rate / 2 / f0, _FINE_BINS), _LOW_CUT_F0S, _LOW_CUT_DECIBELS)
    low_cut = decibels * np.log(10) / 10 @ cepstrum_basis(size, analysis.alpha, _FINE_BINS)

    def power(pdfs: np.ndarray) -> np.ndarray:
        return np.square(impulse_responses(pdfs[:, :size], analysis.alpha)).sum(axis=1)

    def sharpened(pdfs: np.ndarray) -> np.ndarray:
        sharp = pdfs * np.append(np.tile(scale, len(WINDOWS)), np.tile(scale**2, len(WINDOWS)))
        sharp[:, 0] += np.log(power(pdfs) / power(sharp)) / 2
        sharp[:, :size] += low_cut
        return sharp

    model = _model("mgc", stream.trees, [sharpened(tied.parameters) for tied in stream.trees])
    variance = _global_variance("mgc", variances * scale**2)
    return VoiceStream("MCP", size, False, WINDOWS, model, variance, f"ALPHA={analysis.alpha}")


def _log_f0(stream: TiedStream, variances: np.ndarray) -> VoiceStream:
    # The engine decides voicing by the static value's share alone, so those of the deltas are left off.
    pdfs = [tied.parameters[:, : 2 * len(WINDOWS) + 1] for tied in stream.trees]
    return VoiceStream(
        "LF0", 1, True, WINDOWS, _model("lf0", stream.trees, pdfs), _global_variance("lf0", variances)
    )


def _low_pass(spectrum: TiedStream, sums: TiedSums, rate: int) -> VoiceStream:
    """Each leaf's mean aperiodicity, as a filter. The trees are the tops of the spectrum's."""
    taps, middles = 2 * int(rate * _LOW_PASS_SECONDS / 2) - 1, band_hertz(rate)
    hertz = np.linspace(0, rate / 2, _LOW_PASS_BINS)
    band_to_bins = np.array([np.interp(hertz, middles, peak) for peak in np.eye(len(middles))])
    frames_and_noise = np.split(np.hstack([sums.statistics[:, :1], sums.noise]), spectrum.firsts[1:])
    trees, pdfs = [], []
    for tied, own_sums in zip(spectrum.trees, frames_and_noise, strict=True):
        top, old_numbers = keep_best_splits(tied.tree, _LOW_PASS_LEAVES - 1)
        at_leaves = tied.at_nodes(own_sums)[old_numbers[top.is_leaf]]
        log_noise = at_leaves[:, 1:] / at_leaves[:, :1]
        filters = low_pass_filters(np.exp(log_noise @ band_to_bins / 2), taps)
        trees.append(TiedStates.of(top))
        pdfs.append(np.hstack([filters, np.ones_like(filters)]))  # without deltas, variances have no effect
    return VoiceStream("LPF", taps, False, WINDOWS[:1], _model("lpf", trees, pdfs))


def at_safe_level(voice: HtsVoice, alpha: float, sentences: Sequence[Sequence[str]]) -> HtsVoice:
    """The voice in 16-bit units, as loud as it can be without clipping. `sentences` are labels to try it on."""
    peak = max(_peak(voice, alpha, labels) for labels in sentences)
    log_gain = np.log(FULL_SCALE * min(_LOUDEST_GAIN, _HIGHEST_PEAK / peak))
    spectrum = voice.streams[0]
    pdfs = [rows.copy() for rows in spectrum.model.pdfs]
    for rows in pdfs:
        rows[:, 0] += log_gain
    louder = replace(spectrum, model=replace(spectrum.model, pdfs=pdfs))
    return replace(voice, streams=[louder, *voice.streams[1:]])


def _peak(voice: HtsVoice, alpha: float, labels: Sequence[str]) -> float:
    """About the largest sample that an engine would give."""
    durations = likeliest_durations(voice.duration.lookup(labels)[:, 0])
    spectrum, log_f0 = generate_all(replace(voice, streams=voice.streams[:2]), labels, durations)
    responses = impulse_responses(spectrum.values, alpha)
    # A pulse has the power of its whole period, so low voices peak highest.
    pulses = np.sqrt(voice.rate / np.exp(log_f0.values[:, 0]))
    of_pulses = pulses * np.abs(responses[log_f0.is_present]).max(axis=1)
    return max(of_pulses.max(initial=0), _NOISE_CREST * np.linalg.norm(responses, axis=1).max())
