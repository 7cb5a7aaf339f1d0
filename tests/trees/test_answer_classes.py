import numpy as np
import pytest

from voiceclust.trees.criteria.criterion import Criterion
from voiceclust.trees.frontier import Frontier
from voiceclust.trees.search.yes_no import AnswerClasses


@pytest.mark.parametrize("is_weighted", [False, True])
def test_the_tally_is_the_plain_sum_of_each_yes_side(is_weighted):
    random, count = np.random.default_rng(0), 9000
    # Runs of questions about fields of 2 to 300 values.
    fields = [
        (random.random((values, 21)) < 0.3)[random.integers(values, size=count)] for values in (2, 40, 300, 9)
    ]
    answers, statistics = np.hstack(fields), random.normal(size=(count, 3))
    rows, weights = random.permutation(count), random.random(count) if is_weighted else np.ones(count)
    nodes = Frontier(rows, weights if is_weighted else None, np.array([500, count - 500]))
    classes = AnswerClasses(np.packbits(answers, axis=1))
    alone, threaded = (classes.tally(Criterion(statistics), nodes, 1, workers) for workers in (1, 2))
    expected = answers[rows[500:]].T @ (statistics[rows] * weights[:, None])[500:]
    np.testing.assert_allclose(alone[: len(expected)], expected, atol=1e-9)
    assert np.array_equal(alone, threaded)
