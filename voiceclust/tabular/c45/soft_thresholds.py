"""How far each threshold could move before its test's errors rose by one standard error."""

import numpy as np

from voiceclust.tabular.dataset import Dataset
from voiceclust.trees.c45 import as_at_most
from voiceclust.trees.frontier import answer
from voiceclust.trees.prediction import classify
from voiceclust.trees.tree import LESS, Tree


def soft_bounds(tree: Tree, data: Dataset) -> dict[int, tuple[float, float]]:
    """Each threshold's lower and upper bound, from the cases that reach it with all answers known."""
    bounds, waiting = {}, [(0, np.arange(len(data)))]
    while waiting:
        node, rows = waiting.pop()
        if tree.is_leaf[node] or not len(rows):
            continue
        cells = data.features.gather(np.full(len(rows), tree.column[node]), rows)
        branch = answer(
            np.full(len(rows), tree.kind[node]), np.full(len(rows), tree.operand[node]), tree.switches, cells
        )
        waiting.extend((child, rows[branch == number]) for number, child in enumerate(tree.children(node)))
        if tree.kind[node] == LESS and (known := branch >= 0).any():
            bounds[node] = _bounds(tree, node, data.take(rows[known]), cells[known])
    return bounds


def _bounds(tree: Tree, node: int, cases: Dataset, cells: np.ndarray) -> tuple[float, float]:
    low, high = (
        classify(tree.subtree(child)[0], cases.features) != cases.target for child in tree.children(node)
    )
    levels, places = np.unique(cells, return_inverse=True)
    errors = high.sum() + np.cumsum(np.bincount(places, low.astype(float) - high))  # for a cut at each level
    cut, count = float(as_at_most(tree.operand[node])), len(cells)
    base = np.where(cells <= cut, low, high).sum()
    limit = base + np.sqrt((base + 0.5) * (count - base + 0.5) / (count + 1))
    within = np.flatnonzero(errors <= limit)
    if not len(within):
        return cut, cut

    def crossing(inner: int, outer: int) -> float:
        if not 0 <= outer < len(levels):
            return float(levels[inner])
        share = (limit - errors[inner]) / (errors[outer] - errors[inner])
        return float(levels[inner] + share * (levels[outer] - levels[inner]))

    return min(crossing(within[0], within[0] - 1), cut), max(crossing(within[-1], within[-1] + 1), cut)
