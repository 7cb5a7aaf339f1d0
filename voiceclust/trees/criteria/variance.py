"""Least squares: the criterion for numbers and vectors."""

import numpy as np

from voiceclust.trees.arrays import TINY, take_like
from voiceclust.trees.criteria.criterion import Criterion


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
            sums[:, -1] - np.einsum("ij,ij->i", linear, linear) / np.maximum(sums[:, 0], TINY), 0
        )

    def value(self, sums: np.ndarray) -> np.ndarray:
        return sums[:, 1:-1] / np.maximum(sums[:, :1], TINY) + self.centre

    def gain(self, yes: np.ndarray, wholes: np.ndarray, whole: np.ndarray) -> np.ndarray:
        # Written with the yes side's excess over its share, so that nothing large cancels.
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
