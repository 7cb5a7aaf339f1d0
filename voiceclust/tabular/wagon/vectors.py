"""Predictees that point into a track: one frame (vector), or a run of frames (trajectory)."""

import re
from typing import NamedTuple

import numpy as np

from voiceclust.errors import VoiceclustError
from voiceclust.formats.festival.est_header import FileOrArray, source_name
from voiceclust.formats.festival.est_track import read_frames
from voiceclust.formats.files import StrPath
from voiceclust.tabular.wagon.inputs import WagonInput
from voiceclust.tabular.wagon.predictees import Numbers, leaf_moments
from voiceclust.trees.criteria.criterion import Criterion
from voiceclust.trees.criteria.variance import MeanDeviation
from voiceclust.trees.frontier import Frontier

LONE_DEVIATION = 0.001  # wagon gives this to a leaf of one row, since parameter generation divides by it
_FEWEST_POINTS, _FEWEST_HALF_POINTS, _MOST_SEARCHED_POINTS = 7, 10, 32
_CENTRE_MARK, _END_MARK = -1, -2


class Track(NamedTuple):
    frames: np.ndarray  # (frames, channels)
    name: StrPath  # what messages call it
    channels: np.ndarray  # those to cluster on

    @classmethod
    def read(cls, source: FileOrArray, start: int | None, end: int | None, listed: str | None) -> "Track":
        frames = read_frames(source, "track")
        return cls(frames, source_name(source, "track"), _channels(frames.shape[1], start, end, listed))

    def take(self, used: np.ndarray) -> np.ndarray:
        """The frames with these numbers, which must all be finite."""
        taken = self.frames[used]
        if not np.isfinite(taken).all():
            frame = used[~np.isfinite(taken).all(axis=-1)][0]
            raise VoiceclustError(f"frame {frame} holds NaN or infinity", self.name)
        return taken


def _channels(count: int, start: int | None, end: int | None, listed: str | None) -> np.ndarray:
    """The channels that -track_feats lists, such as "0,5-9", or else those between -track_start and -track_end."""
    ranges = [(start or 0, count - 1 if end is None else end)]
    if listed is not None:
        parts = [re.fullmatch(r"(\d{1,9})(?:-(\d{1,9}))?", part) for part in listed.replace(",", " ").split()]
        if not parts or not all(parts):
            raise VoiceclustError(f"-track_feats takes numbers and ranges, such as 0,5-9, not {listed!r}")
        ranges = [(int(part[1]), int(part[2] or part[1])) for part in parts if part]
    chosen = np.zeros(count, bool)
    for first, last in ranges:
        if not 0 <= first <= last < count:
            cause = f"channels {first} to {last} are not among the track's {count}, numbered from 0"
            raise VoiceclustError(cause)
        chosen[first : last + 1] = True
    return np.flatnonzero(chosen)


def _pairs(means: np.ndarray, deviations: np.ndarray) -> str:
    numbers = np.column_stack([means, deviations]).ravel().tolist()
    return " ".join(["(%.7g %g)"] * len(means)) % tuple(numbers)


class Vectors(Numbers):
    """With `best`, a leaf holds the member nearest to its mean rather than the mean."""

    def __init__(self, inputs: WagonInput, track: Track, best: bool):
        self._vectors = track.take(inputs.indices(len(track.frames), track.name))
        self._channels, self._best = track.channels, best
        super().__init__(self._vectors.take(track.channels, axis=1))

    def criterion(self, rows: np.ndarray) -> Criterion:
        return MeanDeviation(self.targets[rows])

    def _medoids(self, leaves: Frontier) -> np.ndarray:
        errors = ((super().predictions(leaves, leaves) - self.targets[leaves.rows]) ** 2).sum(axis=1)
        return leaves.rows[np.lexsort((errors, leaves.node)).take(leaves.starts, mode="clip")]

    def predictions(self, leaves: Frontier, tested: Frontier) -> np.ndarray:
        if self._best:
            return self.targets[self._medoids(leaves)[tested.node]]
        return super().predictions(leaves, tested)

    def texts(self, leaves: Frontier) -> list[str]:
        means, deviations = leaf_moments(leaves, self._vectors[leaves.rows], LONE_DEVIATION)
        centres = self._vectors[self._medoids(leaves)] if self._best else means
        return [
            f"(({_pairs(centre, deviation)}) {deviation[self._channels].mean():g})"
            for centre, deviation in zip(centres, deviations, strict=True)
        ]


class Trajectories(Numbers):
    """Units are stretched to the mean length of all units to choose questions, and to a leaf's mean to write it.

    Where every training unit has a frame of -1 that marks its centre, and a last frame that marks its end, the halves
    are stretched apart, and points count less the further they lie from the centre.
    """

    def __init__(self, inputs: WagonInput, track: Track, unittrack: FileOrArray):
        frames, path, channels = track
        runs, units = read_frames(unittrack, "unittrack"), source_name(unittrack, "unittrack")
        if runs.shape[1] < 2:
            cause = "a unit track needs two channels: each unit's first frame and its length"
            raise VoiceclustError(cause, units)
        numbers = inputs.indices(len(runs), units)
        starts, lengths = runs[numbers, :2].astype(np.float64).T
        if not (fits := (starts >= 0) & (lengths >= 1) & (starts + lengths <= len(frames))).all():
            cause = f"is empty or lies outside the {len(frames):,} frames of {path}"
            raise VoiceclustError(f"unit {numbers[fits.argmin()]} {cause}", units)
        starts, lengths = starts.astype(np.intp), lengths.astype(np.intp)
        marks = np.append(np.flatnonzero(frames[:, 0] == _CENTRE_MARK), len(frames))
        centres = marks[np.searchsorted(marks, starts)]
        self._track, self._parts = track, [(starts, lengths)]
        before, after = centres - starts, starts + lengths - centres - 2
        has_centre = (after >= 0) & (before + after > 0)
        if has_centre[: inputs.trained].all():
            # An empty half, as at an utterance's edge, holds the nearest frame of the other.
            first, second = starts + (before == 0), np.where(after == 0, centres - 1, centres + 1)
            # A test unit without a centre is cut in the middle, and has no say in the form of the leaves.
            half = lengths // 2
            self._parts = [
                (np.where(has_centre, first, starts), np.where(has_centre, before, half)),
                (np.where(has_centre, second, starts + half), np.where(has_centre, after, lengths - half)),
            ]
        points = [min(count, _MOST_SEARCHED_POINTS) for count in self._points(np.arange(inputs.trained))]
        stretched = self._stretched(np.arange(len(starts)), points)
        super().__init__(np.concatenate(stretched, axis=1)[:, :, channels].reshape(len(starts), -1))
        window = np.ones(points[0])
        if len(points) == 2:
            window = np.append(np.arange(points[0]) / points[0], 1 - np.arange(points[1]) / points[1])
        self._window = np.repeat(window, len(channels))

    def _points(self, rows: np.ndarray) -> list[int]:
        fewest = _FEWEST_POINTS if len(self._parts) == 1 else _FEWEST_HALF_POINTS
        return [max(int(lengths[rows].mean()), fewest) for _, lengths in self._parts]

    def _stretched(self, rows: np.ndarray, points: list[int]) -> list[np.ndarray]:
        """Each part as (rows, points, channels)."""
        return [
            self._track.take(starts[rows, None] + lengths[rows, None] * np.arange(count) // count)
            for (starts, lengths), count in zip(self._parts, points, strict=True)
        ]

    def criterion(self, rows: np.ndarray) -> Criterion:
        return MeanDeviation(self.targets[rows] * self._window)

    def texts(self, leaves: Frontier) -> list[str]:
        return [self._text(leaves.take(np.array([leaf]))) for leaf in range(len(leaves))]

    def _text(self, leaf: Frontier) -> str:
        parts = self._stretched(leaf.rows, self._points(leaf.rows))
        if len(parts) == 2:
            ones = np.ones_like(parts[0][:, :1])
            parts = [parts[0], _CENTRE_MARK * ones, parts[1], _END_MARK * ones]
        units = np.concatenate(parts, axis=1)
        moments = leaf_moments(leaf, units.reshape(len(units), -1), LONE_DEVIATION)
        means, deviations = (moment.reshape(units.shape[1:]) for moment in moments)
        points = "\n".join(f"({_pairs(*point)})" for point in zip(means, deviations, strict=True))
        return f"(({points}\n) 0)"
