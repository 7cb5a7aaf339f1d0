from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from voiceclust.estimators import TreeClassifier, TreeRegressor
from voiceclust.trees.criteria.classes import Misclassification
from voiceclust.trees.pruning import one_standard_error, pruning_path


def numeric_table(seed, rows=400):
    random = np.random.default_rng(seed)
    features = random.normal(size=(rows, 5)).astype(np.float32)
    score = features[:, 0] * features[:, 1] + features[:, 2] + random.normal(size=rows)
    return features, score, random.uniform(1, 2, rows)  # the weights leave no two gains tied


@pytest.mark.parametrize("criterion", ["squared_error", "gini", "entropy"])
@pytest.mark.parametrize("seed", range(5))
def test_paths_equal_scikit_learns(criterion, seed):
    features, target, weights = numeric_table(seed)
    if criterion == "squared_error":
        ours, theirs = TreeRegressor(), DecisionTreeRegressor(random_state=0)
    else:
        target = np.digitize(target, [-0.5, 0.7])
        ours, theirs = (
            TreeClassifier(criterion=criterion),
            DecisionTreeClassifier(criterion=criterion, random_state=0),
        )
    path, wanted = (tree.cost_complexity_pruning_path(features, target, weights) for tree in (ours, theirs))
    assert len(path.ccp_alphas) > 20
    first = (wanted.ccp_alphas < 1e-14).sum() - 1  # with weights, rounding makes it split some pure nodes
    np.testing.assert_allclose(path.ccp_alphas, wanted.ccp_alphas[first:], rtol=1e-6, atol=1e-12)
    np.testing.assert_allclose(path.impurities, wanted.impurities[first:], rtol=1e-6, atol=1e-12)
    alpha = path.ccp_alphas[-12:-10].mean()
    for tree in (ours, theirs):
        tree.set_params(ccp_alpha=alpha).fit(features, target, weights)
    assert ours.get_n_leaves() == theirs.get_n_leaves() == path.leaves[-12]


def every_subtree(tree, node=0):
    """(cost, leaves) of each way to prune."""
    below = product(*(every_subtree(tree, child) for child in tree.children(node)))
    return [(tree.cost[node], 1), *(tuple(map(sum, zip(*parts, strict=True))) for parts in below if parts)]


@given(st.integers(0, 1000), st.sampled_from(["gini", "misclassification"]))
def test_each_subtree_of_the_path_is_the_best_in_its_range(seed, criterion):
    features, target, _ = numeric_table(seed, 60)
    tree = TreeClassifier(criterion=criterion, max_depth=4).fit(features, target > 0).tree_
    path, subtrees = pruning_path(tree), np.array(every_subtree(tree))
    alphas = np.minimum(path.typical_alphas(), 10)
    for alpha, impurity, leaves in zip(alphas, path.impurities, path.leaves, strict=True):
        assert impurity + alpha * leaves == pytest.approx((subtrees @ [1 / 60, alpha]).min())
    assert [path.pruned(alpha).is_leaf.sum() for alpha in path.alphas] == path.leaves.tolist()
    assert path.sum_over_leaves(tree.cost / 60, alphas) == pytest.approx(path.impurities)


def test_the_one_standard_error_rule():
    errors, spreads = np.array([0.30, 0.20, 0.22, 0.26, 0.5]), np.array([0.1, 0.03, 0.1, 0.1, 0.1])
    assert (one_standard_error(errors, spreads), one_standard_error(errors, spreads, 0)) == (2, 1)


def test_misclassification_counts_the_minority():
    criterion = Misclassification(np.array([0, 1, 2]), 3)
    assert criterion.cost(np.array([[10.0, 2, 5, 3]])).tolist() == [5]
