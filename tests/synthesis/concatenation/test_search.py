"""The search, on costs that are only tables of random numbers."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from voiceclust.synthesis.concatenation.search import BEAM, Lattice, cheapest_path


def problem(seed, sizes):
    """A lattice, the cost of a join between any two of its candidates, and each slot's candidates."""
    random, firsts = np.random.default_rng(seed), np.cumsum([0, *sizes])
    options = [range(first, stop) for first, stop in itertools.pairwise(firsts)]
    continuations = np.full(firsts[-1], -1)
    for earlier, later in itertools.pairwise(options):
        count = random.integers(min(len(earlier), len(later)) + 1)
        continuations[random.permutation(earlier)[:count]] = random.permutation(later)[:count]
    slots = np.repeat(np.arange(len(sizes)), sizes)
    lattice = Lattice(slots, random.random(firsts[-1]), continuations, np.ones(len(sizes) - 1))
    return lattice, 2 * random.random((firsts[-1], firsts[-1])), options


def search(lattice, joins):
    return cheapest_path(lattice, lambda kept: joins[kept[:-1, :, None], kept[1:, None, :]])


@given(st.integers(0, 10**6), st.lists(st.integers(1, 4), min_size=1, max_size=5))
def test_the_path_and_its_joins_are_those_of_brute_force(seed, sizes):
    lattice, joins, options = problem(seed, sizes)

    def paid(path):
        return [0, *(joins[a, b] * (lattice.continuations[a] != b) for a, b in itertools.pairwise(path))]

    best = min(
        itertools.product(*options), key=lambda path: sum(paid(path)) + lattice.costs[list(path)].sum()
    )
    path, paid_joins = search(lattice, joins)
    assert tuple(path) == best and paid_joins == pytest.approx(paid(best))


@pytest.mark.parametrize("seed", range(5))
def test_a_full_beam_keeps_a_dear_candidate_that_lies_between_cheap_ones(seed):
    lattice, joins, options = problem(seed, [10 * BEAM] * 5)
    run = [own[7] for own in options]
    lattice.continuations[:] = -1
    lattice.continuations[run[:-1]] = run[1:]
    lattice.costs[run] = [0, 0, 1.5, 0, 0]  # The middle one is the dearest of its slot.
    assert search(lattice, joins + 1)[0].tolist() == run
