"""How a whole phone's point tells of each of its halves, so that one tree a phone can rank halves too."""

import numpy as np

from voiceclust.signal.embedding import PARTS

HALF_DIMENSIONS = 20

# What each of the embedding's parts counts in a first half. A second half mirrors it, so the two add up to the whole.
_PART_WEIGHTS = (1, 1, 0.5, 0, 0)
_DURATION_WEIGHT = 0.5
_PITCH_WEIGHT = 1.0
_RIDGE = 1e-3


def half_axes(points: np.ndarray, embedding: np.ndarray) -> np.ndarray:
    """(2, dimensions, HALF_DIMENSIONS): times these, points' distances become those of their first or second halves.

    `points` is (units, dimensions), under any distance. `embedding` is the same units' standard one, which is
    PARTS mean frames and then the duration.
    """
    products = (points.T @ points).astype(np.float64)
    moments = points.T @ (embedding - embedding.mean(axis=0))
    to_embedding = np.linalg.solve(products + _RIDGE * np.eye(len(products)), moments)
    channels = np.ones((embedding.shape[1] - 1) // PARTS)
    channels[-1] = _PITCH_WEIGHT
    axes = []
    for part_weights in (_PART_WEIGHTS, _PART_WEIGHTS[::-1]):
        weights = np.append(np.outer(part_weights, channels), _DURATION_WEIGHT)
        to_half = to_embedding[:, weights > 0] * np.sqrt(weights[weights > 0])
        widest = np.linalg.eigh(to_half.T @ products @ to_half)[1][:, : -HALF_DIMENSIONS - 1 : -1]
        axes.append(to_half @ widest)
    return np.array(axes, np.float16)
