from itertools import combinations

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from voiceclust.tying.passes import best_durations


@given(st.integers(0, 10**6), st.integers(2, 5), st.lists(st.integers(0, 4), min_size=1, max_size=4))
def test_each_phone_is_divided_as_trying_every_way_would(seed, states, spare_frames):
    lengths = states + np.array(spare_frames)
    scores = np.random.default_rng(seed).normal(size=(lengths.sum(), states))
    expected = []
    for own in np.split(scores, np.cumsum(lengths)[:-1]):
        ways = [np.diff([0, *cuts, len(own)]) for cuts in combinations(range(1, len(own)), states - 1)]
        totals = [own[range(len(own)), np.repeat(range(states), way)].sum() for way in ways]
        expected.append(ways[np.argmax(totals)].tolist())
    assert best_durations(scores, lengths).tolist() == expected
