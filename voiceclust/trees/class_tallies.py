"""The class weights of every value of every column, for a batch of nodes."""

import numpy as np

from voiceclust.trees.criteria import Criterion
from voiceclust.trees.frontier import Frontier
from voiceclust.trees.questions import Cells, sorted_cells
from voiceclust.trees.table import UNKNOWN, Table

_MAX_COUNTED_VALUES = 256  # past this, sorting a column costs less than a counter for each value at each node
_GROUP_CELLS = 1 << 20


class ColumnGroup:
    """Columns, all of numbers or all of named values, that are tallied together.

    In its `Cells`, a "node" is a pair: the frontier's node times the number of columns, plus the column.
    """

    counters = 0

    def __init__(self, table: Table, numbers: list[int]):
        self.numbers = np.array(numbers)
        self.columns = [table.columns[number] for number in numbers]
        self.is_ordered = self.columns[0].field.values is None
        counts = np.array([len(column.ranks[0]) for column in self.columns])
        self.offsets = np.cumsum(counts) - counts
        self.levels = np.concatenate([column.ranks[0] for column in self.columns]).astype(np.float64)

    def places(self, cells: Cells) -> np.ndarray:
        """Where each cell's value is in `levels`."""
        return cells.rank

    def cells(self, frontier: Frontier, criterion: Criterion) -> Cells:
        return sorted_cells(self.columns[0], frontier, criterion)


class _CountedGroup(ColumnGroup):
    """One call of bincount tallies all the columns at all the nodes."""

    def __init__(self, table: Table, numbers: list[int], labels: np.ndarray, classes: int):
        super().__init__(table, numbers)
        self.counters = len(self.levels) + 1  # the last takes the unknown values
        self._column_of = np.searchsorted(self.offsets, np.arange(len(self.levels)), "right") - 1
        self._keys = np.empty((len(table), len(numbers)), np.min_scalar_type(-self.counters * classes))
        for place, column in enumerate(self.columns):
            ranks = column.ranks[1]
            counter = np.where(ranks == UNKNOWN, len(self.levels), self.offsets[place] + ranks)
            self._keys[:, place] = counter * classes + labels

    def places(self, cells: Cells) -> np.ndarray:
        return cells.rank + self.offsets[cells.node % len(self.columns)]

    def cells(self, frontier: Frontier, criterion: Criterion) -> Cells:
        classes, width = criterion.width - 1, len(self.columns)
        keys = self._keys.take(frontier.rows, axis=0) + (frontier.node * (self.counters * classes))[:, None]
        weights = None if frontier.weights is None else np.repeat(frontier.weights, width)
        flat = np.bincount(keys.ravel(), weights, len(frontier) * self.counters * classes)
        counts = flat.astype(np.float64, copy=False).reshape(-1, classes)
        weight = counts @ np.ones(classes)
        weight[self.counters - 1 :: self.counters] = 0
        filled = np.flatnonzero(weight > 0)
        node, place = np.divmod(filled, self.counters)
        column = self._column_of[place]
        pair = node * width + column
        sums = np.empty((len(filled), classes + 1))
        sums[:, 0], sums[:, 1:] = weight[filled], counts.take(filled, axis=0)
        running = np.zeros((len(filled) + 1, classes + 1))
        np.cumsum(sums, axis=0, out=running[1:])
        edges = running.take(np.searchsorted(pair, np.arange(len(frontier) * width + 1)), axis=0)
        if self.is_ordered:
            sums = running[1:] - edges.take(pair, axis=0)
        return Cells(pair, place - self.offsets[column], sums, edges[1:] - edges[:-1])


def column_groups(table: Table, labels: np.ndarray, classes: int) -> list[ColumnGroup]:
    """Every column that has two known values or more, in one group or another."""
    groups: list[ColumnGroup] = []
    counted: dict[bool, list[int]] = {False: [], True: []}
    for number, column in enumerate(table.columns):
        if len(column.ranks[0]) > _MAX_COUNTED_VALUES:
            groups.append(ColumnGroup(table, [number]))
        elif len(column.ranks[0]) > 1:
            counted[column.field.values is None].append(number)
    step = max(_GROUP_CELLS // max(len(table), 1), 4)
    for numbers in counted.values():
        for start in range(0, len(numbers), step):
            groups.append(_CountedGroup(table, numbers[start : start + step], labels, classes))
    return groups
