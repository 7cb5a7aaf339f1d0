"""What a tree predicts for rows that may have unknown values."""

import numpy as np

from voiceclust.trees.routing import route, spread
from voiceclust.trees.table import Table
from voiceclust.trees.tree import Tree


def leaves_reached(tree: Tree, table: Table) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """As `spread`, but only the rows that meet an unknown value take its slower way."""
    stops = route(tree, table)
    is_done = tree.is_leaf[stops]
    done, stuck = np.flatnonzero(is_done), np.flatnonzero(~is_done)
    if not len(stuck):
        return done, stops, np.ones(len(done))
    rows, leaves, shares = spread(tree, table.take(stuck))
    return np.append(done, stuck[rows]), np.append(stops[done], leaves), np.append(np.ones(len(done)), shares)


def blend(tree: Tree, table: Table, at_leaves: np.ndarray) -> np.ndarray:
    """Each row's leaf's row of `at_leaves`. An unknown value mixes all branches by their training weight."""
    rows, leaves, shares = leaves_reached(tree, table)
    blended = np.zeros((len(table), at_leaves.shape[1]))
    is_whole = shares == 1
    blended[rows[is_whole]] = at_leaves[leaves[is_whole]]
    np.add.at(blended, rows[~is_whole], at_leaves[leaves[~is_whole]] * shares[~is_whole, None])
    return blended


def class_shares(tree: Tree) -> np.ndarray:
    """For each node of a tree of class weights, each class's share."""
    return tree.value / np.maximum(tree.value.sum(axis=1, keepdims=True), np.finfo(float).tiny)


def likeliest(probabilities: np.ndarray) -> np.ndarray:
    """Each row's likeliest class. Of classes that differ only by rounding, the first wins."""
    return (probabilities >= probabilities.max(axis=1, keepdims=True) - 1e-12).argmax(axis=1)


def classify(tree: Tree, table: Table) -> np.ndarray:
    return likeliest(blend(tree, table, class_shares(tree)))


def confusion_matrix(
    actual: np.ndarray, predicted: np.ndarray, classes: int, weights: np.ndarray | None = None
) -> np.ndarray:
    """Rows are actual classes, and columns predicted ones. Weighted counts are rounded."""
    cells = actual.astype(np.intp) * classes + predicted
    return np.rint(np.bincount(cells, weights, classes * classes)).astype(np.int64).reshape(classes, classes)


def likeliest_leaves(tree: Tree, table: Table) -> np.ndarray:
    """The leaf that gets the largest share of each row."""
    rows, leaves, shares = leaves_reached(tree, table)
    order = np.lexsort((-shares, rows))
    return leaves[order[np.searchsorted(rows[order], np.arange(len(table)))]]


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
        for start in range(0, len(own), 256):
            rows = own[start : start + 256]
            means[rows] = distances[units[rows]].take(columns, axis=1).mean(axis=1, dtype=np.float64)
    return means
