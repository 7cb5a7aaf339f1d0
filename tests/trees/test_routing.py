"""Routing, sums and members on joined trees, against a plain recursion."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from voiceclust.trees.builder import TreeBuilder, graft
from voiceclust.trees.c45.gain_ratio import GainRatio
from voiceclust.trees.criteria.classes import Entropy
from voiceclust.trees.grower import grow
from voiceclust.trees.prediction import predict
from voiceclust.trees.routing import Members, route, spread
from voiceclust.trees.search.best_question import BestQuestion
from voiceclust.trees.table import Column, Field, Table
from voiceclust.trees.tree import IS, LESS, Tree

seeds = st.integers(0, 10_000)


def table_of(random, rows, phones="aeit", unknown=0.0):
    names = [None if random.random() < unknown else str(random.choice(list(phones))) for _ in range(rows)]
    numbers = np.where(random.random(rows) < unknown, np.nan, random.integers(0, 9, rows))
    return Table([Column.categorical("phone", names), Column.numeric("place", numbers)])


def joined_trees(random):
    """A binary tree, one with many branches, and a lone leaf."""
    table, labels = table_of(random, 80), random.integers(0, 3, 80)
    searches = BestQuestion(table), GainRatio(table, labels, 3), BestQuestion(table, max_depth=0)
    return Tree.join([grow(search, Entropy(labels, 3)) for search in searches])


def shares_by_recursion(tree, node, cells, unseen_is_unknown):
    if tree.is_leaf[node]:
        return {node: 1.0}
    cell, children = cells[tree.column[node]], tree.children(node)
    if tree.kind[node] == LESS:
        branch = None if np.isnan(cell) else int(cell >= tree.operand[node])
    else:
        branch = next((b for b in range(len(children)) if cell in tree.branch_values(node, b)), None)
        if branch is None and cell is not None and tree.kind[node] == IS and not unseen_is_unknown:
            branch = 1
    if branch is not None:
        return shares_by_recursion(tree, children[branch], cells, unseen_is_unknown)
    return {
        leaf: share * tree.weight[child] / tree.weight[node]
        for child in children
        for leaf, share in shares_by_recursion(tree, child, cells, unseen_is_unknown).items()
        if tree.weight[child]
    }


@given(seeds, st.booleans())
def test_spread_shares_rows_out_as_a_recursion_does(seed, unseen_is_unknown):
    random = np.random.default_rng(seed)
    (tree, roots), table = joined_trees(random), table_of(random, 20, "aeitz", unknown=0.3)
    starts = random.choice(roots, len(table))
    coded = table.conform(tree.fields, unseen_is_unknown=unseen_is_unknown)
    rows, leaves, shares = spread(tree, coded, roots=starts)
    assert (np.diff(rows) >= 0).all()
    for row, cells in enumerate(zip(*(column.decoded() for column in table.columns), strict=True)):
        expected = shares_by_recursion(tree, starts[row], cells, unseen_is_unknown)
        assert dict(zip(leaves[rows == row], shares[rows == row], strict=True)) == pytest.approx(expected)


@given(seeds)
def test_members_and_sums_cover_every_root(seed):
    random = np.random.default_rng(seed)
    tree, _ = joined_trees(random)
    leaves, points = random.choice(np.flatnonzero(tree.is_leaf), 60), random.normal(size=(60, 2))
    at_leaves = np.zeros((len(tree), 2))
    np.add.at(at_leaves, leaves, points)
    members, sums = Members(tree, leaves), tree.sum_upward(at_leaves)
    for node in range(len(tree)):
        rows = np.flatnonzero(np.isin(leaves, [below for below, _ in tree.preorder(node)]))
        assert sorted(members.of(node)) == rows.tolist()
        assert sums[node] == pytest.approx(points[rows].sum(axis=0))


def test_a_grafted_tree_takes_the_place_of_a_leaf():
    fields, top, below = [Field("phone", tuple("aeit")), Field("place")], TreeBuilder(), TreeBuilder()
    top.less(1, 5)
    below.among(0, [0, 2])
    for builder, values in (top, (1, 2)), (below, (3, 4)):
        for value in values:
            builder.leaf(value=[value])
    tree = graft(top.tree(fields), {2: below.tree(fields)})
    tree.validate()
    table = Table([Column.categorical("phone", list("aaeiz")), Column.numeric("place", [0, 9, 9, 9, 9])])
    assert predict(tree, table).ravel().tolist() == [1, 3, 4, 3, 4]
    assert route(tree, table).tolist() == [1, 3, 4, 3, 4]
