"""From tied states to the streams of an .htsvoice."""

from collections.abc import Sequence

import numpy as np

from voiceclust.formats.htsvoice import HtsVoice, TiedModel, VoiceStream
from voiceclust.hmm.observations import WINDOWS
from voiceclust.signal.acoustics import SHIFT
from voiceclust.trees.pruning import keep_best_splits
from voiceclust.tying.analysis import Analysis
from voiceclust.tying.clustering import TiedStates
from voiceclust.tying.envelope import band_hertz
from voiceclust.tying.filters import low_pass_filters
from voiceclust.tying.passes import TiedSums
from voiceclust.tying.training import TiedHmms, TiedStream

_LOW_PASS_LEAVES = 300  # Each tree has at most so many.
_LOW_PASS_SECONDS = 0.002
_LOW_PASS_BINS = 129
_LEAST_SPREAD = 0.01  # A global variance deviates by at least this share of its mean.


def voice_of(hmms: TiedHmms, sums: TiedSums, analysis: Analysis, settings: dict[str, str]) -> HtsVoice:
    """A voice whose filter gives samples between -1 and 1; `finished` makes it fit for an engine."""
    streams = [
        _spectrum(hmms.spectrum, sums.variances[:, :-1], analysis),
        _log_f0(hmms.pitch, sums.variances[:, -1:]),
        _low_pass(hmms.spectrum, sums, analysis.sample_rate),
    ]
    durations = _model("dur", [hmms.duration], [hmms.duration.parameters])
    return HtsVoice(analysis.sample_rate, round(analysis.sample_rate * SHIFT), durations, streams, settings)


def _model(name: str, trees: Sequence[TiedStates], pdfs: Sequence[np.ndarray]) -> TiedModel:
    return TiedModel.of(pdfs, [tied.named(f"{name}_s{state}_", state) for state, tied in enumerate(trees, 2)])


def _global_variance(name: str, variances: np.ndarray) -> TiedModel | None:
    """With this, engines restore the contrast that means lose. `variances` has a row for each utterance."""
    known = variances[(variances > 0).all(axis=1)]
    if not len(known):
        return None
    mean = known.mean(axis=0)
    pdf = np.append(mean, np.maximum(known.var(axis=0), (_LEAST_SPREAD * mean) ** 2))
    return TiedModel([pdf[None].astype(np.float32)], f'{{*}}[2]\n   "gv_{name}_1"\n')


def _spectrum(stream: TiedStream, variances: np.ndarray, analysis: Analysis) -> VoiceStream:
    model = _model("mgc", stream.trees, [tied.parameters for tied in stream.trees])
    variance = _global_variance("mgc", variances)
    return VoiceStream("MCP", analysis.cepstra, False, WINDOWS, model, variance, f"ALPHA={analysis.alpha}")


def _log_f0(stream: TiedStream, variances: np.ndarray) -> VoiceStream:
    # The engine decides voicing by the static value's share alone, so those of the deltas are left off.
    pdfs = [tied.parameters[:, : 2 * len(WINDOWS) + 1].copy() for tied in stream.trees]
    for rows in pdfs:
        # A state at the edge of voicing buzzes if it gets pulses throughout. Squared, the share passes the
        # engine's threshold of a half only if seven frames in ten were voiced.
        rows[:, -1] **= 2
    return VoiceStream(
        "LF0", 1, True, WINDOWS, _model("lf0", stream.trees, pdfs), _global_variance("lf0", variances)
    )


def _low_pass(spectrum: TiedStream, sums: TiedSums, sample_rate: int) -> VoiceStream:
    """Each leaf's mean aperiodicity, as a filter. The trees are the tops of the spectrum's."""
    taps, middles = 2 * int(sample_rate * _LOW_PASS_SECONDS / 2) - 1, band_hertz(sample_rate)
    hertz = np.linspace(0, sample_rate / 2, _LOW_PASS_BINS)
    band_to_bins = np.array([np.interp(hertz, middles, peak) for peak in np.eye(len(middles))])
    frames_and_noise = np.split(np.hstack([sums.statistics[:, :1], sums.noise]), spectrum.firsts[1:])
    trees, pdfs = [], []
    for tied, own_sums in zip(spectrum.trees, frames_and_noise, strict=True):
        top, old_numbers = keep_best_splits(tied.tree, _LOW_PASS_LEAVES - 1)
        at_leaves = tied.at_nodes(own_sums)[old_numbers[top.is_leaf]]
        log_noise = at_leaves[:, 1:] / at_leaves[:, :1]
        filters = low_pass_filters(np.exp(log_noise @ band_to_bins / 2), taps)
        trees.append(TiedStates.of(top))
        # Without deltas, the variances have no effect.
        pdfs.append(np.hstack([filters, np.ones_like(filters)]))
    return VoiceStream("LPF", taps, False, WINDOWS[:1], _model("lpf", trees, pdfs))
