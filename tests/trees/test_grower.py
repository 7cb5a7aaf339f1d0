import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from voiceclust import VoiceclustError
from voiceclust.trees.criteria.classes import Entropy
from voiceclust.trees.criteria.pairwise import Pairwise
from voiceclust.trees.criteria.variance import Variance
from voiceclust.trees.grower import grow
from voiceclust.trees.pruning import keep_best_splits, shrink
from voiceclust.trees.routing import route, spread
from voiceclust.trees.search.best_question import BestQuestion
from voiceclust.trees.table import Column, Field, Table
from voiceclust.trees.tree import ARRAYS, Tree

seeds = st.integers(0, 10_000)


def random_table(random, rows):
    phones = Field("phone", tuple("aeiptk"), {"vowel": tuple("aei"), "front": tuple("eit")})
    is_rare = random.random(rows) < 0.9
    return Table([
        Column(phones, random.integers(0, 6, rows).astype(np.int8)),
        Column.numeric("position", random.integers(-3, 9, rows).astype(np.int8)),
        Column.numeric("real", random.normal(size=rows)),
        Column.categorical("flag", list(random.choice(["0", "1"], rows))),
        Column.categorical("word", [f"w{n}" for n in random.integers(0, 4 * rows, rows) * is_rare]),
    ])  # fmt: skip


def every_question(table, rows, steps):
    for column in table.columns:
        cells = column.decoded()[rows]
        if column.field.values is not None:
            yield from (cells == value for value in set(cells))
            yield from (np.isin(cells, members) for members in column.field.classes.values())
        elif steps:
            low, high = float(cells.min()), float(cells.max())
            yield from (cells < low + (high - low) * (step / steps) for step in range(1, steps + 1))
        else:
            yield from (cells < value for value in set(cells))


def members(tree, table):
    at_leaves = np.zeros((len(tree), len(table)), int)
    at_leaves[route(tree, table), np.arange(len(table))] = 1
    return [np.flatnonzero(row) for row in tree.sum_upward(at_leaves)]


def problem(kind, random, rows):
    points = random.normal(size=(rows, 1 if kind == "number" else 3))
    if kind == "class":
        labels = random.integers(0, 3, rows)

        def entropy(chosen):
            counts = np.unique(labels[chosen], return_counts=True)[1]
            return -(counts * np.log2(counts / counts.sum())).sum()

        return Entropy(labels, 3), entropy
    if kind == "matrix":
        distances = np.abs(points[:, None] - points).sum(axis=2)
        return Pairwise(distances), lambda chosen: distances[np.ix_(chosen, chosen)].sum() / 2 / len(chosen)
    return Variance(points), lambda chosen: ((points[chosen] - points[chosen].mean(axis=0)) ** 2).sum()


@given(seeds, st.sampled_from(["number", "vector", "class", "matrix"]), st.sampled_from([30, 90, 220]),
       st.integers(4, 12), st.sampled_from([0, 4]), st.sampled_from([0, 8]), st.sampled_from([0, 2.0]))  # fmt: skip
def test_every_node_matches_a_brute_force_search(seed, kind, rows, min_leaf, balance, steps, min_gain):
    random = np.random.default_rng(seed)
    table, (criterion, cost) = random_table(random, rows), problem(kind, random, rows)
    search = BestQuestion(table, min_leaf=min_leaf, balance=balance, steps=steps, min_gain=min_gain)
    tree = grow(search, criterion)
    held = members(tree, table)
    for node, chosen in enumerate(held):
        least = max(min_leaf, len(chosen) // balance if balance else 0)
        gains = [
            cost(chosen) - cost(chosen[yes]) - cost(chosen[~yes])
            for yes in every_question(table, chosen, steps)
            if least <= yes.sum() <= len(chosen) - least
        ]
        best = max(gains, default=0)
        assert (tree.weight[node], tree.cost[node]) == pytest.approx((len(chosen), cost(chosen)), abs=1e-8)
        if tree.is_leaf[node]:
            assert best <= min_gain + 1e-8
        else:
            achieved = cost(chosen) - sum(cost(held[child]) for child in tree.children(node))
            assert (achieved, tree.gain[node]) == pytest.approx((best, best))


@given(seeds)
def test_pairwise_equals_vector_on_squared_euclidean_distances(seed):
    random = np.random.default_rng(seed)
    table, points, weights = (
        random_table(random, 200),
        random.normal(size=(200, 4)),
        random.integers(1, 4, 200),
    )
    search = BestQuestion(table, min_leaf=8)
    by_vector = grow(search, Variance(points), weights=weights)
    by_matrix = grow(search, Pairwise(((points[:, None] - points) ** 2).sum(axis=2)), weights=weights)
    assert np.array_equal(route(by_vector, table), route(by_matrix, table))
    assert by_matrix.cost == pytest.approx(by_vector.cost)


@given(seeds)
def test_weights_equal_repeated_rows(seed):
    random = np.random.default_rng(seed)
    table, targets, counts = random_table(random, 100), random.normal(size=100), random.integers(0, 4, 100)
    weighted = grow(BestQuestion(table, min_leaf=5), Variance(targets), weights=counts)
    rows = np.repeat(np.arange(100), counts)
    repeated = grow(BestQuestion(table.take(rows), min_leaf=5), Variance(targets[rows]))
    seen = table.take(rows)
    assert weighted.value[route(weighted, seen)] == pytest.approx(repeated.value[route(repeated, seen)])


def test_the_number_of_workers_changes_nothing():
    random = np.random.default_rng(0)
    table, criterion = random_table(random, 40_000), Variance(random.normal(size=(40_000, 8)))
    search = BestQuestion(table, min_leaf=50, dropout=0.2)
    one, three = grow(search, criterion, workers=1), grow(search, criterion, workers=3)
    assert len(one) > 500
    assert all(np.array_equal(getattr(one, name), getattr(three, name)) for name in ARRAYS)


@pytest.mark.parametrize("distinct", [4, 200])
def test_unknown_values_descend_both_branches_by_weight(distinct):
    numbers = np.append(np.arange(200) * distinct // 200, [np.nan] * 20)
    targets = np.array([0.0] * 50 + [10.0] * 150 + [4.0] * 20)
    table = Table([Column.numeric("x", numbers)])
    tree = grow(BestQuestion(table, max_depth=1), Variance(targets))
    assert tree.weight.tolist() == [220, 55, 165]
    assert tree.gain[0] == pytest.approx(200 * np.var(targets[:200]))
    assert route(tree, table)[-1] == 0
    rows, leaves, shares = spread(tree, table)
    assert dict(zip(leaves[rows == 219], shares[rows == 219], strict=True)) == {1: 0.25, 2: 0.75}


def test_a_row_of_unknowns_keeps_its_weight_but_reaches_few_leaves():
    table = Table([Column.numeric("x", np.append(np.arange(2048.0), np.nan))])
    tree = grow(BestQuestion(table), Variance(np.append(np.arange(2048.0), 0)))
    weights = tree.weight[tree.is_leaf]
    assert weights.sum() == pytest.approx(2049)
    assert 50 < (weights > 1.0001).sum() <= 200


def test_an_unseen_value_answers_no_or_stops():
    tree = grow(
        BestQuestion(Table([Column.categorical("p", list("aabb"))])), Variance(np.array([1, 1, 5, 5]))
    )
    new = Table([Column.categorical("p", ["z", "a", None])])
    assert route(tree, new).tolist() == [2, 1, 0]
    assert route(tree, new, unseen_is_unknown=True).tolist() == [0, 1, 0]


def test_a_constant_target_is_not_split_and_a_large_offset_hides_nothing():
    table = Table([Column.numeric("x", np.arange(500.0))])
    assert len(grow(BestQuestion(table), Variance(np.full(500, 0.1)))) == 1
    assert len(grow(BestQuestion(table), Variance(1e9 + 0.001 * (np.arange(500) > 99)))) == 3


def test_thresholds_separate_neighbouring_float32_values():
    numbers = np.array([1e6, np.nextafter(np.float32(1e6), np.float32(2e6))], np.float32)
    tree = grow(BestQuestion(Table([Column.numeric("x", numbers)])), Variance(np.array([0, 1])))
    assert (numbers < np.float32(tree.operand[0])).tolist() == [True, False]


def test_joined_trees_route_as_they_did_apart():
    random = np.random.default_rng(1)
    table = random_table(random, 300)
    trees = [grow(BestQuestion(table, min_leaf=9), Variance(random.normal(size=300))) for _ in range(3)]
    joined, roots = Tree.join(trees)
    stops = route(joined, table, roots=np.broadcast_to(roots, (300, 3)))
    assert np.array_equal(stops - roots, np.column_stack([route(tree, table) for tree in trees]))


def test_best_splits_and_shrinkage():
    table = Table([Column.numeric("x", np.arange(4))])
    tree = grow(BestQuestion(table), Variance(np.array([0, 2, 100, 110])))
    small, _ = keep_best_splits(tree, 2)
    assert small.value[route(small, table), 0].tolist() == [1, 1, 100, 110]
    assert shrink(tree, 4).value[route(tree, table)[3], 0] == pytest.approx(53 + 52 / 2 + 5 / 3)


def test_no_rows_is_an_error():
    with pytest.raises(VoiceclustError, match="positive weight"):
        grow(BestQuestion(Table([], 2)), Variance(np.ones(2)), weights=np.zeros(2))
