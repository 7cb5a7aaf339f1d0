"""C4.5's search and pruning against plain recursive versions of the same rules."""

from math import log2

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from voiceclust import fit_c45
from voiceclust.tabular.dataset import Dataset
from voiceclust.trees.c45 import class_tallies
from voiceclust.trees.c45.gain_ratio import GainRatio
from voiceclust.trees.c45.pessimistic import estimated_errors
from voiceclust.trees.c45.value_groups import _last_leader
from voiceclust.trees.criteria.classes import Entropy
from voiceclust.trees.frontier import Frontier
from voiceclust.trees.prediction import classify
from voiceclust.trees.search.rule import Batch
from voiceclust.trees.table import Column, Table
from voiceclust.trees.tree import ARRAYS, LESS

seeds = st.integers(0, 10**6)


def random_cases(seed, rows=150):
    random = np.random.default_rng(seed)
    gaps = random.random((4, rows)) < random.choice([0, 0.15], (4, 1))
    numbers = random.normal(size=(2, rows)).round(2) * (random.random((2, rows)) < [[1], [0.4]])
    names = random.choice(list("abcde"), (2, rows))
    score = numbers.sum(axis=0) + (names[0] < "c") - (names[1] == "a") + random.normal(size=rows)
    columns = [Column.numeric(f"n{k}", np.where(gaps[k], np.nan, numbers[k])) for k in (0, 1)]
    columns += [Column.categorical(f"c{k}", np.where(gaps[k + 2], None, names[k]).tolist()) for k in (0, 1)]
    return Dataset(Table(columns), np.digitize(score, [-0.5, 1]), classes=("x", "y", "z"))


def entropy(weights):
    return -sum(w / sum(weights) * log2(w / sum(weights)) for w in weights if w > 0)


def naive_score(column, labels, weights):
    known, data, total = column.known, column.data, weights.sum()

    def gain(parts):
        rest = sum(weights[part].sum() * entropy(np.bincount(labels[part], weights[part])) for part in parts)
        return (weights[known].sum() * entropy(np.bincount(labels[known], weights[known])) - rest) / total

    if column.field.values is not None:
        parts, penalty = [data == code for code in np.unique(data[known])], 0
    else:
        least = max(2, min(25, 0.1 * weights[known].sum() / 3))
        cuts = [(data <= cut, data > cut) for cut in np.unique(data[known])]
        cuts = [parts for parts in cuts if min(weights[part].sum() for part in parts) >= least]
        parts, penalty = max(cuts, key=gain), log2(len(cuts)) / total
    return gain(parts) - penalty, entropy([weights[part].sum() for part in [*parts, ~known]])


@given(seeds)
def test_scores_match_a_plain_search(seed):
    data = random_cases(seed, 60)
    weights = np.random.default_rng(seed).uniform(0.5, 2, 60)
    criterion, frontier = Entropy(data.target, 3), Frontier(np.arange(60), weights, np.array([60]))
    batch = Batch(frontier, criterion.totals(frontier), 0, None)
    scores = GainRatio(data.features, data.target, 3).scores(criterion, batch)
    for place, column in enumerate(data.features.columns):
        gain, information = naive_score(column, data.target, weights)
        if gain <= 0:
            assert scores.gain[0, place] == -np.inf
        else:
            assert (scores.gain[0, place], scores.information[0, place]) == pytest.approx((gain, information))


def nested(tree, node=0):
    return [node, [nested(tree, child) for child in tree.children(node)]]


def naive_estimate(tree, shape, data, rows, weights, prune):
    """The estimated errors of `shape`, a nest of the tree's nodes, which pruning changes in place."""
    counts = np.bincount(data.target[rows], weights, 3)
    as_leaf = float(estimated_errors(counts.sum(), counts.sum() - counts.max(), 0.25))
    node, children = shape
    if not children:
        return as_leaf
    column, operand = data.features.columns[tree.column[node]], tree.operand[node]
    cells, known = column.data[rows], column.known[rows]
    branch = cells >= operand if tree.kind[node] == LESS else tree.switches[int(operand) + cells.astype(int)]
    as_tree, sizes = 0, []
    for number, child in enumerate(children):
        own = known & (branch == number)
        sizes.append(round(weights[own].sum(), 8))
        if own.any():
            shared = np.where(own, weights, weights * weights[own].sum() / weights[known].sum())
            as_tree += naive_estimate(tree, child, data, rows[own | ~known], shared[own | ~known], prune)
    if not prune:
        return as_tree
    heaviest = children[max(range(len(children)), key=lambda number: (sizes[number], number))]
    as_branch = naive_estimate(tree, heaviest, data, rows, weights, False)
    if as_leaf <= min(as_tree, as_branch) + 0.1:
        shape[1] = []
        return as_leaf
    if as_branch <= as_tree + 0.1:
        shape[:] = heaviest
        return naive_estimate(tree, shape, data, rows, weights, True)
    return as_tree


def size(shape):
    return 1 + sum(map(size, shape[1]))


def test_pruning_matches_a_plain_recursion():
    raised = 0
    for seed in range(25):
        data = random_cases(seed)
        trial = fit_c45(data).best
        shape = nested(trial.unpruned.tree)
        errors = naive_estimate(trial.unpruned.tree, shape, data, np.arange(150), np.ones(150), True)
        assert (len(trial.pruned.tree), trial.pruned.errors[0]) == (size(shape), pytest.approx(errors))
        raised += sum(decision.outcome == "branch raised" for decision in trial.decisions)
    assert raised > 10


def assert_same(one, other):
    for name in ARRAYS:
        np.testing.assert_allclose(getattr(one, name), getattr(other, name), atol=1e-6)


@pytest.mark.parametrize("subsets", [False, True])
@pytest.mark.parametrize("seed", range(6))
def test_sorted_and_counted_tallies_give_one_tree(monkeypatch, seed, subsets):
    counted = fit_c45(random_cases(seed), subsets=subsets).best.unpruned.tree
    monkeypatch.setattr(class_tallies, "_MAX_COUNTED_VALUES", 1)
    assert_same(counted, fit_c45(random_cases(seed), subsets=subsets).best.unpruned.tree)


@pytest.mark.parametrize("seed", range(6))
def test_weights_act_as_repeated_rows(seed):
    data, counts = random_cases(seed), np.random.default_rng(seed).integers(0, 4, 150)
    weighted = Dataset(data.features, data.target, classes=data.classes, weights=counts.astype(float))
    assert_same(fit_c45(weighted).tree, fit_c45(data.take(np.repeat(np.arange(150), counts))).tree)


def test_workers_do_not_change_the_tree():
    data = random_cases(1, 70_000)
    one, two = (fit_c45(data, min_cases=200, workers=workers).tree for workers in (1, 2))
    assert len(one) > 20
    assert_same(one, two)


@given(st.lists(st.tuples(st.integers(0, 5), st.booleans()), min_size=1, max_size=12))
def test_the_scan_for_the_best_merger(pairs):
    leader = 0
    for place, (value, keeps_gain) in enumerate(pairs):
        if value >= pairs[leader][0] or (keeps_gain and not pairs[leader][1]):
            leader = place
    values, keeps = map(np.array, zip(*pairs, strict=True))
    assert _last_leader(values[None].astype(float), keeps[None]).tolist() == [leader]


@pytest.mark.parametrize("scale", [1e-9, 1, 1e300])
def test_numbers_of_any_size_are_cut(scale):
    labels = np.arange(20) // 10
    data = Dataset(Table([Column.numeric("x", np.arange(20) * scale)]), labels, classes=("a", "b"))
    assert classify(fit_c45(data).tree, data.features).tolist() == labels.tolist()
