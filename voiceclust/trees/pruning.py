"""Ways to turn a grown tree into a smaller or a smoother one."""

import heapq
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from voiceclust.trees.criteria.criterion import Criterion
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


_ROUNDING = 1e-9


@dataclass(frozen=True, eq=False)
class PruningPath:
    """The nested subtrees, from the whole tree to its root. Subtree i is the best from `alphas[i]` on.

    Alphas and impurities are per unit of the root's weight, as in scikit-learn.
    """

    tree: Tree
    alphas: np.ndarray  # (subtrees,), rising
    impurities: np.ndarray  # (subtrees,)
    leaves: np.ndarray  # (subtrees,)
    leaf_from: np.ndarray  # (nodes,): the alpha from which each has no children

    def pruned(self, alpha: float) -> Tree:
        return self.tree.pruned(self.leaf_from <= alpha)[0]

    def typical_alphas(self) -> np.ndarray:
        """An alpha within each subtree's range: the geometric mean of its ends."""
        roots = np.sqrt(self.alphas)
        return np.append(roots[:-1] * roots[1:], np.inf)

    def sum_over_leaves(self, at_nodes: np.ndarray, alphas: np.ndarray) -> np.ndarray:
        """For each of the rising `alphas`, the sum of `at_nodes` over the leaves of its subtree."""
        # A node is a leaf from its own alpha up to its parent's: add it at the one, take it off at the other.
        first = np.searchsorted(alphas, self.leaf_from)
        end = np.append(len(alphas), first[self.tree.parent[1:]])
        size = len(alphas) + 1
        return np.cumsum(np.bincount(first, at_nodes, size) - np.bincount(end, at_nodes, size))[:-1]


class _Links(NamedTuple):
    """A link is a set of questions that are pruned together, and is known by its top node.

    Its strength is `fall / extra_leaves`: the alpha from which it no longer pays for its leaves.
    """

    tops: np.ndarray  # (links,)
    fall: np.ndarray  # (nodes,): the fall in impurity that the link with this top brings
    extra_leaves: np.ndarray  # (nodes,): the leaves that it adds


def pruning_path(tree: Tree) -> PruningPath:
    """Weakest-link pruning: the links go one by one, the weakest first."""
    tops, fall, extra_leaves = _links(tree)
    leaf_from = np.where(tree.is_leaf, 0, fall / extra_leaves)
    tops = tops[np.argsort(leaf_from[tops], kind="stable")]
    # Links that differ only by rounding go in one step, at the larger alpha.
    alphas = np.append(0, leaf_from[tops])
    steps = np.flatnonzero(np.append(alphas[1:] > alphas[:-1] * (1 + _ROUNDING), True))
    impurities = tree.cost[tree.is_leaf].sum() / tree.weight[0] + np.append(0, np.cumsum(fall[tops]))
    leaves = tree.is_leaf.sum() - np.append(0, np.cumsum(extra_leaves[tops])).astype(np.intp)
    for level in tree.levels()[1:]:  # a node goes no later than its parent
        leaf_from[level] = np.minimum(leaf_from[level], leaf_from[tree.parent[level]])
    return PruningPath(tree, alphas[steps], impurities[steps], leaves[steps], leaf_from)


def _links(tree: Tree) -> _Links:
    """All links, in one pass from the bottom up.

    Each question joins with those links below it that are stronger than the result, since they cannot go before
    it does.
    """
    below = np.bincount(tree.parent[1:], tree.cost[1:], len(tree))
    fall = np.where(tree.is_leaf, 0, np.maximum(tree.cost - below, 0)) / tree.weight[0]
    extra_leaves = np.maximum(tree.child_count - 1, 1).astype(np.float64)
    place = np.zeros(len(tree), np.intp)  # each node's place among its level's questions
    tops = ancestors = np.zeros(0, np.intp)  # the links so far, and each one's ancestor at the present level
    for level in reversed(tree.levels()):
        nodes = level[~tree.is_leaf[level]]
        place[nodes] = np.arange(len(nodes))
        ancestors = tree.parent[ancestors]
        strength, owner = fall[tops] / extra_leaves[tops], place[ancestors]
        # Each round drops the links that are no stronger than their owner has become, which only strengthens it.
        joined, falls, extras = np.arange(len(tops)), fall[nodes], extra_leaves[nodes]
        while True:
            joined = joined[strength[joined] > (falls / extras)[owner[joined]]]
            falls = fall[nodes] + np.bincount(owner[joined], fall[tops[joined]], len(nodes))
            extras = extra_leaves[nodes] + np.bincount(owner[joined], extra_leaves[tops[joined]], len(nodes))
            if not np.any(strength[joined] <= (falls / extras)[owner[joined]]):
                break
        fall[nodes], extra_leaves[nodes] = falls, extras
        tops = np.append(np.delete(tops, joined), nodes)
        ancestors = np.append(np.delete(ancestors, joined), nodes)
    return _Links(tops, fall, extra_leaves)


def one_standard_error(errors: np.ndarray, standard_errors: np.ndarray, allowance: float = 1) -> int:
    """The last, so smallest, subtree whose error is within `allowance` standard errors of the lowest."""
    best = errors.argmin()
    bar = errors[best] + allowance * standard_errors[best] + 1e-12 * errors.max()
    return int(np.flatnonzero(errors <= bar)[-1])
