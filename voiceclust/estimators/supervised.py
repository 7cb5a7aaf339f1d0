"""Trees that predict numbers and classes."""

from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin, MultiOutputMixin, RegressorMixin, clone
from sklearn.utils import Bunch, check_array, column_or_1d
from sklearn.utils.multiclass import check_classification_targets

from voiceclust.errors import VoiceclustError
from voiceclust.estimators.base import TreeEstimator, as_seed
from voiceclust.tabular.c45.learner import fit_c45
from voiceclust.tabular.cart.learner import fit_cart
from voiceclust.tabular.dataset import Dataset
from voiceclust.trees.c45 import as_at_most
from voiceclust.trees.prediction import class_shares, likeliest, predict
from voiceclust.trees.pruning import pruning_path
from voiceclust.trees.table import Column, Table
from voiceclust.trees.tree import LESS


class _Cart(TreeEstimator):
    def __init__(
        self,
        *,
        min_samples_leaf: float = 1,
        max_depth: int | None = None,
        ccp_alpha: float | str = 0.0,
        cv: int = 10,
        categorical_features: Any = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ):
        self.min_samples_leaf, self.max_depth = min_samples_leaf, max_depth
        self.ccp_alpha, self.cv = ccp_alpha, cv
        self.categorical_features, self.random_state, self.n_jobs = categorical_features, random_state, n_jobs

    def _grow(self, dataset: Dataset, impurity: str | None) -> Self:
        if self.min_samples_leaf < 1:
            raise VoiceclustError("min_samples_leaf counts cases, so it is 1 or more")
        result = fit_cart(
            dataset, impurity=impurity, min_leaf=self.min_samples_leaf, max_depth=self.max_depth,
            prune=self.ccp_alpha or "none", folds=self.cv, seed=as_seed(self.random_state),
            workers=self._workers(),
        )  # fmt: skip
        self.tree_, self.ccp_alpha_ = result.tree, result.alpha
        return self

    def cost_complexity_pruning_path(self, X: Any, y: Any, sample_weight: Any = None) -> Bunch:
        """`ccp_alphas`, and the `impurities` and `leaves` of the subtree that each one gives."""
        path = pruning_path(clone(self).set_params(ccp_alpha=0.0).fit(X, y, sample_weight).tree_)
        return Bunch(ccp_alphas=path.alphas, impurities=path.impurities, leaves=path.leaves)


class _Classifier(ClassifierMixin, TreeEstimator):
    def _dataset(self, X: Any, y: Any, sample_weight: Any) -> Dataset:
        table = self._training_table(X, y)
        labels = column_or_1d(check_array(y, ensure_2d=False, dtype=None, input_name="y"), warn=True)
        check_classification_targets(labels)
        self.classes_, codes = np.unique(labels, return_inverse=True)
        weights = self._weights(table, codes, sample_weight)
        return Dataset(table, codes, "y", tuple(map(str, self.classes_)), weights=weights)

    def predict_proba(self, X: Any) -> np.ndarray:
        table = self._table(X)
        return predict(self.tree_, table, class_shares(self.tree_))

    def predict(self, X: Any) -> np.ndarray:
        chosen = likeliest(self.predict_proba(X))
        return self.classes_[chosen]


class TreeRegressor(MultiOutputMixin, RegressorMixin, _Cart):
    """A CART tree for numbers or vectors, by least squares.

    Text and category columns are asked "is it this value?". NaN and None are unknown.

    Args:
        min_samples_leaf: The least weight of a leaf.
        max_depth: The most questions on a path.
        ccp_alpha: The price of a leaf in pruning; or "1se" or "min", to have cross-validation choose it.
        cv: The number of folds for that.
        categorical_features: Columns, by name or place, whose numbers are only names.
        random_state: For dealing the folds.
        n_jobs: The number of threads; by default, one a core. It never changes the tree.

    >>> TreeRegressor().fit([["a"], ["a"], ["t"], ["t"]], [90, 70, 20, 40]).predict([["a"]]).tolist()
    [80.0]
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        table = self._training_table(X, y)
        target = check_array(y, ensure_2d=False, dtype=np.float64, input_name="y")
        self.n_outputs_ = 1 if target.ndim == 1 else target.shape[1]
        return self._grow(
            Dataset(table, target, "y", weights=self._weights(table, target, sample_weight)), None
        )

    def predict(self, X: Any) -> np.ndarray:
        table = self._table(X)
        predicted = predict(self.tree_, table)
        return predicted[:, 0] if self.n_outputs_ == 1 else predicted


class TreeClassifier(_Classifier, _Cart):
    """As TreeRegressor, for classes. `criterion` is gini, entropy or misclassification."""

    def __init__(
        self,
        *,
        criterion: str = "gini",
        min_samples_leaf: float = 1,
        max_depth: int | None = None,
        ccp_alpha: float | str = 0.0,
        cv: int = 10,
        categorical_features: Any = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ):
        self.criterion = criterion
        super().__init__(
            min_samples_leaf=min_samples_leaf, max_depth=max_depth, ccp_alpha=ccp_alpha, cv=cv,
            categorical_features=categorical_features, random_state=random_state, n_jobs=n_jobs,
        )  # fmt: skip

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        return self._grow(self._dataset(X, y, sample_weight), self.criterion)


class C45Classifier(_Classifier):
    """C4.5 Release 8, whose flags are in brackets. Input is taken as by TreeRegressor.

    Args:
        min_cases: The weight that two branches of a test must each have (-m).
        confidence: The pruning confidence, as a fraction; a lower one prunes more (-c).
        subsets: Group the values of a discrete attribute into branches (-s).
        use_gain: Choose tests by gain, not by gain ratio (-g).
        prune: Keep the pruned tree, not the grown one.
        trials: Turns windowing on, and tries so many trees (-t).
        categorical_features: Columns, by name or place, whose numbers are only names.
        random_state: For drawing the windows.
        n_jobs: The number of threads; by default, one a core. It never changes the tree.
    """

    def __init__(
        self,
        *,
        min_cases: float = 2,
        confidence: float = 0.25,
        subsets: bool = False,
        use_gain: bool = False,
        prune: bool = True,
        trials: int | None = None,
        categorical_features: Any = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ):
        self.min_cases, self.confidence = min_cases, confidence
        self.subsets, self.use_gain = subsets, use_gain
        self.prune, self.trials = prune, trials
        self.categorical_features, self.random_state, self.n_jobs = categorical_features, random_state, n_jobs

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        dataset = self._dataset(X, y, sample_weight)
        self._dtypes = [column.data.dtype for column in dataset.features.columns]
        best = fit_c45(
            dataset, min_cases=self.min_cases, confidence=self.confidence,
            subsets=self.subsets, use_gain=self.use_gain, trials=self.trials, seed=as_seed(self.random_state),
            workers=self._workers(),
        ).best  # fmt: skip
        self.tree_ = (best.pruned if self.prune else best.unpruned).tree
        return self

    def _table(self, X: Any) -> Table:
        """A threshold is a training value, and rounding to another precision must not carry a cell past it."""
        columns, tree = list(super()._table(X).columns), self.tree_
        for number, column in enumerate(columns):
            cuts = as_at_most(tree.operand[(tree.kind == LESS) & (tree.column == number)])
            if len(cuts) and column.data.dtype != self._dtypes[number]:
                cuts.sort()
                with np.errstate(over="ignore"):
                    single, rounded = column.data.astype(np.float32), cuts.astype(np.float32)
                near = np.minimum(rounded.searchsorted(single), len(cuts) - 1)
                columns[number] = Column(
                    column.field, np.where(rounded[near] == single, cuts[near], column.data)
                )
        return Table(columns)
