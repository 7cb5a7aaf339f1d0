"""CART's pruning (Breiman et al., 1984): the best subtree for each price, alpha, of a leaf."""

from dataclasses import dataclass

import numpy as np

from voiceclust.trees.tree import Tree


@dataclass(frozen=True, eq=False)
class PruningPath:
    """The nested subtrees, from the whole tree to its root. Subtree i is the best from `alphas[i]` on.

    Alphas and impurities are per unit of the root's weight, as in scikit-learn.
    """

    tree: Tree
    alphas: np.ndarray
    impurities: np.ndarray
    leaves: np.ndarray
    leaf_from: np.ndarray  # for each node, the alpha from which it has no children

    def pruned(self, alpha: float) -> Tree:
        return self.tree.pruned(self.leaf_from <= alpha)[0]

    def typical_alphas(self) -> np.ndarray:
        """An alpha within each subtree's range: the geometric mean of its ends."""
        roots = np.sqrt(self.alphas)
        return np.append(roots[:-1] * roots[1:], np.inf)

    def sum_over_leaves(self, at_nodes: np.ndarray, alphas: np.ndarray) -> np.ndarray:
        """For each of the rising `alphas`, the sum of `at_nodes` over the leaves of its subtree."""
        first = np.searchsorted(alphas, self.leaf_from)
        end = np.append(len(alphas), first[self.tree.parent[1:]])
        size = len(alphas) + 1
        return np.cumsum(np.bincount(first, at_nodes, size) - np.bincount(end, at_nodes, size))[:-1]


def pruning_path(tree: Tree) -> PruningPath:
    """Weakest-link pruning, in one pass from the bottom up.

    A link is a set of tests that go together. Each test joins with those links below it that are stronger
    than the result, since they cannot go before it does.
    """
    size, levels, inner = len(tree), tree.levels(), ~tree.is_leaf
    below = np.bincount(tree.parent[1:], tree.cost[1:], size)
    fall = np.where(inner, np.maximum(tree.cost - below, 0), 0) / tree.weight[0]
    extra_leaves = np.maximum(tree.child_count - 1, 1).astype(np.float64)
    place = np.zeros(size, np.intp)
    links = owners = np.zeros(0, np.intp)  # a link is known by its top node
    for level in reversed(levels):
        nodes = level[inner[level]]
        place[nodes] = np.arange(len(nodes))
        owners = tree.parent[owners]
        strength, owner = fall[links] / extra_leaves[links], place[owners]
        joined = np.arange(len(links))
        falls, extras = fall[nodes], extra_leaves[nodes]
        while True:
            count = len(joined)
            joined = joined[strength[joined] > (falls / extras)[owner[joined]]]
            falls = fall[nodes] + np.bincount(owner[joined], fall[links[joined]], len(nodes))
            extras = extra_leaves[nodes] + np.bincount(owner[joined], extra_leaves[links[joined]], len(nodes))
            if len(joined) == count and not np.any(strength[joined] <= (falls / extras)[owner[joined]]):
                break
        fall[nodes], extra_leaves[nodes] = falls, extras
        links, owners = (
            np.append(np.delete(links, joined), nodes),
            np.append(np.delete(owners, joined), nodes),
        )

    leaf_from = np.where(inner, fall / extra_leaves, 0)
    links = links[np.argsort(leaf_from[links], kind="stable")]
    # Links that differ only by rounding go in one step, at the larger alpha.
    alphas = np.append(0, leaf_from[links])
    steps = np.flatnonzero(np.append(alphas[1:] > alphas[:-1] * (1 + 1e-9), True))
    impurities = tree.cost[tree.is_leaf].sum() / tree.weight[0] + np.append(0, np.cumsum(fall[links]))
    leaves = tree.is_leaf.sum() - np.append(0, np.cumsum(extra_leaves[links])).astype(np.intp)
    for level in levels[1:]:
        leaf_from[level] = np.minimum(leaf_from[level], leaf_from[tree.parent[level]])
    return PruningPath(tree, alphas[steps], impurities[steps], leaves[steps], leaf_from)


def one_standard_error(errors: np.ndarray, standard_errors: np.ndarray, allowance: float = 1) -> int:
    """The last, so smallest, subtree whose error is within `allowance` standard errors of the lowest."""
    best = errors.argmin()
    bar = errors[best] + allowance * standard_errors[best] + 1e-12 * errors.max()
    return int(np.flatnonzero(errors <= bar)[-1])
