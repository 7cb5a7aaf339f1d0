"""Pruning from the leaves up: by the loss on rows that the tree did not grow on, or by agreement."""

import numpy as np

from voiceclust.trees.tree import Tree


def prune_by_loss(tree: Tree, losses: np.ndarray) -> Tree:
    """Keep a split only if its best subtree loses less than the node would as a leaf, which is `losses`."""
    best, below = np.array(losses, np.float64), np.zeros(len(tree))
    make_leaf = np.zeros(len(tree), bool)
    for depth, nodes in reversed(list(enumerate(tree.levels()))):
        inner = nodes[~tree.is_leaf[nodes]]
        make_leaf[inner] = below[inner] >= best[inner] * (1 - 1e-9)
        best[inner] = np.minimum(best[inner], below[inner])
        if depth:
            np.add.at(below, tree.parent[nodes], best[nodes])
    return tree.pruned(make_leaf)[0]


def merge_agreeing(tree: Tree, labels: np.ndarray) -> Tree:
    """Make a leaf of every node whose leaves all have the same label."""
    low, high = np.where(tree.is_leaf, labels, np.inf), np.where(tree.is_leaf, labels, -np.inf)
    for nodes in reversed(tree.levels()[1:]):
        np.minimum.at(low, tree.parent[nodes], low[nodes])
        np.maximum.at(high, tree.parent[nodes], high[nodes])
    return tree.pruned(low == high)[0]
