"""The steps of training: monophones, then tied states that realign, then the final tied states."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from voiceclust.trees.yes_no import YesNoTable
from voiceclust.tying.acoustics.observations import BROAD_SHAPE, STATES, Observed
from voiceclust.tying.clustering import CrossValidated, Mdl, Stopping
from voiceclust.tying.model import TiedHmms, Tying, monophone_coefficients
from voiceclust.tying.passes import Passes, Scorer, TiedSums
from voiceclust.tying.recordings import Recording, fair_sample

_MONOPHONE_PASSES = 3
_USUAL_FRAMES, _USUAL_PHONES = 10, 5  # the fewest in a tied state, and in a leaf of durations
# Under cross-validation, larger leaves proved as likely on held-out speech, in half the time.
_ROOMY_FRAMES, _ROOMY_FROM = 50, 5000  # and the phones that a corpus needs for that
_LARGE_CORPUS = 50_000  # phones; past it, leaves grow with its square root, which keeps a voice small


def train(
    passes: Passes, answers: YesNoTable, stopping: Stopping, min_occupancy: float | None
) -> tuple[TiedHmms, TiedSums]:
    """The models, and the sums for their spectrum's tied states. `answers` has a row for each phone."""
    is_validated = isinstance(stopping, CrossValidated)
    min_frames, min_phones = _smallest_leaves(len(passes), is_validated, min_occupancy)
    lengths = [len(recording) for recording in passes.recordings]
    utterances = np.repeat(np.arange(len(lengths)), lengths)
    tying = Tying(answers, utterances, stopping, min_frames, min_phones, passes.executor)

    # A large corpus chooses its questions by the spectrum's broad shape, which saves most of the time and memory.
    # The other rules state their limits in the likelihood of whole frames, so they see those.
    is_broad = isinstance(stopping, CrossValidated) and stopping.holds_out_once(len(passes))
    observed = BROAD_SHAPE if is_broad else Observed.all_of(passes.analysis.cepstra)
    scorer = _aligning_scorer(passes, replace(tying, stopping=Mdl() if is_validated else stopping))
    state_sums = passes.align(scorer, observed, label="alignment")
    hmms, durations = tying.hmms(state_sums), state_sums.durations
    del state_sums  # the largest array by far
    sums = passes.sum_tied(durations, hmms.spectrum.states(answers), len(hmms.spectrum), label="tied states")
    return hmms.refitted(sums.statistics) if is_broad else hmms, sums


def _smallest_leaves(phones: int, is_validated: bool, min_occupancy: float | None) -> tuple[float, float]:
    """The fewest frames in a tied state, and the fewest phones in a leaf of durations."""
    if min_occupancy is not None:
        return min_occupancy, min(min_occupancy, _USUAL_PHONES)
    if not is_validated:
        return _USUAL_FRAMES, _USUAL_PHONES
    growth = max(phones / _LARGE_CORPUS, 1) ** 0.5
    return max(_ROOMY_FRAMES * min(phones / _ROOMY_FROM, 1), _USUAL_FRAMES) * growth, _USUAL_PHONES * growth


def _aligning_scorer(passes: Passes, tying: Tying) -> Scorer:
    """Scores for every phone, from small tied models. They have few parameters, so a sample trains them."""
    chosen = fair_sample(passes.recordings)
    sample = replace(passes, recordings=[passes.recordings[number] for number in chosen])
    phones = _phone_numbers(sample.recordings)
    sums = sample.align(None, BROAD_SHAPE, label="analysis")
    for _ in range(_MONOPHONE_PASSES):
        scorer = Scorer(BROAD_SHAPE, [(monophone_coefficients(sums, phones), _own_states(phones))])
        sums = sample.align(scorer, BROAD_SHAPE, label="monophones")
    rows = np.flatnonzero(np.isin(tying.utterances, chosen))
    on_sample = replace(tying, answers=tying.answers.take(rows), utterances=tying.utterances[rows])
    return on_sample.hmms(sums).scorer(tying.answers)


def _phone_numbers(recordings: Sequence[Recording]) -> np.ndarray:
    return np.unique(np.concatenate([recording.phones for recording in recordings]), return_inverse=True)[1]


def _own_states(phones: np.ndarray) -> np.ndarray:
    return phones[:, None] * STATES + np.arange(STATES)
