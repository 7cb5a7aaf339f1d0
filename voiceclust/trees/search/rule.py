"""What the grower asks of a rule for choosing questions, and how a node's best question is kept."""

from dataclasses import dataclass

import numpy as np

from voiceclust.trees.arrays import run_sizes, run_starts
from voiceclust.trees.criteria.criterion import Criterion
from voiceclust.trees.frontier import Frontier, Splits
from voiceclust.trees.table import Table

# A gain of at least this share of the best counts as a tie, which the earlier question wins. Without this
# margin, rounding errors would choose between equal questions.
TIE = 1 - 1e-9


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


_SUMS_AT_ONCE = 1 << 15  # so many sums stay in the processor's cache
_LEAST_QUESTIONS_AT_ONCE = 64


class BestSplits:
    """The best question so far at each node of a batch.

    Offers keep `splits.gain` and `splits.column` up to date. The caller fills in the rest for those that lead.
    """

    def __init__(
        self, criterion: Criterion, batch: Batch, least: np.ndarray, min_gain: float, allowed: np.ndarray
    ):
        self.criterion, self.batch = criterion, batch
        self.least = least  # (nodes,): what each side must weigh
        self.allowed = allowed  # (nodes, columns): which may be asked about
        self.needed = np.maximum(min_gain, criterion.noise(batch.totals))  # (nodes,): the gain to exceed
        self.splits = Splits.none(len(batch.frontier))
        self.by_column: np.ndarray | None = None  # (nodes, columns): if set, it collects the best gains

    def gains(
        self, yes: np.ndarray, chosen: np.ndarray | None, wholes: np.ndarray, whole: np.ndarray
    ) -> np.ndarray:
        """`Criterion.gain` of `yes[chosen]`, or of all `yes`, a few questions at a time."""
        gains = np.empty(len(whole))
        step = max(_SUMS_AT_ONCE // self.criterion.width, _LEAST_QUESTIONS_AT_ONCE)
        for start in range(0, len(whole), step):
            part = slice(start, start + step)
            low, high = int(whole[part].min()), int(whole[part].max())  # only these wholes need a cost
            sums = yes[part] if chosen is None else yes.take(chosen[part], axis=0)
            gains[part] = self.criterion.gain(sums, wholes[low : high + 1], whole[part] - low)
        return gains

    def offer_histograms(
        self,
        histograms: np.ndarray,
        columns: np.ndarray,
        unknown: np.ndarray | None,
        mask: np.ndarray | None = None,
    ) -> tuple[np.ndarray, np.ndarray]:
        """Offer the same questions at every node. Returns the nodes where one now leads, and which it is.

        `histograms` is (nodes, questions + gaps, width): the sums of each question's yes side, and then those
        of each column's unknown values. `columns` and `unknown`, both (questions,), give a question's column
        and the place of that column's unknown values, or -1. `mask`, (nodes, questions), rules questions out.
        """
        count, width = len(columns), self.criterion.width
        # A question divides only the rows that can answer it. `wholes` is (nodes, 1 + gaps, width): all of a
        # node's rows, and then those that are known in each column with unknown values.
        # `whole_of` says which of these each question divides.
        wholes, whole_of = self.batch.totals[:, None, :width], np.zeros(count, np.intp)
        has_gaps = histograms.shape[1] > count
        if unknown is not None and has_gaps:
            wholes = np.concatenate([wholes, wholes - histograms[:, count:]], axis=1)
            whole_of = np.where(unknown < 0, 0, unknown - count + 1)

        weight, least = np.ascontiguousarray(histograms[:, :count, 0]), self.least[:, None]
        most = wholes[:, :, 0] - least
        fits = (weight >= least) & (weight <= (most[:, whole_of] if has_gaps else most))
        if mask is not None:
            fits &= mask
        if not self.allowed.all():
            fits &= self.allowed[:, columns]

        node = np.repeat(np.arange(len(fits)), np.count_nonzero(fits, axis=1))  # faster than np.nonzero
        question = np.flatnonzero(fits) - node * count
        gains = self.gains(
            histograms.reshape(-1, width),
            node * histograms.shape[1] + question,
            wholes.reshape(-1, width),
            node * wholes.shape[1] + whole_of[question] if has_gaps else node,
        )
        nodes, winners = self.offer(node, gains, columns[question])
        return nodes, question[winners]

    def offer(
        self, node: np.ndarray, gains: np.ndarray, columns: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Offer questions in order of node; all three arrays are (questions,).

        Returns the nodes where one now leads, and its place in the arrays.
        """
        if not len(node):
            return node, node
        if self.by_column is not None:
            cells = node * self.by_column.shape[1] + columns
            runs = run_starts(cells)
            np.fmax.at(self.by_column.reshape(-1), cells[runs], np.fmax.reduceat(gains, runs))
        winners, splits = self.leaders(node, gains), self.splits
        nodes = node[winners]
        gain, column, held = gains[winners], columns[winners], splits.gain[nodes]
        is_better, is_tied = gain * TIE > held, gain >= held * TIE
        leads = is_better | (is_tied & (column < splits.column[nodes]))
        nodes, winners = nodes[leads], winners[leads]
        splits.gain[nodes], splits.column[nodes] = gain[leads], column[leads]
        return nodes, winners

    def leaders(self, node: np.ndarray, gains: np.ndarray) -> np.ndarray:
        """Among questions in order of node, the place of each node's first best one, if it gains enough."""
        if not len(node):
            return node
        starts = run_starts(node)
        nodes, best = node[starts], np.fmax.reduceat(gains, starts)
        bar = np.where(best > self.needed[nodes], best * TIE, np.inf)
        close = (gains >= bar.repeat(run_sizes(starts, len(node)))).nonzero()[0]
        return close[run_starts(node[close])]
