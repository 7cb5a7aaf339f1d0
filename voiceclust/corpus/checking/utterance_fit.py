"""How well each utterance's labels fit its sound, by a model of the phones that the corpus itself gives.

The model is the aligner's first one, fitted to the thirds of the labelled phones. Most labels are right, so the
wrong ones stand out.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np

from voiceclust.corpus.corpus import Corpus
from voiceclust.executor import Executor, batches
from voiceclust.hmm.gaussians import WORST_MISFIT, SharedCovariance, phone_misfits
from voiceclust.hmm.observations import STATES_A_PHONE, STEP, WIDTH, observe
from voiceclust.signal.clips import Clip
from voiceclust.speech.phoneset import PhoneSet
from voiceclust.speech.utterance import Utterance
from voiceclust.trees.arrays import sum_by

_PAUSE, _UNJUDGED = 0, -1  # These stand beside the numbers of the phones.
_SMALLEST_SHIFT, _LARGEST_SHIFT = 3, 50  # Shifts are counted in time steps.
_CLEARLY_BETTER = 0.75  # A shift is reported if it lowers the misfit to this share.
_LEAST_STEPS_TO_SHIFT = 50
_UNLIKE_A_PAUSE = 0.7 * WORST_MISFIT
_UTTERANCES_A_TASK = 32
_STEPS_A_STATE = 3


@dataclass(frozen=True, eq=False)
class UtteranceFit:
    utterance: Utterance
    misfit: float  # the mean over the steps of its phones, pauses apart
    shift: float  # seconds to add to the labels' times for a clearly better fit, or 0
    unlabelled_speech: float  # It counts the seconds of speech before and after the labels.
    phone_misfits: np.ndarray  # (phones,)
    sounds_like: list[str]  # for each phone


# A worker sends back the fields of an `UtteranceFit` that follow its utterance.
_Scores = tuple[float, float, float, np.ndarray, list[str]]


class _Labelled(NamedTuple):
    """What a worker needs of an utterance. The arrays have an entry a phone."""

    clip: Clip
    phones: np.ndarray  # their numbers
    starts: np.ndarray
    ends: np.ndarray

    def states(self, steps: int) -> np.ndarray:
        """The state that the labels give each step, or `_UNJUDGED`."""
        times = (np.arange(steps) + 0.5) * STEP
        place = np.minimum(np.searchsorted(self.ends, times, "right"), len(self.ends) - 1)
        start, end, phone = self.starts[place], self.ends[place], self.phones[place]
        is_judged = (times >= start) & (times < end) & (phone != _UNJUDGED)
        share = np.where(is_judged, times - start, 0) / np.maximum(end - start, 1e-9)
        third = np.minimum((share * STATES_A_PHONE).astype(np.intp), STATES_A_PHONE - 1)
        return np.where(is_judged, phone * STATES_A_PHONE + third, _UNJUDGED)


def fit_utterances(corpus: Corpus, clips: Sequence[Clip], executor: Executor) -> list[UtteranceFit]:
    """The fit of each utterance, which must have times; none if no label covers any sound."""
    names, labelled = _numbered(corpus.utterances, clips, corpus.phoneset)
    tasks, states = batches(labelled, _UTTERANCES_A_TASK), len(names) * STATES_A_PHONE
    sums, products = np.zeros((states, WIDTH)), np.zeros((WIDTH, WIDTH))
    for own_sums, own_products in executor.map(partial(_tally, states=states), tasks, label="phones"):
        sums += own_sums
        products += own_products
    if not sums[:, 0].any():
        return []
    model = SharedCovariance.fit(sums, products)
    results = executor.map(partial(_score_all, model=model, names=names), tasks, label="alignments")
    return [
        UtteranceFit(one, *scores) for one, scores in zip(corpus.utterances, chain(*results), strict=True)
    ]


def unexplained_spread(utterances: Sequence[Utterance], clips: Sequence[Clip], phoneset: PhoneSet) -> float:
    """How widely the steps scatter around the means of their states, as the logarithm of a volume.

    Of two labellings of the same sound, the one with the smaller spread fits better.
    """
    names, labelled = _numbered(utterances, clips, phoneset)
    sums, products = _tally(labelled, len(names) * STATES_A_PHONE)
    sums = sums[sums[:, 0] > 0]
    scatter = (products - (sums.T / sums[:, 0]) @ sums)[1:, 1:]
    # More states fit better by chance. Each costs as much as the few steps of one example, which are alike.
    freedom = max(sums[:, 0].sum() - _STEPS_A_STATE * len(sums), 1)
    return float(np.linalg.slogdet(scatter / freedom)[1] / 2)


def _numbered(
    utterances: Sequence[Utterance], clips: Sequence[Clip], phoneset: PhoneSet
) -> tuple[list[str], list[_Labelled]]:
    """The phones' names, with the pause first, and the utterances with their phones as places in that list."""
    spoken = {phone for one in utterances for phone in one.phones.labels} - set(phoneset.silences)
    names = [phoneset.pause, *sorted(spoken)]
    numbers = {name: number for number, name in enumerate(names)} | dict.fromkeys(phoneset.silences, _PAUSE)
    labelled = []
    for one, clip in zip(utterances, clips, strict=True):
        phones = np.where(one.usable, [numbers[phone] for phone in one.phones.labels], _UNJUDGED)
        labelled.append(_Labelled(clip, phones, one.phones.starts, one.phones.ends))
    return names, labelled


def _tally(utterances: Sequence[_Labelled], states: int) -> tuple[np.ndarray, np.ndarray]:
    """The sums and products that `SharedCovariance.fit` takes."""
    sums, products = np.zeros((states, WIDTH)), np.zeros((WIDTH, WIDTH))
    for one in utterances:
        observed = observe(one.clip.frames())
        state = one.states(len(observed))
        judged = observed[state != _UNJUDGED].astype(float)
        sums += sum_by(state[state != _UNJUDGED], judged, states)
        products += judged.T @ judged
    return sums, products


def _score_all(utterances: Sequence[_Labelled], model: SharedCovariance, names: list[str]) -> list[_Scores]:
    return [_score(one, phone_misfits(observe(one.clip.frames()), model), names) for one in utterances]


def _score(one: _Labelled, heard: np.ndarray, names: list[str]) -> _Scores:
    """`heard` is (steps, phones): each phone's misfit at each step of the recording."""
    # Labels may run past the recording, or be shifted out of it. There is only silence there.
    steps = max(len(heard), min(round(one.ends[-1] / STEP), 2 * len(heard)))
    padded = np.full((steps + 2 * _LARGEST_SHIFT, heard.shape[1]), WORST_MISFIT, np.float32)
    padded[:, _PAUSE] = 0
    padded[_LARGEST_SHIFT : _LARGEST_SHIFT + len(heard)] = heard
    misfit, shift = _misfit_and_shift(padded, one.states(steps) // STATES_A_PHONE)

    running = np.vstack([np.zeros(heard.shape[1]), padded[_LARGEST_SHIFT:].cumsum(axis=0, dtype=float)])
    firsts, lasts = (np.rint(times / STEP).clip(0, steps).astype(np.intp) for times in (one.starts, one.ends))
    means = (running[lasts] - running[firsts]) / np.maximum(lasts - firsts, 1)[:, None]  # (labels, phones)
    own = np.where(one.phones != _UNJUDGED, means[np.arange(len(means)), one.phones], 0)

    as_pause = np.concatenate([heard[: firsts[0], _PAUSE], heard[lasts[-1] :, _PAUSE]])
    unlabelled_speech = float(np.count_nonzero(as_pause > _UNLIKE_A_PAUSE) * STEP)
    return misfit, shift, unlabelled_speech, own, [names[phone] for phone in means.argmin(axis=1)]


def _misfit_and_shift(padded: np.ndarray, phone_of_step: np.ndarray) -> tuple[float, float]:
    """`padded` has the phones' misfits at each step, and at `_LARGEST_SHIFT` more on either side."""
    # Long pauses fit under any labels, and would only dilute the evidence.
    steps = np.flatnonzero(phone_of_step > _PAUSE)
    cells = steps * padded.shape[1] + phone_of_step[steps]  # one flat index is quicker than two
    shifts = range(-_LARGEST_SHIFT, _LARGEST_SHIFT + 1)
    sums = [padded[_LARGEST_SHIFT + shift :].ravel()[cells].sum() for shift in shifts]
    unshifted, best = sums[_LARGEST_SHIFT], shifts[int(np.argmin(sums))]
    is_better = len(steps) >= _LEAST_STEPS_TO_SHIFT and min(sums) < _CLEARLY_BETTER * unshifted
    is_shifted = is_better and abs(best) >= _SMALLEST_SHIFT
    return float(unshifted / max(len(steps), 1)), best * STEP if is_shifted else 0.0
