"""What a split is scored by. To add a criterion, subclass `Criterion`; gaussian.py has that of state tying."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from voiceclust.errors import VoiceclustError
from voiceclust.trees.arrays import TINY, take_like
from voiceclust.trees.frontier import Frontier
from voiceclust.trees.tally import Answers, node_sums, yes_sums
from voiceclust.trees.threads import in_threads


class Criterion:
    """A subclass passes its statistics to this constructor and defines `cost`. The rest has defaults.

    `statistics` is (table rows, statistics), and its first column is the row's weight. In the methods, `sums`
    has one row for each set of table rows: the sum of their statistics.
    """

    additive = True  # whether a sibling's sums are its parent's minus its own

    def __init__(self, statistics: np.ndarray, searched: int | None = None):
        """Only the first `searched` statistics, if given, are needed to score a question."""
        # `take` copies a whole array that is not in row order, as a data frame's is not, at every call.
        self.statistics = np.ascontiguousarray(statistics)
        self.searched = np.ascontiguousarray(statistics[:, :searched])
        self.width = self.searched.shape[1]

    def cost(self, sums: np.ndarray) -> np.ndarray:
        """Each set's impurity times its weight: (sets,)."""
        raise NotImplementedError

    def value(self, sums: np.ndarray) -> np.ndarray:
        """What a leaf with each set would predict: (sets, any width)."""
        return sums[:, 1:]

    def gain(self, yes: np.ndarray, wholes: np.ndarray, whole: np.ndarray) -> np.ndarray:
        """(questions,): the fall in cost when each row of `yes` is split off from `wholes[whole]`.

        `yes` is (questions, width), `wholes` (nodes, width) and `whole` (questions,).
        """
        return self.cost(wholes)[whole] - self.cost(yes) - self.cost(take_like(wholes, whole, yes) - yes)

    def noise(self, sums: np.ndarray) -> np.ndarray:
        """The gain that rounding errors alone could give in each set: (sets,)."""
        return 1e-10 * np.abs(self.cost(sums))

    def is_pure(self, sums: np.ndarray) -> np.ndarray:
        """Whether it is plain that no question can gain anything in each set: (sets,)."""
        return np.zeros(len(sums), bool)

    # Only a criterion that is not `additive` has to replace the three ways of summing.

    def totals(self, frontier: Frontier) -> np.ndarray:
        """(nodes, statistics): the sums of each node."""
        return node_sums(frontier, self.statistics)

    def tally(self, frontier: Frontier, answers: Answers, questions: int, workers: int = 1) -> np.ndarray:
        """(nodes, questions, width): the sums of each question's yes side at each node."""
        return yes_sums(frontier, self.searched, answers, questions, workers)

    def in_order(self, frontier: Frontier, order: np.ndarray, groups: np.ndarray) -> np.ndarray:
        """Terms for the entries in `order`: (entries, width). Their running sums in a group are a yes side's sums."""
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
        explained = np.einsum("ij,ij->i", linear, linear) / np.maximum(sums[:, 0], TINY)
        return np.maximum(sums[:, -1] - explained, 0)

    def value(self, sums: np.ndarray) -> np.ndarray:
        return sums[:, 1:-1] / np.maximum(sums[:, :1], TINY) + self.centre

    def gain(self, yes: np.ndarray, wholes: np.ndarray, whole: np.ndarray) -> np.ndarray:
        # This form uses how far the yes side's sum lies from its expected sum, so that no large numbers cancel.
        weight, total = yes[:, 0], wholes[:, 0].take(whole)
        means = wholes / np.maximum(wholes[:, :1], TINY)
        if self.width == 2:
            squared = (yes[:, 1] - weight * means[:, 1].take(whole)) ** 2
        else:
            excess = take_like(means, whole, yes)
            excess *= yes[:, :1]
            excess -= yes
            squared = np.einsum("ij,ij->i", excess, excess)
        return squared * total / (weight * (total - weight))

    def noise(self, sums: np.ndarray) -> np.ndarray:
        return 1e-13 * self.cost(sums) + self._noise


_LAST_RESORT = 1e-6


class _SampleSpread(Criterion):
    """The base of wagon's criteria. A split must lower the plain spread, but is ranked by the sample spread.

    The sample spread is larger by a power of n / (n - 1), so it avoids small sides.
    """

    def __init__(self, targets: np.ndarray):
        targets = np.asarray(targets, np.float64).reshape(len(targets), -1)
        self.channels, self.centre = targets.shape[1], targets.mean(axis=0)
        centred = targets - self.centre
        self._scatter = np.einsum("ij,ij->j", centred, centred)
        super().__init__(np.column_stack([np.ones(len(targets)), centred, centred**2]))

    def _correction(self, ratio: np.ndarray) -> np.ndarray:
        return ratio

    def value(self, sums: np.ndarray) -> np.ndarray:
        return sums[:, 1 : 1 + self.channels] / np.maximum(sums[:, :1], 1e-300) + self.centre

    def gain(self, yes: np.ndarray, wholes: np.ndarray, whole: np.ndarray) -> np.ndarray:
        no, cost = take_like(wholes, whole, yes), self.cost(wholes)
        no -= yes
        yes_cost, no_cost = self.cost(yes), self.cost(no)
        is_idle = yes_cost + no_cost >= (cost - self._rounding(wholes)).take(whole)
        before = self._corrected(cost, wholes[:, 0]).take(whole)
        fall = before - self._corrected(yes_cost, yes[:, 0])
        fall -= self._corrected(no_cost, no[:, 0])
        # A real gain that the correction outweighs stays positive, and keeps its rank.
        gains = np.maximum(fall, 0)
        gains += _LAST_RESORT * (2 * before + fall)
        gains[is_idle] = 0
        return gains

    def _corrected(self, costs: np.ndarray, weight: np.ndarray) -> np.ndarray:
        """The costs by the sample spread. Below a weight of 2, n / (n - 1) is held at 2."""
        ratio = weight - 1
        if len(weight) and weight.min() < 2:
            ratio = np.maximum(ratio, weight / 2)
        return costs * self._correction(np.divide(weight, ratio, out=ratio))

    def _rounding(self, sums: np.ndarray) -> np.ndarray:
        """A fall in the plain cost that rounding alone could give."""
        raise NotImplementedError

    def noise(self, sums: np.ndarray) -> np.ndarray:
        return np.zeros(len(sums))


class SampleVariance(_SampleSpread):
    """Weight times variance, of one number."""

    def cost(self, sums: np.ndarray) -> np.ndarray:
        return np.maximum(sums[:, 2] - sums[:, 1] ** 2 / sums[:, 0], 0)

    def _rounding(self, sums: np.ndarray) -> np.ndarray:
        return 1e-13 * sums[:, 2] + 1e-15 * self._scatter[0]


class MeanDeviation(_SampleSpread):
    """Weight times the mean, over a vector's channels, of the standard deviation."""

    def _correction(self, ratio: np.ndarray) -> np.ndarray:
        return np.sqrt(ratio)

    def cost(self, sums: np.ndarray) -> np.ndarray:
        spread = sums[:, 1 + self.channels :] * sums[:, :1]
        spread -= np.square(sums[:, 1 : 1 + self.channels])
        # The floor keeps the rounding in a constant channel, which a root would magnify, out of the cost.
        spread -= 1e-14 * sums[:, :1] * self._scatter
        np.sqrt(np.maximum(spread, 0, out=spread), out=spread)
        return spread @ np.full(self.channels, 1 / self.channels)

    def _rounding(self, sums: np.ndarray) -> np.ndarray:
        return 1e-7 * self.cost(sums)


MAX_REGRESSION_CELLS = 1 << 29


class LeastSquares(Criterion):
    """The summed squared residuals of a line through the node, in units of the target's variance."""

    def __init__(self, regressors: np.ndarray, targets: np.ndarray):
        variables = np.column_stack([regressors, targets]).astype(np.float64)
        variables -= variables.mean(axis=0)
        variables /= np.maximum(variables.std(axis=0), 1e-300)
        variables = np.column_stack([np.ones(len(targets)), variables])
        first, second = np.triu_indices(variables.shape[1])
        if len(targets) * len(first) > MAX_REGRESSION_CELLS:
            raise VoiceclustError(
                f"{len(targets):,} rows of {regressors.shape[1]} regressors pass the limit of {MAX_REGRESSION_CELLS:,} "
                "rows times pairs of regressors; ignore some fields"
            )
        self._places = np.zeros((variables.shape[1],) * 2, np.intp)
        self._places[first, second] = self._places[second, first] = np.arange(len(first))
        super().__init__(variables[:, first] * variables[:, second])

    def cost(self, sums: np.ndarray) -> np.ndarray:
        products = sums[:, self._places]
        inputs, crossed = products[:, :-1, :-1], products[:, :-1, -1:]
        # A slight ridge keeps this solvable, since a regressor is often constant within a node.
        inputs += 1e-9 * sums[:, :1, None] * np.eye(inputs.shape[1])
        explained = (crossed * np.linalg.solve(inputs, crossed)).sum(axis=(1, 2))
        return np.maximum(products[:, -1, -1] - explained, 0)

    def value(self, sums: np.ndarray) -> np.ndarray:
        return sums[:, :0]

    def noise(self, sums: np.ndarray) -> np.ndarray:
        return 1e-8 * (sums[:, 0] + sums[:, -1])


MAX_CLASS_CELLS = 1 << 29


class ClassCriterion(Criterion):
    """The base of criteria for classes coded from 0. Nodes hold each class's weight."""

    def __init__(self, labels: np.ndarray, classes: int):
        if len(labels) * classes > MAX_CLASS_CELLS:
            raise VoiceclustError(
                f"{len(labels):,} rows of {classes:,} classes pass the limit of {MAX_CLASS_CELLS:,} "
                "rows times classes; is the predicted field a number or an identifier?"
            )
        statistics = np.zeros((len(labels), classes + 1))
        self._own_column = labels.astype(np.intp) + 1
        statistics[:, 0] = statistics[np.arange(len(labels)), self._own_column] = 1
        super().__init__(statistics)

    @cached_property
    def _single(self) -> np.ndarray:
        return self.searched.astype(np.float32)

    def totals(self, frontier: Frontier) -> np.ndarray:
        # A row has one class, so counting is cheaper than adding up rows that are mostly zeros.
        cells = frontier.node * self.width + self._own_column.take(frontier.rows)
        sums = np.bincount(cells, frontier.weights, len(frontier) * self.width).astype(np.float64)
        sums = sums.reshape(-1, self.width)
        sums[:, 0] = sums.sum(axis=1)
        return sums

    def tally(self, frontier: Frontier, answers: Answers, questions: int, workers: int = 1) -> np.ndarray:
        # Plain counts are exact in float32, which halves the work.
        statistics = self._single if frontier.weights is None else self.searched
        return yes_sums(frontier, statistics, answers, questions, workers)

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
        # With class weights c and their sum w, the cost is w log w minus the sum of c log c.
        signs = np.full(sums.shape[1], -1.0)
        signs[0] = 1
        return terms @ signs


class Gini(ClassCriterion):
    """Weight times the chance that two rows drawn from the node differ in class."""

    def cost(self, sums: np.ndarray) -> np.ndarray:
        classes = sums[:, 1:]
        return sums[:, 0] - np.einsum("ij,ij->i", classes, classes) / np.maximum(sums[:, 0], TINY)


class Misclassification(ClassCriterion):
    """The weight outside the node's heaviest class."""

    def cost(self, sums: np.ndarray) -> np.ndarray:
        return sums[:, 0] - sums[:, 1:].max(axis=1)


IMPURITIES: dict[str, type[ClassCriterion]] = {
    "gini": Gini,
    "entropy": Entropy,
    "misclassification": Misclassification,
}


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
