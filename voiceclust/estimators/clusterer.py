"""Clusters of units that questions about their features can find again."""

from typing import Any, Self

import numpy as np
from sklearn.base import ClusterMixin
from sklearn.utils import check_array, check_consistent_length

from voiceclust.errors import VoiceclustError
from voiceclust.estimators.base import TreeEstimator
from voiceclust.tabular.cart.learner import fit_cart
from voiceclust.tabular.dataset import Dataset
from voiceclust.trees.prediction import likeliest_leaves, mean_distances_to_members


class UnitClusterer(ClusterMixin, TreeEstimator):
    """Asks about the features X, so that the units of a leaf are close by y. The leaves are the clusters.

    y holds a vector for each unit or, with `metric="precomputed"`, the unit's row of a symmetric distance
    matrix with a zero diagonal. Cross-validation may take any of those rows: each one's zero shows its unit.

    Args:
        metric: "euclidean" or "precomputed".
        min_samples_leaf: The least weight of a leaf.
        max_depth: The most questions on a path.
        ccp_alpha: The price of a leaf in pruning.
        categorical_features: Columns, by name or place, whose numbers are only names.
        n_jobs: The number of threads; by default, one a core. It never changes the tree.

    >>> features, vectors = [["a"], ["t"], ["a"], ["t"]], [[0], [9], [1], [8]]
    >>> UnitClusterer(min_samples_leaf=2).fit_predict(features, vectors).tolist()
    [0, 1, 0, 1]
    """

    def __init__(
        self,
        *,
        metric: str = "euclidean",
        min_samples_leaf: float = 10,
        max_depth: int | None = None,
        ccp_alpha: float = 0.0,
        categorical_features: Any = None,
        n_jobs: int | None = None,
    ):
        self.metric, self.min_samples_leaf, self.max_depth = metric, min_samples_leaf, max_depth
        self.ccp_alpha, self.categorical_features, self.n_jobs = ccp_alpha, categorical_features, n_jobs

    def _checked(self, y: Any) -> np.ndarray:
        if self.metric not in ("euclidean", "precomputed"):
            raise VoiceclustError(f"the metric is euclidean or precomputed, not {self.metric!r}")
        array = check_array(
            y, ensure_2d=self.metric == "precomputed", dtype=[np.float64, np.float32], input_name="y"
        )
        return array.reshape(len(array), -1)

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        table, target = self._training_table(X, y), self._checked(y)
        weights, self._width = self._weights(table, target, sample_weight), target.shape[1]
        if self.metric == "precomputed":
            self._units, distances = _own_columns(target)
            dataset = Dataset(table, np.arange(len(table)), distances=distances, weights=weights)
        else:
            dataset = Dataset(table, target, weights=weights)
        self.tree_ = fit_cart(
            dataset, min_leaf=self.min_samples_leaf, max_depth=self.max_depth, prune=self.ccp_alpha or "none",
            workers=self._workers(),
        ).tree  # fmt: skip
        self.leaves_ = np.flatnonzero(self.tree_.is_leaf)
        self.n_clusters_ = len(self.leaves_)
        self.labels_ = np.searchsorted(self.leaves_, likeliest_leaves(self.tree_, table))
        if self.metric == "euclidean":
            self.cluster_centers_ = self.tree_.value[self.leaves_]
        return self

    def fit_predict(self, X: Any, y: Any, sample_weight: Any = None) -> np.ndarray:
        return self.fit(X, y, sample_weight).labels_

    def predict(self, X: Any) -> np.ndarray:
        """The cluster for each row of features. Its units are those with that number in `labels_`."""
        leaves = self.apply(X)
        return np.searchsorted(self.leaves_, leaves)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Minus the mean squared distance to the centre or, if precomputed, distance to the members."""
        clusters, target = self.predict(X), self._checked(y)
        check_consistent_length(clusters, target)
        if target.shape[1] != self._width:
            raise VoiceclustError(f"y has {target.shape[1]} columns, and had {self._width} in training")
        if self.metric == "precomputed":
            losses = mean_distances_to_members(
                target, np.arange(len(target)), self._units, clusters, self.labels_
            )
        else:
            losses = ((target - self.cluster_centers_[clusters]) ** 2).sum(axis=1)
        return -float(np.average(losses, weights=sample_weight))


def _own_columns(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Which units these rows of a distance matrix belong to, and the square matrix among them."""
    is_whole = rows.shape[0] == rows.shape[1] and not rows.diagonal().any()
    units = np.arange(len(rows)) if is_whole else rows.argmin(axis=1)
    square = rows if is_whole else rows.take(units, axis=1)
    margin = 1e-5 * square.max()
    is_symmetric = all(
        np.abs(square[start : start + 64, start:] - square[start:, start : start + 64].T).max() <= margin
        for start in range(0, len(square), 64)
    )
    if not is_symmetric or square.min() < -margin or square.diagonal().max() > margin:
        raise VoiceclustError(
            "y must be rows of a symmetric matrix of distances, 0 or more, with a zero diagonal"
        )
    return units, square
