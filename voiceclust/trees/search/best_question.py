"""Choosing, for each node, the yes-or-no question with the largest gain."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from voiceclust.errors import VoiceclustError
from voiceclust.trees.criteria.criterion import Criterion
from voiceclust.trees.frontier import Frontier, Splits
from voiceclust.trees.search.contest import TIE, Contest
from voiceclust.trees.search.questions import (
    ListedQuestions,
    ReachedQuestions,
    SteppedQuestions,
    Steps,
    narrow_levels,
    sorted_cells,
)
from voiceclust.trees.table import Table
from voiceclust.trees.threads import in_threads
from voiceclust.trees.tree import IS, LEAF, LESS

_ROWS_WORTH_A_THREAD = 1 << 14
_COPIED_TOGETHER = 1 << 11  # smaller tallies cost more in calls than in copies


@dataclass(frozen=True, eq=False)
class Batch:
    """Nodes of one depth that wait for a question."""

    frontier: Frontier
    totals: np.ndarray
    depth: int
    memo: np.ndarray | None  # what the search worked out at their parents: one entry a node

    def take(self, nodes: np.ndarray) -> "Batch":
        memo = None if self.memo is None else self.memo[nodes]
        return Batch(self.frontier.take(nodes), self.totals[nodes], self.depth, memo)


class Search:
    """A rule for choosing questions. It can grow any number of trees on its table."""

    cells_per_node = 1  # the memory that a node takes while it is searched, in floats
    indivisible = 0.0  # a share of a row that weighs less is not divided again at an unknown value

    def __init__(self, table: Table):
        self.table = table

    def is_open(self, criterion: Criterion, totals: np.ndarray, depth: int) -> np.ndarray:
        """Which of these nodes are worth searching."""
        raise NotImplementedError

    def choose(self, criterion: Criterion, batch: Batch, workers: int) -> Splits:
        raise NotImplementedError

    def memo(
        self,
        criterion: Criterion,
        nodes: Frontier,
        is_open: np.ndarray,
        parents: np.ndarray | None,
        workers: int,
    ) -> np.ndarray | None:
        """The memo of the open ones among `nodes`, given that of their parents, or None at the root."""
        return None


class BestQuestion(Search):
    """Threshold, `is` and class questions.

    Each side of a split weighs at least `min_leaf`, and at least the node's weight over `balance`. The gain
    must exceed `min_gain`. Thresholds lie midway between neighbouring values or, with `steps`, at that many
    equal steps across the node's range (see `Steps` for `summed_steps`). Each node overlooks each column with
    probability `dropout`.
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
        summed_steps: bool = False,
        dropout: float = 0,
        seed: int = 0,
    ):
        super().__init__(table)
        self.min_leaf, self.balance, self.min_gain, self.max_depth = min_leaf, balance, min_gain, max_depth
        self.dropout, self.seed = dropout, seed
        # Otherwise rows with unknown values reach most leaves, and the cost grows as rows times leaves.
        self.indivisible = min(min_leaf, 5) / 100
        self.columns = np.ones(len(table.columns), bool)  # a caller may switch columns off between trees
        self._steps = Steps(steps, summed_steps)
        self._in_steps = np.array(
            [steps > 1 and column.field.values is None and column.known.all() for column in table.columns],
            bool,
        )
        self._is_single = np.array([column.data.dtype == np.float32 for column in table.columns], bool)
        levels = [narrow_levels(column) for column in table.columns]
        self._listed = ListedQuestions(table, levels)
        self._sorted: list[int] = []
        stepped: list[int] = []
        reached = []
        for number, (known, in_steps) in enumerate(zip(levels, self._in_steps.tolist(), strict=True)):
            if known is None:
                (stepped if in_steps else self._sorted).append(number)
            elif in_steps and not self._steps.reach_every_gap(known):
                reached.append(number)
        self._stepped = SteppedQuestions(table, stepped, self._steps) if stepped else None
        self._reached = ReachedQuestions(table, reached, self._steps, self._listed) if reached else None
        self._has_unknowns = not all(column.known.all() for column in table.columns)
        self.cells_per_node = self._listed.count + len(stepped) * steps + 1

    def is_open(self, criterion: Criterion, totals: np.ndarray, depth: int) -> np.ndarray:
        if self._has_unknowns and not criterion.additive:
            raise VoiceclustError("clustering by a distance matrix needs every feature value to be known")
        is_shallow = self.max_depth is None or depth < self.max_depth
        return (totals[:, 0] >= 2 * self.min_leaf * TIE) & ~criterion.is_pure(totals) & is_shallow

    def memo(
        self,
        criterion: Criterion,
        nodes: Frontier,
        is_open: np.ndarray,
        parents: np.ndarray | None,
        workers: int,
    ) -> np.ndarray:
        opened = np.flatnonzero(is_open)
        if parents is None or not criterion.additive:
            return self._listed.tally(nodes.take(opened), criterion, workers)
        # Tally the smaller child; its sibling is what remains of their parent.
        pairs = np.flatnonzero(is_open[::2] | is_open[1::2])
        smaller = 2 * pairs + (nodes.sizes[2 * pairs + 1] < nodes.sizes[2 * pairs])
        tallies = self._listed.tally(nodes.take(smaller), criterion, workers)
        place = np.searchsorted(pairs, opened // 2)
        is_larger = opened != smaller[place]
        if tallies[0].size < _COPIED_TOGETHER:
            memo = tallies[place]
            memo[is_larger] = parents[opened[is_larger] // 2] - memo[is_larger]
            return memo
        memo = np.empty((len(opened), *tallies.shape[1:]))
        for index, (pair, tally) in enumerate(zip((opened // 2).tolist(), place.tolist(), strict=True)):
            if is_larger[index]:
                np.subtract(parents[pair], tallies[tally], out=memo[index])
            else:
                memo[index] = tallies[tally]
        return memo

    def choose(self, criterion: Criterion, batch: Batch, workers: int) -> Splits:
        return self._decide(Contest(self, criterion, batch), workers)

    def column_gains(self, criterion: Criterion, nodes: Frontier) -> np.ndarray:
        """The gain of each column's best question at each node, or 0: (nodes, columns)."""
        gains, totals = np.zeros((len(nodes), len(self.columns))), criterion.totals(nodes)
        opened = np.flatnonzero(self.is_open(criterion, totals, 0) & (nodes.sizes > 1))
        step = max((1 << 20) // (self.cells_per_node * criterion.width), 1)
        for start in range(0, len(opened), step):
            chosen = opened[start : start + step]
            part = nodes.take(chosen)
            contest = Contest(
                self, criterion, Batch(part, totals[chosen], 0, self._listed.tally(part, criterion, 1))
            )
            contest.by_column = gains[chosen]
            self._decide(contest, 1)
            gains[chosen] = contest.by_column * (contest.by_column > contest.needed[:, None])
        return gains

    def _decide(self, contest: Contest, workers: int) -> Splits:
        criterion, batch = contest.criterion, contest.batch
        listed, frontier = self._listed, batch.frontier
        if batch.memo is not None and len(listed.column):
            reached = None if self._reached is None else self._reached.mask(frontier)
            node, question = contest.enter_all(batch.memo, listed.column, listed.unknown, reached)
            contest.splits.kind[node], contest.splits.operand[node] = (
                listed.kind[question],
                listed.operand[question],
            )
            contest.splits.switches = listed.switches
        is_placed = np.zeros(len(frontier), bool)
        if self._stepped is not None:
            sums, thresholds = self._stepped.tally(frontier, criterion, workers)
            node, question = contest.enter_all(sums, self._stepped.column, None)
            contest.splits.kind[node], contest.splits.operand[node] = LESS, thresholds[node, question]
            is_placed[node] = True
        numbers = [number for number in self._sorted if contest.allowed[:, number].any()]
        threads = workers if len(frontier.rows) >= _ROWS_WORTH_A_THREAD else 1
        for number, (node, gains, operands) in zip(
            numbers, in_threads(partial(self._best_sorted, contest), numbers, threads), strict=True
        ):
            node, winner = contest.enter(node, gains, np.full(len(node), number))
            contest.splits.kind[node] = LESS if self.table.fields[number].values is None else IS
            contest.splits.operand[node], is_placed[node] = operands[winner], False
        splits = contest.splits
        splits.child_count[splits.kind != LEAF] = 2
        self._place_thresholds(frontier, splits, np.flatnonzero((splits.kind == LESS) & ~is_placed))
        return splits

    def _best_sorted(self, contest: Contest, number: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The nodes where a column has a question worth asking, and the gain and operand of its best there."""
        column = self.table.columns[number]
        cells = sorted_cells(column, contest.batch.frontier, contest.criterion)
        weight, least = cells.sums[:, 0], np.where(contest.allowed[:, number], contest.least, np.inf)
        wholes = cells.known if contest.criterion.additive else contest.batch.totals
        fits = np.flatnonzero((weight >= least[cells.node]) & (weight <= (wholes[:, 0] - least)[cells.node]))
        node = cells.node[fits]
        gains = contest.gains(cells.sums, fits, wholes, node)
        best = contest.leaders(node, gains)
        return (
            node[best],
            gains[best],
            column.ranks[0][cells.rank[fits[best]] + (column.field.values is None)],
        )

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
                    steps = self._steps.thresholds(low[chosen].astype(precision), high[chosen])
                    middle[chosen] = np.where(steps > below[chosen, None], steps, np.inf).min(axis=1)
        splits.operand[nodes] = np.where((middle > below) & (middle <= above), middle, above)
