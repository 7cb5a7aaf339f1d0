"""A voice's tied states: one tree for durations, and one a state for the spectrum and for log F0."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from voiceclust.executor import Executor
from voiceclust.hmm.deltas import WINDOWS
from voiceclust.trees.arrays import exclusive_cumsum, sum_by
from voiceclust.trees.gaussian import Streams
from voiceclust.trees.yes_no import YesNoTable
from voiceclust.tying.acoustics.observations import PITCH_COLUMNS, STATES, Observed
from voiceclust.tying.clustering import CrossValidated, Stopping, TiedStates, tie_states
from voiceclust.tying.passes import Scorer, StateSums

_FLOOR_SHARE, _LEAST_VARIANCE = 0.01, 1e-8  # a floor is this share of the corpus's variance, as in HTS


def _floored_streams(widths: tuple[int, ...], multi_space: bool, total: np.ndarray) -> Streams:
    """Streams whose variance floors suit the corpus whose summed statistics are `total`."""
    streams = Streams(widths, (multi_space,) * len(widths), np.zeros(sum(widths)))
    variance = streams.estimate(total[None])[0, streams.size : 2 * streams.size]
    return replace(streams, floor=np.maximum(_FLOOR_SHARE * variance, _LEAST_VARIANCE))


def _frame_streams(statistics: np.ndarray) -> tuple[Streams, Streams]:
    """Those of the spectrum and of log F0, for any rows of `Observed.statistics`."""
    total = statistics.reshape(-1, statistics.shape[-1]).sum(axis=0, dtype=np.float64)
    spectrum, pitch = np.split(total, [-PITCH_COLUMNS])
    return _floored_streams((len(spectrum) // 2,), False, spectrum), _floored_streams(
        (1,) * len(WINDOWS), True, pitch
    )


def monophone_coefficients(sums: StateSums, phones: np.ndarray) -> np.ndarray:
    """`Streams.coefficients`, with a row for each state of each phone in turn. `phones` numbers them from 0."""
    observed, count = sums.observed, phones.max() + 1
    pooled = sum_by(phones, sums.statistics.reshape(len(phones), -1), count).reshape(count * STATES, -1)
    parts = zip(_frame_streams(pooled), (observed.spectrum, observed.pitch), strict=True)
    pooled += pooled.sum(axis=0) / pooled[:, 0].sum()  # one average frame, so that no state is left empty
    return np.hstack([streams.coefficients(streams.estimate(pooled[:, part])) for streams, part in parts])


@dataclass(frozen=True, eq=False)
class TiedStream:
    """A tree for each state."""

    streams: Streams
    trees: Sequence[TiedStates]

    def __len__(self) -> int:
        """The number of tied states."""
        return sum(len(tied.parameters) for tied in self.trees)

    @property
    def firsts(self) -> np.ndarray:
        """The number of each tree's first tied state, when they are numbered through all the trees."""
        return exclusive_cumsum(np.array([len(tied.parameters) for tied in self.trees]))

    def states(self, answers: YesNoTable) -> np.ndarray:
        """(phones, states): the numbers of the tied states of the phones whose labels gave `answers`."""
        return np.column_stack([tied.states(answers) for tied in self.trees]) + self.firsts

    def coefficients(self) -> np.ndarray:
        """(tied states, columns): statistics times these are a log likelihood."""
        return self.streams.coefficients(np.vstack([tied.parameters for tied in self.trees]))


@dataclass(frozen=True, eq=False)
class TiedHmms:
    spectrum: TiedStream
    pitch: TiedStream
    duration: TiedStates  # one tree for the lengths of all a phone's states
    observed: Observed  # what the spectrum's Gaussians cover

    def scorer(self, answers: YesNoTable) -> Scorer:
        """Scores for the phones whose labels gave `answers`."""
        streams = (self.spectrum, self.pitch)
        return Scorer(self.observed, [(stream.coefficients(), stream.states(answers)) for stream in streams])

    def refitted(self, statistics: np.ndarray) -> "TiedHmms":
        """With the spectrum's Gaussians fitted anew: `statistics` has all the cepstra, and a row a tied state."""
        streams = _frame_streams(statistics)[0]
        by_tree = np.split(statistics[:, :-PITCH_COLUMNS], self.spectrum.firsts[1:])
        trees = [
            tied.refitted(streams, sums) for tied, sums in zip(self.spectrum.trees, by_tree, strict=True)
        ]
        observed = Observed.all_of(streams.size // len(WINDOWS))
        return replace(self, spectrum=TiedStream(streams, trees), observed=observed)


@dataclass(frozen=True, eq=False)
class _TreeTask:
    streams: Streams
    statistics: np.ndarray  # a row a phone
    min_occupancy: float


@dataclass(frozen=True, eq=False)
class Tying:
    """Grows trees on one set of phones. `answers` and `utterances` have a row for each."""

    answers: YesNoTable
    utterances: np.ndarray
    stopping: Stopping
    min_frames: float  # in a tied state
    min_phones: float  # in a leaf of durations
    executor: Executor

    def hmms(self, sums: StateSums) -> TiedHmms:
        """The trees of the spectrum, of log F0 and of durations."""
        spectrum, pitch = _frame_streams(sums.statistics)
        tasks = [
            _TreeTask(streams, sums.statistics[:, state, part], self.min_frames)
            for streams, part in ((spectrum, sums.observed.spectrum), (pitch, sums.observed.pitch))
            for state in range(STATES)
        ]
        frames = sums.durations.astype(np.float64)
        lengths = np.column_stack([np.ones(len(frames)), frames, frames**2])
        tasks.append(
            _TreeTask(_floored_streams((STATES,), False, lengths.sum(axis=0)), lengths, self.min_phones)
        )
        grow = partial(_tie, answers=self.answers, groups=self.utterances, stopping=self.stopping)
        *trees, duration = self.executor.map(grow, tasks, label="trees")
        return TiedHmms(
            TiedStream(spectrum, trees[:STATES]), TiedStream(pitch, trees[STATES:]), duration, sums.observed
        )


def _tie(task: _TreeTask, answers: YesNoTable, groups: np.ndarray, stopping: Stopping) -> TiedStates:
    tied = tie_states(
        task.streams,
        task.statistics,
        answers,
        stopping=stopping,
        min_occupancy=task.min_occupancy,
        groups=groups,
        workers=1,
    )
    return tied if isinstance(stopping, CrossValidated) else tied.backed_off(task.streams)
