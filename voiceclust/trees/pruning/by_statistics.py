"""Functions from tree to tree that need no second look at the data."""

import heapq
from dataclasses import replace

import numpy as np

from voiceclust.trees.tree import Tree


def split_order(tree: Tree) -> list[int]:
    """The inner nodes in the order in which growing the best leaf first would split them."""
    order, waiting = [], [(-tree.gain[0], 0)]
    while waiting:
        _, node = heapq.heappop(waiting)
        if not tree.is_leaf[node]:
            order.append(node)
            for child in tree.children(node):
                heapq.heappush(waiting, (-tree.gain[child], child))
    return order


def keep_best_splits(tree: Tree, questions: int) -> tuple[Tree, np.ndarray]:
    """The tree that best-first growth gives when it stops at `questions`, and its nodes' old numbers."""
    make_leaf = np.ones(len(tree), bool)
    make_leaf[split_order(tree)[:questions]] = False
    return tree.pruned(make_leaf)


def shrink(tree: Tree, strength: float) -> Tree:
    """Damp each step from parent to child, the more so the fewer rows the parent has.

    A parent of weight `strength` passes on half of the step (Agarwal et al., 2022: hierarchical shrinkage).
    """
    value = tree.value.copy()
    for nodes in tree.levels()[1:]:
        parents = tree.parent[nodes]
        kept = tree.weight[parents] / (tree.weight[parents] + strength)
        value[nodes] = value[parents] + (tree.value[nodes] - tree.value[parents]) * kept[:, None]
    return replace(tree, value=value)
