"""How unlike each phone a tick sounds, which tells labels and transcripts that fit from those that do not."""

import numpy as np

from voiceclust.hmm.gaussians import SharedCovariance
from voiceclust.hmm.ticks import STATES_A_PHONE

WORST_MISFIT = 10.0  # so that one click cannot outweigh a wrong phone
_TICKS_AT_ONCE = 4096  # so that an hour's recording needs little memory
_LEAST_LOG_ODDS = -30  # smaller numbers slow float32 down, and change nothing


def phone_misfits(observed: np.ndarray, model: SharedCovariance) -> np.ndarray:
    """Minus the log probability of each phone, given the tick alone: (ticks, phones).

    The model has the states of one phone after another.
    """
    phones = len(model.coefficients) // STATES_A_PHONE
    # All first states, then all second ones: adding whole blocks is much quicker than adding neighbours.
    by_position = model.coefficients.reshape(phones, STATES_A_PHONE, -1).swapaxes(0, 1)
    coefficients = by_position.reshape(model.coefficients.shape)
    blocks = []
    for start in range(0, len(observed), _TICKS_AT_ONCE):
        scores = coefficients @ observed[start : start + _TICKS_AT_ONCE].T
        odds = np.exp(np.maximum(scores - scores.max(axis=0), _LEAST_LOG_ODDS))
        odds = odds.reshape(STATES_A_PHONE, phones, -1).sum(axis=0)
        blocks.append(np.minimum(np.log(odds.sum(axis=0) / odds), WORST_MISFIT).T)
    return np.ascontiguousarray(np.concatenate(blocks))
