"""The search, on costs that are only tables of random numbers."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from voiceclust.synthesis.concatenation.search import BEAM, Candidates, cheapest_path


def search(terms, joins, continues, handicaps):
    """`terms` is (names, slots, candidates), and `joins` is (slots, candidates, candidates)."""

    def candidates_for(slot, before):
        places = (
            {} if before is None else {number: place for place, number in enumerate(before.numbers.tolist())}
        )
        follows = np.array([places.get(number, -1) for number in continues[slot].tolist()])
        return Candidates(np.arange(terms.shape[2]), handicaps[slot], follows)

    costs = {
        name: lambda slot, numbers, own=own: own[slot, numbers] for name, own in zip("ab", terms, strict=True)
    }
    return cheapest_path(
        range(terms.shape[1]),
        candidates_for,
        costs,
        lambda slot, numbers, before: joins[slot][np.ix_(numbers, before.numbers)],
    )


def problem(seed, slots, width):
    random = np.random.default_rng(seed)
    return (
        random.random((2, slots, width)),
        2 * random.random((slots, width, width)),
        random.integers(-1, width, (slots, width)),
    )


def costs_of(path, terms, joins, continues):
    steps = zip(itertools.count(), [None, *path], path)
    return [
        {
            "a": terms[0, slot, own],
            "b": terms[1, slot, own],
            "join": 0 if before in (None, continues[slot, own]) else joins[slot, own, before],
        }
        for slot, before, own in steps
    ]


def cheapest(options, *tables):
    return min(
        itertools.product(*options),
        key=lambda path: sum(sum(one.values()) for one in costs_of(path, *tables)),
    )


@given(st.integers(0, 10**6), st.integers(1, 4), st.integers(1, 4))
def test_the_path_and_its_costs_are_those_of_brute_force(seed, slots, width):
    tables = problem(seed, slots, width)
    path, best = search(*tables, np.zeros((slots, width))), cheapest([range(width)] * slots, *tables)
    assert tuple(choice.number for choice in path) == best
    assert [choice.costs for choice in path] == [pytest.approx(one) for one in costs_of(best, *tables)]


@pytest.mark.parametrize("seed", range(5))
def test_a_full_beam_keeps_the_candidates_with_the_least_cost_and_handicap(seed):
    tables, handicaps = problem(seed, 2, 3 * BEAM), 5 * np.random.default_rng(seed + 9).random((2, 3 * BEAM))
    kept = np.argsort(tables[0].sum(axis=0) + handicaps)[:, :BEAM].tolist()
    assert tuple(choice.number for choice in search(*tables, handicaps)) == cheapest(kept, *tables)
