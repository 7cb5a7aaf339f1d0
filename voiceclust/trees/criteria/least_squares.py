"""The criterion for trees with a linear model in each leaf."""

import numpy as np

from voiceclust.errors import VoiceclustError
from voiceclust.trees.criteria.criterion import Criterion

MAX_CELLS = 1 << 29


class LeastSquares(Criterion):
    """The summed squared residuals of a line through the node, in units of the target's variance."""

    def __init__(self, regressors: np.ndarray, targets: np.ndarray):
        variables = np.column_stack([regressors, targets]).astype(np.float64)
        variables -= variables.mean(axis=0)
        variables /= np.maximum(variables.std(axis=0), 1e-300)
        variables = np.column_stack([np.ones(len(targets)), variables])
        first, second = np.triu_indices(variables.shape[1])
        if len(targets) * len(first) > MAX_CELLS:
            raise VoiceclustError(
                f"{len(targets):,} rows of {regressors.shape[1]} regressors pass the limit of {MAX_CELLS:,} "
                "rows times pairs of regressors; ignore some fields"
            )
        self._places = np.zeros((variables.shape[1],) * 2, np.intp)
        self._places[first, second] = self._places[second, first] = np.arange(len(first))
        super().__init__(variables[:, first] * variables[:, second])

    def cost(self, sums: np.ndarray) -> np.ndarray:
        products = sums[:, self._places]
        inputs, crossed = products[:, :-1, :-1], products[:, :-1, -1:]
        # A slight ridge, since a regressor is often constant within a node.
        inputs += 1e-9 * sums[:, :1, None] * np.eye(inputs.shape[1])
        explained = (crossed * np.linalg.solve(inputs, crossed)).sum(axis=(1, 2))
        return np.maximum(products[:, -1, -1] - explained, 0)

    def value(self, sums: np.ndarray) -> np.ndarray:
        return sums[:, :0]

    def noise(self, sums: np.ndarray) -> np.ndarray:
        return 1e-8 * (sums[:, 0] + sums[:, -1])
