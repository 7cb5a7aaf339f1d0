"""The class weights of every value of every column, for a batch of nodes.

Each row's value and class are one small integer, so a tally is a count of integers and reads no statistics.
"""

from typing import NamedTuple

import numpy as np

from voiceclust.trees.arrays import begins_run, exclusive_cumsum, sort_with_order
from voiceclust.trees.frontier import Frontier
from voiceclust.trees.table import UNKNOWN, Table
from voiceclust.trees.tally import FixedPoint

_MAX_COUNTED_VALUES = 256  # past this, sorting a column costs less than a counter for each value at each node
_GROUP_CELLS = 1 << 22  # rows times the columns that are counted together
_LEAST_GROUP = 4
# Release 8 makes no cut between numbers within 1e-5. A column of tiny numbers gets a share of its range instead.
_LEAST_GAP, _LEAST_GAP_SHARE = 1e-5, 1e-3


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

    Each of their values has a slot, and one more slot takes all unknown values. A cell's key is its slot times
    the number of classes, plus its row's class.
    """

    def __init__(self, table: Table, numbers: list[int], labels: np.ndarray, classes: int):
        self.numbers, self._classes = np.array(numbers), classes
        columns = [table.columns[number] for number in numbers]
        self.is_ordered = columns[0].field.values is None
        counts = np.array([len(column.ranks[0]) for column in columns])
        self.offsets = exclusive_cumsum(counts)  # (columns,): each one's first slot
        self.levels = np.concatenate([column.ranks[0] for column in columns]).astype(np.float64)  # by slot
        lowest, highest = self.levels[self.offsets], self.levels[self.offsets + counts - 1]
        gaps = np.minimum(_LEAST_GAP_SHARE * highest - _LEAST_GAP_SHARE * lowest, _LEAST_GAP)
        self.next_distinct = self.levels + gaps.repeat(counts)  # by slot: a cut needs a value above this
        self._column_of = np.arange(len(numbers)).repeat(counts)
        self._slots = len(self.levels) + 1
        self.counters = self._slots if counts.max() <= _MAX_COUNTED_VALUES else 0  # 0 if it is sorted
        self._keys = np.empty((len(table), len(numbers)), np.min_scalar_type(-self._slots * classes))
        for place, column in enumerate(columns):
            slot = np.append(self.offsets[place] + np.arange(counts[place]), 0)
            slot[UNKNOWN] = len(self.levels)
            self._keys[:, place] = (slot * classes).take(column.ranks[1]) + labels
        self._commonest = None  # in a sorted column, the first key of a value that most rows have
        if not self.counters and 2 * (rows := np.bincount(self._keys[:, 0] // classes)).max() > len(table):
            self._commonest = int(rows.argmax()) * classes

    def tally(self, frontier: Frontier) -> ValueSums:
        filled, class_weights = self._counted(frontier) if self.counters else self._sorted(frontier)
        node = filled // self._slots
        slot, width = filled - node * self._slots, len(self.numbers)
        pair = node if width == 1 else node * width + self._column_of.take(slot)
        terms = FixedPoint.of(class_weights)
        running = terms.running().multiples  # (classes, 1 + values)
        at_pairs = running.take(pair.searchsorted(np.arange(len(frontier) * width + 1)), axis=1)
        sums = running[:, 1:] - at_pairs.take(pair, axis=1) if self.is_ordered else terms.multiples
        known = at_pairs[:, 1:] - at_pairs[:, :-1]
        return ValueSums(pair, slot, _with_weight(sums, terms.units), _with_weight(known, terms.units))

    def _counted(self, frontier: Frontier) -> tuple[np.ndarray, np.ndarray]:
        """Each known slot that has rows in a node, as node times slots plus slot; and its class weights.

        One call of bincount tallies all the columns at all the nodes.
        """
        classes, size = self._classes, self._slots * self._classes
        keys = self._keys.take(frontier.rows, axis=0) + (frontier.node * size)[:, None]
        weights = None if frontier.weights is None else frontier.weights.repeat(len(self.numbers))
        flat = np.bincount(keys.ravel(), weights, len(frontier) * size)
        counts = flat.astype(np.float64, copy=False).reshape(-1, classes)
        weight = counts @ np.ones(classes)
        weight[self._slots - 1 :: self._slots] = 0
        filled = (weight > 0).nonzero()[0]
        return filled, counts.take(filled, axis=0)

    def _sorted(self, frontier: Frontier) -> tuple[np.ndarray, np.ndarray]:
        """As `_counted`, for a single column with too many values for a counter each."""
        classes, node, keys = self._classes, frontier.node, self._keys.ravel().take(frontier.rows)
        weights = np.ones(len(keys)) if frontier.weights is None else frontier.weights
        if self._commonest is not None:
            # The commonest value's entries are added up by node and class first, so that few are left to sort.
            label = keys - self._commonest
            is_common = (label >= 0) & (label < classes)
            summed = np.bincount(node * classes + label * is_common, weights * is_common)
            others, filled = np.flatnonzero(~is_common), np.flatnonzero(summed > 0)
            node = np.append(node[others], filled // classes)
            keys = np.append(keys[others], filled % classes + self._commonest)
            weights = np.append(weights[others], summed[filled])
        if not (is_known := keys < len(self.levels) * classes).all():
            node, keys, weights = node[is_known], keys[is_known], weights[is_known]
        size = self._slots * classes
        keys, order = sort_with_order(node * size + keys, len(frontier) * size)
        slots = keys // classes
        is_new = begins_run(slots)
        filled = slots.take(is_new.nonzero()[0])
        value, label = is_new.cumsum() - 1, keys - slots * classes
        flat = np.bincount(value * classes + label, weights.take(order), len(filled) * classes)
        return filled, flat.astype(np.float64, copy=False).reshape(-1, classes)


def _with_weight(multiples: np.ndarray, units: np.ndarray) -> np.ndarray:
    """Class weights in fixed point, (classes, sets), as rows of sums: (sets, 1 + classes)."""
    sums = np.empty((1 + len(multiples), multiples.shape[1]))
    np.multiply(multiples, units, out=sums[1:])
    sums[1:].sum(axis=0, out=sums[0])
    return sums.T


def column_groups(table: Table, labels: np.ndarray, classes: int) -> list[ColumnGroup]:
    """Every column that has two known values or more, in one group or another."""
    groups: list[list[int]] = []
    numeric, named = list[int](), list[int]()
    for number, column in enumerate(table.columns):
        if len(column.ranks[0]) > _MAX_COUNTED_VALUES:
            groups.append([number])
        elif len(column.ranks[0]) > 1:
            (numeric if column.field.values is None else named).append(number)
    step = max(_GROUP_CELLS // max(len(table), 1), _LEAST_GROUP)
    for numbers in named, numeric:
        groups += [numbers[start : start + step] for start in range(0, len(numbers), step)]
    return [ColumnGroup(table, numbers, labels, classes) for numbers in groups]
