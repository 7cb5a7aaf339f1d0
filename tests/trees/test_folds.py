import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from voiceclust.errors import VoiceclustError
from voiceclust.trees.folds import folds

labels = st.lists(st.sampled_from("abcdefgh"), min_size=8, max_size=80).map(np.array)


@given(labels, st.integers(2, 8), st.integers(0, 99))
def test_strata_are_dealt_evenly(strata, k, seed):
    fold = folds(len(strata), k, seed=seed, strata=strata)
    for chosen in [fold, *(fold[strata == label] for label in set(strata))]:
        assert np.ptp(np.bincount(chosen, minlength=k)) <= 1


@given(labels.filter(lambda groups: len(set(groups)) >= 3), st.integers(0, 99))
def test_groups_stay_whole(groups, seed):
    fold = folds(len(groups), 3, seed=seed, groups=groups)
    assert set(fold) == {0, 1, 2}
    assert all(len(set(fold[groups == label])) == 1 for label in set(groups))


@pytest.mark.parametrize("groups", [None, np.arange(500) // 5])
def test_the_seed_decides(groups):
    first, again, other = (folds(500, 5, seed=seed, groups=groups).tolist() for seed in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize(
    ("rows", "k", "groups", "cause"),
    [
        (3, 4, None, "at least 4 rows"),
        (4, 3, list("aabb"), "at least 3 groups"),
        (4, 1, None, "at least 2 folds"),
    ],
)
def test_impossible_folds_are_refused(rows, k, groups, cause):
    with pytest.raises(VoiceclustError, match=cause):
        folds(rows, k, seed=0, groups=groups)
