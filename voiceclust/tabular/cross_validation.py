"""k-fold cross-validation of any kind of tree on a table."""

import inspect
from typing import Any

import numpy as np

from voiceclust.errors import VoiceclustError
from voiceclust.tabular.c45 import fit_c45
from voiceclust.tabular.cart import fit_cart
from voiceclust.tabular.dataset import Dataset
from voiceclust.trees.folds import CrossValidation, over_folds
from voiceclust.trees.prediction import classify, likeliest_leaves, mean_distances_to_members, predict
from voiceclust.trees.tree import Tree

LEARNERS: dict[str, Any] = {"cart": fit_cart, "c45": fit_c45}
MEASURES = {"class": "error rate", "number": "RMSE", "vector": "RMS distance", "distance": "mean distance"}


def cross_validate(
    dataset: Dataset,
    *,
    method: str = "cart",
    folds: int = 10,
    seed: int = 0,
    workers: int | None = None,
    **options: Any,
) -> CrossValidation:
    """For each fold, learn on the others and measure on it.

    Each fold's learner, with its pruning, sees only its training rows. Folds keep the dataset's groups whole
    or, without groups, hold each class evenly. For a distance matrix, the error is a held-out unit's mean
    distance to the training units of its leaf.

    Args:
        dataset: From `read_dataset`.
        method: "cart" or "c45".
        folds: The number of folds.
        seed: For dealing the folds, and for the learner.
        workers: The number of threads; by default, one a core. It never changes the result.
        **options: Those of `fit_cart` or `fit_c45`.
    """
    if method not in LEARNERS:
        raise VoiceclustError(f"the method is cart or c45, not {method!r}")
    if foreign := set(options) - set(inspect.signature(LEARNERS[method]).parameters):
        raise VoiceclustError(f"{method} has no option {min(foreign)}; check the method")
    data = dataset.without_weightless()

    def trial(training_rows: np.ndarray, held_out_rows: np.ndarray) -> tuple[float, float, int, int]:
        training, held_out = data.take(training_rows), data.take(held_out_rows)
        tree = LEARNERS[method](training, seed=seed, workers=1, **options).tree
        root = tree.pruned(np.ones(len(tree), bool))[0]
        errors = _error(tree, training, held_out), _error(root, training, held_out)
        return *errors, int(tree.is_leaf.sum()), len(held_out)

    return CrossValidation(
        MEASURES[data.kind], *zip(*over_folds(trial, data.folds(folds, seed), workers), strict=True)
    )


def _error(tree: Tree, training: Dataset, held_out: Dataset) -> float:
    if held_out.classes is not None:
        losses = classify(tree, held_out.features) != held_out.target
    elif held_out.distances is not None:
        leaves = likeliest_leaves(tree, held_out.features), likeliest_leaves(tree, training.features)
        losses = mean_distances_to_members(held_out.distances, held_out.target, training.target, *leaves)
    else:
        misses = predict(tree, held_out.features) - held_out.target.reshape(len(held_out), -1)
        return float(np.average((misses**2).sum(axis=1), weights=held_out.weights) ** 0.5)
    return float(np.average(losses, weights=held_out.weights))
