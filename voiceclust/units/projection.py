"""From frames to a unit type's points, and from a whole phone's point to those of its two halves.

Every unit has an embedding: its mean frame in each of five parts, and then its length. A type's points are that
embedding along a few axes of the type's own, or whatever another distance makes of the units. A voice keeps the linear
map between the two, so that frames from any source, such as a predictor or a recording, can be a target.
"""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from voiceclust.signal.acoustics import frame_spans
from voiceclust.signal.embedding import DIMENSIONS, PARTS, duration_term, part_means, weighted_channels

HALF_DIMENSIONS = 20

# What each of the embedding's parts counts in a first half. A second half mirrors it, so the two add up to the whole.
_PART_WEIGHTS = (1, 1, 0.5, 0, 0)
_DURATION_WEIGHT = 0.5
_RIDGE = 1e-3


def embed(frames: np.ndarray, start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """(units, width): the embeddings of the units that lie between these times in some frames."""
    means = part_means(weighted_channels(frames), *frame_spans(start, end, len(frames)), PARTS)
    return np.column_stack([means, duration_term(end - start)])


class Projection(NamedTuple):
    """A unit's embedding is about `mean + point @ axes`. A type with few units has fewer axes than dimensions."""

    mean: np.ndarray  # (width,)
    axes: np.ndarray  # (axes, width)

    @classmethod
    def fitted(cls, points: np.ndarray, embedding: np.ndarray) -> "Projection":
        """By least squares, from a type's `points`, (units, dimensions), and `embedding`, (units, width)."""
        points, mean = points[:, : len(points)], embedding.mean(axis=0)
        products = (points.T @ points).astype(np.float64) + _RIDGE * np.eye(points.shape[1])
        return cls(mean, np.linalg.solve(products, points.T @ (embedding - mean)))

    def half_axes(self, points: np.ndarray) -> np.ndarray:
        """(2, dimensions, HALF_DIMENSIONS): times these, distances between points become those between halves."""
        products = (points.T @ points).astype(np.float64)
        to_embedding = np.pad(self.axes, ((0, points.shape[1] - len(self.axes)), (0, 0)))
        channels = len(self.mean) // PARTS
        halves = []
        for part_weights in (_PART_WEIGHTS, _PART_WEIGHTS[::-1]):
            weights = np.append(np.repeat(part_weights, channels), _DURATION_WEIGHT)
            to_half = to_embedding[:, weights > 0] * np.sqrt(weights[weights > 0])
            widest = np.linalg.eigh(to_half.T @ products @ to_half)[1][:, : -HALF_DIMENSIONS - 1 : -1]
            halves.append(to_half @ widest)
        return np.array(halves, np.float16)


def projection_arrays(projections: Sequence[Projection]) -> dict[str, np.ndarray]:
    """The projections of all types, as a voice saves them."""
    return {
        "projection.means": np.array([one.mean for one in projections], np.float32),
        "projection.axes": np.concatenate([one.axes for one in projections]).astype(np.float16),
        "projection.edges": np.cumsum([0, *(len(one.axes) for one in projections)]),
    }


class Projections:
    """A voice's saved projections."""

    def __init__(self, arrays: Mapping[str, np.ndarray]):
        self._arrays = arrays
        self._inverses: dict[int, np.ndarray] = {}

    @cached_property
    def _edges(self) -> list[int]:
        return self._arrays["projection.edges"].tolist()

    def of_type(self, type_: int) -> Projection:
        axes = self._arrays["projection.axes"][self._edges[type_] : self._edges[type_ + 1]]
        return Projection(self._arrays["projection.means"][type_], axes.astype(np.float32))

    def point(self, type_: int, embedding: np.ndarray) -> np.ndarray:
        """(dimensions,): the point of a unit type whose embedding is nearest to this one."""
        if type_ not in self._inverses:
            axes = self.of_type(type_).axes
            products = axes @ axes.T
            inverse = np.linalg.solve(products + _RIDGE * np.eye(len(axes), dtype=np.float32), axes).T
            self._inverses[type_] = np.pad(inverse, ((0, 0), (0, DIMENSIONS - inverse.shape[1])))
        return (embedding - self._arrays["projection.means"][type_]) @ self._inverses[type_]
