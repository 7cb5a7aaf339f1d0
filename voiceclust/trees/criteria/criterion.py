"""Criteria whose statistics add over rows. They differ only in those statistics and in a cost formula."""

from collections.abc import Callable

import numpy as np

from voiceclust.trees.frontier import Frontier
from voiceclust.trees.threads import in_threads

# Given a run of one node's entries, or a row of them a node, each one's answers (0 or 1) along a new axis.
Answers = Callable[[np.ndarray], np.ndarray]

_BLOCK_CELLS = 1 << 17  # answers turned into floats at a time: they must stay in the processor's cache
_PIECE_CELLS = 1 << 23  # enough work to be worth a thread
TINY = np.finfo(float).tiny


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
