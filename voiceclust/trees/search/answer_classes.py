"""A faster tally for large nodes, where neighbouring questions ask about the same thing.

A hundred questions about one phone divide the rows into only as many classes as there are phones. So a row is
added to one class for each run of such questions, and a question's sum is then made from its classes' sums.
"""

from functools import reduce
from operator import iadd

import numpy as np
from scipy.sparse import csc_array

from voiceclust.trees.criteria.criterion import Criterion
from voiceclust.trees.frontier import Frontier
from voiceclust.trees.threads import in_threads

_MOST_CLASSES = 128  # of a run, unless its first eight questions alone make more
_BYTE_VALUES = 256
_PIECE_ROWS = 1 << 12  # enough work to be worth a thread


class AnswerClasses:
    def __init__(self, bits: np.ndarray):
        """`bits` is (rows, questions / 8): each row's answers, packed."""
        by_byte, runs, first_class = np.ascontiguousarray(bits.T), [], 0
        # For each run, its classes' numbers and their answers, (questions, classes).
        self._runs: list[tuple[slice, np.ndarray]] = []
        start = 0
        while start < len(by_byte):
            classes, count, length = _longest_run(by_byte[start:])
            example = np.empty(count, np.intp)
            example[classes] = np.arange(len(classes))
            answers = np.unpackbits(by_byte[start : start + length, example], axis=0).astype(np.float64)
            self._runs.append((slice(first_class, first_class + count), answers))
            runs.append(classes + first_class)
            start, first_class = start + length, first_class + count
        self._classes = np.column_stack(runs)  # (rows, runs)
        self._count = first_class
        self.runs = len(runs)

    def tally(self, criterion: Criterion, nodes: Frontier, node: int, workers: int) -> np.ndarray:
        """The summed statistics of every question's yes side in one node: (questions, statistics)."""
        first = int(nodes.starts[node])
        end = first + int(nodes.sizes[node])

        def piece(start: int) -> np.ndarray:
            entries = slice(start, min(start + _PIECE_ROWS, end))
            classes = self._classes.take(nodes.rows[entries], axis=0)
            column_starts = np.arange(0, classes.size + 1, self.runs, dtype=np.int32)
            membership = csc_array(
                (np.ones(classes.size), classes.ravel(), column_starts), shape=(self._count, len(classes))
            )
            return membership @ nodes.weighted(criterion.searched, entries)

        sums = reduce(iadd, in_threads(piece, range(first, end, _PIECE_ROWS), workers))
        return np.vstack([answers @ sums[classes] for classes, answers in self._runs])


def _longest_run(by_byte: np.ndarray) -> tuple[np.ndarray, int, int]:
    """Each row's class, the number of classes, and how many bytes of answers from the first they settle."""
    classes, count = np.zeros(by_byte.shape[1], np.int32), 1
    for length, answers in enumerate(by_byte):
        pairs = classes * _BYTE_VALUES + answers
        occurs = np.zeros(count * _BYTE_VALUES, bool)
        occurs[pairs] = True
        found = np.flatnonzero(occurs)
        if length and len(found) > _MOST_CLASSES:
            return classes, count, length
        number = np.empty(len(occurs), np.int32)
        number[found] = np.arange(len(found))
        classes, count = number.take(pairs), len(found)
    return classes, count, len(by_byte)
