import itertools

import lightgbm
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from voiceclust.trees.builder import from_lightgbm, lookup_tree
from voiceclust.trees.prediction import predict
from voiceclust.trees.table import UNKNOWN, Column, Field, Table
from voiceclust.trees.tree import IS, LEAF, LESS, SWITCH, Tree

FIELDS = (Field("many", tuple("abcdefghij")), Field("few", tuple("xyz")), Field("number"))


def table_of(codes):
    return Table(map(Column, FIELDS, codes.T))


def boosted():
    random = np.random.default_rng(0)
    codes = random.integers([0, 0, -4], [10, 3, 5], (3000, 3))
    targets = (
        5 + np.sin(codes[:, 0] * 2) * (codes[:, 1] == 1) + codes[:, 2] / 4 + random.normal(size=3000) / 4
    )
    settings = {"num_threads": 1, "verbose": -1, "min_data_per_group": 10}
    booster = lightgbm.train(settings, lightgbm.Dataset(codes * 1.0, targets, categorical_feature=[0, 1]), 20)
    return booster, from_lightgbm(booster.dump_model(), FIELDS)


def test_lightgbms_trees_predict_as_lightgbm_does():
    booster, trees = boosted()
    joined, roots = Tree.join(trees)
    joined.validate()
    assert set(joined.kind) == {LEAF, LESS, IS, SWITCH}
    codes = np.array(list(itertools.product(range(11), range(3), range(-6, 7))))
    ours = predict(joined, table_of(codes), roots=roots)[:, 0]
    np.testing.assert_allclose(ours, booster.predict(codes * 1.0, num_threads=1))


def test_unknown_values_mix_branches_in_every_tree():
    trees = boosted()[1]
    table = table_of(np.array(list(itertools.product(range(UNKNOWN, 10), range(UNKNOWN, 3), range(3)))))
    one_by_one = sum(predict(tree, table) for tree in trees)
    joined, roots = Tree.join(trees)
    np.testing.assert_allclose(predict(joined, table, roots=roots), one_by_one)


@given(st.dictionaries(st.tuples(st.integers(0, 9), st.integers(0, 2)), st.floats(-9, 9), min_size=1))
def test_a_lookup_tree_is_its_dictionary(entries):
    listed = table_of(np.array([(*key, 0) for key in entries]))
    tree = lookup_tree(listed, ["few", "many"], np.array([*entries.values()]), np.arange(len(entries)) + 1)
    tree.validate()
    keys = list(itertools.product(range(10), range(3)))
    found = predict(tree, table_of(np.array([(*key, 0) for key in keys])))
    assert found[:, 0].tolist() == [entries.get(key, 0) for key in keys]
