"""k-fold cross-validation: a loop around any learner."""

import heapq
from collections.abc import Callable
from typing import Any

import numpy as np

from voiceclust.errors import VoiceclustError
from voiceclust.trees.threads import available_cores, in_threads, serial_blas


def folds(rows: int, k: int, *, seed: int, strata: Any = None, groups: Any = None) -> np.ndarray:
    """The fold, from 0 to k - 1, of each of `rows` rows. No fold is empty.

    `strata` and `groups` hold one label a row. Each stratum is dealt evenly over the folds. Each group
    stays within one fold, which takes precedence over `strata`.

    >>> np.bincount(folds(10, 3, seed=0)).tolist()
    [4, 3, 3]
    """
    for name, labels in (("strata", strata), ("groups", groups)):
        if labels is not None and len(labels) != rows:
            raise VoiceclustError(f"{name} has {len(labels):,} labels for {rows:,} rows")
    if k < 2 or seed < 0:
        raise VoiceclustError("cross-validation needs at least 2 folds and a seed of 0 or more")
    random = np.random.default_rng(seed)
    if groups is not None:
        return _folds_of_groups(np.unique(groups, return_inverse=True)[1], k, random)
    if rows < k:
        raise VoiceclustError(f"{k} folds need at least {k} rows, not {rows}")
    order = random.permutation(rows)
    if strata is not None:
        order = order[np.argsort(np.asarray(strata)[order], kind="stable")]
    fold = np.empty(rows, np.intp)
    fold[order] = np.arange(rows) % k
    return fold


def _folds_of_groups(group: np.ndarray, k: int, random: "np.random.Generator") -> np.ndarray:
    """Each group, in random order, joins the fold that has the fewest rows so far."""
    sizes = np.bincount(group)
    if len(sizes) < k:
        raise VoiceclustError(f"{k} folds need at least {k} groups, not {len(sizes)}")
    order = random.permutation(len(sizes))
    # A group that is large beside a fold goes early, while smaller ones can still even things out.
    order = order[np.argsort(-(sizes[order] * 8 * k // len(group)), kind="stable")]
    fold_of_group, filled = np.empty(len(sizes), np.intp), [(0, fold) for fold in range(k)]
    for member in order.tolist():
        size, fold = filled[0]
        fold_of_group[member] = fold
        heapq.heapreplace(filled, (size + int(sizes[member]), fold))
    return fold_of_group[group]


def over_folds(
    trial: Callable[[np.ndarray, np.ndarray], Any], fold: np.ndarray, workers: int | None = None
) -> list[Any]:
    """`trial(training rows, held-out rows)` for each fold, several folds at a time."""

    def run(number: int) -> Any:
        return trial(np.flatnonzero(fold != number), np.flatnonzero(fold == number))

    with serial_blas():
        return list(in_threads(run, range(int(fold.max()) + 1), workers or available_cores()))
