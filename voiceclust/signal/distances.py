"""Distances between units that compare their frames."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from voiceclust.errors import VoiceclustError, suggestion
from voiceclust.plugins import DISTANCES, load_plugins
from voiceclust.signal.embedding import duration_term

EMBEDDING = "embedding"
_PAIRS_AT_ONCE = 1 << 22
_ROUNDING = 1e-3  # distances such as 1 - cosine may fall this far below zero


@dataclass(frozen=True, eq=False)
class UnitFrames:
    """Units' frames end to end: unit i has `frames[edges[i]:edges[i + 1]]`, and lasts `seconds[i]`.

    The channels are 24 mel-cepstra, power and log F0, weighted as in the embedding, or the user's own.
    """

    frames: np.ndarray
    edges: np.ndarray
    seconds: np.ndarray


class Distance(Protocol):
    @property
    def left_context(self) -> float:
        """The share of the unit before whose frames come with each unit."""

    def __call__(self, units: UnitFrames, ones: np.ndarray, others: np.ndarray) -> np.ndarray:
        """The distance for each pair of unit numbers: symmetric, and on the scale of a squared distance."""


# A name; a `Distance`; or a function from two units' frames, each (frames, channels), to a number.
DistanceChoice = str | Distance | Callable[..., Any]


@dataclass(frozen=True)
class BlackTaylor:
    """Black and Taylor (1997): channels over their variance, an even stretch, and a penalty on the length ratio.

    Log F0 is one of the channels. Times run from each unit's start; Festival's run from the file's, a fault.
    """

    left_context: float = 0.3
    duration_weight: float = 0.25

    def __call__(self, units: UnitFrames, ones: np.ndarray, others: np.ndarray) -> np.ndarray:
        from voiceclust.signal.warping import stretched

        spread = units.frames.std(axis=0) * np.sqrt(units.frames.shape[1])
        normalised = (units.frames / np.where(spread > 0, spread, 1)).astype(np.float32)
        one, other = units.seconds[ones], units.seconds[others]
        ratio = np.maximum(one, other) / np.minimum(one, other)
        return stretched(normalised, units.edges, ones, others) + self.duration_weight * (ratio - 1)


@dataclass(frozen=True)
class TimeWarping:
    """The square of the mean frame distance after dynamic time warping, plus the embedding's duration term."""

    left_context: float = 0.0

    def __call__(self, units: UnitFrames, ones: np.ndarray, others: np.ndarray) -> np.ndarray:
        from voiceclust.signal.warping import warped

        durations = duration_term(units.seconds)
        spectral = warped(units.frames, units.edges, ones, others)
        return spectral**2 + (durations[ones] - durations[others]) ** 2


_BUILT_IN: dict[str, Distance | None] = {EMBEDDING: None, "black-taylor": BlackTaylor(), "dtw": TimeWarping()}


class _Checked:
    """Somebody else's distance, held to the protocol."""

    def __init__(self, distance: Callable[..., Any], name: str):
        self._distance, self._title = distance, f"the distance {name!r}"
        share = getattr(distance, "left_context", 0.0)
        if not (callable(distance) and isinstance(share, int | float) and 0 <= share <= 1):
            raise VoiceclustError(
                f"{self._title} must be callable, and any `left_context` must be from 0 to 1"
            )
        self.left_context = share
        try:
            inspect.signature(distance).bind("one", "other")
            self._takes_one_pair = True
        except (TypeError, ValueError):
            self._takes_one_pair = False

    def _measured(self, units: UnitFrames, ones: np.ndarray, others: np.ndarray) -> Any:
        if not self._takes_one_pair:
            return self._distance(units, ones, others)
        frames = np.split(units.frames, units.edges[1:-1])
        return [
            self._distance(frames[one], frames[other])
            for one, other in zip(ones.tolist(), others.tolist(), strict=True)
        ]

    def __call__(self, units: UnitFrames, ones: np.ndarray, others: np.ndarray) -> np.ndarray:
        if not len(ones):
            return np.zeros(0)
        try:
            distances = np.asarray(self._measured(units, ones, others), np.float64)
        except Exception as error:  # another package's code can raise anything
            raise VoiceclustError(f"{self._title} failed: {error!r}") from error
        if distances.shape != ones.shape:
            raise VoiceclustError(f"{self._title} gave the shape {distances.shape} for {len(ones):,} pairs")
        if len(wrong := distances[~(np.isfinite(distances) & (distances > -_ROUNDING))]):
            raise VoiceclustError(f"{self._title} gave {wrong[0]:g}; it must be finite and not negative")
        return np.maximum(distances, 0)


def choose_distance(name: DistanceChoice) -> Distance | None:
    """A distance by name; None stands for the embedding."""
    if not isinstance(name, str):
        return _Checked(name, getattr(name, "__name__", type(name).__name__))
    if name in _BUILT_IN:
        return _BUILT_IN[name]
    added = load_plugins(DISTANCES)
    if name not in added:
        known = [*_BUILT_IN, *added]
        advice = suggestion(name, known) or f"; there are {', '.join(known)}"
        raise VoiceclustError(f"no distance {name!r}{advice}")
    return _Checked(added[name], name)


def distance_rows(distance: Distance, units: UnitFrames, rows: np.ndarray) -> np.ndarray:
    """The distances from the units `rows` to all: (rows, units)."""
    count = len(units.seconds)
    ones, others = np.repeat(rows, count), np.tile(np.arange(count), len(rows))
    return distance(units, ones, others).reshape(len(rows), count)


def distance_matrix(distance: Distance, units: UnitFrames) -> np.ndarray:
    """(units, units). Each pair is measured once."""
    count = len(units.seconds)
    matrix = np.zeros((count, count), np.float32)
    step = max(_PAIRS_AT_ONCE // count, 1)
    for start in range(0, count, step):
        ones, others = np.nonzero(np.arange(count) < np.arange(start, min(start + step, count))[:, None])
        matrix[ones + start, others] = matrix[others, ones + start] = distance(units, ones + start, others)
    return matrix
