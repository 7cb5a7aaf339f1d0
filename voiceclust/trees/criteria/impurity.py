"""CART's impurities for classes, beside entropy."""

import numpy as np

from voiceclust.trees.criteria.additive import ClassCriterion, Entropy

_TINY = np.finfo(float).tiny


class Gini(ClassCriterion):
    """Weight times the chance that two rows drawn from the node differ in class."""

    def cost(self, sums: np.ndarray) -> np.ndarray:
        classes = sums[:, 1:]
        return sums[:, 0] - np.einsum("ij,ij->i", classes, classes) / np.maximum(sums[:, 0], _TINY)


class Misclassification(ClassCriterion):
    """The weight outside the node's heaviest class."""

    def cost(self, sums: np.ndarray) -> np.ndarray:
        return sums[:, 0] - sums[:, 1:].max(axis=1)


IMPURITIES: dict[str, type[ClassCriterion]] = {
    "gini": Gini,
    "entropy": Entropy,
    "misclassification": Misclassification,
}
