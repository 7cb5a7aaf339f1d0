"""The criterion for a matrix of distances between the rows."""

from collections.abc import Iterator

import numpy as np

from voiceclust.trees.criteria.criterion import Criterion
from voiceclust.trees.frontier import Frontier
from voiceclust.trees.tally import Answers
from voiceclust.trees.threads import in_threads

_BLOCK_CELLS = 1 << 20
_SCATTERED_COST = 16  # fetching one cell costs as much as copying this many with their row


class Pairwise(Criterion):
    """A node costs its summed pair distances over its size: on squared Euclidean distances, its variance.

    `distances` is symmetric with a zero diagonal, and may be memory-mapped; `units` is each table row's row
    in it. The statistics of a set are its weight, its distances to the whole node, and its distances to
    itself. Nodes hold the mean distance between two members.
    """

    additive = False

    def __init__(self, distances: np.ndarray, units: np.ndarray | None = None):
        self.distances = distances
        self.units = np.arange(len(distances)) if units is None else units
        self._type = np.result_type(distances.dtype, np.float32)
        super().__init__(np.ones((len(self.units), 3)))

    def cost(self, sums: np.ndarray) -> np.ndarray:
        return sums[:, 2] / (2 * sums[:, 0])

    def value(self, sums: np.ndarray) -> np.ndarray:
        pairs = sums[:, :1] * (sums[:, :1] - 1)
        return np.divide(sums[:, 2:], pairs, out=np.zeros_like(pairs), where=pairs > 0)

    def gain(self, yes: np.ndarray, wholes: np.ndarray, whole: np.ndarray) -> np.ndarray:
        total = wholes[whole]
        # The no side's distances to itself are the whole's, less the yes side's to the whole, both ways round.
        no_cost = (total[:, 2] - 2 * yes[:, 1] + yes[:, 2]) / (2 * (total[:, 0] - yes[:, 0]))
        return self.cost(total) - self.cost(yes) - no_cost

    def noise(self, sums: np.ndarray) -> np.ndarray:
        return 32 * np.finfo(self._type).eps * self.cost(sums)

    def totals(self, frontier: Frontier) -> np.ndarray:
        sums = np.zeros((len(frontier), 3))
        for node, entries in enumerate(_entries(frontier)):
            units, weights = self._members(frontier, entries)
            within = weights @ self.summed_distances(units, weights)
            sums[node] = weights.sum(), within, within
        return sums

    def summed_distances(self, units: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Each of `units`' weighted distances to all of them."""
        return np.concatenate([self._block(units, rows) @ weights for rows in _row_blocks(len(units))])

    def tally(self, frontier: Frontier, answers: Answers, questions: int, workers: int = 1) -> np.ndarray:
        sums = np.zeros((len(frontier), questions, 3))
        for node, entries in enumerate(_entries(frontier)):
            units, weights = self._members(frontier, entries)
            yes = answers(entries)
            varied = np.flatnonzero(yes.any(axis=0) & ~yes.all(axis=0))
            sides = yes[:, varied].astype(self._type) * weights[:, None].astype(self._type)
            sums[node, varied, 0] = weights @ yes[:, varied]
            sums[node, varied, 1:] = self._side_sums(units, weights, sides, workers)
        return sums

    def _side_sums(
        self, units: np.ndarray, weights: np.ndarray, sides: np.ndarray, workers: int
    ) -> np.ndarray:
        def block_sums(rows: slice) -> np.ndarray:
            to_side = (self._block(units, rows) @ sides).astype(np.float64)
            return np.column_stack([weights[rows] @ to_side, (to_side * sides[rows]).sum(axis=0)])

        return np.sum(list(in_threads(block_sums, _row_blocks(len(units)), workers)), axis=0)

    def in_order(self, frontier: Frontier, order: np.ndarray, groups: np.ndarray) -> np.ndarray:
        statistics = np.zeros((len(order), 3))
        for places in _entries(frontier):
            units, weights = self._members(frontier, order[places])
            group = groups[places]
            statistics[places, 0] = weights
            for rows in _row_blocks(len(units)):
                block = self._block(units, rows)
                earlier = (places < places[rows, None]) & (group == group[rows, None])
                statistics[places[rows], 1] = weights[rows] * (block @ weights)
                statistics[places[rows], 2] = 2 * weights[rows] * ((block * earlier) @ weights)
        return statistics

    def _members(self, frontier: Frontier, entries: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        weights = np.ones(len(entries)) if frontier.weights is None else frontier.weights[entries]
        return self.units[frontier.rows[entries]], weights

    def _block(self, units: np.ndarray, rows: slice) -> np.ndarray:
        if _SCATTERED_COST * len(units) < len(self.distances):
            return self.distances[units[rows, None], units]
        return self.distances[units[rows]].take(units, axis=1)  # whole rows copy faster than scattered cells


def _entries(frontier: Frontier) -> Iterator[np.ndarray]:
    return map(np.arange, frontier.starts, frontier.starts + frontier.sizes)


def _row_blocks(size: int) -> list[slice]:
    step = max(_BLOCK_CELLS // size, 64)
    return [slice(start, start + step) for start in range(0, size, step)]
