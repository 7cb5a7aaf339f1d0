"""The three ways to find every question's yes-side statistics for a batch of nodes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from voiceclust.trees.criteria.criterion import Criterion
from voiceclust.trees.frontier import Frontier
from voiceclust.trees.table import UNKNOWN, Column, Table
from voiceclust.trees.tree import IS, LESS, SWITCH

# Past these numbers of distinct values, sorting a column costs less than listing its questions.
MAX_LISTED_NUMBERS = 128
MAX_LISTED_VALUES = 160


def narrow_levels(column: Column) -> np.ndarray | None:
    """The known values in order, if they are few enough to list. It is far cheaper than `Column.ranks`."""
    data = column.data if column.known.all() else column.data[column.known]
    if column.field.values is not None:
        levels = np.flatnonzero(np.bincount(data)).astype(data.dtype)
        return levels if len(levels) <= MAX_LISTED_VALUES else None
    if len(set(data[: 4 * MAX_LISTED_NUMBERS].tolist())) > MAX_LISTED_NUMBERS:
        return None
    if (
        len(data)
        and data.min() >= 0
        and data.max() < 256
        and ((small := data.astype(np.uint8)) == data).all()
    ):
        levels = np.flatnonzero(np.bincount(small)).astype(data.dtype)
    else:
        data = np.sort(data)
        levels = np.append(data[:1], data[1:][data[1:] != data[:-1]])
    return levels if len(levels) <= MAX_LISTED_NUMBERS else None


class ListedQuestions:
    """Questions that are the same at every node, with each row's answers packed into bits.

    All questions of the columns with `levels` are listed, and the classes of every column. Of a column's
    questions that divide the rows alike, only the first is kept. After them comes one "is it unknown?" for
    each column with unknown values; `unknown` points each question to its column's, or holds -1.
    """

    def __init__(self, table: Table, levels: Sequence[np.ndarray | None]):
        rows = len(table)
        listed: dict[tuple[int, bytes], tuple[int, int, float, bytes]] = {}
        gaps: dict[int, bytes] = {}
        switches: list[int] = []
        for number, column in enumerate(table.columns):
            if not column.known.all():
                gaps[number] = np.packbits(~column.known).tobytes()
            for kind, operands, answers in _questions(column, levels[number], switches):
                sides = np.packbits(answers, axis=1)
                alike = np.packbits(answers ^ answers[:, :1], axis=1)
                for place in np.flatnonzero(alike.any(axis=1)).tolist():
                    key = (number, alike[place].tobytes())
                    listed.setdefault(key, (number, kind, operands[place], sides[place].tobytes()))
        self.column = np.array([question[0] for question in listed.values()], np.int32)
        self.kind = np.array([question[1] for question in listed.values()], np.int8)
        self.operand = np.array([question[2] for question in listed.values()], np.float64)
        self.switches = np.array(switches, np.int32)
        place_of_gap = {number: len(listed) + place for place, number in enumerate(gaps)}
        self.unknown = np.array([place_of_gap.get(number, -1) for number in self.column.tolist()], np.intp)
        self.count = len(listed) + len(gaps)
        packed = b"".join([*(question[3] for question in listed.values()), *gaps.values()])
        self._bits = _transposed(np.frombuffer(packed, np.uint8).reshape(self.count, (rows + 7) // 8), rows)

    def tally(self, frontier: Frontier, criterion: Criterion, workers: int) -> np.ndarray:
        def answers(entries: np.ndarray) -> np.ndarray:
            return np.unpackbits(self._bits.take(frontier.rows[entries], axis=0), axis=-1, count=self.count)

        return criterion.tally(frontier, answers, self.count, workers)


def _questions(
    column: Column, levels: np.ndarray | None, switches: list[int]
) -> Iterator[tuple[int, list, np.ndarray]]:
    """(kind, operands, each question's answers). The runs of subset questions are added to `switches`."""
    field = column.field
    if field.values is not None and field.classes:
        runs = np.ones((len(field.classes), len(field.values) + 1), bool)
        for run, members in zip(runs, field.classes.values(), strict=True):
            run[[field.codes[value] for value in members if value in field.codes]] = False
        offsets = len(switches) + runs.shape[1] * np.arange(len(runs))
        switches.extend(runs.ravel().tolist())
        yield SWITCH, offsets.tolist(), (~runs).take(column.data, axis=1)
    if levels is not None:
        if field.values is None:
            yield LESS, levels[1:].tolist(), column.data < levels[1:, None]
        else:
            yield IS, levels.tolist(), column.data == levels[:, None]


def _transposed(bits: np.ndarray, rows: int) -> np.ndarray:
    """Bits packed along rows, packed along questions instead."""
    packed = np.zeros((rows, (len(bits) + 7) // 8), np.uint8)
    for start in range(0, rows, 4096):
        answers = np.unpackbits(bits[:, start // 8 : start // 8 + 512], axis=1)[:, : rows - start]
        block = np.zeros((packed.shape[1], answers.shape[1]), np.uint8)
        for bit in range(8):
            every_eighth = answers[bit::8]
            block[: len(every_eighth)] |= every_eighth * np.uint8(128 >> bit)
        packed[start : start + 4096] = block.T
    return packed


@dataclass(frozen=True)
class Steps:
    """Thresholds at `count` equal steps across a range.

    `summed` finds them as wagon does, by adding one step again and again, up to and including the top.
    """

    count: int
    summed: bool = False

    def __len__(self) -> int:
        return self.count - (not self.summed)

    def thresholds(self, low: np.ndarray, high: np.ndarray) -> np.ndarray:
        """Along a new last axis, in the precision of `low`."""
        if not self.summed:
            fractions = np.arange(1, self.count) / self.count
            reach = high.astype(np.float64) - low
            return (low[..., None] + reach[..., None] * fractions).astype(low.dtype)
        step = ((high.astype(np.float64) - low) / self.count).astype(low.dtype)
        thresholds = np.empty((*low.shape, self.count), low.dtype)
        for place in range(self.count):
            thresholds[..., place] = low = np.minimum(low, np.finfo(low.dtype).max / 1.0001 - step) + step
        return thresholds

    def reach_every_gap(self, levels: np.ndarray) -> bool:
        """Whether, in any node, a threshold falls between each two neighbours among these values."""
        gaps = np.diff(levels.astype(np.float64))
        return bool((gaps * self.count > gaps.sum() * 1.001).all())


class SteppedQuestions:
    """Thresholds at equal steps across each node's own range, in columns with no unknown values."""

    def __init__(self, table: Table, columns: Sequence[int], steps: Steps):
        self._numbers = np.stack([table.columns[number].data for number in columns])
        self._numbers = self._numbers.astype(np.result_type(self._numbers.dtype, np.float32), copy=False)
        self._steps = steps
        self.column = np.repeat(np.array(columns, np.int32), len(steps))

    def place(self, frontier: Frontier) -> tuple[np.ndarray, np.ndarray]:
        """The numbers, (columns, entries), and the thresholds, (nodes, columns, steps)."""
        numbers = self._numbers.take(frontier.rows, axis=1)
        low = np.minimum.reduceat(numbers, frontier.starts, axis=1).T
        high = np.maximum.reduceat(numbers, frontier.starts, axis=1).T
        return numbers, self._steps.thresholds(low, high)

    def tally(self, frontier: Frontier, criterion: Criterion, workers: int) -> tuple[np.ndarray, np.ndarray]:
        """The yes-side statistics, and the thresholds: (nodes, questions)."""
        numbers, thresholds = self.place(frontier)

        def answers(entries: np.ndarray) -> np.ndarray:
            # The entries along the last axis belong to one node. Comparing along that axis is the fast way.
            limits = thresholds[frontier.node[entries[..., 0]]][..., None]
            if entries.ndim == 1:
                return (
                    (numbers[:, None, entries[0] : entries[-1] + 1] < limits).reshape(len(self.column), -1).T
                )
            yes = numbers.take(entries, axis=1).swapaxes(0, 1)[:, :, None] < limits
            return yes.reshape(len(entries), len(self.column), -1).swapaxes(1, 2)

        sums = criterion.tally(frontier, answers, len(self.column), workers)
        return sums, thresholds.reshape(len(frontier), -1)


class ReachedQuestions:
    """Which listed thresholds of some narrow columns the steps reach, node by node."""

    def __init__(self, table: Table, columns: Sequence[int], steps: Steps, listed: ListedQuestions):
        self._stepped, self._count = SteppedQuestions(table, columns, steps), len(listed.column)
        self._runs = [np.flatnonzero(listed.column == number) for number in columns]
        self._operands = [listed.operand[run] for run in self._runs]

    def mask(self, frontier: Frontier) -> np.ndarray:
        """(nodes, listed questions); true for all questions of other columns."""
        thresholds, nodes = self._stepped.place(frontier)[1], np.arange(len(frontier))[:, None]
        mask = np.ones((len(frontier), self._count + 1), bool)
        mask[:, np.concatenate(self._runs)] = False
        for place, (run, operands) in enumerate(zip(self._runs, self._operands, strict=True)):
            mask[nodes, np.append(run, -1)[operands.searchsorted(thresholds[:, place])]] = True
        return mask[:, :-1]


@dataclass(frozen=True)
class Cells:
    """One entry for each known value that a column takes in each node, in order of node and value."""

    node: np.ndarray
    rank: np.ndarray  # into the column's distinct values
    sums: np.ndarray  # of the rows with this value or, for numbers, with this value or less
    known: np.ndarray  # one row a node: the sums of all its rows with a known value


def sorted_cells(column: Column, frontier: Frontier, criterion: Criterion) -> Cells:
    """Tally a column by sorting, so that the cost follows the rows and not nodes times distinct values."""
    levels, ranks = column.ranks
    rank_bits, keys = (len(levels) + 1).bit_length(), ranks.take(frontier.rows).astype(np.intp) - UNKNOWN
    # NumPy sorts integers of up to 16 bits by radix, several times faster than anything wider.
    order = np.argsort(keys.astype(np.uint8 if rank_bits <= 8 else np.uint16), kind="stable")
    for digits, count in ((keys >> 16, len(levels) >> 16), (frontier.node, len(frontier) - 1)):
        if count:
            order = order.take(
                np.argsort(digits.astype(np.min_scalar_type(count)).take(order), kind="stable")
            )
    cell = frontier.node << rank_bits | keys.take(order)
    is_ordered = column.field.values is None
    running = np.zeros((len(keys) + 1, criterion.width))
    running[1:] = criterion.in_order(frontier, order, frontier.node if is_ordered else cell)
    lanes = running if criterion.width % 2 else running.view(np.complex128)  # two sums in the time of one
    np.cumsum(lanes, axis=0, out=lanes)

    ends = np.flatnonzero(np.append(cell[1:] != cell[:-1], True)) + 1
    cell = cell[ends - 1]
    node, rank = cell >> rank_bits, (cell & ((1 << rank_bits) - 1)) + UNKNOWN
    begins, known_from = np.append(0, ends[:-1]), frontier.starts
    if (unknown := rank == UNKNOWN).any():
        known_from = known_from.copy()
        known_from[node[unknown]] = ends[unknown]
        node, rank, begins, ends = (array[~unknown] for array in (node, rank, begins, ends))
    sums = running.take(ends, axis=0)
    sums -= running.take(known_from[node] if is_ordered else begins, axis=0)
    return Cells(node, rank, sums, running[frontier.starts + frontier.sizes] - running[known_from])
