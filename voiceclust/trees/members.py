"""Which rows reach each node of a tree."""

import numpy as np

from voiceclust.trees.frontier import Frontier
from voiceclust.trees.tree import Tree, spans


def grouped(rows: np.ndarray, nodes: np.ndarray, count: int, weights: np.ndarray | None = None) -> Frontier:
    """`rows` by their `nodes`, of which there are `count`. `weights` has one entry a table row."""
    rows = rows[np.argsort(nodes.astype(np.min_scalar_type(count)), kind="stable")]
    return Frontier(rows, None if weights is None else weights[rows], np.bincount(nodes, minlength=count))


class Members:
    """Given each row's leaf, the rows at any node. They are kept so that every node's are one run."""

    def __init__(self, tree: Tree, leaves: np.ndarray):
        self.sizes = tree.sum_upward(np.bincount(leaves, minlength=len(tree)))
        order = np.array([node for node, _ in tree.preorder()])
        own = (self.sizes * tree.is_leaf)[order]
        self._starts = np.empty(len(tree), np.intp)
        self._starts[order] = np.cumsum(own) - own
        self._rows = np.argsort(self._starts[leaves], kind="stable")

    def at(self, nodes: np.ndarray, weights: np.ndarray | None = None) -> Frontier:
        rows = self._rows[spans(self._starts[nodes], self.sizes[nodes])]
        return Frontier(rows, None if weights is None else weights[rows], self.sizes[nodes])
