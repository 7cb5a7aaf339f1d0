"""How well labels fit the sound, by a model of each phone that the corpus itself gives.

Each third of each phone has a mean frame, and all share one covariance. A frame's misfit is minus the log
probability of its labelled phone, given the frame. Most labels are right, so the wrong ones stand out.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from voiceclust.corpus.checking.sound_faults import sound_faults
from voiceclust.corpus.faults import Fault
from voiceclust.corpus.reading import Corpus
from voiceclust.errors import VoiceclustError
from voiceclust.executor import Executor, batches
from voiceclust.signal.acoustics import LOG_F0, POWER, SHIFT
from voiceclust.signal.cache import cache_folder, cached_frames
from voiceclust.speech.utterance import Utterance

_STEP = 2  # frames; their windows overlap so much that every second one says as much
_TICK = _STEP * SHIFT
_CEPSTRA = 16
_WIDTH = _CEPSTRA + 4
_STATES = 3
_WORST = 10.0  # a frame's misfit is capped, so that one click cannot outweigh a wrong phone
_LARGEST_SHIFT = 50  # ticks
_BLOCK = 4096  # ticks scored at a time, so that an hour's recording needs little memory
_BATCH = 32


@dataclass(frozen=True, eq=False)
class Fit:
    """One utterance. The arrays have an entry for each phone."""

    utterance: Utterance
    misfit: float
    shift: float  # seconds to add to the labels' times for a clearly better fit, or 0
    unlabelled_speech: float  # seconds of it outside the labels
    misfits: np.ndarray
    sounds_like: list[str]


@dataclass(frozen=True, eq=False)
class _Recording:
    name: str
    audio: Path
    phones: np.ndarray  # numbered; -1 for those that are not to be judged
    starts: np.ndarray
    ends: np.ndarray

    def ticks(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        """The interval and the state at each tick, or -1."""
        times = np.arange(count) * _TICK
        place = np.minimum(np.searchsorted(self.ends, times, "right"), len(self.ends) - 1)
        start, end = self.starts[place], self.ends[place]
        is_judged = (times >= start) & (times < end) & (self.phones[place] >= 0)
        third = np.minimum((times - start) / np.maximum(end - start, 1e-9) * _STATES, _STATES - 1)
        state = self.phones[place] * _STATES + third.clip(0).astype(np.intp)
        return np.where(is_judged, place, -1), np.where(is_judged, state, -1)


@dataclass(frozen=True, eq=False)
class _Model:
    """A state's log likelihood is `frame @ weights + offsets`, but for a term that all states share."""

    weights: np.ndarray
    offsets: np.ndarray
    pause: int


def fit_labels(corpus: Corpus, *, executor: Executor) -> tuple[list[Fit], list[Fault]]:
    """The fit of each utterance, which must have times and a recording, and the faults in the sound."""
    phoneset = corpus.phoneset
    names = sorted({phone for one in corpus.utterances for phone in one.phones.labels} | {phoneset.pause})
    code = {
        name: names.index(phoneset.pause) if name in phoneset.silences else k for k, name in enumerate(names)
    }
    recordings = [
        _Recording(
            one.name,
            corpus.audio[one.name],
            np.where(one.usable, [code[phone] for phone in one.phones.labels], -1),
            one.phones.starts,
            one.phones.ends,
        )
        for one in corpus.utterances
    ]
    cache, states = cache_folder(), len(names) * _STATES
    sums, products = np.zeros((states, _WIDTH + 1)), np.zeros((_WIDTH, _WIDTH))
    faults: list[Fault] = []
    tally = partial(_tally, states=states, cache=cache)
    for own_sums, own_products, own_faults in executor.map(tally, batches(recordings, _BATCH), label="audio"):
        sums, products, faults = sums + own_sums, products + own_products, faults + own_faults
    if not sums[:, -1].any():
        return [], faults
    unreadable = {fault.utterance for fault in faults if fault.kind == "unreadable audio"}
    score = partial(_score_batch, model=_model(sums, products, code[phoneset.pause]), cache=cache)
    tasks = batches([recording for recording in recordings if recording.name not in unreadable], _BATCH)
    scores = (one for batch in executor.map(score, tasks, label="alignments") for one in batch)
    utterances = (one for one in corpus.utterances if one.name not in unreadable)
    fits = [
        Fit(utterance, misfit, shift, outside, misfits, [names[number] for number in likeliest])
        for utterance, (misfit, shift, outside, misfits, likeliest) in zip(utterances, scores, strict=True)
    ]
    return fits, faults


def _observations(audio: Path, cache: Path) -> np.ndarray:
    """Spectrum, voicing, and power against the recording's own level, with how power and tilt are moving."""
    frames = cached_frames(audio, cache)[0][::_STEP]
    power = np.maximum(frames[:, POWER] - np.quantile(frames[:, POWER], 0.9), -14)
    moving = np.pad(np.column_stack([power, frames[:, 1]]), ((1, 1), (0, 0)), "edge")
    return np.column_stack(
        [frames[:, 1 : _CEPSTRA + 1], power, frames[:, LOG_F0] > 0, moving[2:] - moving[:-2]]
    )


def _tally(
    recordings: Sequence[_Recording], states: int, cache: Path
) -> tuple[np.ndarray, np.ndarray, list[Fault]]:
    """Each state's sums, with its count last; the sums of products; and the faults heard on the way."""
    sums, products, faults = np.zeros((states, _WIDTH + 1)), np.zeros((_WIDTH, _WIDTH)), []
    for recording in recordings:
        try:
            faults += sound_faults(recording.audio, recording.name)
            observed = _observations(recording.audio, cache)
        except VoiceclustError as error:
            faults.append(Fault("unreadable audio", str(error), recording.name, recording.audio))
            continue
        state = recording.ticks(len(observed))[1]
        observed, state = observed[state >= 0].astype(float), state[state >= 0]
        products += observed.T @ observed
        for column, values in enumerate([*observed.T, None]):
            sums[:, column] += np.bincount(state, values, states)
    return sums, products, faults


def _model(sums: np.ndarray, products: np.ndarray, pause: int) -> _Model:
    counts = sums[:, -1]
    means = sums[:, :-1] / np.maximum(counts, 1)[:, None]
    covariance = (products - means.T @ sums[:, :-1]) / counts.sum() + 1e-4 * np.eye(_WIDTH)
    weights = np.linalg.solve(covariance, means.T)
    offsets = np.where(counts > 0, -0.5 * (means * weights.T).sum(axis=1), -1e9)
    # Thirds first, so that summing over them adds whole blocks.
    order = np.arange(len(counts)).reshape(-1, _STATES).T.ravel()
    return _Model(weights[:, order].astype(np.float32), offsets[order].astype(np.float32), pause)


def _phone_misfits(observed: np.ndarray, model: _Model) -> np.ndarray:
    """(ticks, phones)"""
    blocks = []
    for start in range(0, len(observed), _BLOCK):
        scores = observed[start : start + _BLOCK] @ model.weights + model.offsets
        odds = np.exp(np.maximum(scores - scores.max(axis=1, keepdims=True), -30))
        odds = odds.reshape(len(odds), _STATES, -1).sum(axis=1)
        blocks.append(np.minimum(np.log(odds.sum(axis=1, keepdims=True) / odds), _WORST))
    return np.concatenate(blocks)


def _score_batch(recordings: Sequence[_Recording], model: _Model, cache: Path) -> list[tuple]:
    return [
        _score(one, _phone_misfits(_observations(one.audio, cache), model), model.pause) for one in recordings
    ]


def _score(recording: _Recording, misfits: np.ndarray, pause: int) -> tuple:
    heard = len(misfits)
    count = max(heard, min(round(recording.ends[-1] / _TICK), 2 * heard))
    place = recording.ticks(count)[0]
    # Beyond the recording there is only silence.
    padded = np.full((count + 2 * _LARGEST_SHIFT, misfits.shape[1]), _WORST, np.float32)
    padded[:, pause] = 0
    padded[_LARGEST_SHIFT : _LARGEST_SHIFT + heard] = misfits
    ticks = np.flatnonzero(place >= 0)
    phones = recording.phones[place[ticks]]

    # Long pauses fit under any labels, and would only dilute the evidence.
    spoken = ticks[phones != pause] * misfits.shape[1] + phones[phones != pause]
    shifts = np.arange(-_LARGEST_SHIFT, _LARGEST_SHIFT + 1)
    flat = padded.ravel()
    by_shift = np.array([flat[k * misfits.shape[1] :][spoken].sum() for k in range(len(shifts))])
    by_shift /= max(len(spoken), 1)
    misfit, best = float(by_shift[_LARGEST_SHIFT]), int(by_shift.argmin())
    is_shifted = abs(shifts[best]) >= 3 and by_shift[best] < 0.75 * misfit and len(spoken) >= 50

    sums = np.vstack([np.zeros(misfits.shape[1]), padded[_LARGEST_SHIFT:].cumsum(axis=0, dtype=float)])
    edges = (
        np.ceil(np.stack([recording.starts, recording.ends]) / _TICK - 1e-6).clip(0, count).astype(np.intp)
    )
    means = (sums[edges[1]] - sums[edges[0]]) / np.maximum(edges[1] - edges[0], 1)[:, None]
    own = np.where(recording.phones >= 0, means[np.arange(len(means)), recording.phones], 0)

    outside = np.r_[: min(edges[0, 0], heard), edges[1, -1] : heard]
    speech_outside = float((misfits[outside, pause] > 0.7 * _WORST).sum() * _TICK)
    return misfit, float(shifts[best] * _TICK * is_shifted), speech_outside, own, means.argmin(axis=1)
