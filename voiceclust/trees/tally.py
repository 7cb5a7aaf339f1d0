"""Summing the statistics of a frontier's rows: by node, and by node and question. Most of the time goes here."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from voiceclust.trees.frontier import Frontier
from voiceclust.trees.threads import in_threads

# A function from entries to their answers, 0 or 1, along a new last axis. It is given either some adjacent
# entries of one node, or a matrix with a row of entries for each of several nodes.
Answers = Callable[[np.ndarray], np.ndarray]

_BLOCK_BYTES = 1 << 20  # so many bytes of answers are converted at a time, to stay in the cache
_LEAST_BLOCK_ROWS = 16
_BLOCK_ROWS_IF_WIDE = 256  # BLAS needs about this many to be fast on wide statistics
_PIECE_CELLS = 1 << 23  # enough work to be worth a thread
_LONG_RUN_CELLS = 4096  # for nodes with more cells on average, a matrix product is faster than reduceat
_SUM_BITS = 61  # an int64 holds any sum or difference of two such sums


class FixedPoint(NamedTuple):
    """Numbers as whole multiples of a tiny unit.

    Running sums of integers are ten times as fast as those of floats, and lose nothing when they are subtracted.
    """

    multiples: np.ndarray  # (width, entries), int64
    units: np.ndarray  # (width, 1): powers of two, so that counts stay exact

    @classmethod
    def of(cls, terms: np.ndarray) -> "FixedPoint":
        """The nearest fixed-point numbers to `terms`, (entries, width)."""
        terms = np.array(terms.T, np.float64, order="C")
        exponents = np.frexp(np.abs(terms).sum(axis=1, keepdims=True))[1]
        units = np.ldexp(1.0, np.maximum(exponents - _SUM_BITS, np.finfo(float).minexp))
        terms /= units
        return cls(np.rint(terms, out=terms).astype(np.int64), units)

    def running(self) -> "FixedPoint":
        """(width, 1 + entries): zeros, and then the sums so far."""
        sums = np.empty((len(self.multiples), self.multiples.shape[1] + 1), np.int64)
        sums[:, 0] = 0
        self.multiples.cumsum(axis=1, out=sums[:, 1:])
        return FixedPoint(sums, self.units)


class _Piece(NamedTuple):
    """A run of one node's entries."""

    node: int
    start: int
    end: int


def node_sums(frontier: Frontier, statistics: np.ndarray) -> np.ndarray:
    """The sums of `statistics`, (table rows, width), over each node: (nodes, width)."""
    sums = np.zeros((len(frontier), statistics.shape[1]))
    filled = np.flatnonzero(frontier.sizes)
    if len(frontier.rows) * sums.shape[1] > _LONG_RUN_CELLS * len(filled):
        for node in filled:
            entries = slice(frontier.starts[node], frontier.starts[node] + frontier.sizes[node])
            sums[node] = np.ones(frontier.sizes[node]) @ frontier.weighted(statistics, entries)
    elif len(filled):
        sums[filled] = np.add.reduceat(frontier.weighted(statistics), frontier.starts[filled])
    return sums


def yes_sums(
    frontier: Frontier, statistics: np.ndarray, answers: Answers, questions: int, workers: int
) -> np.ndarray:
    """The sums of each yes side: (nodes, questions, width). A node's are its answers times its statistics."""
    width, sizes, starts = statistics.shape[1], frontier.sizes, frontier.starts
    sums = np.zeros((len(frontier), questions, width))
    cells = _BLOCK_BYTES // statistics.itemsize
    block = max(cells // max(questions, 1), min(2 * width, _BLOCK_ROWS_IF_WIDE), _LEAST_BLOCK_ROWS)

    def tally_piece(piece: _Piece) -> np.ndarray:
        part = np.zeros((questions, width))
        for start in range(piece.start, piece.end, block):
            entries = np.arange(start, min(start + block, piece.end))
            part += answers(entries).astype(statistics.dtype).T @ frontier.weighted(statistics, entries)
        return part

    # Large nodes are cut into pieces for the threads, and each piece into blocks for the cache.
    step = max(_PIECE_CELLS // max(questions, 1), block)
    pieces = [
        _Piece(node, start, min(start + step, int(starts[node] + sizes[node])))
        for node in np.flatnonzero(sizes > block).tolist()
        for start in range(starts[node], starts[node] + sizes[node], step)
    ]
    threads = workers if len(frontier.rows) > step else 1
    for piece, part in zip(pieces, in_threads(tally_piece, pieces, threads), strict=True):
        sums[piece.node] += part

    # Small nodes of like size are padded to one length and share a call.
    small = np.flatnonzero((sizes > 0) & (sizes <= block))
    small = small[np.argsort(-sizes[small], kind="stable")]
    while len(small):
        length = sizes[small[0]]
        count = min(block // length, max(cells // max(questions * width, 1), 1))
        nodes, small = small[:count], small[count:]
        places = np.arange(length)
        entries = starts[nodes, None] + np.minimum(places, sizes[nodes, None] - 1)
        padded = frontier.weighted(statistics, entries)  # (nodes, length, width)
        padded[places >= sizes[nodes, None]] = 0
        sums[nodes] = answers(entries).astype(statistics.dtype).transpose(0, 2, 1) @ padded
    return sums
