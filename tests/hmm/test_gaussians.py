import numpy as np
import pytest
from scipy.special import log_softmax
from scipy.stats import multivariate_normal, norm

from voiceclust.hmm.gaussians import WORST_MISFIT, SharedCovariance, own_variances, phone_misfits
from voiceclust.trees.arrays import sum_by

STATES, EACH = 6, 20_000


@pytest.fixture(scope="module")
def fitted():
    random = np.random.default_rng(0)
    states = np.repeat(range(STATES), EACH)
    points = (
        random.normal(size=(len(states), 3)) @ random.normal(size=(3, 3))
        + random.normal(3, 0.3, (STATES, 3))[states]
    )
    observed = np.column_stack([np.ones(len(points)), points])
    return observed, states, SharedCovariance.fit(sum_by(states, observed, STATES), observed.T @ observed)


def test_misfits_are_those_of_gaussians_with_the_pooled_covariance(fitted):
    observed, _, model = fitted
    by_state = observed[:, 1:].reshape(STATES, EACH, 3)
    pooled = np.mean([np.cov(points.T) for points in by_state], axis=0)
    some = observed[::1000]
    scores = np.column_stack(
        [multivariate_normal(one.mean(axis=0), pooled).logpdf(some[:, 1:]) for one in by_state]
    )
    of_phones = np.exp(log_softmax(scores, axis=1)).reshape(len(some), 2, 3).sum(axis=2)
    assert phone_misfits(some, model) == pytest.approx(np.minimum(-np.log(of_phones), WORST_MISFIT), abs=0.02)


def test_own_variances_give_each_states_log_likelihood(fitted):
    observed, states, model = fitted
    statistics, whitened = model.statistics(observed), observed @ model.whitening
    scores = statistics[:5] @ own_variances(sum_by(states, statistics, STATES)).T
    for state, own in enumerate(whitened.reshape(STATES, EACH, 3)):
        expected = norm(own.mean(axis=0), own.std(axis=0)).logpdf(whitened[:5]).sum(axis=1)
        assert scores[:, state] == pytest.approx(expected, rel=0.002)
