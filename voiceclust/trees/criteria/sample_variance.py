"""Criteria that measure a spread as wagon does, with the sample variance."""

import numpy as np

from voiceclust.trees.arrays import take_like
from voiceclust.trees.criteria.criterion import Criterion

_LAST_RESORT = 1e-6


class _SampleSpread(Criterion):
    """Costs are the plain spread, and a split must lower that. Splits are ranked by the sample spread.

    The sample spread is larger by a power of n / (n - 1), so it leans away from small sides.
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
