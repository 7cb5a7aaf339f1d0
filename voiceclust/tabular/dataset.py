"""Features and what is to be predicted from them, whatever file they came from."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from voiceclust.trees.folds import folds
from voiceclust.trees.table import Table


@dataclass(frozen=True, eq=False)
class Dataset:
    """`target` has, for each row, a code into `classes`, a row number in `distances`, a number or a vector.

    `layout` says how the file was laid out, so that files of new cases can be read alike.
    """

    features: Table
    target: np.ndarray
    target_name: str = "target"
    classes: tuple[str, ...] | None = None
    distances: np.ndarray | None = None
    weights: np.ndarray | None = None
    groups: np.ndarray | None = None
    layout: Mapping[str, Any] = field(default_factory=dict)
    warnings: tuple[str, ...] = ()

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

    def without_weightless(self) -> "Dataset":
        return self if self.weights is None or self.weights.all() else self.take(np.flatnonzero(self.weights))

    def folds(self, count: int, seed: int) -> np.ndarray:
        """Each row's fold: by group if there are groups, and otherwise evenly from each class."""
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
