"""The class weights of every value of every column, for a batch of nodes.

Each row's value and class are one small integer, so a tally is a count of integers and reads no statistics.
"""

from typing import NamedTuple

import numpy as np

from voiceclust.trees.arrays import begins_run, sort_with_order
from voiceclust.trees.frontier import Frontier
from voiceclust.trees.table import UNKNOWN, Table

_MAX_COUNTED_VALUES = 256  # past this, sorting a column costs less than a counter for each value at each node
_GROUP_CELLS = 1 << 22


class ValueSums(NamedTuple):
    """One entry for each known value that a column takes in each node, in order of node, column and value.

    A pair is one column at one node: the node times the group's number of columns, plus the column's place.
    A row of sums is a weight and then each class's weight.
    """

    pair: np.ndarray  # (values,)
    rank: np.ndarray  # (values,): a place in the group's `levels`
    sums: np.ndarray  # (values, 1 + classes): of the rows with this value or, for numbers, with this or less
    known: np.ndarray  # (pairs, 1 + classes): of all the rows with a known value


class ColumnGroup:
    """Columns, all of numbers or all of named values, that are tallied together.

    In its `ValueSums`, a "node" is a pair: the frontier's node times the number of columns, plus the column.
    A "rank" is a place in `levels`, where each column's values start at its `offsets`.
    """

    def __init__(self, table: Table, numbers: list[int], labels: np.ndarray, classes: int):
        self.numbers, self._classes = np.array(numbers), classes
        columns = [table.columns[number] for number in numbers]
        self.is_ordered = columns[0].field.values is None
        counts = np.array([len(column.ranks[0]) for column in columns])
        self.offsets = np.cumsum(counts) - counts
        self.levels = np.concatenate([column.ranks[0] for column in columns]).astype(np.float64)
        # Release 8 makes no cut between numbers within 1e-5; a column of tiny numbers is spared that.
        spans = 1e-3 * self.levels[self.offsets + counts - 1] - 1e-3 * self.levels[self.offsets]
        self.next_distinct = self.levels + np.repeat(np.minimum(spans, 1e-5), counts)
        self._column_of = np.repeat(np.arange(len(numbers)), counts)
        self._slots = len(self.levels) + 1  # the last takes the unknown values
        self.counters = self._slots if counts.max() <= _MAX_COUNTED_VALUES else 0
        self._keys = np.empty((len(table), len(numbers)), np.min_scalar_type(-self._slots * classes))
        for place, column in enumerate(columns):
            slot = np.append(self.offsets[place] + np.arange(counts[place]), 0)
            slot[UNKNOWN] = len(self.levels)
            self._keys[:, place] = (slot * classes).take(column.ranks[1]) + labels
        self._commonest = None  # the first key of a value that most rows have
        if not self.counters and 2 * (rows := np.bincount(self._keys[:, 0] // classes)).max() > len(table):
            self._commonest = int(rows.argmax()) * classes

    def cells(self, frontier: Frontier) -> ValueSums:
        slots, sums = self._counted(frontier) if self.counters else self._sorted(frontier)
        node = slots // self._slots
        place, width = slots - node * self._slots, len(self.numbers)
        pair = node if width == 1 else node * width + self._column_of.take(place)
        running = np.zeros((len(sums) + 1, self._classes + 1))
        np.cumsum(sums, axis=0, out=running[1:])
        edges = running.take(np.searchsorted(pair, np.arange(len(frontier) * width + 1)), axis=0)
        if self.is_ordered:
            np.subtract(running[1:], edges.take(pair, axis=0), out=sums)
        return ValueSums(pair, place, sums, edges[1:] - edges[:-1])

    def _counted(self, frontier: Frontier) -> tuple[np.ndarray, np.ndarray]:
        """One call of bincount tallies all the columns at all the nodes."""
        classes, size = self._classes, self._slots * self._classes
        keys = self._keys.take(frontier.rows, axis=0) + (frontier.node * size)[:, None]
        weights = None if frontier.weights is None else np.repeat(frontier.weights, len(self.numbers))
        flat = np.bincount(keys.ravel(), weights, len(frontier) * size)
        counts = flat.astype(np.float64, copy=False).reshape(-1, classes)
        weight = counts @ np.ones(classes)
        weight[self._slots - 1 :: self._slots] = 0
        filled = np.flatnonzero(weight > 0)
        return filled, np.column_stack([weight.take(filled), counts.take(filled, axis=0)])

    def _sorted(self, frontier: Frontier) -> tuple[np.ndarray, np.ndarray]:
        classes, node, keys = self._classes, frontier.node, self._keys.ravel().take(frontier.rows)
        weights = np.ones(len(keys)) if frontier.weights is None else frontier.weights
        if self._commonest is not None:  # its entries become one for each node and class
            label = keys - self._commonest
            is_other = (label < 0) | (label >= classes)
            summed = np.bincount(node * classes + label * ~is_other, weights * ~is_other)
            others, filled = np.flatnonzero(is_other), np.flatnonzero(summed > 0)
            node, weights = (
                np.append(node[others], filled // classes),
                np.append(weights[others], summed[filled]),
            )
            keys = np.append(keys[others], filled % classes + self._commonest)
        if not (is_known := keys < len(self.levels) * classes).all():
            node, keys, weights = node[is_known], keys[is_known], weights[is_known]
        size = self._slots * classes
        keys, order = sort_with_order(node * size + keys, len(frontier) * size)
        slots = keys // classes
        is_new = begins_run(slots)
        starts = np.flatnonzero(is_new)
        # Each cell's row of sums has its weight first, and then its classes.
        places = np.cumsum(is_new) * (classes + 1) + (keys - slots * classes) - classes
        flat = np.bincount(places, weights.take(order), len(starts) * (classes + 1))
        sums = flat.astype(np.float64, copy=False).reshape(-1, classes + 1)
        sums[:, 0] = sums @ np.ones(classes + 1)
        return slots.take(starts), sums


def column_groups(table: Table, labels: np.ndarray, classes: int) -> list[ColumnGroup]:
    """Every column that has two known values or more, in one group or another."""
    groups: list[list[int]] = []
    counted: dict[bool, list[int]] = {False: [], True: []}
    for number, column in enumerate(table.columns):
        if len(column.ranks[0]) > _MAX_COUNTED_VALUES:
            groups.append([number])
        elif len(column.ranks[0]) > 1:
            counted[column.field.values is None].append(number)
    step = max(_GROUP_CELLS // max(len(table), 1), 4)
    for numbers in counted.values():
        groups += [numbers[start : start + step] for start in range(0, len(numbers), step)]
    return [ColumnGroup(table, numbers, labels, classes) for numbers in groups]
