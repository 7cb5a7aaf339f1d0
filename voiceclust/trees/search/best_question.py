"""Choosing, for each node, the yes-or-no question with the largest gain."""

import numpy as np

from voiceclust.errors import VoiceclustError
from voiceclust.trees.criteria.criterion import Criterion
from voiceclust.trees.frontier import Frontier, Splits
from voiceclust.trees.questions import (
    ListedQuestions,
    SortedQuestions,
    SteppedQuestions,
    few_levels,
    step_thresholds,
    steps_reach_every_gap,
)
from voiceclust.trees.search.rule import TIE, Batch, BestSplits, Search
from voiceclust.trees.search.yes_no import YesNoQuestions, YesNoTable
from voiceclust.trees.table import Table
from voiceclust.trees.threads import in_threads
from voiceclust.trees.tree import IS, LEAF, LESS

_ROWS_WORTH_A_THREAD = 1 << 14
_COPIED_TOGETHER = 1 << 11  # histograms with fewer cells are subtracted in one call, not one by one
_HISTOGRAM_CELLS = 1 << 20  # the most that `column_gains` holds at once
_LEAST_SHARE = 1e-9  # a side with a smaller share of its node's weight is only a rounding error


class BestQuestion(Search):
    """The search for every tree of yes-or-no questions: thresholds, single values and classes of values.

    Args:
        table: The features to ask about.
        min_leaf: The least weight of each side of a split.
        balance: If above 0, each side also weighs at least the node's weight divided by this.
        min_gain: The gain that a question must exceed.
        max_depth: The most questions on a path.
        steps: If above 1, thresholds lie at so many equal steps across a node's range, as in wagon. Otherwise
            they lie midway between neighbouring values.
        dropout: The probability that a node overlooks a column.
        seed: The seed for `dropout`.
        yes_no: The class that lists the questions of a `YesNoTable`. A subclass can change their order.
    """

    def __init__(
        self,
        table: Table,
        *,
        min_leaf: float = 1,
        balance: float = 0,
        min_gain: float = 0,
        max_depth: int | None = None,
        steps: int = 0,
        dropout: float = 0,
        seed: int = 0,
        yes_no: type[YesNoQuestions] = YesNoQuestions,
    ):
        super().__init__(table)
        self.min_leaf, self.balance, self.min_gain, self.max_depth = min_leaf, balance, min_gain, max_depth
        self.dropout, self.seed = dropout, seed
        # Without this limit, rows with unknown values reach most leaves, and the cost grows as rows times leaves.
        self.indivisible = min(min_leaf, 5) / 100
        self.columns = np.ones(len(table.fields), bool)  # a caller may switch columns off between trees
        # The columns of a `YesNoTable` stay packed. They have no thresholds and no unknown values.
        columns = () if isinstance(table, YesNoTable) else table.columns
        self._steps = steps
        can_step = [column.field.values is None and column.known.all() for column in columns]
        self._in_steps = np.array(can_step, bool) & (steps > 1)
        self._is_single = np.array([column.data.dtype == np.float32 for column in columns], bool)
        self._has_unknowns = not all(column.known.all() for column in columns)
        levels = [few_levels(column) for column in columns]
        self._sorted, stepped, coarse = list[int](), list[int](), list[int]()
        for number, (known, in_steps) in enumerate(zip(levels, self._in_steps.tolist(), strict=True)):
            if known is None:
                (stepped if in_steps else self._sorted).append(number)
            elif in_steps and not steps_reach_every_gap(known, steps):
                coarse.append(number)
        self._stepped = SteppedQuestions(table, stepped, steps) if stepped else None
        self._listed = (
            yes_no(table) if isinstance(table, YesNoTable) else ListedQuestions(table, levels, coarse, steps)
        )
        self.cells_per_node = self._listed.count + len(stepped) * steps + 1

    def is_open(self, criterion: Criterion, totals: np.ndarray, depth: int) -> np.ndarray:
        if self._has_unknowns and not criterion.additive:
            raise VoiceclustError("clustering by a distance matrix needs every feature value to be known")
        is_shallow = self.max_depth is None or depth < self.max_depth
        return (totals[:, 0] >= 2 * self.min_leaf * TIE) & ~criterion.is_pure(totals) & is_shallow

    def histograms(
        self,
        criterion: Criterion,
        nodes: Frontier,
        is_open: np.ndarray,
        parents: np.ndarray | None,
        workers: int,
    ) -> np.ndarray:
        opened = np.flatnonzero(is_open)
        if parents is None or not criterion.additive:
            return self._listed.tally(criterion, nodes, opened, parents, workers)
        # Only the smaller of two siblings is tallied. The other's histogram is their parent's minus that one.
        yes = 2 * np.flatnonzero(is_open[::2] | is_open[1::2])
        smaller = np.where(nodes.sizes[yes + 1] < nodes.sizes[yes], yes + 1, yes)
        tallies = self._listed.tally(criterion, nodes, smaller, parents, workers)
        parent = opened // 2
        place = np.searchsorted(smaller // 2, parent)  # where each open node's pair is in `tallies`
        is_larger = opened != smaller[place]
        if tallies[:1].size < _COPIED_TOGETHER:
            histograms = tallies[place]
            histograms[is_larger] = parents[parent[is_larger]] - histograms[is_larger]
            return histograms
        histograms = np.empty((len(opened), *tallies.shape[1:]))
        for index, histogram in enumerate(histograms):
            if is_larger[index]:
                np.subtract(parents[parent[index]], tallies[place[index]], out=histogram)
            else:
                histogram[:] = tallies[place[index]]
        return histograms

    def choose(self, criterion: Criterion, batch: Batch, workers: int) -> Splits:
        best = self._no_splits_yet(criterion, batch)
        is_placed = self._offer_all(best, workers)
        splits = best.splits
        splits.child_count[splits.kind != LEAF] = 2
        self._place_thresholds(batch.frontier, splits, np.flatnonzero((splits.kind == LESS) & ~is_placed))
        return splits

    def column_gains(self, criterion: Criterion, nodes: Frontier) -> np.ndarray:
        """The gain of each column's best question at each node, or 0: (nodes, columns)."""
        gains, totals = np.zeros((len(nodes), len(self.columns))), criterion.totals(nodes)
        opened = np.flatnonzero(self.is_open(criterion, totals, 0) & (nodes.sizes > 1))
        step = max(_HISTOGRAM_CELLS // (self.cells_per_node * criterion.width), 1)
        for start in range(0, len(opened), step):
            chosen = opened[start : start + step]
            histograms = self._listed.tally(criterion, nodes, chosen, None, 1)
            best = self._no_splits_yet(criterion, Batch(nodes.take(chosen), totals[chosen], 0, histograms))
            best.by_column = gains[chosen]
            self._offer_all(best, 1)
            gains[chosen] = np.where(best.by_column > best.needed[:, None], best.by_column, 0)
        return gains

    def _no_splits_yet(self, criterion: Criterion, batch: Batch) -> BestSplits:
        weight, rows = batch.totals[:, 0], batch.frontier.rows
        balanced = np.floor(weight / self.balance) if self.balance else 0
        allowed = np.broadcast_to(self.columns, (len(weight), len(self.columns)))
        if self.dropout:
            # Seeded by the batch, so that the order in which threads take batches changes nothing.
            random = np.random.default_rng([self.seed, batch.depth, rows[0], len(rows)])
            allowed = allowed & (random.random(allowed.shape) >= self.dropout)
        least = np.maximum(np.maximum(self.min_leaf, balanced) * TIE, _LEAST_SHARE * weight)
        return BestSplits(criterion, batch, least, self.min_gain, allowed)

    def _offer_all(self, best: BestSplits, workers: int) -> np.ndarray:
        """Offer every question. Returns, (nodes,), whether the leader's threshold already lies on a step."""
        splits, frontier = best.splits, best.batch.frontier
        self._listed.offer(best)
        is_placed = np.zeros(len(frontier), bool)
        if self._stepped is not None:
            histograms, thresholds = self._stepped.tally(frontier, best.criterion, workers)
            nodes, leader = best.offer_histograms(histograms, self._stepped.column, None)
            splits.kind[nodes], splits.operand[nodes] = LESS, thresholds[nodes, leader]
            is_placed[nodes] = True
        columns = [column for column in self._sorted if best.allowed[:, column].any()]
        if not columns:
            return is_placed
        questions = SortedQuestions(best)
        threads = workers if len(frontier.rows) >= _ROWS_WORTH_A_THREAD else 1
        found = in_threads(
            lambda column: questions.leaders(self.table.columns[column], best.allowed[:, column]),
            columns,
            threads,
        )
        for column, leaders in zip(columns, found, strict=True):
            nodes, leader = best.offer(leaders.nodes, leaders.gains, np.full(len(leaders.nodes), column))
            splits.kind[nodes] = LESS if self.table.fields[column].values is None else IS
            splits.operand[nodes], is_placed[nodes] = leaders.operands[leader], False
        return is_placed

    def _place_thresholds(self, frontier: Frontier, splits: Splits, nodes: np.ndarray) -> None:
        """Move each threshold onto a step or midway between its neighbours, in the column's own precision."""
        if not len(nodes):
            return
        part, columns = frontier.take(nodes), splits.column[nodes]
        cells, limit = self.table.gather(columns[part.node], part.rows), splits.operand[nodes][part.node]
        below = np.maximum.reduceat(np.where(cells < limit, cells, -np.inf), part.starts)
        above = np.minimum.reduceat(np.where(cells >= limit, cells, np.inf), part.starts)
        middle = below / 2 + above / 2
        single, in_steps = self._is_single[columns], self._in_steps[columns]
        middle[single] = middle[single].astype(np.float32)
        if in_steps.any():
            low, high = np.minimum.reduceat(cells, part.starts), np.maximum.reduceat(cells, part.starts)
            for chosen, precision in ((in_steps & single, np.float32), (in_steps & ~single, np.float64)):
                if chosen.any():
                    steps = step_thresholds(low[chosen].astype(precision), high[chosen], self._steps)
                    middle[chosen] = np.where(steps > below[chosen, None], steps, np.inf).min(axis=1)
        splits.operand[nodes] = np.where((middle > below) & (middle <= above), middle, above)
