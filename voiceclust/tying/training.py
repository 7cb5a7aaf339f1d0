"""The steps of training: monophones, then tied states that realign, then the final tied states."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from voiceclust.trees.search.yes_no import YesNoTable
from voiceclust.tying.acoustics.observations import BROAD_SHAPE, STATES, Observed
from voiceclust.tying.clustering import CrossValidated, Mdl, Stopping, TiedStates
from voiceclust.tying.model import TiedHmms, Tying, monophone_coefficients
from voiceclust.tying.passes import Passes, Scorer, TiedSums
from voiceclust.tying.recordings import Recording, fair_sample

_MONOPHONE_PASSES = 3
_USUAL_OCCUPANCY, _ROOMY_OCCUPANCY = 10, 50
_PHONES_FOR_A_FRAME = 100  # under cross-validation, the least occupancy grows by a frame for so many


@dataclass(frozen=True, eq=False)
class Trained:
    hmms: TiedHmms
    duration: TiedStates
    sums: TiedSums  # for the spectrum's tied states


def train(passes: Passes, answers: YesNoTable, stopping: Stopping, min_occupancy: float | None) -> Trained:
    """`answers` has a row for each phone of the passes' recordings."""
    is_validated = isinstance(stopping, CrossValidated)
    if min_occupancy is None:
        # Deep trees with larger leaves proved as likely on held-out speech, in half the time.
        roomy = float(np.clip(len(passes) / _PHONES_FOR_A_FRAME, _USUAL_OCCUPANCY, _ROOMY_OCCUPANCY))
        min_occupancy = roomy if is_validated else _USUAL_OCCUPANCY
    lengths = [len(recording) for recording in passes.recordings]
    tying = Tying(
        answers, np.repeat(np.arange(len(lengths)), lengths), stopping, min_occupancy, passes.executor
    )

    # A large corpus chooses its questions by the spectrum's broad shape, which saves most of the time and memory.
    # The other rules state their limits in the likelihood of whole frames, so they see those.
    is_broad = isinstance(stopping, CrossValidated) and stopping.holds_out_once(len(passes))
    observed = BROAD_SHAPE if is_broad else Observed.all_of(passes.analysis.cepstra)
    scorer = _aligning_scorer(passes, replace(tying, stopping=Mdl() if is_validated else stopping))
    state_sums = passes.align(scorer, observed, label="alignment")
    hmms, duration = tying.hmms(state_sums), tying.durations(state_sums)
    durations = state_sums.durations
    del state_sums  # the largest array by far
    sums = passes.sum_tied(durations, hmms.spectrum.states(answers), len(hmms.spectrum), label="tied states")
    return Trained(hmms.refitted(sums.statistics) if is_broad else hmms, duration, sums)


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
