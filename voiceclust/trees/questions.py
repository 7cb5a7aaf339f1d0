"""The questions that a column offers, and three ways to sum the statistics of their yes sides.

A column with few values has its questions listed before growing starts. A column with many is sorted at each
node or, for wagon's -frs, cut at equal steps across the node's range.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from voiceclust.trees.arrays import begins_run, ceil_div, sort_with_order
from voiceclust.trees.criteria.criterion import Criterion
from voiceclust.trees.frontier import Frontier
from voiceclust.trees.search.rule import BestSplits
from voiceclust.trees.table import UNKNOWN, Column, Table
from voiceclust.trees.tally import FixedPoint
from voiceclust.trees.tree import IS, LESS, SWITCH

# Past these numbers of distinct values, sorting a column costs less than listing its questions.
MAX_LISTED_NUMBERS = 128
MAX_LISTED_VALUES = 160
_WORD_BITS = 64
# Row r and column q say whether the r-th value is the q-th value, and whether it is at most the q-th.
_SAME = np.eye(MAX_LISTED_VALUES + 1, dtype=bool)
_AT_MOST = np.tri(MAX_LISTED_NUMBERS + 1, dtype=bool).T


def few_levels(column: Column) -> np.ndarray | None:
    """The known values in order, if they are few enough to list."""
    most = MAX_LISTED_NUMBERS if column.field.values is None else MAX_LISTED_VALUES
    if column.field.values is None:
        first = column.data[: 4 * most]
        if len(first) > most and len(set(first[first == first].tolist())) > most:
            return None  # the first rows already have too many values, so there is no need to sort
    levels = column.ranks[0]
    return levels if len(levels) <= most else None


class _Questions(NamedTuple):
    """Some questions of one kind about one column."""

    column: int
    kind: int
    operands: np.ndarray
    answers: np.ndarray  # (the column's known values + 1, questions); the last row is for unknown


class ListedQuestions:
    """Questions that are the same at every node, with each row's answers packed into bits.

    All questions of the columns with `levels` are listed, and the classes of every column. After them comes one
    "is it unknown?" for each column with unknown values; `unknown` points each question to its column's, or
    holds -1. The columns in `coarse` may be cut only at `steps` equal steps, which can pass some thresholds by.
    """

    def __init__(self, table: Table, levels: Sequence[np.ndarray | None], coarse: Sequence[int], steps: int):
        listed, gaps, switches = list[_Questions](), list[_Questions](), list[int]()
        for number, column in enumerate(table.columns):
            if column.field.values is not None and column.field.classes:
                listed.append(_about_classes(number, column, switches))
            if levels[number] is not None:
                listed.append(_about_values(number, column))
            if listed and listed[-1].column == number and not column.known.all():
                is_unknown = np.arange(len(column.ranks[0]) + 1) == len(column.ranks[0])
                gaps.append(_Questions(number, IS, np.zeros(1), is_unknown[:, None]))
        counts = [len(questions.operands) for questions in listed]
        self.column = np.repeat(np.array([questions.column for questions in listed], np.int32), counts)
        self.kind = np.repeat(np.array([questions.kind for questions in listed], np.int8), counts)
        self.operand = np.concatenate([np.zeros(0), *(questions.operands for questions in listed)])
        self.switches = np.array(switches, np.int32)
        place_of_gap = np.full(len(table.columns), -1)
        place_of_gap[[gap.column for gap in gaps]] = len(self.column) + np.arange(len(gaps))
        self.unknown = place_of_gap[self.column]
        self.count = len(self.column) + len(gaps)
        self._bits = _packed_answers(table, [*listed, *gaps], self.count)
        self._coarse = SteppedQuestions(table, coarse, steps) if coarse else None
        self._coarse_runs = [np.flatnonzero(self.column == number) for number in coarse]

    def tally(
        self,
        criterion: Criterion,
        nodes: Frontier,
        chosen: np.ndarray,
        parents: np.ndarray | None,
        workers: int,
    ) -> np.ndarray:
        """The sums of each yes side at the `chosen` among `nodes`: (chosen, count, width)."""
        frontier = nodes.take(chosen)

        def answers(entries: np.ndarray) -> np.ndarray:
            return np.unpackbits(self._bits.take(frontier.rows[entries], axis=0), axis=-1, count=self.count)

        return criterion.tally(frontier, answers, self.count, workers)

    def offer(self, best: BestSplits) -> None:
        """Offer every question at every node of a batch."""
        if best.batch.histograms is None or not len(self.column):
            return
        mask = self._on_steps(best.batch.frontier) if self._coarse else None
        nodes, leader = best.offer_histograms(best.batch.histograms, self.column, self.unknown, mask)
        best.splits.kind[nodes], best.splits.operand[nodes] = self.kind[leader], self.operand[leader]
        best.splits.switches = self.switches

    def _on_steps(self, frontier: Frontier) -> np.ndarray:
        """(nodes, questions): false for each threshold of a coarse column that no step of the node falls on."""
        assert self._coarse is not None
        thresholds, nodes = self._coarse.place(frontier)[1], np.arange(len(frontier))[:, None]
        # The spare last column takes the steps that lie past every listed threshold.
        mask = np.ones((len(frontier), len(self.column) + 1), bool)
        mask[:, np.concatenate(self._coarse_runs)] = False
        for place, run in enumerate(self._coarse_runs):
            mask[nodes, np.append(run, -1)[self.operand[run].searchsorted(thresholds[:, place])]] = True
        return mask[:, :-1]


def _about_values(number: int, column: Column) -> _Questions:
    levels = column.ranks[0]
    if column.field.values is None:
        count = max(len(levels) - 1, 0)
        return _Questions(number, LESS, levels[1:], _AT_MOST[: len(levels) + 1, :count])
    # Of two values, the second's question is the first's turned round; a lone value divides nothing.
    count = len(levels) - 1 if 0 < len(levels) <= 2 and column.known.all() else len(levels)
    return _Questions(number, IS, levels[:count], _SAME[: len(levels) + 1, :count])


def _about_classes(number: int, column: Column, switches: list[int]) -> _Questions:
    """The runs of these subset questions are added to `switches`."""
    field = column.field
    runs = np.ones((len(field.classes), len(field.values or ()) + 1), bool)
    for run, members in zip(runs, field.classes.values(), strict=True):
        run[[field.codes[value] for value in members if value in field.codes]] = False
    offsets = len(switches) + runs.shape[1] * np.arange(len(runs))
    switches.extend(runs.ravel().tolist())
    return _Questions(number, SWITCH, offsets, ~runs.T[np.append(column.ranks[0], UNKNOWN)])


def _packed_answers(table: Table, listed: Sequence[_Questions], count: int) -> np.ndarray:
    """(rows, bytes): a bit for each question. The answers are packed once a value, and rows look theirs up."""
    words, start = np.zeros((ceil_div(count, _WORD_BITS), len(table)), np.uint64), 0
    for column, _, operands, answers in listed:
        first_word, shift = divmod(start, _WORD_BITS)
        start += len(operands)
        placed = np.zeros((len(answers), ceil_div(shift + len(operands), _WORD_BITS) * _WORD_BITS), bool)
        placed[:, shift : shift + len(operands)] = answers
        for word, by_value in enumerate(np.packbits(placed, axis=1).view(np.uint64).T, first_word):
            words[word] |= by_value.take(table.columns[column].ranks[1])
    return np.ascontiguousarray(words.T).view(np.uint8)


def step_thresholds(low: np.ndarray, high: np.ndarray, steps: int) -> np.ndarray:
    """Thresholds at equal steps from `low` up to `high`, along a new last axis and in the precision of `low`.

    One step is added again and again, as in wagon, so that they are rounded as wagon's are.
    """
    step = ((high.astype(np.float64) - low) / steps).astype(low.dtype)
    thresholds = np.empty((*low.shape, steps), low.dtype)
    for place in range(steps):  # the cap keeps the last sum from overflowing
        thresholds[..., place] = low = np.minimum(low, np.finfo(low.dtype).max / 1.0001 - step) + step
    return thresholds


def steps_reach_every_gap(levels: np.ndarray, steps: int) -> bool:
    """Whether, in any node, a step falls between each two neighbours among these values."""
    gaps = np.diff(levels.astype(np.float64))
    return bool((gaps * steps > gaps.sum() * 1.001).all())


class SteppedQuestions:
    """Thresholds at equal steps across each node's own range, in columns with no unknown values."""

    def __init__(self, table: Table, columns: Sequence[int], steps: int):
        self._numbers = np.stack([table.columns[number].data for number in columns])
        self._numbers = self._numbers.astype(np.result_type(self._numbers.dtype, np.float32), copy=False)
        self._steps = steps
        self.column = np.repeat(np.array(columns, np.int32), steps)

    def place(self, frontier: Frontier) -> tuple[np.ndarray, np.ndarray]:
        """The numbers, (columns, entries), and the thresholds, (nodes, columns, steps)."""
        numbers = self._numbers.take(frontier.rows, axis=1)
        low = np.minimum.reduceat(numbers, frontier.starts, axis=1).T
        high = np.maximum.reduceat(numbers, frontier.starts, axis=1).T
        return numbers, step_thresholds(low, high, self._steps)

    def tally(self, frontier: Frontier, criterion: Criterion, workers: int) -> tuple[np.ndarray, np.ndarray]:
        """The sums of each yes side, (nodes, questions, width), and the thresholds, (nodes, questions)."""
        numbers, thresholds = self.place(frontier)

        def answers(entries: np.ndarray) -> np.ndarray:
            # The entries along the last axis belong to one node. Comparing along that axis is the fast way.
            limits = thresholds[frontier.node[entries[..., 0]]][..., None]
            if entries.ndim == 1:
                yes = numbers[:, None, entries[0] : entries[-1] + 1] < limits
                return yes.reshape(len(self.column), -1).T
            yes = numbers.take(entries, axis=1).swapaxes(0, 1)[:, :, None] < limits
            return yes.reshape(len(entries), len(self.column), -1).swapaxes(1, 2)

        sums = criterion.tally(frontier, answers, len(self.column), workers)
        return sums, thresholds.reshape(len(frontier), -1)


class Leaders(NamedTuple):
    """The nodes where a column has a question worth asking, and the gain and operand of its best there."""

    nodes: np.ndarray
    gains: np.ndarray
    operands: np.ndarray


class SortedQuestions:
    """Finds the best question of a column with many values, at a cost that follows the rows and not the values.

    Once a node's rows are in order of value, each yes side is a run of them, and its sums are the difference of two
    running sums. Arrays of sums are (width, entries) here, so that every step runs along adjacent numbers.
    """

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
