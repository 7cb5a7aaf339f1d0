"""Tables with thousands of yes-or-no columns, such as the answers to HTS questions, kept as bits."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from operator import iadd

import numpy as np

from voiceclust.trees.criteria.criterion import Criterion
from voiceclust.trees.frontier import Frontier
from voiceclust.trees.search.rule import TIE, BestSplits
from voiceclust.trees.table import Column, Field, Table
from voiceclust.trees.threads import in_threads
from voiceclust.trees.tree import IS

YES_NO = ("yes", "no")
_BLOCK_ROWS = 256  # answers turned into floats at a time
_PIECE_ROWS = 1 << 10  # enough work to be worth a thread
_CLASS_PIECE_ROWS = 1 << 12  # the same for `AnswerClasses`, which is faster
_ANSWERS_WORTH_CLASSES = 1 << 24  # on a smaller table, `AnswerClasses` and SciPy cost more than they save
_ROWS_WORTH_CLASSES = 200  # a smaller node is tallied faster without the classes
_CLASS_COST = 8  # adding a row to a class takes as long as tallying this many of its answers by BLAS
_SCORED_AT_ONCE = 1 << 17
_MOST_CLASSES = 128  # in a run of questions, unless its first eight alone make more
_BYTE_VALUES = 256


class YesNoTable(Table):
    """`bits` has one row a field, packed as by `numpy.packbits`; a set bit is "yes"."""

    def __init__(self, fields: Sequence[Field], bits: np.ndarray, rows: int):
        super().__init__((), rows)
        self.fields, self.bits = tuple(fields), bits

    def _column(self, number: int) -> Column:
        return Column(self.fields[number], np.unpackbits(~self.bits[number], count=self._rows).view(np.int8))

    @cached_property
    def columns(self) -> tuple[Column, ...]:
        return tuple(map(self._column, range(len(self.fields))))

    def take(self, rows: np.ndarray | slice) -> "YesNoTable":
        chosen = np.arange(self._rows)[rows]
        if np.array_equal(chosen, np.arange(self._rows)):
            return self
        bits = np.empty((len(self.bits), (len(chosen) + 7) // 8), np.uint8)
        for row, source in zip(bits, self.bits, strict=True):
            row[:] = np.packbits(np.unpackbits(source).take(chosen))
        return YesNoTable(self.fields, bits, len(chosen))

    def gather(self, columns: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return 1.0 - ((self.bits[columns, rows >> 3] >> (7 - (rows & 7))) & 1)


@dataclass
class _Histogram:
    """The questions that one node may ask, and the sums of their yes sides: (questions, statistics)."""

    questions: np.ndarray
    sums: np.ndarray

    def __sub__(self, child: "_Histogram") -> "_Histogram":
        """The other child's histogram. It reuses the memory of this one, which no one needs any more."""
        return _Histogram(self.questions, np.subtract(self.sums, child.sums, out=self.sums))


class YesNoQuestions:
    """The questions of a `YesNoTable`. `BestQuestion` uses these in place of `ListedQuestions`.

    A question that leaves too little on one side of a node does so at every node below it. Each node therefore
    tallies and scores only the questions that its parent could still ask.
    """

    def __init__(self, table: YesNoTable):
        self._columns = self.candidates(table)
        self.count = len(self._columns)
        # The candidates' answers the other way round, (rows, candidates / 8), so that a row's are adjacent.
        self._bits = np.empty((len(table), (len(self._columns) + 7) // 8), np.uint8)
        bits = table.bits[self._columns]
        for start in range(0, len(table), _BLOCK_ROWS):
            rows = self._bits[start : start + _BLOCK_ROWS]
            block = np.unpackbits(bits[:, start // 8 : (start + _BLOCK_ROWS) // 8], axis=1, count=len(rows))
            rows[:] = np.packbits(block.T.copy(), axis=1)
        self._classes = None
        if len(table) * len(self._columns) >= _ANSWERS_WORTH_CLASSES:
            self._classes = AnswerClasses(self._bits)

    def candidates(self, table: YesNoTable) -> np.ndarray:
        """The columns that the root may ask: the first of each set that all rows answer alike."""
        first: dict[bytes, int] = {}
        for number, bits in enumerate(table.bits):
            first.setdefault(bits.tobytes(), number)
        return np.array(list(first.values()), np.int32)

    def pick(self, gains: np.ndarray) -> tuple[int, np.ndarray | slice]:
        """Which of a node's questions it offers, and which of them its children get, in what order."""
        return int((gains >= gains.max() * TIE).argmax()), slice(None)  # the earliest of equal gains

    def tally(
        self,
        criterion: Criterion,
        nodes: Frontier,
        chosen: np.ndarray,
        parents: np.ndarray | None,
        workers: int,
    ) -> np.ndarray:
        """A `_Histogram` for each of the `chosen` among `nodes`. That of node n's parent is `parents[n // 2]`."""
        histograms = np.empty(len(chosen), object)
        for place, node in enumerate(chosen.tolist()):
            questions = np.arange(self.count) if parents is None else parents[node // 2].questions
            histograms[place] = _Histogram(questions, self._tally(criterion, nodes, node, questions, workers))
        return histograms

    def _tally(
        self, criterion: Criterion, nodes: Frontier, node: int, questions: np.ndarray, workers: int
    ) -> np.ndarray:
        """The summed statistics of each question's yes side: (questions, statistics)."""
        is_large = nodes.sizes[node] >= _ROWS_WORTH_CLASSES
        if is_large and self._classes and self._classes.runs * _CLASS_COST < len(questions):
            return self._classes.tally(criterion, nodes, node, workers).take(questions, axis=0)
        first = int(nodes.starts[node])
        end = first + int(nodes.sizes[node])

        def block(start: int) -> np.ndarray:
            entries = slice(start, min(start + _BLOCK_ROWS, end))
            answers = np.unpackbits(self._bits.take(nodes.rows[entries], axis=0), axis=1)
            statistics = nodes.weighted(criterion.searched, entries)
            # BLAS is faster this way round; the sum is transposed at the end.
            return statistics.T @ answers.take(questions, axis=1).astype(np.float64)

        def piece(start: int) -> np.ndarray:
            return reduce(iadd, map(block, range(start, min(start + _PIECE_ROWS, end), _BLOCK_ROWS)))

        return reduce(iadd, in_threads(piece, range(first, end, _PIECE_ROWS), workers)).T.copy()

    def offer(self, best: BestSplits) -> None:
        """Offer each node's best question, and drop from its histogram those that its children cannot ask."""
        criterion, totals, histograms = best.criterion, best.batch.totals, best.batch.histograms
        assert histograms is not None
        costs, step = criterion.cost(totals), max(_SCORED_AT_ONCE // criterion.width, 1)
        offers = []
        for node, histogram in enumerate(histograms):
            weight, least = histogram.sums[:, 0], best.least[node]
            fits = np.flatnonzero((weight >= least) & (weight <= totals[node, 0] - least))
            gains, columns = np.full(len(fits), costs[node]), self._columns[histogram.questions[fits]]
            for start in range(0, len(fits), step):
                yes = histogram.sums.take(fits[start : start + step], axis=0)
                gains[start : start + step] -= criterion.cost(yes) + criterion.cost(totals[node] - yes)
            gains[~best.allowed[node, columns]] = 0
            histograms[node] = None
            if len(fits) and gains.max() > best.needed[node]:
                winner, passed_on = self.pick(gains)
                offers.append((node, gains[winner], columns[winner]))
                kept = fits[passed_on]
                histograms[node] = _Histogram(histogram.questions[kept], histogram.sums.take(kept, axis=0))
        if offers:
            best.splits.kind[best.offer(*map(np.array, zip(*offers, strict=True)))[0]] = IS


class AnswerClasses:
    """A faster tally for large nodes, where neighbouring questions ask about the same thing.

    A hundred questions about one phone divide the rows into only as many classes as there are phones. So a row
    is added to one class for each run of such questions, and a question's sum is then made from its classes' sums.
    """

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
        from scipy.sparse import csc_array

        first = int(nodes.starts[node])
        end = first + int(nodes.sizes[node])

        def piece(start: int) -> np.ndarray:
            entries = slice(start, min(start + _CLASS_PIECE_ROWS, end))
            classes = self._classes.take(nodes.rows[entries], axis=0)
            column_starts = np.arange(0, classes.size + 1, self.runs, dtype=np.int32)
            membership = csc_array(
                (np.ones(classes.size), classes.ravel(), column_starts), shape=(self._count, len(classes))
            )
            return membership @ nodes.weighted(criterion.searched, entries)

        sums = reduce(iadd, in_threads(piece, range(first, end, _CLASS_PIECE_ROWS), workers))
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
