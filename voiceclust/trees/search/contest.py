"""Scoring questions, and keeping each node's best."""

from typing import TYPE_CHECKING

import numpy as np

from voiceclust.trees.criteria.criterion import Criterion
from voiceclust.trees.frontier import Splits

if TYPE_CHECKING:
    from voiceclust.trees.search.best_question import Batch, BestQuestion

# Gains this close are a tie, which the earlier question wins. Without it, rounding would decide.
TIE = 1 - 1e-9
SCORED_AT_ONCE = 1 << 15


def _begins_run(values: np.ndarray) -> np.ndarray:
    begins = np.ones(len(values), bool)
    np.not_equal(values[1:], values[:-1], out=begins[1:])
    return begins


class Contest:
    """The best question so far at each node of a batch."""

    def __init__(self, search: "BestQuestion", criterion: Criterion, batch: "Batch"):
        self.criterion, self.batch = criterion, batch
        weight, nodes = batch.totals[:, 0], len(batch.frontier)
        balanced = np.floor(weight / search.balance) if search.balance else 0
        self.least = np.maximum(np.maximum(search.min_leaf, balanced) * TIE, 1e-9 * weight)
        self.needed = np.maximum(search.min_gain, criterion.noise(batch.totals))
        self.splits = Splits.none(nodes)
        self.by_column: np.ndarray | None = None  # if set, it collects each column's best gain
        self.allowed = np.broadcast_to(search.columns, (nodes, len(search.columns)))
        if search.dropout:
            rows = batch.frontier.rows
            random = np.random.default_rng([search.seed, batch.depth, rows[0], len(rows)])
            self.allowed = self.allowed & (random.random(self.allowed.shape) >= search.dropout)

    def gains(
        self, sums: np.ndarray, chosen: np.ndarray, wholes: np.ndarray, whole: np.ndarray
    ) -> np.ndarray:
        """The gains of `sums[chosen]`, a few at a time so that the work stays in the processor's cache."""
        gains, step = np.empty(len(chosen)), max(SCORED_AT_ONCE // self.criterion.width, 64)
        for start in range(0, len(chosen), step):
            part = slice(start, start + step)
            low, high = int(whole[part].min()), int(whole[part].max())
            gains[part] = self.criterion.gain(
                sums.take(chosen[part], axis=0), wholes[low : high + 1], whole[part] - low
            )
        return gains

    def enter_all(
        self,
        sums: np.ndarray,
        columns: np.ndarray,
        unknown: np.ndarray | None,
        mask: np.ndarray | None = None,
    ) -> tuple[np.ndarray, np.ndarray]:
        """Enter the same questions at every node. Returns the nodes where one now leads, and which."""
        count, width = len(columns), self.criterion.width
        wholes, slot = self.batch.totals[:, None, :width], np.zeros(count, np.intp)
        if unknown is not None and sums.shape[1] > count:
            wholes = np.concatenate([wholes, wholes - sums[:, count:]], axis=1)
            slot = np.where(unknown < 0, 0, unknown - count + 1)
        weight, least = np.ascontiguousarray(sums[:, :count, 0]), self.least[:, None]
        most = wholes[:, :, 0] - least
        fits = (weight >= least) & (weight <= (most if most.shape[1] == 1 else most[:, slot]))
        if mask is not None:
            fits &= mask
        if not self.allowed.all():
            fits &= self.allowed[:, columns]
        node = np.repeat(np.arange(len(fits)), np.count_nonzero(fits, axis=1))
        question = np.flatnonzero(fits) - node * count
        whole = node if wholes.shape[1] == 1 else node * wholes.shape[1] + slot[question]
        gains = self.gains(
            sums.reshape(-1, width), node * sums.shape[1] + question, wholes.reshape(-1, width), whole
        )
        node, winner = self.enter(node, gains, columns[question])
        return node, question[winner]

    def enter(
        self, node: np.ndarray, gains: np.ndarray, columns: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Enter questions that are sorted by node. Returns the nodes where one now leads, and its index."""
        if not len(node):
            return node, node
        if self.by_column is not None:
            cells = node * self.by_column.shape[1] + columns
            runs = np.flatnonzero(_begins_run(cells))
            np.fmax.at(self.by_column.reshape(-1), cells[runs], np.fmax.reduceat(gains, runs))
        winner, splits = self.leaders(node, gains), self.splits
        nodes = node[winner]
        gain, column, held = gains[winner], columns[winner], splits.gain[nodes]
        leads = (gain * TIE > held) | ((gain >= held * TIE) & (column < splits.column[nodes]))
        nodes, winner = nodes[leads], winner[leads]
        splits.gain[nodes], splits.column[nodes] = gain[leads], column[leads]
        return nodes, winner

    def leaders(self, node: np.ndarray, gains: np.ndarray) -> np.ndarray:
        """Among questions sorted by node, the index of each node's first best one, if it gains enough."""
        if not len(node):
            return node
        starts = np.flatnonzero(_begins_run(node))
        nodes, best = node[starts], np.fmax.reduceat(gains, starts)
        bar = np.where(best > self.needed[nodes], best * TIE, np.inf)
        close = np.flatnonzero(gains >= np.repeat(bar, np.diff(starts, append=len(node))))
        return close[_begins_run(node[close])]
