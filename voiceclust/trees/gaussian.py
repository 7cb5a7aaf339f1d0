"""The likelihood of diagonal Gaussians, from occupancy statistics: the criterion of HMM state tying."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from voiceclust.trees.criteria.criterion import Criterion

_LOG_TWO_PI = float(np.log(2 * np.pi))
_EMPTY = 1e-9  # a smaller occupancy is only a rounding error


@dataclass(frozen=True, eq=False)
class Streams:
    """Independent streams, end to end, each one diagonal Gaussian.

    A multi-space stream, such as log F0, is present (voiced) only part of the time. A row of statistics is
    the occupancy, each multi-space stream's voiced occupancy, the sums, and the sums of squares. A row of
    parameters is the means, the variances, and each multi-space stream's voiced share.
    """

    widths: tuple[int, ...]
    multi_space: tuple[bool, ...]
    floor: np.ndarray  # the least variance in each dimension
    weights: tuple[float, ...] | None = None  # of each stream's log likelihood

    @cached_property
    def size(self) -> int:
        return sum(self.widths)

    @cached_property
    def counts(self) -> int:
        """How many columns of statistics are occupancies."""
        return 1 + sum(self.multi_space)

    @cached_property
    def count_column(self) -> np.ndarray:
        """For each dimension, the column that holds its occupancy."""
        return np.repeat(np.cumsum(self.multi_space) * np.array(self.multi_space), self.widths)

    @property
    def free_parameters(self) -> int:
        return 2 * self.size + self.counts - 1

    @cached_property
    def dimension_weights(self) -> np.ndarray:
        return np.repeat(self.weights or np.ones(len(self.widths)), self.widths).astype(np.float64)

    @cached_property
    def space_weights(self) -> np.ndarray:
        return np.array(self.weights or np.ones(len(self.widths)), np.float64)[np.array(self.multi_space)]

    def parts(self, statistics: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each dimension's occupancy (one column if they all agree), sum and sum of squares."""
        count = statistics[:, :1] if self.counts == 1 else statistics[:, self.count_column]
        return count, statistics[:, self.counts : -self.size], statistics[:, -self.size :]

    def statistics(self, occupancy: np.ndarray, parameters: np.ndarray) -> np.ndarray:
        """What data of this occupancy, with these means, variances and shares, would add up to."""
        statistics = np.empty((len(occupancy), self.counts + 2 * self.size))
        statistics[:, 0] = occupancy
        statistics[:, 1 : self.counts] = statistics[:, :1] * parameters[:, 2 * self.size :]
        count, sums, squares = self.parts(statistics)
        np.multiply(count, parameters[:, : self.size], out=sums)
        np.multiply(sums, parameters[:, : self.size], out=squares)
        squares += count * parameters[:, self.size : 2 * self.size]
        return statistics

    def estimate(self, statistics: np.ndarray) -> np.ndarray:
        """The most likely parameters, with floored variances."""
        count, sums, squares = self.parts(statistics)
        scale = np.where(count > _EMPTY, 1 / np.maximum(count, _EMPTY), 0)
        mean = sums * scale
        shares = statistics[:, 1 : self.counts] / np.maximum(statistics[:, :1], _EMPTY)
        return np.hstack([mean, np.maximum(squares * scale - mean**2, self.floor), shares.clip(0, 1)])

    def coefficients(self, parameters: np.ndarray) -> np.ndarray:
        """The log likelihood of any data under a row of parameters is its statistics times these."""
        mean, variance = parameters[:, : self.size], parameters[:, self.size : 2 * self.size]
        precision = self.dimension_weights / variance
        constant = self.dimension_weights * (_LOG_TWO_PI + np.log(variance)) + mean**2 * precision
        per_count = -constant / 2 @ (self.count_column[:, None] == np.arange(self.counts))
        voiced, unvoiced = self.log_shares(parameters[:, 2 * self.size :])
        per_count[:, 0] += unvoiced.sum(axis=1)
        per_count[:, 1:] += voiced - unvoiced
        return np.hstack([per_count, mean * precision, -precision / 2])

    def log_likelihood(self, statistics: np.ndarray, parameters: np.ndarray) -> np.ndarray:
        """The log likelihood of each row's data under its parameters, which may have been fitted to other data."""
        return np.einsum("ij,ij->i", statistics, self.coefficients(parameters))

    def log_shares(self, shares: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The weighted log likelihood of a voiced frame's being voiced, and of an unvoiced one's not."""
        voiced = np.log(np.maximum(shares, 1e-30)) * self.space_weights
        unvoiced = np.log(np.maximum(1 - shares, 1e-30)) * self.space_weights
        return voiced, unvoiced


class Gaussian(Criterion):
    """Minus the log likelihood of a node's data under its own Gaussians. Nodes hold the parameters.

    As in HHEd, each frame and dimension costs (1 + ln 2πv) / 2 even where the variance v is floored.
    """

    def __init__(self, streams: Streams, statistics: np.ndarray):
        # The data are centred, so that variances do not come from the difference of two large numbers.
        self.streams, centred = streams, np.array(statistics, np.float64)
        self._centre = streams.estimate(centred.sum(axis=0, keepdims=True))[0, : streams.size]
        count, sums, squares = streams.parts(centred)
        squares -= self._centre * sums
        sums -= self._centre * count
        squares -= self._centre * sums
        super().__init__(centred)

    def cost(self, sums: np.ndarray) -> np.ndarray:
        streams = self.streams
        count, linear, squares = streams.parts(sums)
        scale = 1 / np.maximum(count, _EMPTY)
        terms = linear * scale
        terms *= linear
        np.subtract(squares, terms, out=terms)
        terms *= scale
        np.log(np.maximum(terms, streams.floor, out=terms), out=terms)
        if streams.counts == 1:
            weights = streams.dimension_weights
            return (terms @ weights + (1 + _LOG_TWO_PI) * weights.sum()) * sums[:, 0] / 2
        terms += 1 + _LOG_TWO_PI
        terms *= count
        voiced = sums[:, 1 : streams.counts]
        if_voiced, if_not = streams.log_shares(voiced / np.maximum(sums[:, :1], _EMPTY))
        voicing = (voiced * if_voiced + (sums[:, :1] - voiced) * if_not).sum(axis=1)
        return terms @ streams.dimension_weights / 2 - voicing

    def value(self, sums: np.ndarray) -> np.ndarray:
        parameters = self.streams.estimate(sums)
        parameters[:, : self.streams.size] += self._centre
        return parameters

    def noise(self, sums: np.ndarray) -> np.ndarray:
        return 1e-8 * self.streams.size * sums[:, 0]

    def description_length(self) -> float:
        """What one more leaf costs under the minimum description length principle."""
        return self.streams.free_parameters / 2 * float(np.log(max(self.statistics[:, 0].sum(), 1)))
