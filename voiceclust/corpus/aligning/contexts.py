"""Tying the contexts of each state with a tree, so that a phone can sound different beside different ones.

The trees need no phone set. They ask where a neighbour lies along the axes on which the phones differ most.
"""

from dataclasses import dataclass

import numpy as np

from voiceclust.hmm.ticks import STATES_A_PHONE
from voiceclust.trees.arrays import sum_by
from voiceclust.trees.best_question import BestQuestion
from voiceclust.trees.criteria import Variance
from voiceclust.trees.frontier import Frontier
from voiceclust.trees.grower import grow_from
from voiceclust.trees.routing import route
from voiceclust.trees.table import Column, Table
from voiceclust.trees.tree import Tree

_AXES = 8
_LEAST_TICKS = 30  # in a leaf
_LEAST_GAIN = 60  # in squared whitened distance, which is twice the log likelihood
_NO_TICKS = 1e-3  # the weight of a context that was never heard, so that every state has a root


@dataclass(frozen=True, eq=False)
class ContextTrees:
    """Joined trees, whose first nodes are the roots of the states."""

    trees: Tree
    positions: np.ndarray  # (phones, axes)

    @property
    def leaves(self) -> int:
        return int(self.trees.is_leaf.sum())

    def tied_states(self, contexts: np.ndarray) -> np.ndarray:
        """The number of each context's leaf, whether training met that context or not."""
        nodes = route(self.trees, _questions(contexts, self.positions), roots=contexts["state"])
        return (np.cumsum(self.trees.is_leaf) - 1)[nodes]


def tie_contexts(contexts: np.ndarray, sums: np.ndarray, states: int, workers: int) -> ContextTrees:
    """`sums` has a row for each of `contexts`: its ticks, and the sum of their whitened channels."""
    of_states = sum_by(contexts["state"], sums, states)
    middles = _means(of_states)[STATES_A_PHONE // 2 :: STATES_A_PHONE]
    axes = np.linalg.svd(middles - middles.mean(axis=0), full_matrices=False)[2][:_AXES]
    positions = middles @ axes.T

    unheard = np.zeros(states, contexts.dtype)
    unheard["state"] = np.arange(states)
    is_heard = sums[:, 0] > _NO_TICKS
    contexts = np.concatenate([contexts[is_heard], unheard])
    means = _means(np.vstack([sums[is_heard], of_states]))
    ticks = np.append(sums[is_heard, 0], np.full(states, _NO_TICKS))
    rows = np.argsort(contexts["state"], kind="stable")
    roots = Frontier(rows, ticks[rows], np.bincount(contexts["state"]))
    search = BestQuestion(_questions(contexts, positions), min_leaf=_LEAST_TICKS, min_gain=_LEAST_GAIN)
    return ContextTrees(grow_from(search, Variance(means), roots, workers=workers), positions)


def _means(sums: np.ndarray) -> np.ndarray:
    return sums[:, 1:] / np.maximum(sums[:, :1], _NO_TICKS)


def _questions(contexts: np.ndarray, positions: np.ndarray) -> Table:
    neighbours = [
        Column.numeric(f"{side}{axis}", along[contexts[side]])
        for side in ("before", "after")
        for axis, along in enumerate(positions.T)
    ]
    return Table([*neighbours, Column.numeric("stress", contexts["stress"].copy())])
