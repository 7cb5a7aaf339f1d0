"""Columns with few values, whose questions can all be listed and answered before growing starts."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from voiceclust.trees.arrays import ceil_div
from voiceclust.trees.criteria.criterion import Criterion
from voiceclust.trees.frontier import Frontier
from voiceclust.trees.table import UNKNOWN, Column, Table
from voiceclust.trees.tree import IS, LESS, SWITCH

# Past these numbers of distinct values, sorting a column costs less than listing its questions.
MAX_LISTED_NUMBERS = 128
MAX_LISTED_VALUES = 160
_WORD_BITS = 64
# The answers of the value of rank r, in row r, to "is it the q-th?" and to "is it at most the q-th?", in column q.
_SAME = np.eye(MAX_LISTED_VALUES + 1, dtype=bool)
_AT_MOST = np.tri(MAX_LISTED_NUMBERS + 1, dtype=bool).T


def narrow_levels(column: Column) -> np.ndarray | None:
    """The known values in order, if they are few enough to list."""
    most = MAX_LISTED_NUMBERS if column.field.values is None else MAX_LISTED_VALUES
    if column.field.values is None:
        first = column.data[: 4 * most]
        if len(first) > most and len(set(first[first == first].tolist())) > most:
            return None  # the first rows show most wide columns up, which spares sorting them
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
    holds -1.
    """

    def __init__(self, table: Table, levels: Sequence[np.ndarray | None]):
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

    def tally(self, frontier: Frontier, criterion: Criterion, workers: int) -> np.ndarray:
        """The sums of each yes side: (nodes, count, width)."""

        def answers(entries: np.ndarray) -> np.ndarray:
            return np.unpackbits(self._bits.take(frontier.rows[entries], axis=0), axis=-1, count=self.count)

        return criterion.tally(frontier, answers, self.count, workers)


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
