"""Letting leaves on different branches share their parameters."""

import numpy as np

from voiceclust.trees.criteria.criterion import Criterion


def merge_leaves(criterion: Criterion, sums: np.ndarray, threshold: float) -> np.ndarray:
    """A group number for each row of leaf statistics, counting from 0 in order of appearance.

    As in HHEd, in one pass each leaf absorbs its cheapest later leaf, if that costs less than `threshold`.
    """
    group, costs = np.arange(len(sums)), criterion.cost(sums)
    free = np.ones(len(sums), bool)
    for leaf in range(len(sums)):
        if not free[leaf]:
            continue
        free[leaf] = False
        later = np.flatnonzero(free)
        losses = criterion.cost(sums[later] + sums[leaf]) - costs[later] - costs[leaf]
        if len(later) and losses.min() < threshold:
            partner = later[losses.argmin()]
            group[partner], free[partner] = leaf, False
    return np.unique(group, return_inverse=True)[1]
