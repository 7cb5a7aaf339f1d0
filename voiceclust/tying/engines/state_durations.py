"""How many frames each state lasts. `pdfs` is (phones, 2 * states): the states' means, then their variances."""

import numpy as np

_MOST_FRAMES = 1 << 30  # keeps a damaged voice's lengths within integers


def likeliest_durations(pdfs: np.ndarray) -> np.ndarray:
    """(phones, states), rounded as hts_engine rounds them."""
    means, _ = np.split(pdfs, 2, axis=1)
    return np.floor(means + 0.5).clip(1, _MOST_FRAMES).astype(np.intp)


def durations_within(pdfs: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """(phones, states), adding up to each phone's length in frames. States that vary most give way most.

    >>> durations_within(np.array([[2.0, 4.0, 1.0, 3.0]]), np.array([10])).tolist()
    [[3, 7]]
    """
    means, variances = np.split(pdfs.astype(np.float64), 2, axis=1)
    variances = np.maximum(variances, 1e-6)
    spare = (lengths - means.sum(axis=1)) / variances.sum(axis=1)
    ends = np.maximum(means + spare[:, None] * variances, 1).cumsum(axis=1)
    ends *= lengths[:, None] / ends[:, -1:]  # a phone shorter than its states drops some
    return np.diff(np.rint(ends).astype(np.intp), axis=1, prepend=0)
