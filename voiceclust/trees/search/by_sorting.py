"""Columns with many values, tallied by sorting, so that the cost follows the rows and not nodes times values.

Once a node's rows are in order of value, each yes side is a run of them, and its sums are the difference of two
running sums. Arrays of sums are (width, entries) here, so that every step runs along adjacent numbers.
"""

from typing import NamedTuple

import numpy as np

from voiceclust.trees.arrays import begins_run, sort_with_order
from voiceclust.trees.search.best_splits import BestSplits
from voiceclust.trees.table import UNKNOWN, Column
from voiceclust.trees.tally import FixedPoint


class Leaders(NamedTuple):
    """The nodes where a column has a question worth asking, and the gain and operand of its best there."""

    nodes: np.ndarray
    gains: np.ndarray
    operands: np.ndarray


class SortedQuestions:
    """Finds a column's best question at each node of one batch."""

    def __init__(self, best: BestSplits):
        self._best, self._frontier, self._criterion = best, best.batch.frontier, best.criterion
        if self._criterion.additive:
            self._terms = FixedPoint.of(self._frontier.weighted(self._criterion.searched))

    def leaders(self, column: Column, is_allowed: np.ndarray) -> Leaders:
        """`is_allowed`, (nodes,), says where the column may be asked about."""
        best, frontier, is_ordered = self._best, self._frontier, column.field.values is None
        levels, ranks = column.ranks
        # A key holds a node and, below it, a rank. Unknown values come first in their node.
        unknown_keys = np.arange(len(frontier)) * (len(levels) + 1)
        keys = (unknown_keys - UNKNOWN).repeat(frontier.sizes)
        keys += ranks.take(frontier.rows)
        keys, order = sort_with_order(keys, len(frontier) * (len(levels) + 1))
        running, units = self._terms_in(order, frontier.node if is_ordered else keys).running()
        before_known = running.take(keys.searchsorted(unknown_keys, "right"), axis=1)
        known = (running.take(frontier.starts + frontier.sizes, axis=1) - before_known) * units
        wholes = known.T if self._criterion.additive else best.batch.totals

        # Each value's last entry ends a yes side. `before` has the running sums where that side begins: at the
        # node's first known entry for a threshold, and at the value's own first entry for `is`.
        is_edge = np.append(begins_run(keys), True)
        fits = is_edge[1:]
        if is_ordered:
            before = before_known.repeat(frontier.sizes, axis=1)
        else:
            edges = is_edge.nonzero()[0]
            before = running.take(edges[:-1], axis=1).repeat(np.diff(edges), axis=1)
            fits &= keys != unknown_keys.repeat(frontier.sizes)
        sums = np.subtract(running[:, 1:], before, out=before)
        least, weight = np.where(is_allowed, best.least, np.inf), sums[0] * units[0]
        fits &= weight >= least.repeat(frontier.sizes)
        fits &= weight <= (wholes[:, 0] - least).repeat(frontier.sizes)
        ends = fits.nonzero()[0]
        yes = sums.take(ends, axis=1).astype(np.float64)
        yes *= units

        node = frontier.node.take(ends)
        gains = best.gains(yes.T, None, wholes, node)
        winners = best.leaders(node, gains)
        nodes = node[winners]
        rank = keys[ends[winners]] - unknown_keys[nodes] + UNKNOWN
        # "This value or less" is "less than the next".
        return Leaders(nodes, gains[winners], levels[rank + 1 if is_ordered else rank])

    def _terms_in(self, order: np.ndarray, groups: np.ndarray) -> FixedPoint:
        if self._criterion.additive:
            return FixedPoint(self._terms.multiples.take(order, axis=1), self._terms.units)
        return FixedPoint.of(self._criterion.in_order(self._frontier, order, groups))
