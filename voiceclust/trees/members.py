"""Which rows reach each node of a tree."""

import numpy as np

from voiceclust.trees.arrays import exclusive_cumsum, spans
from voiceclust.trees.frontier import Frontier
from voiceclust.trees.tree import Tree


class Members:
    """The rows at any node of a tree, or of joined trees, given `leaves`: (rows,), the leaf of each row.

    `rows` is ordered by leaf from left to right, so that the rows of node n are one run of it, which begins at
    `starts[n]` and holds `sizes[n]`.
    """

    def __init__(self, tree: Tree, leaves: np.ndarray):
        self.sizes = tree.sum_upward(np.bincount(leaves, minlength=len(tree)))
        self.starts = np.zeros(len(tree), np.intp)
        roots, *below = tree.levels()
        self.starts[roots] = exclusive_cumsum(self.sizes[roots])
        for nodes in below:
            # A node's run begins where its parent's does, after the runs of its elder siblings.
            parents, in_level = tree.parent[nodes], exclusive_cumsum(self.sizes[nodes])
            eldest = np.arange(len(nodes)) - (nodes - tree.first_child[parents])
            self.starts[nodes] = self.starts[parents] + in_level - in_level[eldest]
        self.rows = np.argsort(self.starts[leaves], kind="stable")

    def of(self, node: int) -> np.ndarray:
        """The rows at one node."""
        return self.rows[self.starts[node] : self.starts[node] + self.sizes[node]]

    def at(self, nodes: np.ndarray, weights: np.ndarray | None = None) -> Frontier:
        """The rows at each of `nodes`. `weights` has one entry a row."""
        rows = self.rows[spans(self.starts[nodes], self.sizes[nodes])]
        return Frontier(rows, None if weights is None else weights[rows], self.sizes[nodes])
