"""What a wagon tree predicts, with its criterion, leaves and scores. vectors.py has those that read a track."""

import numpy as np

from voiceclust.formats.festival.wagon_tree import format_number
from voiceclust.formats.files import StrPath
from voiceclust.formats.tables.wagon_table import format_word
from voiceclust.tabular.wagon.inputs import WagonInput
from voiceclust.tabular.wagon.scores import (
    Outcomes,
    Summary,
    class_scores,
    class_summary,
    correlation,
    number_summary,
)
from voiceclust.trees.criteria.classes import Entropy
from voiceclust.trees.criteria.criterion import Criterion
from voiceclust.trees.criteria.pairwise import Pairwise
from voiceclust.trees.criteria.variance import LeastSquares, SampleVariance
from voiceclust.trees.frontier import Frontier

# Which way each measure improves. wagon prints a score so that larger is better.
SIGNS = {"correlation": 1, "correct": 1, "B_NB_F1": 1, "rmse": -1, "entropy": -1, "distance": -1}


class Predictee:
    """What a tree predicts. In the methods, `leaves` groups training rows by leaf, and `tested` any other rows."""

    measures: tuple[str, ...] = ("correlation", "rmse")  # for stepwise; the first is the default

    def criterion(self, rows: np.ndarray) -> Criterion:
        raise NotImplementedError

    def texts(self, leaves: Frontier) -> list[str]:
        """Each leaf as it is written."""
        raise NotImplementedError

    def losses(self, leaves: Frontier, tested: Frontier) -> np.ndarray:
        """How badly each tested row is predicted."""
        raise NotImplementedError

    def summary(self, leaves: Frontier, tested: Frontier) -> Summary:
        raise NotImplementedError

    def score(self, leaves: Frontier, tested: Frontier, measure: str) -> float:
        return SIGNS[measure] * self.summary(leaves, tested).scores[measure]


def leaf_weights(leaves: Frontier) -> np.ndarray:
    if leaves.weights is None:
        return leaves.sizes * 1.0
    return np.bincount(leaves.node, leaves.weights, len(leaves))


def leaf_means(leaves: Frontier, values: np.ndarray) -> np.ndarray:
    """The mean in each leaf of `values`, which has a row of channels for each entry."""
    sums, filled = np.zeros((len(leaves), values.shape[1])), np.flatnonzero(leaves.sizes)
    weighted = values if leaves.weights is None else values * leaves.weights[:, None]
    sums[filled] = np.add.reduceat(weighted, leaves.starts[filled], dtype=np.float64)
    return sums / np.maximum(leaf_weights(leaves), 1e-300)[:, None]


def leaf_moments(leaves: Frontier, values: np.ndarray, lone: float) -> tuple[np.ndarray, np.ndarray]:
    """Means and sample standard deviations. A leaf of one row has none of the latter, and gets `lone`."""
    means, weights = leaf_means(leaves, values), leaf_weights(leaves)[:, None]
    variances = leaf_means(leaves, (values - means[leaves.node]) ** 2)
    deviations = np.sqrt(variances * weights / np.maximum(weights - 1, weights / 2))
    deviations[deviations < 1e-12 * np.abs(means)] = 0
    deviations[leaves.sizes == 1] = lone
    return means, deviations


class Numbers(Predictee):
    """`targets` has a row of channels for each row of the dataset."""

    def __init__(self, targets: np.ndarray):
        self.targets = targets

    def criterion(self, rows: np.ndarray) -> Criterion:
        return SampleVariance(self.targets[rows])

    def texts(self, leaves: Frontier) -> list[str]:
        means, deviations = leaf_moments(leaves, self.targets[leaves.rows], 0)
        pairs = zip(deviations[:, 0].tolist(), means[:, 0].tolist(), strict=True)
        return [f"({deviation:g} {format_number(mean)})" for deviation, mean in pairs]

    def predictions(self, leaves: Frontier, tested: Frontier) -> np.ndarray:
        return leaf_means(leaves, self.targets.take(leaves.rows, axis=0)).take(tested.node, axis=0)

    def losses(self, leaves: Frontier, tested: Frontier) -> np.ndarray:
        return ((self.predictions(leaves, tested) - self.targets[tested.rows]) ** 2).sum(axis=1)

    def summary(self, leaves: Frontier, tested: Frontier) -> Summary:
        return number_summary(self.predictions(leaves, tested), self.targets[tested.rows], tested.weights)


class LinearModels(Numbers):
    """wagon's `ols`: each leaf is a linear model of all the float features."""

    def __init__(self, inputs: WagonInput):
        super().__init__(inputs.data.target[:, None])
        columns = [column for column in inputs.data.features.columns if column.field.values is None]
        self._names = ["Intercept", *(format_word(column.field.name) for column in columns)]
        self._inputs = np.column_stack([np.ones(len(self.targets)), *(column.data for column in columns)])

    def criterion(self, rows: np.ndarray) -> Criterion:
        return LeastSquares(self._inputs[rows, 1:], self.targets[rows])

    def _coefficients(self, leaves: Frontier) -> np.ndarray:
        values = np.column_stack([self._inputs[leaves.rows, 1:], self.targets[leaves.rows]])
        means = leaf_means(leaves, values)
        values = values - means[leaves.node]
        values[np.abs(values) < 1e-12 * np.abs(means[leaves.node])] = 0
        if leaves.weights is not None:
            values *= np.sqrt(leaves.weights)[:, None]
        slopes = np.zeros((len(leaves), values.shape[1] - 1))
        for leaf, part in enumerate(np.split(values, leaves.starts[1:])):
            if len(part) > 1 and slopes.size:
                scale = np.maximum(np.abs(part[:, :-1]).max(axis=0), 1e-300)
                slopes[leaf] = np.linalg.lstsq(part[:, :-1] / scale, part[:, -1], rcond=1e-6)[0]
                slopes[leaf] *= (scale > 1e-300) / scale
        return np.column_stack([means[:, -1] - (slopes * means[:, :-1]).sum(axis=1), slopes])

    def predictions(self, leaves: Frontier, tested: Frontier) -> np.ndarray:
        terms = self._coefficients(leaves)[tested.node] * self._inputs[tested.rows]
        return terms.sum(axis=1, keepdims=True)

    def texts(self, leaves: Frontier) -> list[str]:
        texts = []
        for leaf, coefficients in enumerate(self._coefficients(leaves)):
            one = leaves.take(np.array([leaf]))
            fit = correlation(self._inputs[one.rows] @ coefficients, self.targets[one.rows, 0], one.weights)
            terms = (f"({name} {value:.9g})" for name, value in zip(self._names, coefficients, strict=True))
            texts.append(f"(({' '.join(terms)}) {fit:g})")
        return texts


class Classes(Predictee):
    def __init__(self, inputs: WagonInput):
        self.names, self.labels = inputs.data.classes or (), inputs.data.target.astype(np.intp)
        self.measures = ("correct", "entropy", "B_NB_F1") if "B" in self.names else ("correct", "entropy")
        # Leaves do not list the classes that only the test set has.
        self._listed = len(inputs.files[0].rows.classes or ())

    def criterion(self, rows: np.ndarray) -> Criterion:
        labels = self.labels[rows]
        present = np.bincount(labels) > 0
        return Entropy((np.cumsum(present) - 1)[labels], int(present.sum()))

    def probabilities(self, leaves: Frontier) -> np.ndarray:
        cells = leaves.node * len(self.names) + self.labels[leaves.rows]
        counts = np.bincount(cells, leaves.weights, len(leaves) * len(self.names)).reshape(len(leaves), -1)
        return counts / np.maximum(counts.sum(axis=1, keepdims=True), 1e-300)

    def texts(self, leaves: Frontier) -> list[str]:
        words, probabilities = list(map(format_word, self.names[: self._listed])), self.probabilities(leaves)
        absent, texts = [f"({word} 0)" for word in words], []
        for shares in probabilities:
            pairs = absent.copy()
            for code in shares.nonzero()[0].tolist():
                pairs[code] = f"({words[code]} {shares[code]:g})"
            texts.append(f"({' '.join(pairs)} {words[shares.argmax()]})")
        return texts

    def losses(self, leaves: Frontier, tested: Frontier) -> np.ndarray:
        """Brier's score: unlike a count of errors it sees probabilities, and unlike entropy it is bounded."""
        probabilities = self.probabilities(leaves)
        probability = probabilities[tested.node, self.labels[tested.rows]]
        return 1 - 2 * probability + (probabilities**2).sum(axis=1)[tested.node]

    def _outcomes(self, leaves: Frontier, tested: Frontier) -> Outcomes:
        probabilities, actual = self.probabilities(leaves), self.labels[tested.rows]
        predicted = probabilities.argmax(axis=1)[tested.node]
        return Outcomes(predicted, actual, probabilities[tested.node, actual], tested.weights)

    def summary(self, leaves: Frontier, tested: Frontier) -> Summary:
        return class_summary(self.names, self._outcomes(leaves, tested))

    def score(self, leaves: Frontier, tested: Frontier, measure: str) -> float:
        scores = class_scores(self.names, self._outcomes(leaves, tested))
        return -scores["perplexity"] if measure == "entropy" else scores[measure]


_BLOCK_CELLS = 1 << 20


class UnitLists(Predictee):
    """wagon's `cluster`: the field numbers the rows of a distance matrix, and each leaf lists its units."""

    measures = ("distance",)

    def __init__(self, inputs: WagonInput, matrix: StrPath | np.ndarray):
        from voiceclust.formats.festival.est_header import source_name
        from voiceclust.formats.festival.est_matrix import read_matrix

        self._distances = read_matrix(matrix, "distmatrix")
        self._units = inputs.indices(len(self._distances), source_name(matrix, "distmatrix"))

    def criterion(self, rows: np.ndarray) -> Criterion:
        return Pairwise(self._distances, self._units[rows])

    def _by_leaf(self, frontier: Frontier) -> list[np.ndarray]:
        return np.split(self._units[frontier.rows], frontier.starts[1:])

    def _mean_distances(self, units: np.ndarray, members: np.ndarray, power: int = 1) -> np.ndarray:
        """From each of `units` to the members other than itself."""
        means, step = np.zeros(len(units)), max(_BLOCK_CELLS // max(len(members), 1), 1)
        for start in range(0, len(units), step):
            some = units[start : start + step, None]
            sums = (self._distances[some, members].astype(np.float64) ** power).sum(axis=1)
            means[start : start + step] = sums / np.maximum((some != members).sum(axis=1), 1)
        return means

    def texts(self, leaves: Frontier) -> list[str]:
        texts = []
        for members in self._by_leaf(leaves):
            means = self._mean_distances(members, members)
            pairs = map("({} {:g})".format, members.tolist(), means.tolist())
            texts.append(f"(({' '.join(pairs)}) {means.mean():g})")
        return texts

    def losses(self, leaves: Frontier, tested: Frontier) -> np.ndarray:
        return np.concatenate(list(map(self._mean_distances, self._by_leaf(tested), self._by_leaf(leaves))))

    def score(self, leaves: Frontier, tested: Frontier, measure: str) -> float:
        return -float(np.average(self.losses(leaves, tested), weights=tested.weights))

    def summary(self, leaves: Frontier, tested: Frontier) -> Summary:
        """wagon's three figures, which compare each tested unit with its leaf's own members."""
        inside, ranks, deviations, distances = 0, 0, 0.0, 0.0
        for members, units in zip(self._by_leaf(leaves), self._by_leaf(tested), strict=True):
            if not len(units):
                continue
            own, means = self._mean_distances(members, members), self._mean_distances(units, members)
            pairs = len(members) * (len(members) - 1) / 2
            variance = max(self._mean_distances(members, members, 2).mean() - own.mean() ** 2, 0)
            spread = (variance * pairs / (pairs - 1)) ** 0.5 if pairs > 1 else 0
            offsets = np.abs(means - own.mean())
            inside += int((means < own.max()).sum())
            own_offsets = np.sort(np.abs(own - own.mean()))
            ranks += len(units) + int(own_offsets.searchsorted(offsets, "right").sum())
            deviations += offsets.sum() / spread if spread else 0
            distances += means.sum()
        count = len(tested.rows)
        line = (
            f"Right cluster {inside} ({100 * inside // count}%) "
            f"mean ranking {ranks / count:g} mean distance {deviations / count:g}"
        )
        return Summary({"distance": float(distances / count), "right_cluster": inside / count}, line)
