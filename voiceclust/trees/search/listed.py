"""Columns with few values, whose questions can all be listed and answered before growing starts."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from voiceclust.trees.arrays import ceil_div
from voiceclust.trees.criteria.criterion import Criterion
from voiceclust.trees.frontier import Frontier
from voiceclust.trees.table import Column, Table
from voiceclust.trees.tree import IS, LESS, SWITCH

# Past these numbers of distinct values, sorting a column costs less than listing its questions.
MAX_LISTED_NUMBERS = 128
MAX_LISTED_VALUES = 160
_TRANSPOSED_ROWS = 4096  # at a time; a multiple of 8


class _Listed(NamedTuple):
    column: int
    kind: int
    operand: float
    answers: bytes  # a bit a row


def narrow_levels(column: Column) -> np.ndarray | None:
    """The known values in order, if they are few enough to list. It is far cheaper than `Column.ranks`."""
    data = column.data if column.known.all() else column.data[column.known]
    if column.field.values is not None:
        levels = np.flatnonzero(np.bincount(data)).astype(data.dtype)
        return levels if len(levels) <= MAX_LISTED_VALUES else None
    if len(set(data[: 4 * MAX_LISTED_NUMBERS].tolist())) > MAX_LISTED_NUMBERS:
        return None  # the first rows show most wide columns up
    fits_byte = len(data) and data.min() >= 0 and data.max() < 256
    if fits_byte and ((small := data.astype(np.uint8)) == data).all():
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
        listed: dict[tuple[int, bytes], _Listed] = {}
        gaps: dict[int, bytes] = {}
        switches: list[int] = []
        for number, column in enumerate(table.columns):
            if not column.known.all():
                gaps[number] = np.packbits(~column.known).tobytes()
            for kind, operands, answers in _questions(column, levels[number], switches):
                sides = np.packbits(answers, axis=1)
                # Taken relative to the first row's answer, a question and its opposite look the same.
                alike = np.packbits(answers ^ answers[:, :1], axis=1)
                for place in np.flatnonzero(alike.any(axis=1)).tolist():
                    key = (number, alike[place].tobytes())
                    listed.setdefault(key, _Listed(number, kind, operands[place], sides[place].tobytes()))
        self.column = np.array([question.column for question in listed.values()], np.int32)
        self.kind = np.array([question.kind for question in listed.values()], np.int8)
        self.operand = np.array([question.operand for question in listed.values()], np.float64)
        self.switches = np.array(switches, np.int32)
        place_of_gap = {number: len(listed) + place for place, number in enumerate(gaps)}
        self.unknown = np.array([place_of_gap.get(number, -1) for number in self.column.tolist()], np.intp)
        self.count = len(listed) + len(gaps)
        packed = b"".join([*(question.answers for question in listed.values()), *gaps.values()])
        self._bits = _transposed(np.frombuffer(packed, np.uint8).reshape(self.count, ceil_div(rows, 8)), rows)

    def tally(self, frontier: Frontier, criterion: Criterion, workers: int) -> np.ndarray:
        """The sums of each yes side: (nodes, count, width)."""

        def answers(entries: np.ndarray) -> np.ndarray:
            return np.unpackbits(self._bits.take(frontier.rows[entries], axis=0), axis=-1, count=self.count)

        return criterion.tally(frontier, answers, self.count, workers)


def _questions(
    column: Column, levels: np.ndarray | None, switches: list[int]
) -> Iterator[tuple[int, list, np.ndarray]]:
    """(kind, operands, answers of shape (questions, rows)). The runs of subset questions are added to `switches`."""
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
    """From (questions, rows / 8) to (rows, questions / 8), so that a row's answers lie together."""
    packed = np.zeros((rows, ceil_div(len(bits), 8)), np.uint8)
    for start in range(0, rows, _TRANSPOSED_ROWS):
        end = start + _TRANSPOSED_ROWS
        answers = np.unpackbits(bits[:, start // 8 : end // 8], axis=1)[:, : rows - start]
        # This is np.packbits(answers, axis=0), which is slow along that axis.
        block = np.zeros((packed.shape[1], answers.shape[1]), np.uint8)
        for bit in range(8):
            every_eighth = answers[bit::8]
            block[: len(every_eighth)] |= every_eighth * np.uint8(128 >> bit)
        packed[start:end] = block.T
    return packed
