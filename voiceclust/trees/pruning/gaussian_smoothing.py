"""Gaussian trees that generalise: nodes lean on their ancestors, by as much as held-out data say."""

from dataclasses import replace

import numpy as np

from voiceclust.trees.arrays import sum_by
from voiceclust.trees.criteria.gaussian import Gaussian, Streams
from voiceclust.trees.grower import grow
from voiceclust.trees.pruning.shrinkage import shrink
from voiceclust.trees.routing import route
from voiceclust.trees.search.yes_no import BestAnswer
from voiceclust.trees.tree import Tree

_LEAST_SHARE = 1e-3
_VARIANCE_CAUTION = 3  # a variance needs this many times the evidence that a mean does
# Thresholds as multiples of the description length. Below the last, trees double in size for little gain.
_FACTORS = np.array([8, 5, 3, 2, 1.4, 1, 0.7, 0.5, 0.35])
_STRENGTHS = (0, 10, 30, 100, 300, 1000, 3000)


def back_off(tree: Tree, streams: Streams) -> Tree:
    """Add one observation of its parent to each node, so that one with no voiced data has usable Gaussians."""
    value, size = tree.value.copy(), streams.size
    counts = np.column_stack([tree.weight, tree.weight[:, None] * value[:, 2 * size :]])
    counts = counts[:, [*streams.count_column, *streams.count_column, *[0] * (streams.counts - 1)]]
    for nodes in tree.levels()[1:]:
        above = value[tree.parent[nodes]]
        value[nodes] = above + (value[nodes] - above) * counts[nodes] / (counts[nodes] + 1)
    value[:, 2 * size :] = value[:, 2 * size :].clip(_LEAST_SHARE, 1 - _LEAST_SHARE)
    return replace(tree, value=value)


def shrink_gaussians(tree: Tree, streams: Streams, strength: float) -> Tree:
    """`shrink` for means and voiced shares and, more strongly, for log variances."""
    variances, value = slice(streams.size, 2 * streams.size), shrink(tree, strength).value
    logs = replace(tree, value=np.log(tree.value[:, variances]))
    value[:, variances] = np.exp(shrink(logs, _VARIANCE_CAUTION * strength).value)
    return replace(tree, value=value)


def grow_cross_validated(
    search: BestAnswer, criterion: Gaussian, statistics: np.ndarray, fold: np.ndarray, workers: int | None
) -> Tree:
    """Grow a tree with the threshold and the shrinkage under which held-out folds are most likely.

    Each fold's tree chooses its own questions. Scoring one tree's splits on all folds would be cheaper, but it
    flatters questions that were picked, among a thousand, with the held-out data in view.
    """
    streams, thresholds = criterion.streams, criterion.description_length() * _FACTORS
    likelihood, is_seen = np.zeros((len(thresholds), len(_STRENGTHS))), statistics[:, 0] > 0
    search.min_gain = thresholds[-1]
    for number in range(fold.max() + 1):
        held, rest = fold == number, np.flatnonzero(is_seen & (fold != number))
        if not len(rest):
            continue
        tree = back_off(grow(search, criterion, rows=rest, workers=workers), streams)
        sums = tree.sum_upward(sum_by(route(tree, search.table)[held], statistics[held], len(tree)))
        is_leaf = _leaves_at(tree, thresholds)
        for place, strength in enumerate(_STRENGTHS):
            parameters = shrink_gaussians(tree, streams, strength).value
            likelihood[:, place] += is_leaf @ streams.log_likelihood(sums, parameters)
    threshold, strength = divmod(int(likelihood.argmax()), len(_STRENGTHS))
    search.min_gain = thresholds[threshold]
    tree = grow(search, criterion, rows=np.flatnonzero(is_seen), workers=workers)
    return shrink_gaussians(back_off(tree, streams), streams, _STRENGTHS[strength])


def _leaves_at(tree: Tree, thresholds: np.ndarray) -> np.ndarray:
    """For each threshold, which nodes would have been the leaves."""
    weakest = tree.gain.copy()
    for nodes in tree.levels()[1:]:
        weakest[nodes] = np.minimum(weakest[nodes], weakest[tree.parent[nodes]])
    above = np.append(np.inf, weakest[tree.parent[1:]])
    return (above > thresholds[:, None]) & (weakest <= thresholds[:, None])
