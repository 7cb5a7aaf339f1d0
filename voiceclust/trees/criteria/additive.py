"""Criteria whose statistics add over rows. They differ only in those statistics and in a cost formula."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from voiceclust.errors import VoiceclustError
from voiceclust.trees.frontier import Frontier
from voiceclust.trees.threads import in_threads

# Given a run of one node's entries, or a row of them a node, each one's answers (0 or 1) along a new axis.
Answers = Callable[[np.ndarray], np.ndarray]

MAX_CLASS_CELLS = 1 << 29
_BLOCK_CELLS = 1 << 17  # answers turned into floats at a time: they must stay in the processor's cache
_PIECE_CELLS = 1 << 23  # enough work to be worth a thread
_TINY = np.finfo(float).tiny


class Criterion:
    """`statistics` has one row for each row of the table. Its first column is the row's weight."""

    additive = True

    def __init__(self, statistics: np.ndarray, searched: int | None = None):
        """Only the first `searched` statistics, if given, are needed to score a question."""
        # `take` copies a whole array that is not in row order, as a data frame's is not, at every call.
        self.statistics = np.ascontiguousarray(statistics)
        self.searched = np.ascontiguousarray(statistics[:, :searched])
        self.width = self.searched.shape[1]

    def cost(self, sums: np.ndarray) -> np.ndarray:
        """The impurity, times the weight, of each row of summed statistics."""
        raise NotImplementedError

    def value(self, sums: np.ndarray) -> np.ndarray:
        """What each node predicts."""
        return sums[:, 1:]

    def gain(self, yes: np.ndarray, wholes: np.ndarray, whole: np.ndarray) -> np.ndarray:
        """The fall in cost when each row of `yes` is split off from `wholes[whole]`."""
        return self.cost(wholes)[whole] - self.cost(yes) - self.cost(wholes.take(whole, axis=0) - yes)

    def noise(self, sums: np.ndarray) -> np.ndarray:
        """A gain that rounding alone could give each node."""
        return 1e-10 * np.abs(self.cost(sums))

    def is_pure(self, sums: np.ndarray) -> np.ndarray:
        return np.zeros(len(sums), bool)

    def totals(self, frontier: Frontier) -> np.ndarray:
        sums = np.zeros((len(frontier), self.statistics.shape[1]))
        filled = np.flatnonzero(frontier.sizes)
        if len(frontier.rows) * sums.shape[1] > 4096 * len(filled):  # reduceat is slow on long, wide runs
            for node in filled:
                entries = slice(frontier.starts[node], frontier.starts[node] + frontier.sizes[node])
                sums[node] = np.ones(frontier.sizes[node]) @ frontier.weighted(self.statistics, entries)
        elif len(filled):
            sums[filled] = np.add.reduceat(frontier.weighted(self.statistics), frontier.starts[filled])
        return sums

    def tally(self, frontier: Frontier, answers: Answers, questions: int, workers: int = 1) -> np.ndarray:
        """The summed statistics of each node's yes side for each question: (nodes, questions, width)."""
        sums = np.zeros((len(frontier), questions, self.width))
        searched = self._tallied(frontier)
        cells = _BLOCK_CELLS * 8 // searched.itemsize
        block = max(cells // max(questions, 1), min(2 * self.width, 256), 16)

        def tally_piece(piece: tuple[int, int, int]) -> np.ndarray:
            part = np.zeros(sums.shape[1:])
            for start in range(piece[1], piece[2], block):
                entries = np.arange(start, min(start + block, piece[2]))
                part += answers(entries).astype(searched.dtype).T @ frontier.weighted(searched, entries)
            return part

        sizes, starts = frontier.sizes, frontier.starts
        step = max(_PIECE_CELLS // max(questions, 1), block)
        pieces = [
            (node, start, min(start + step, int(starts[node] + sizes[node])))
            for node in np.flatnonzero(sizes > block).tolist()
            for start in range(starts[node], starts[node] + sizes[node], step)
        ]
        threads = workers if len(frontier.rows) > step else 1
        for piece, part in zip(pieces, in_threads(tally_piece, pieces, threads), strict=True):
            sums[piece[0]] += part

        # Small nodes of like size are padded to one length and share a call.
        small = np.flatnonzero((sizes > 0) & (sizes <= block))
        small = small[np.argsort(-sizes[small], kind="stable")]
        while len(small):
            length = sizes[small[0]]
            count = min(block // length, max(cells // max(questions * self.width, 1), 1))
            nodes, small = small[:count], small[count:]
            places = np.arange(length)
            entries = starts[nodes, None] + np.minimum(places, sizes[nodes, None] - 1)
            statistics = frontier.weighted(searched, entries)
            statistics[places >= sizes[nodes, None]] = 0
            sums[nodes] = answers(entries).astype(searched.dtype).transpose(0, 2, 1) @ statistics
        return sums

    def _tallied(self, frontier: Frontier) -> np.ndarray:
        return self.searched

    def in_order(self, frontier: Frontier, order: np.ndarray, groups: np.ndarray) -> np.ndarray:
        """Statistics of the entries in `order`, whose running sums within `groups` describe a yes side."""
        return frontier.weighted(self.searched, order)


class Variance(Criterion):
    """Summed squared distance from the mean, for numbers or vectors. Nodes hold the mean."""

    def __init__(self, targets: np.ndarray):
        targets = np.asarray(targets, np.float64).reshape(len(targets), -1)
        self.centre = targets.mean(axis=0)
        centred = targets - self.centre
        squares = np.einsum("ij,ij->i", centred, centred)
        self._noise = 1e-22 * squares.sum()
        super().__init__(np.column_stack([np.ones(len(targets)), centred, squares]), searched=-1)

    def cost(self, sums: np.ndarray) -> np.ndarray:
        linear = sums[:, 1:-1]
        return np.maximum(
            sums[:, -1] - np.einsum("ij,ij->i", linear, linear) / np.maximum(sums[:, 0], _TINY), 0
        )

    def value(self, sums: np.ndarray) -> np.ndarray:
        return sums[:, 1:-1] / np.maximum(sums[:, :1], _TINY) + self.centre

    def gain(self, yes: np.ndarray, wholes: np.ndarray, whole: np.ndarray) -> np.ndarray:
        # Written with the yes side's excess over its share, so that nothing large cancels.
        weight, total = yes[:, 0], wholes[:, 0].take(whole)
        means = wholes / np.maximum(wholes[:, :1], _TINY)
        if self.width == 2:
            squared = (yes[:, 1] - weight * means[:, 1].take(whole)) ** 2
        else:
            excess = means.take(whole, axis=0)
            excess *= yes[:, :1]
            excess -= yes
            squared = np.einsum("ij,ij->i", excess, excess)
        return squared * total / (weight * (total - weight))

    def noise(self, sums: np.ndarray) -> np.ndarray:
        return 1e-13 * self.cost(sums) + self._noise


class ClassCriterion(Criterion):
    """The base of criteria for classes coded from 0. Nodes hold each class's weight."""

    def __init__(self, labels: np.ndarray, classes: int):
        if len(labels) * classes > MAX_CLASS_CELLS:
            raise VoiceclustError(
                f"{len(labels):,} rows of {classes:,} classes pass the limit of {MAX_CLASS_CELLS:,} "
                "rows times classes; is the predicted field a number or an identifier?"
            )
        statistics = np.zeros((len(labels), classes + 1))
        statistics[:, 0] = statistics[np.arange(len(labels)), labels.astype(np.intp) + 1] = 1
        super().__init__(statistics)

    @cached_property
    def _single(self) -> np.ndarray:
        return self.searched.astype(np.float32)

    def _tallied(self, frontier: Frontier) -> np.ndarray:
        """Plain counts are exact in float32, which halves the work."""
        return self._single if frontier.weights is None else self.searched

    def noise(self, sums: np.ndarray) -> np.ndarray:
        return 1e-11 * sums[:, 0]

    def is_pure(self, sums: np.ndarray) -> np.ndarray:
        return np.count_nonzero(sums[:, 1:], axis=1) < 2


class Entropy(ClassCriterion):
    """Weight times entropy, in bits."""

    def cost(self, sums: np.ndarray) -> np.ndarray:
        terms = np.maximum(sums, 1e-300)
        np.log2(terms, out=terms)
        terms *= sums
        signs = np.full(sums.shape[1], -1.0)
        signs[0] = 1
        return terms @ signs
