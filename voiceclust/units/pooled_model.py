"""A prediction of each phone's spectrum, length and pitch that was learned from all phones together.

A tree knows one phone, so ten minutes of speech give it few examples. But a neighbour bends similar phones in similar
ways. This model is kernel ridge regression: a context is a point, and its prediction is a weighted sum of its
likenesses to some contexts of the corpus, the landmarks. `building/pooling.py` trains it.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from voiceclust.signal.embedding import PITCH_COLUMNS
from voiceclust.speech.sentence_kinds import SentenceKind
from voiceclust.trees.table import Column, Field, Table

PREFIX = "pooled."  # The names of its arrays in a voice begin with this.
KIND_FIELD = Field("sentence_kind", tuple(kind.name.lower() for kind in SentenceKind if kind >= 0))
STEPS = 6  # A number is known by which of so many thresholds it passes.


def value_counts(fields: Sequence[Field]) -> list[int]:
    return [STEPS + 1 if field.values is None else len(field.values) for field in fields]


def with_kinds(features: Table, kinds: np.ndarray) -> Table:
    """The features that the model sees: those of the trees, and the kind of sentence."""
    return Table([*features.columns, Column(KIND_FIELD, kinds)])


class ValueCoder:
    """Numbers the values of all features, one feature's after another's. Every unknown value gets the last number."""

    def __init__(self, fields: Sequence[Field], thresholds: np.ndarray):
        """`thresholds` is (numeric fields, STEPS)."""
        counts = value_counts(fields)
        self.count = sum(counts) + 1
        self._firsts = (np.cumsum(counts) - counts)[:, None]
        self._numeric = [place for place, field in enumerate(fields) if field.values is None]
        self._thresholds = thresholds[:, None, :]

    def marked(self, features: Table) -> np.ndarray:
        """(rows, count): 1 for each value that a row has, and 0 for the others."""
        cells = np.array([column.data for column in features.columns], np.float64)
        numbers = cells[self._numeric]
        cells[self._numeric] = np.where(
            np.isnan(numbers), -1, (numbers[..., None] > self._thresholds).sum(axis=2)
        )
        values = np.where(cells < 0, self.count - 1, cells.astype(np.intp) + self._firsts)
        marks = np.zeros((len(features), self.count), np.float32)
        marks[np.arange(len(features)), values] = 1
        return marks


class Regression(NamedTuple):
    vectors: np.ndarray  # (values, dimensions): a context's point is the sum of the vectors of its values.
    landmarks: np.ndarray  # (landmarks, dimensions)
    weights: np.ndarray  # (landmarks, outputs)


def likenesses(points: np.ndarray, landmarks: np.ndarray, squares: np.ndarray) -> np.ndarray:
    """(points, landmarks): exp(-d²) for the distance d between each pair. `squares` has each landmark's |x|²."""
    exponents = (2 * points) @ landmarks.T
    exponents -= squares
    exponents -= np.einsum("ij,ij->i", points, points)[:, None]
    return np.exp(exponents, out=exponents)


class PooledModel:
    """One regression predicts the spectrum and the length, and a second, which looks further, the pitch."""

    def __init__(self, arrays: Mapping[str, np.ndarray], fields: Sequence[Field]):
        self._coder = ValueCoder([*fields, KIND_FIELD], arrays[PREFIX + "thresholds"])
        self._regressions = [
            Regression(*(arrays[f"{PREFIX}{name}.{part}"].astype(np.float32) for part in Regression._fields))
            for name in ("sound", "pitch")
        ]
        self._squares = [np.einsum("ij,ij->i", one.landmarks, one.landmarks) for one in self._regressions]
        self._type_means = arrays["projection.means"]
        self.mean = arrays[PREFIX + "mean"]  # (width,): the embedding of the speaker's average sound.
        self.seconds = float(arrays[PREFIX + "seconds"].item())  # The corpus had so much speech.
        self.sentences = arrays[PREFIX + "sentences"]  # (kinds,): it had so many sentences of each kind.

    def predict(self, features: Table, kinds: np.ndarray, types: np.ndarray) -> np.ndarray:
        """(phones, width): the embeddings of phones with these features, `SentenceKind`s and unit types."""
        marks = self._coder.marked(with_kinds(features, kinds))
        embeddings, pitch = (
            likenesses(marks @ one.vectors, one.landmarks, squares) @ one.weights
            for one, squares in zip(self._regressions, self._squares, strict=True)
        )
        embeddings[:, PITCH_COLUMNS] = pitch
        return embeddings + self._type_means[types]
