"""What the grower asks of a rule for choosing questions, and what the yes-or-no rules share."""

from dataclasses import dataclass

import numpy as np

from voiceclust.trees.criteria.criterion import Criterion
from voiceclust.trees.frontier import Frontier, Splits
from voiceclust.trees.table import Table

# A gain of at least this share of the best is a tie, which the earlier question wins. Else rounding would decide.
TIE = 1 - 1e-9
_LEAST_SHARE = 1e-9  # of a node's weight; a side with less is what rounding leaves of nothing


@dataclass(frozen=True, eq=False)
class Batch:
    """Nodes of one depth that wait for a question."""

    frontier: Frontier
    totals: np.ndarray  # (nodes, statistics): the sums over each node's rows
    depth: int
    histograms: np.ndarray | None  # (nodes, ...): from `Search.histograms`


class Search:
    """A rule for choosing questions. It can grow any number of trees on its table."""

    cells_per_node = 1  # the memory that a node takes while it is searched, in rows of statistics
    indivisible = 0.0  # a share of a row that weighs less is not divided again at an unknown value

    def __init__(self, table: Table):
        self.table = table

    def is_open(self, criterion: Criterion, totals: np.ndarray, depth: int) -> np.ndarray:
        """(nodes,): which are worth searching, given their `totals`, (nodes, statistics)."""
        raise NotImplementedError

    def choose(self, criterion: Criterion, batch: Batch, workers: int) -> Splits:
        """A question, or none, for each node of the batch."""
        raise NotImplementedError

    def histograms(
        self,
        criterion: Criterion,
        nodes: Frontier,
        is_open: np.ndarray,
        parents: np.ndarray | None,
        workers: int,
    ) -> np.ndarray | None:
        """For each open one among `nodes`, the sums of every question's yes side, if the rule keeps them.

        `parents` has the histograms of the nodes that were divided into `nodes`, and is None at the roots.
        """
        return None


def least_weight(min_leaf: float | np.ndarray, weight: np.ndarray) -> np.ndarray:
    """What each side of a question must weigh at nodes of this `weight`, allowing for rounding."""
    return np.maximum(min_leaf * TIE, _LEAST_SHARE * weight)


def smaller_siblings(nodes: Frontier, is_open: np.ndarray) -> np.ndarray:
    """Of each pair of siblings among `nodes` that has an open one, the one with fewer rows.

    Only it needs a tally: its sibling's histogram is their parent's minus its own. Node n's parent is n // 2.
    """
    yes = 2 * np.flatnonzero(is_open[::2] | is_open[1::2])
    return np.where(nodes.sizes[yes + 1] < nodes.sizes[yes], yes + 1, yes)
