"""Passes over the recordings: dividing each labelled phone among its states, and adding up their statistics."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from voiceclust.corpus.corpus import Corpus
from voiceclust.errors import VoiceclustError
from voiceclust.executor import Executor
from voiceclust.hmm.observations import seeded_sample
from voiceclust.signal.acoustics import frame_spans
from voiceclust.signal.clips import Clip
from voiceclust.trees.arrays import spans
from voiceclust.tying.analysis import STATES, Analysis, Observed
from voiceclust.tying.envelope import band_hertz

_SAMPLE_PHONES, _SAMPLE_EXAMPLES = 8000, 20  # A sample has so many phones in all, and so many of each.

_PHONES_A_TASK = 1500


@dataclass(frozen=True, eq=False)
class Recording:
    """Each array has an entry for each usable phone of one utterance."""

    clip: Clip
    phones: np.ndarray
    starts: np.ndarray
    ends: np.ndarray
    is_speech: np.ndarray
    indices: np.ndarray  # These count among all the utterance's phones.
    utterance: int  # This is its index in the corpus.

    def __len__(self) -> int:
        return len(self.indices)


def recordings_of(corpus: Corpus, clips: Sequence[Clip]) -> list[Recording]:
    """The recordings that have a usable phone. `clips` has one for each utterance."""
    seconds = [length for length, _ in corpus.require_audio()]

    recordings = []
    for number, (utterance, clip) in enumerate(zip(corpus.utterances, clips, strict=True)):
        tier = utterance.phones
        indices = np.flatnonzero(utterance.usable & (tier.starts < seconds[number]) & (tier.ends > 0))
        phones, starts, ends = np.array(tier.labels, str)[indices], tier.starts[indices], tier.ends[indices]
        is_speech = ~np.isin(phones, corpus.phoneset.silences)
        recordings.append(Recording(clip, phones, starts, ends, is_speech, indices, number))
    if not any(one.is_speech.any() for one in recordings):
        raise VoiceclustError("has no aligned phone to train on", corpus.folder)
    return [one for one in recordings if len(one)]


def fair_sample(recordings: Sequence[Recording]) -> list[int]:
    """The indices of enough recordings for a model with few parameters, with examples of every phone."""
    phones = [one.phones.tolist() for one in recordings]
    return sorted(seeded_sample(phones, _SAMPLE_EXAMPLES, _SAMPLE_PHONES))


@dataclass(frozen=True, eq=False)
class Scorer:
    """The Gaussians that align the states of each phone. `observed` says which statistics they score.

    For each stream in turn, `tables` has `Streams.coefficients`, and each phone's rows of them: (phones, states).
    """

    observed: Observed
    tables: Sequence[tuple[np.ndarray, np.ndarray]]

    def coefficients(self, phones: slice) -> np.ndarray:
        """Statistics times these are a log likelihood. The shape is (phones, states, columns)."""
        return np.dstack([rows[states[phones]].astype(np.float32) for rows, states in self.tables])


@dataclass(frozen=True, eq=False)
class StateSums:
    """`statistics` is (phones, states, columns), with the columns that `observed` says."""

    statistics: np.ndarray
    observed: Observed

    @property
    def durations(self) -> np.ndarray:
        """The frames of each state, as (phones, states)."""
        return self.statistics[..., 0].astype(np.intp)


@dataclass(frozen=True, eq=False)
class TiedSums:
    """What the frames of each tied state add up to, and the variances from which global variance is learned."""

    statistics: np.ndarray  # (tied states, columns). They cover all the cepstra, and log F0.
    noise: np.ndarray  # (tied states, bands). Each voiced frame adds its log share of noise.
    variances: np.ndarray  # (recordings, cepstra + 1). Log F0 comes last, and NaN means too little speech.


@dataclass(frozen=True, eq=False)
class Passes:
    """Phones are numbered through all of `recordings`. Only a few recordings' frames are in memory at a time."""

    recordings: Sequence[Recording]
    analysis: Analysis
    executor: Executor

    def __len__(self) -> int:
        return sum(map(len, self.recordings))

    def align(self, scorer: Scorer | None, observed: Observed, *, label: str) -> StateSums:
        """Divide each phone among its states, and add up their frames. Without a `scorer`, divide evenly."""
        statistics = np.empty((len(self), STATES, observed.pitch.stop), np.float32)
        scored = scorer.observed if scorer else observed
        work = partial(_align, analysis=self.analysis, scored=scored, observed=observed)
        for phones, sums in self._run(work, lambda phones: scorer and scorer.coefficients(phones), label):
            statistics[phones] = sums
        return StateSums(statistics, observed)

    def sum_tied(self, durations: np.ndarray, tied: np.ndarray, count: int, *, label: str) -> TiedSums:
        """Add up the frames of `count` tied states. `tied` gives their numbers, as (phones, states)."""
        statistics = np.zeros((count, Observed.all_of(self.analysis.cepstra).pitch.stop))
        noise, variances = np.zeros((count, len(band_hertz(self.analysis.sample_rate)))), []
        work = partial(_sum_tied, analysis=self.analysis)
        for _, (states, sums) in self._run(work, lambda phones: (durations[phones], tied[phones]), label):
            statistics[states] += sums.statistics
            noise[states] += sums.noise
            variances.append(sums.variances)
        return TiedSums(statistics, noise, np.vstack(variances))

    def _run(
        self, work: Callable[[tuple[Any, Any]], Any], given: Callable[[slice], Any], label: str
    ) -> Iterator[tuple[slice, Any]]:
        """Run `work` on batches of recordings, with what is `given` for their phones. Yields phones and results."""
        runs: list[tuple[list[Recording], slice]] = []
        recordings, first, end = [], 0, 0
        for recording in self.recordings:
            recordings.append(recording)
            end += len(recording)
            if end - first >= _PHONES_A_TASK or recording is self.recordings[-1]:
                runs.append((recordings, slice(first, end)))
                recordings, first = [], end
        tasks = ((recordings, given(phones)) for recordings, phones in runs)
        results = self.executor.map(work, tasks, label=label, total=len(runs))
        return zip((phones for _, phones in runs), results, strict=True)


def _phone_frames(recording: Recording, frames: int) -> tuple[np.ndarray, np.ndarray]:
    """The phones' frames, end to end, and how many each has. Frames repeat if there are fewer than states."""
    first, last = frame_spans(recording.starts, recording.ends, frames)
    lengths = np.maximum(last - first, STATES)
    phone, within = np.repeat(np.arange(len(first)), lengths), spans(np.zeros_like(lengths), lengths)
    return first[phone] + within * (last - first)[phone] // lengths[phone], lengths


def _sum_runs(rows: np.ndarray, chosen: np.ndarray, durations: np.ndarray) -> np.ndarray:
    """Add up the `chosen` rows in runs as long as `durations`. The result has a row for each duration."""
    from scipy.sparse import csr_array

    # A sparse product is several times faster than `np.add.reduceat` on wide rows.
    edges = np.append(0, durations.cumsum())
    belongs = csr_array((np.ones(len(chosen), rows.dtype), chosen, edges), (durations.size, len(rows)))
    return (belongs @ rows).reshape(*durations.shape, -1)


def _align(
    task: tuple[Sequence[Recording], np.ndarray | None],
    analysis: Analysis,
    scored: Observed,
    observed: Observed,
) -> np.ndarray:
    recordings, coefficients = task
    sums, first = [], 0
    for recording in recordings:
        frames = analysis.frames(recording.clip)
        rows = scored.statistics(frames)
        chosen, lengths = _phone_frames(recording, len(rows))
        if coefficients is None:
            durations = even_durations(lengths, STATES)
        else:
            phones = zip(np.split(rows[chosen], lengths.cumsum()[:-1]), coefficients[first:], strict=False)
            durations = best_durations(np.vstack([own @ states.T for own, states in phones]), lengths)
        sums.append(_sum_runs(rows if observed == scored else observed.statistics(frames), chosen, durations))
        first += len(recording)
    return np.concatenate(sums)


def _sum_tied(
    task: tuple[Sequence[Recording], tuple[np.ndarray, np.ndarray]], analysis: Analysis
) -> tuple[np.ndarray, TiedSums]:
    """The tied states that the recordings reach, and the sums for those."""
    recordings, (durations, tied) = task
    observed, sums, variances = Observed.all_of(analysis.cepstra), [], []
    by_recording = np.split(durations, np.cumsum([len(recording) for recording in recordings])[:-1])
    for recording, own_durations in zip(recordings, by_recording, strict=True):
        frames = analysis.frames(recording.clip)
        chosen, lengths = _phone_frames(recording, len(frames))
        rows = np.hstack([observed.statistics(frames), frames[:, analysis.cepstra : -1]])
        sums.append(_sum_runs(rows, chosen, own_durations))
        speech = frames[chosen[np.repeat(recording.is_speech, lengths)]]
        log_f0 = speech[speech[:, -1] > 0, -1:]
        variances.append(np.append(_variance(speech[:, : analysis.cepstra]), _variance(log_f0)))
    states, counts = np.unique(tied, return_counts=True)
    rows = np.concatenate(sums).reshape(tied.size, -1)
    pooled = _sum_runs(rows, np.argsort(tied, axis=None, kind="stable"), counts)
    statistics, noise = np.split(pooled, [observed.pitch.stop], axis=1)
    return states, TiedSums(statistics, noise, np.array(variances))


def _variance(values: np.ndarray) -> np.ndarray:
    return values.var(axis=0) if len(values) > 1 else np.full(values.shape[1], np.nan)


def even_durations(lengths: np.ndarray, states: int) -> np.ndarray:
    """The frames that each state takes when phones of these `lengths` are divided evenly: (phones, states).

    >>> even_durations(np.array([3, 7]), 3).tolist()
    [[1, 1, 1], [2, 2, 3]]
    """
    return np.diff(lengths[:, None] * np.arange(states + 1) // states, axis=1)


def best_durations(scores: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """The frames that each state takes on the best left-to-right path through each phone: (phones, states).

    `scores` is (frames, states), for phones of these `lengths` end to end. Every state takes at least a frame.

    >>> best_durations(np.array([[0.0, -1], [0, -1], [-1, 0], [-1, 0], [-1, 0]]), np.array([3, 2])).tolist()
    [[2, 1], [1, 1]]
    """
    frames, states = scores.shape
    ends, frame = np.cumsum(lengths), np.arange(frames)
    starts = ends - lengths
    within_phone = frame - np.repeat(starts, lengths)
    # Up to a constant, a path scores one term for each boundary between states: the running sum, up to there, of
    # how much better the earlier state fits than the later. So Viterbi is one running maximum a boundary.
    # The maximum must restart at each phone. Complex numbers compare by their real part first, so the phone's
    # number goes there and the score in the imaginary part, and NumPy does all the phones in one call.
    phone_and_score = np.repeat(np.arange(len(lengths)), lengths).astype(complex)
    earlier_boundaries = np.zeros(frames)  # This is their best score, if they all lie before each frame.
    best_last_frames = []  # Each state has its best last frame at or before each frame.
    for state in range(states - 1):
        advantage = np.cumsum(scores[:, state] - scores[:, state + 1], dtype=np.float64)
        phone_and_score.imag = np.where(within_phone >= state, earlier_boundaries + advantage, -np.inf)
        highest = np.maximum.accumulate(phone_and_score).imag
        best_last_frames.append(np.maximum.accumulate(np.where(phone_and_score.imag == highest, frame, 0)))
        earlier_boundaries = np.roll(highest, 1)
    last_frames = [ends - 1]  # The path is traced back from the last state.
    for best_last_frame in reversed(best_last_frames):
        last_frames.append(best_last_frame[last_frames[-1] - 1])
    return np.diff(np.column_stack([starts - 1, *reversed(last_frames)]), axis=1)
