import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from voiceclust.trees.criteria.variance import LeastSquares, MeanDeviation, SampleVariance, Variance
from voiceclust.trees.grower import grow
from voiceclust.trees.pruning import merge_agreeing, prune_by_loss
from voiceclust.trees.routing import Members, route
from voiceclust.trees.search.best_question import BestQuestion
from voiceclust.trees.stepwise import Regrowth
from voiceclust.trees.table import Column, Table

seeds = st.integers(0, 10**6)


def random_table(random, rows):
    return Table([
        Column.categorical("few", random.choice(list("abc"), rows).tolist()),
        Column.numeric("small", random.integers(0, 6, rows).astype(np.float32)),
        Column.categorical("many", random.integers(0, 20, rows).astype(str).tolist()),
        Column.numeric("real", random.normal(size=rows).astype(np.float32)),
    ])  # fmt: skip


@settings(max_examples=30)
@given(seeds, st.sampled_from(["number", "vector", "line"]))
def test_the_first_split_is_the_best_by_brute_force(seed, kind):
    random = np.random.default_rng(seed)
    table, y = random_table(random, 80), random.normal(size=(80, 3)) * [1, 5, 0.1] + 100
    x = np.column_stack([np.ones(80), table["small"].data, table["real"].data])
    criterion, cost = {
        "number": (SampleVariance(y[:, 0]), lambda rows: rows.sum() * y[rows, 0].var(ddof=1)),
        "vector": (MeanDeviation(y), lambda rows: rows.sum() * y[rows].std(axis=0, ddof=1).mean()),
        "line": (
            LeastSquares(x[:, 1:], y[:, 0]),
            lambda rows: ((x[rows] @ np.linalg.lstsq(x[rows], y[rows, 0])[0] - y[rows, 0]) ** 2).sum(),
        ),
    }[kind]
    sides = [c.data == v if c.field.values else c.data < v for c in table.columns for v in set(c.data)]
    best = min(cost(yes) + cost(~yes) for yes in sides if 8 <= yes.sum() <= 72)
    yes = route(grow(BestQuestion(table, min_leaf=8, max_depth=1), criterion), table) == 1
    assert cost(yes) + cost(~yes) == pytest.approx(best, rel=1e-6)


@pytest.mark.parametrize("criterion", [SampleVariance, MeanDeviation])
def test_identical_sides_are_not_split(criterion):
    table = Table([Column.categorical("s", list("aaabbb"))])
    assert len(grow(BestQuestion(table), criterion(np.array([0.1, 0.7, 0.3, 0.3, 0.1, 0.7])))) == 1
    assert len(grow(BestQuestion(table), criterion(np.full(6, 0.1)))) == 1


def test_a_column_keeps_its_questions_when_its_twin_is_switched_off():
    search = BestQuestion(Table([Column.categorical(name, list("aabb")) for name in "xy"]))
    search.columns[0] = False
    assert grow(search, Variance(np.array([0, 0, 1, 1]))).importance() == {"y": 1}


@settings(max_examples=25)
@given(seeds, st.sets(st.integers(0, 3), max_size=3), st.sampled_from([0, 10]), st.booleans())
def test_regrowth_gives_the_leaves_of_whole_trees(seed, chosen, steps, weighted):
    random = np.random.default_rng(seed)
    table, y = random_table(random, 400), random.normal(size=400)
    train, weights = table.take(slice(300)), random.integers(1, 4, 300) * 1.0 if weighted else None

    def search(table):
        return BestQuestion(table, min_leaf=25, steps=steps)

    trials = Regrowth(
        train, table.take(slice(300, None)), search, lambda rows: SampleVariance(y[rows]), weights=weights
    )
    others = sorted({0, 1, 2, 3} - chosen)
    tried = {column: np.concatenate(leaves) for column, *leaves in trials(sorted(chosen), others)}
    assert sorted(tried) == others
    for column, leaves in tried.items():
        names = [table.names[number] for number in [*sorted(chosen), column]]
        whole = route(grow(search(train.select(names)), SampleVariance(y[:300]), weights=weights), table)
        assert len(set(zip(whole, leaves, strict=True))) == len(set(whole)) == len(set(leaves))


@given(seeds)
def test_pruning_finds_the_subtree_of_least_loss(seed):
    random = np.random.default_rng(seed)
    table = random_table(random, 60)
    tree = grow(BestQuestion(table, min_leaf=4), Variance(random.normal(size=60)))
    losses = tree.weight * random.uniform(0.5, 1, len(tree))
    tree.value[:, 0] = losses

    def least(node):
        return min(losses[node], sum(map(least, tree.children(node))) or np.inf)

    pruned = prune_by_loss(tree, losses)
    assert pruned.value[pruned.is_leaf].sum() == pytest.approx(least(0))
    assert len(merge_agreeing(tree, np.zeros(len(tree)))) == 1
    assert len(merge_agreeing(tree, np.arange(len(tree)))) == len(tree)
    leaves = route(tree, table)
    for node in range(len(tree)):
        below = np.flatnonzero(np.isin(leaves, np.concatenate(tree.levels(node))))
        assert sorted(Members(tree, leaves).at(np.array([node])).rows) == below.tolist()


def test_threads_grow_the_same_tree_from_halved_batches(monkeypatch):
    random = np.random.default_rng(0)
    search, criterion = (
        BestQuestion(random_table(random, 3000), min_leaf=20),
        Variance(random.normal(size=3000)),
    )
    whole = grow(search, criterion, workers=1)
    monkeypatch.setattr("voiceclust.trees.grower._BATCH_ROWS", 200)
    halved = grow(search, criterion, workers=3)
    assert np.array_equal(whole.operand, halved.operand) and np.array_equal(whole.weight, halved.weight)
