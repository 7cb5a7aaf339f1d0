"""What a tree predicts for rows that may have unknown values."""

import numpy as np

from voiceclust.trees.arrays import TINY, run_starts, sum_by
from voiceclust.trees.routing import route, spread
from voiceclust.trees.table import Table
from voiceclust.trees.tree import Tree

_STOPS_AT_ONCE = 1 << 21  # rows times trees; it bounds the memory that an ensemble takes
_ROUNDING = 1e-12
_DISTANCE_ROWS_AT_ONCE = 256


def predict(
    tree: Tree, table: Table, values: np.ndarray | None = None, *, roots: np.ndarray | int = 0
) -> np.ndarray:
    """The value of each row's leaf: (rows, width). An unknown value mixes all branches by their weight.

    `values` is (nodes, width), and by default the tree's own. With several `roots`, (trees,), every row goes
    down each of those joined trees, and the values add up.
    """
    values, roots = tree.value if values is None else values, np.atleast_1d(roots)
    sums, at_leaves = np.zeros((len(table), values.shape[1])), np.where(tree.is_leaf[:, None], values, 0)
    step = max(_STOPS_AT_ONCE // len(roots), 1)
    for start in range(0, len(table), step):
        part, total = table.take(slice(start, start + step)), sums[start : start + step]
        stops = route(tree, part, roots=np.broadcast_to(roots, (len(part), len(roots))))
        total += at_leaves.take(stops, axis=0).sum(axis=1)
        # Only the descents that met an unknown value take the slower way.
        rows, trees = np.nonzero(~tree.is_leaf[stops])
        if len(rows):
            stuck = spread(tree, part.take(rows), roots=stops[rows, trees])
            total += sum_by(rows[stuck.rows], values[stuck.leaves] * stuck.shares[:, None], len(part))
    return sums


def class_shares(tree: Tree) -> np.ndarray:
    """For each node of a tree of class weights, each class's share."""
    return tree.value / np.maximum(tree.value.sum(axis=1, keepdims=True), TINY)


def likeliest(probabilities: np.ndarray) -> np.ndarray:
    """Each row's likeliest class. Of classes that differ only by rounding, the first wins."""
    best = np.take_along_axis(probabilities, probabilities.argmax(axis=1)[:, None], 1)  # faster than max
    return (probabilities >= best - _ROUNDING).argmax(axis=1)


def classify(tree: Tree, table: Table) -> np.ndarray:
    """The code of each row's likeliest class."""
    return likeliest(predict(tree, table, class_shares(tree)))


def confusion_matrix(
    actual: np.ndarray, predicted: np.ndarray, classes: int, weights: np.ndarray | None = None
) -> np.ndarray:
    """Rows are actual classes, and columns predicted ones. Weighted counts are rounded."""
    cells = actual.astype(np.intp) * classes + predicted
    return np.rint(np.bincount(cells, weights, classes * classes)).astype(np.int64).reshape(classes, classes)


def likeliest_leaves(tree: Tree, table: Table) -> np.ndarray:
    """The leaf that gets the largest share of each row."""
    rows, leaves, shares = spread(tree, table)
    starts = run_starts(rows)
    largest = np.flatnonzero(shares == np.maximum.reduceat(shares, starts)[rows]) if len(rows) else starts
    return leaves[largest[run_starts(rows[largest])]]


def mean_distances_to_members(
    distances: np.ndarray,
    units: np.ndarray,
    members: np.ndarray,
    leaves: np.ndarray,
    member_leaves: np.ndarray,
) -> np.ndarray:
    """For each of `units` (rows of `distances`), its mean distance to the `members` (columns) in its leaf."""
    means = np.empty(len(units))
    for leaf in np.unique(leaves):
        own, columns = np.flatnonzero(leaves == leaf), members[member_leaves == leaf]
        for start in range(0, len(own), _DISTANCE_ROWS_AT_ONCE):
            rows = own[start : start + _DISTANCE_ROWS_AT_ONCE]
            means[rows] = distances[units[rows]].take(columns, axis=1).mean(axis=1, dtype=np.float64)
    return means
