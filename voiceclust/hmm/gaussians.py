"""A Gaussian for each state, from sums of observations. An observation's first column is 1."""

from dataclasses import dataclass

import numpy as np

from voiceclust.hmm.observations import STATES_A_PHONE
from voiceclust.trees.gaussian import Streams

_RIDGE = 1e-5  # keeps a covariance invertible where a channel never changes
_DOUBT_OF_MEAN = 1  # A state's mean is smoothed with so many observations of the global mean.
_DOUBT_OF_VARIANCE = 50  # Its variance is smoothed with so many of the usual variance.
_LEAST_VARIANCE = 1e-3  # The floor is this share of the usual variance.
WORST_MISFIT = 10.0  # A misfit is capped, so that one click cannot outweigh a wrong phone.
_STEPS_AT_ONCE = 4096  # Scoring in blocks keeps the memory small for an hour's recording.
_LEAST_LOG_ODDS = -30  # smaller numbers slow float32 down, and change nothing


@dataclass(frozen=True, eq=False)
class SharedCovariance:
    """States that differ only in their means. Few examples suffice, and scoring is one product.

    `observed @ whitening` has the mean 0, and within a state independent channels of variance 1.
    `observed @ coefficients.T` is each state's log likelihood, but for a term that all states share.
    """

    whitening: np.ndarray  # (width, width - 1)
    coefficients: np.ndarray  # (states, width)

    @classmethod
    def fit(cls, sums: np.ndarray, products: np.ndarray) -> "SharedCovariance":
        """`sums` is (states, width), each state's observations added up, and `products` is `x.T @ x` of all.

        >>> observed = np.array([[1, 0.0], [1, 2], [1, 10], [1, 12]])
        >>> model = SharedCovariance.fit(np.array([[2, 2.0], [2, 22]]), observed.T @ observed)
        >>> (observed @ model.coefficients.T).argmax(axis=1).tolist()
        [0, 0, 1, 1]
        """
        counts, totals = sums[:, :1], sums[:, 1:]
        between = totals.T @ (totals / np.maximum(counts, _RIDGE))
        covariance = (products[1:, 1:] - between) / counts.sum()
        variances, axes = np.linalg.eigh(covariance)
        scaled_axes = axes / np.sqrt(np.maximum(variances, 0) + _RIDGE)
        centre = totals.sum(axis=0) / counts.sum()
        whitening = np.vstack([-centre @ scaled_axes, scaled_axes])
        means = sums @ whitening / (counts + _DOUBT_OF_MEAN)
        # Of the channels that are as good for this, take those along which the states' means are independent.
        # Then a diagonal Gaussian suits them too.
        rotation = np.linalg.eigh(means.T @ (counts * means))[1][:, ::-1]
        whitening, means = whitening @ rotation, means @ rotation
        coefficients = means @ whitening.T
        coefficients[:, 0] -= (means**2).sum(axis=1) / 2
        return cls(whitening.astype(np.float32), coefficients.astype(np.float32))

    def statistics(self, observed: np.ndarray) -> np.ndarray:
        """Each observation as `Streams` lays statistics out: a 1, the whitened channels, and their squares."""
        whitened = observed @ self.whitening
        return np.hstack([observed[:, :1], whitened, whitened**2])


def own_variances(statistics: np.ndarray) -> np.ndarray:
    """Coefficients for states with variances of their own, from each one's summed `SharedCovariance.statistics`.

    An observation's statistics times a state's coefficients is its log likelihood there.
    """
    channels = statistics.shape[1] // 2
    streams = Streams((channels,), (False,), floor=np.full(channels, _LEAST_VARIANCE))
    counts = statistics[:, :1]
    means, variances = np.hsplit(streams.estimate(statistics), 2)
    means *= counts / (counts + _DOUBT_OF_MEAN)
    variances = (counts * variances + _DOUBT_OF_VARIANCE) / (counts + _DOUBT_OF_VARIANCE)
    return streams.coefficients(np.hstack([means, variances])).astype(np.float32)


def phone_misfits(observed: np.ndarray, model: SharedCovariance) -> np.ndarray:
    """Minus the log probability of each phone, given the step alone: (steps, phones).

    The model has the states of one phone after another.
    """
    phones = len(model.coefficients) // STATES_A_PHONE
    # All first states, then all second ones: adding whole blocks is much quicker than adding neighbours.
    by_position = model.coefficients.reshape(phones, STATES_A_PHONE, -1).swapaxes(0, 1)
    coefficients = by_position.reshape(model.coefficients.shape)
    blocks = []
    for start in range(0, len(observed), _STEPS_AT_ONCE):
        scores = coefficients @ observed[start : start + _STEPS_AT_ONCE].T
        odds = np.exp(np.maximum(scores - scores.max(axis=0), _LEAST_LOG_ODDS))
        odds = odds.reshape(STATES_A_PHONE, phones, -1).sum(axis=0)
        blocks.append(np.minimum(np.log(odds.sum(axis=0) / odds), WORST_MISFIT).T)
    return np.ascontiguousarray(np.concatenate(blocks))
