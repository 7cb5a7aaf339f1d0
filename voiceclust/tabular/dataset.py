"""Features and what is to be predicted from them, whatever file they came from."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypedDict

import numpy as np

from voiceclust.trees.table import Column, Table


class TableLayout(TypedDict, total=False):
    """How a table file was laid out, so that files of new cases can be read alike. Models save it as JSON."""

    format: str  # c45, wagon or sheet
    classes: Sequence[str]  # the classes in C4.5's .names file
    attributes: Sequence[Any]  # its attributes, each as in `Attribute`
    fields: Sequence[Any]  # the fields of wagon's description, each as in `WagonField`
    unknown: Sequence[str]  # the texts that mean unknown in a sheet


@dataclass(frozen=True, eq=False)
class Dataset:
    """What wagon, CART and C4.5 learn from."""

    features: Table
    target: np.ndarray  # each row's number, vector, code in `classes` or row in `distances`
    target_name: str = "target"
    classes: tuple[str, ...] | None = None
    distances: np.ndarray | None = None  # (units, units)
    weights: np.ndarray | None = None  # (rows,): how many cases each row counts for
    groups: np.ndarray | None = None  # (rows,): rows with the same label stay in one fold
    layout: TableLayout = field(default_factory=TableLayout)

    def __repr__(self) -> str:
        return f"<Dataset: {self.summary()}>"

    def __len__(self) -> int:
        return len(self.target)

    @property
    def kind(self) -> str:
        """What is predicted: class, number, vector or distance."""
        if self.classes is not None or self.distances is not None:
            return "distance" if self.classes is None else "class"
        return "number" if self.target.ndim == 1 else "vector"

    @property
    def cases(self) -> float:
        return len(self) if self.weights is None else float(self.weights.sum())

    def take(self, rows: np.ndarray) -> "Dataset":
        return replace(
            self,
            features=self.features.take(rows),
            target=self.target[rows],
            weights=None if self.weights is None else self.weights[rows],
            groups=None if self.groups is None else self.groups[rows],
        )

    def followed_by(self, later: "Dataset") -> "Dataset":
        """The rows of both datasets. `later` must use the same codes as this one, and may add further values."""
        pairs = zip(self.features.columns, later.features.columns, strict=True)
        columns = (Column(second.field, np.append(first.data, second.data)) for first, second in pairs)
        table, target = Table(columns, len(self) + len(later)), np.concatenate([self.target, later.target])
        if self.weights is None or later.weights is None:
            return replace(later, features=table, target=target, weights=None)
        return replace(later, features=table, target=target, weights=np.append(self.weights, later.weights))

    def without_weightless(self) -> "Dataset":
        return self if self.weights is None or self.weights.all() else self.take(np.flatnonzero(self.weights))

    def folds(self, count: int, seed: int) -> np.ndarray:
        """Each row's fold: by group if there are groups, and otherwise evenly from each class."""
        from voiceclust.trees.folds import folds  # `wagon` must start quickly, and does not need it

        strata = None if self.classes is None else self.target
        return folds(len(self), count, seed=seed, strata=strata, groups=self.groups)

    def summary(self) -> str:
        """How the table was understood, in one line."""
        numeric = sum(item.values is None for item in self.features.fields)
        target = {
            "class": f"{len(self.classes or ())} classes",
            "number": "a number",
            "vector": f"a vector of {self.target.shape[-1]}",
            "distance": "a row of the distance matrix",
        }[self.kind]
        return (
            f"{len(self):,} cases; {numeric} numeric and {len(self.features.fields) - numeric} discrete "
            f"features; the target is {self.target_name} ({target})"
        )
