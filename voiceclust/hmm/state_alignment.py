"""Dividing each labelled phone among its states, and gathering the states' statistics."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from voiceclust.executor import Executor, batches
from voiceclust.hmm.observations import CEPSTRA, PITCH, STATES, frame_statistics
from voiceclust.signal.acoustics import LOG_F0, frame_spans
from voiceclust.signal.cache import cache_folder, cached_frames
from voiceclust.trees.tree import spans

_UTTERANCES_A_TASK = 4

# Given a range of phones, the coefficients of each one's states, as `Streams.coefficients` lays them out.
Scorer = Callable[[slice], np.ndarray]


@dataclass(frozen=True, eq=False)
class Recording:
    """The phones of one utterance that are fit to train on."""

    audio: Path
    starts: np.ndarray
    ends: np.ndarray
    is_speech: np.ndarray
    places: np.ndarray  # among all the utterance's phones


@dataclass(frozen=True, eq=False)
class Gathered:
    """`statistics` is (phones, states, a frame's statistics).

    `variances` has a row for each recording: those of its cepstra and its log F0 in speech, or NaN.
    """

    statistics: np.ndarray
    variances: np.ndarray

    @property
    def durations(self) -> np.ndarray:
        return self.statistics[..., 0]


def best_durations(scores: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """The frames that each state takes on the best left-to-right path through each phone: (phones, states).

    `scores` is (frames, states), for phones of these lengths end to end. Every state takes at least a frame.
    """
    frames, states = scores.shape
    ends, place = np.cumsum(lengths), np.arange(frames)
    within = place - np.repeat(ends - lengths, lengths)
    # A path's score is a sum of one term for each boundary, so Viterbi is a running maximum for each state.
    # Complex numbers compare by their real part first: holding the phone there restarts the maximum.
    running = np.repeat(np.arange(len(lengths)), lengths).astype(complex)
    best, leaders = np.zeros(frames), []
    for state in range(states - 1):
        if_last_here = best + np.cumsum(scores[:, state] - scores[:, state + 1], dtype=np.float64)
        running.imag = np.where(within >= state, if_last_here, -np.inf)
        highest = np.maximum.accumulate(running).imag
        leaders.append(np.maximum.accumulate(np.where(running.imag == highest, place, 0)))
        best = np.roll(highest, 1)
    lasts = [ends - 1]
    for leader in reversed(leaders):
        lasts.append(leader[lasts[-1] - 1])
    return np.diff(np.column_stack([ends - lengths - 1, *reversed(lasts)]), axis=1)


def _align(
    recording: Recording, coefficients: np.ndarray | None, cache: Path
) -> tuple[np.ndarray, np.ndarray]:
    frames = cached_frames(recording.audio, cache)[0]
    first, last = frame_spans(recording.starts, recording.ends, len(frames))
    lengths = np.maximum(last - first, STATES)  # a shorter phone repeats frames
    phone = np.repeat(np.arange(len(first)), lengths)
    within = spans(0 * lengths, lengths)
    chosen = first[phone] + within * (last - first)[phone] // lengths[phone]
    rows = frame_statistics(frames)[chosen]
    if coefficients is None:
        durations = np.diff(lengths[:, None] * np.arange(STATES + 1) // STATES, axis=1)
    else:
        parts = zip(np.split(rows, np.cumsum(lengths)[:-1]), coefficients, strict=True)
        durations = best_durations(np.vstack([part @ states.T for part, states in parts]), lengths)
    statistics = np.add.reduceat(rows, np.cumsum(durations) - durations.ravel())
    in_speech = recording.is_speech[phone]
    cepstra, pitch = rows[in_speech, 1 : 1 + CEPSTRA], frames[chosen[in_speech], LOG_F0]
    variances = [
        part.var(axis=0) if len(part) > 1 else np.full(part.shape[1], np.nan)
        for part in (cepstra, pitch[pitch > 0, None])
    ]
    return statistics.reshape(len(first), STATES, -1), np.concatenate(variances)


def _align_all(
    task: Sequence[tuple[Recording, np.ndarray | None]], cache: Path
) -> list[tuple[np.ndarray, np.ndarray]]:
    return [_align(recording, coefficients, cache) for recording, coefficients in task]


def gather(
    recordings: Sequence[Recording], scorer: Scorer | None, executor: Executor, *, label: str
) -> Gathered:
    """One pass over the recordings. Without a `scorer`, each phone is divided evenly."""
    edges = np.cumsum([0, *(len(recording.places) for recording in recordings)]).tolist()
    filled = [(one, slice(*edges[n : n + 2])) for n, one in enumerate(recordings) if len(one.places)]
    groups = batches(filled, _UTTERANCES_A_TASK)

    def tasks() -> Iterator[list[tuple[Recording, np.ndarray | None]]]:
        for group in groups:
            yield [(recording, scorer(phones) if scorer else None) for recording, phones in group]

    statistics, variances = np.empty((edges[-1], STATES, PITCH.stop), np.float32), []
    results = executor.map(partial(_align_all, cache=cache_folder()), tasks(), label=label, total=len(groups))
    for group, aligned in zip(groups, results, strict=True):
        for (_, phones), (states, variance) in zip(group, aligned, strict=True):
            statistics[phones] = states
            variances.append(variance)
    return Gathered(statistics, np.array(variances))
