"""Cutting a tree back to a number of questions, as if the best leaf had always been split first."""

import heapq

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
