"""A unit type's units as points, and as a matrix, under whichever distance was chosen."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from voiceclust.formats.festival.est_matrix import read_matrix
from voiceclust.signal.distances import Distance, distance_matrix, distance_rows
from voiceclust.signal.embedding import from_landmarks, landmarks, principal
from voiceclust.units.building.store import Measures

MAX_EXACT_UNITS = 2000  # past this, a computed distance is known only through landmarks


@dataclass(eq=False)
class Space:
    measures: Measures
    distance: Distance | None = None
    matrix_file: Path | None = None

    @property
    def size(self) -> int:
        return len(self.measures.seconds)

    @property
    def has_matrix(self) -> bool:
        """Whether there is an affordable matrix that says more than the points do."""
        return self.matrix_file is not None or (self.distance is not None and self.size <= MAX_EXACT_UNITS)

    @cached_property
    def matrix(self) -> np.ndarray:
        if self.matrix_file is not None:
            return read_matrix(self.matrix_file)
        if self.distance is not None:
            return distance_matrix(self.distance, self.measures.unit_frames())
        vectors = self._vectors - self._vectors.mean(axis=0)
        squares = np.einsum("ij,ij->i", vectors, vectors)
        matrix = vectors @ vectors.T
        matrix *= -2
        matrix += squares
        matrix += squares[:, None]
        np.fill_diagonal(matrix, 0)
        return np.maximum(matrix, 0, out=matrix)

    @cached_property
    def _vectors(self) -> np.ndarray:
        standard, own = self.measures.embedding, self.measures.own_embedding
        return np.column_stack([_scaled(own, standard[:, :-1]), standard[:, -1]]) if own.size else standard

    def points(self) -> np.ndarray:
        """Every distance is brought to the embedding's scale, so that one set of join weights suits all."""
        marks = landmarks(self.size)
        if self.matrix_file is not None or "matrix" in vars(self):
            rows = self.matrix[marks]
        elif self.distance is not None:
            rows = distance_rows(self.distance, self.measures.unit_frames(), marks)
        else:
            return principal(self._vectors)
        return _scaled(from_landmarks(rows, marks), self.measures.embedding)


def _scaled(points: np.ndarray, like: np.ndarray) -> np.ndarray:
    spread = points.var(axis=0).sum()
    return points * np.sqrt(like.var(axis=0).sum() / spread) if spread > 0 else points
