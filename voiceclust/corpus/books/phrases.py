"""A long recording as phrases, which are the stretches of sound between its pauses. No model is needed for that."""

import math
from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from voiceclust.formats.audio import audio_length, read_audio
from voiceclust.hmm.observations import LEVEL, STATIC, observe
from voiceclust.signal.acoustics import RATE, analyse_spectra

# To find words takes less detail than to time phones, so these steps are longer than the aligner's.
_HOP = 120
STEP = 2 * _HOP / RATE  # 15 ms
_PIECE_STEPS = 10_000  # A worker analyses at most so many steps at a time.
_QUIET_LEVEL = -6.5  # This log power is 28 dB below the loud frames.
_ABOVE_NOISE = 0.7  # In a noisy recording, a step is quiet below this share of the noise's negative level.
_SHORTEST_PAUSE, _SHORTEST_SOUND = 7, 4  # in steps
_LONGEST_PHRASE = 600  # A longer one is cut where it is quietest.
_MARGIN = 20  # A phrase keeps up to so many steps of the pause on either side.


class Piece(NamedTuple):
    """A part of a recording. Its steps are counted from the start of the file."""

    path: Path
    first: int
    last: int


class Phrase(NamedTuple):
    """Its sound lasts from the step `start` to `end`."""

    start: int
    end: int
    padded: tuple[int, int]  # the same with a little of the pauses on either side
    observed: np.ndarray  # a row for each of the padded steps


def pieces_of(path: Path, start: float, end: float) -> list[Piece]:
    first = math.ceil(start / STEP)
    steps = max(int(end / STEP) - first, 1)
    edges = np.linspace(first, first + steps, math.ceil(steps / _PIECE_STEPS) + 1).astype(int).tolist()
    return [Piece(path, *ends) for ends in pairwise(edges)]


def observe_piece(piece: Piece) -> np.ndarray:
    """A row for each step. The piece's own level and average spectrum are taken out, as they change between days."""
    samples = read_audio(piece.path, RATE, piece.first * STEP, piece.last * STEP)
    frames = analyse_spectra(samples - samples.mean(), audio_length(piece.path)[1] / 2, _HOP)
    observed = observe(frames)
    cepstra = observed[:, LEVEL + 1 : STATIC.stop]
    if (is_loud := observed[:, LEVEL] > _QUIET_LEVEL).any():
        cepstra -= cepstra[is_loud].mean(axis=0)
    return observed


def is_quiet(observed: np.ndarray) -> np.ndarray:
    levels = observed[:, LEVEL]
    return levels < max(_QUIET_LEVEL, _ABOVE_NOISE * np.percentile(levels, 3))


def phrases_in(pieces: Iterable[np.ndarray], origin: int) -> Iterator[Phrase]:
    """The phrases of a recording, from its observed pieces as they come. The first begins at the step `origin`."""
    waiting: list[Phrase] = []
    rest: list[np.ndarray] = []
    for piece in pieces:
        observed = np.vstack([*rest, piece])
        waiting = _phrases(observed, origin)
        # The last phrase may go on in the next piece, so it is found again with that one.
        yield from waiting[:-1]
        used = len(observed)
        if waiting and origin + used - waiting[-1].end < _LONGEST_PHRASE:
            used = waiting[-1].padded[0] - origin
        else:
            yield from waiting[-1:]
            waiting = []
        rest, origin = [observed[used:]], origin + used
    yield from waiting[-1:]


def _phrases(observed: np.ndarray, origin: int) -> list[Phrase]:
    loud = np.flatnonzero(~is_quiet(observed))
    runs = np.split(loud, np.flatnonzero(np.diff(loud) > _SHORTEST_PAUSE) + 1)
    levels = np.convolve(observed[:, LEVEL], np.ones(5), "same")
    sounds = [
        part for run in runs if len(run) >= _SHORTEST_SOUND for part in _bounded(run[0], run[-1] + 1, levels)
    ]
    middles = [0, *((end + start) // 2 for (_, end), (start, _) in pairwise(sounds)), len(observed)]
    phrases = []
    for (start, end), (before, after) in zip(sounds, pairwise(middles), strict=False):
        early, late = max(start - _MARGIN, before), min(end + _MARGIN, after)
        padded = origin + early, origin + late
        phrases.append(Phrase(origin + start, origin + end, padded, observed[early:late]))
    return phrases


def _bounded(start: int, end: int, levels: np.ndarray) -> list[tuple[int, int]]:
    if end - start <= _LONGEST_PHRASE:
        return [(int(start), int(end))]
    margin = (end - start) // 6
    cut = start + margin + int(levels[start + margin : end - margin].argmin())
    return _bounded(start, cut, levels) + _bounded(cut, end, levels)
