"""What the estimators share: checking their input, and the fitted tree."""

from numbers import Integral
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import check_array, check_consistent_length, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from voiceclust.errors import VoiceclustError, suggestion
from voiceclust.formats.tables.column_text import ReadAs
from voiceclust.formats.tables.data_frames import is_frame, to_table
from voiceclust.trees.prediction import likeliest_leaves
from voiceclust.trees.table import Table
from voiceclust.trees.threads import available_cores
from voiceclust.trees.tree import Tree

_SEEDS = 1 << 31


class TreeEstimator(BaseEstimator):
    categorical_features: Any
    n_jobs: int | None
    tree_: Tree

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.target_tags.required = True
        return tags

    def _frame_or_array(self, X: Any) -> Any:
        """A frame as it is, and anything else as an array of two dimensions."""
        if is_frame(X):
            if 0 in X.shape:
                raise VoiceclustError(f"the frame has {X.shape[0]} rows and {X.shape[1]} columns")
            return X
        if isinstance(X, list | tuple) and np.asarray(X).dtype.kind == "U":
            X = np.array(X, object)  # or the numbers beside the text would become text
        return check_array(X, dtype=None, ensure_all_finite=False, estimator=self)

    def _training_table(self, X: Any, y: Any) -> Table:
        data = self._frame_or_array(X)
        validate_data(self, data, y, skip_check_array=True)
        count = data.shape[1]
        names = list(getattr(self, "feature_names_in_", [f"x{place}" for place in range(count)]))
        if len(set(names)) < count:
            raise VoiceclustError("two columns have the same name")
        read_as = [ReadAs.INFER] * count
        chosen = self.categorical_features
        for feature in [] if chosen is None else [chosen] if isinstance(chosen, str) else chosen:
            is_place = (
                isinstance(feature, Integral) and not isinstance(feature, bool) and 0 <= int(feature) < count
            )
            if not is_place and feature not in names:
                raise VoiceclustError(
                    f"categorical_features: no column {feature!r}{suggestion(str(feature), names)}"
                )
            read_as[int(feature) if is_place else names.index(str(feature))] = ReadAs.TEXT
        return to_table(data, names, read_as)

    def _table(self, X: Any) -> Table:
        check_is_fitted(self, "tree_")
        data, fields = self._frame_or_array(X), self.tree_.fields
        validate_data(self, data, reset=False, skip_check_array=True)
        return to_table(data, [field.name for field in fields], list(map(ReadAs.like, fields)))

    def _weights(self, table: Table, target: np.ndarray, sample_weight: Any) -> np.ndarray | None:
        """Weights count as cases. Small ones, such as shares of 1, are scaled up to a mean of 1."""
        check_consistent_length(range(len(table)), target)
        if sample_weight is None:
            return None
        given = np.full(len(table), sample_weight) if np.isscalar(sample_weight) else sample_weight
        weights = check_array(given, ensure_2d=False, dtype=np.float64, input_name="sample_weight")
        if weights.shape != (len(table),):
            raise VoiceclustError(f"sample_weight has shape {weights.shape} for {len(table)} rows")
        if weights.min() < 0 or not weights.any():
            raise VoiceclustError("sample_weight must be 0 or more, with at least one non-zero weight")
        return weights / min(weights[weights > 0].mean(), 1)

    def _workers(self) -> int | None:
        jobs = self.n_jobs
        return jobs if jobs is None or jobs > 0 else max(available_cores() + 1 + jobs, 1)

    def apply(self, X: Any) -> np.ndarray:
        """Each row's leaf in `tree_`. If an unknown value leads to several, the likeliest."""
        table = self._table(X)
        return likeliest_leaves(self.tree_, table)

    @property
    def feature_importances_(self) -> np.ndarray:
        """Each feature's share of the fall in impurity."""
        check_is_fitted(self, "tree_")
        shares = self.tree_.importance()
        return np.array([shares.get(field.name, 0.0) for field in self.tree_.fields])

    def get_n_leaves(self) -> int:
        check_is_fitted(self, "tree_")
        return int(self.tree_.is_leaf.sum())

    def get_depth(self) -> int:
        check_is_fitted(self, "tree_")
        return len(self.tree_.levels()) - 1


def as_seed(random_state: Any) -> int:
    return int(
        random_state
        if isinstance(random_state, Integral)
        else check_random_state(random_state).randint(_SEEDS)
    )
