"""One tree of z-scores, with its size and its shrinkage chosen by cross-validation."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from voiceclust.durations.additive import fit_terms
from voiceclust.durations.examples import Examples
from voiceclust.durations.phone_lengths import LARGEST_Z, PhoneLengths
from voiceclust.executor import Executor
from voiceclust.trees.criteria.variance import Variance
from voiceclust.trees.grower import grow
from voiceclust.trees.pruning import PruningPath, pruning_path, shrink
from voiceclust.trees.routing import route
from voiceclust.trees.search.best_question import BestQuestion
from voiceclust.trees.tree import Tree

# Cross-validation tries these strengths of shrinkage, and these alphas of cost-complexity pruning.
_STRENGTHS = (0, 3, 6, 12, 25, 50, 100, 200, 400, 800)
_ALPHAS = np.append(0, np.geomspace(1e-8, 10, 91))
_TOLERANCE = 1.003  # We keep the smallest tree whose squared error is within this factor of the least.
_STRENGTH_FOR_VARIANCE = 100
# Local workers are used between these numbers of rows. Above them, their copies would take too much memory.
_WORTH_A_WORKER, _TOO_LARGE_TO_COPY = 20_000, 250_000
_SMOOTHING = 0.75  # This is the additive model's share in each target.
_SMALLEST_LEAF, _MOST_LEAVES = 4, 40_000


@dataclass(frozen=True, eq=False)
class HeldOut:
    """The seconds that models predicted for `rows` that they had not seen."""

    rows: np.ndarray
    seconds: np.ndarray


@dataclass(frozen=True, eq=False)
class _Grown:
    lengths: PhoneLengths
    path: PruningPath
    errors: np.ndarray  # (strengths, alphas). These are the squared errors of the held-out rows.

    def finished(self, strength: float, alpha: float) -> Tree:
        return _shrunk(self.path.pruned(alpha), strength)


def fit_tree(examples: Examples, executor: Executor) -> tuple[Tree, PhoneLengths, HeldOut]:
    """Grow a tree whose nodes hold a z-score and its deviation. A node's weight is its number of examples."""
    threads: int | None = 1
    if len(examples) < _WORTH_A_WORKER or (len(examples) > _TOO_LARGE_TO_COPY and not executor.scheduler):
        threads, executor = executor.workers, Executor(workers=1, progress=executor.progress)
    masks = examples.held_out()
    nothing = np.zeros(len(examples), bool)
    whole, *trials = executor.map(partial(_grow, examples, threads), [nothing, *masks], label="trees")
    errors = np.sum([trial.errors for trial in trials], axis=0)
    size = np.flatnonzero(errors.min(axis=0) <= errors.min() * _TOLERANCE)[-1]
    setting = _STRENGTHS[errors[:, size].argmin()], _ALPHAS[size]

    predicted = []
    for trial, mask in zip(trials, masks, strict=True):
        tree, unseen = trial.finished(*setting), examples.take(mask)
        predicted.append(trial.lengths.seconds(unseen.codes, tree.value[route(tree, unseen.table), 0]))
    held_out = HeldOut(np.concatenate([np.flatnonzero(mask) for mask in masks]), np.concatenate(predicted))
    tree = _with_deviations(whole.finished(*setting), examples, whole.lengths, held_out)
    return tree, whole.lengths, held_out


def squared_z_error(examples: Examples, lengths: PhoneLengths, held_out: HeldOut) -> float:
    errors = held_out.seconds - examples.seconds[held_out.rows]
    return max(float(np.mean((errors / lengths.deviations[examples.codes[held_out.rows]]) ** 2)), 1e-12)


def _shrunk(tree: Tree, strength: float) -> Tree:
    return replace(tree, value=shrink(tree, strength).value.clip(-LARGEST_Z, LARGEST_Z))


def _grow(examples: Examples, threads: int | None, mask: np.ndarray) -> _Grown:
    """Grow an unpruned tree on the rows outside `mask`, and measure its errors on those inside."""
    seen = examples.take(~mask) if mask.any() else examples
    lengths = seen.lengths()
    z_scores = lengths.z_scores(seen.codes, seen.seconds)
    # Most of each target is the additive model's view of it, so that fewer questions are spent on noise.
    targets = z_scores + _SMOOTHING * (fit_terms(seen.table, z_scores)[1] - z_scores)
    search = BestQuestion(seen.table, min_leaf=max(_SMALLEST_LEAF, len(seen) / _MOST_LEAVES))
    tree = grow(search, Variance(targets), weights=lengths.weights(seen.codes), workers=threads)
    path = pruning_path(tree)
    if not mask.any():
        return _Grown(lengths, path, np.zeros(0))

    unseen = examples.take(mask)
    leaves, actual = route(tree, unseen.table), lengths.z_scores(unseen.codes, unseen.seconds)
    variances = lengths.deviations[unseen.codes] ** 2
    # From these three sums at each node, its squared error follows for any value that it may get.
    weight, linear, square = (
        tree.sum_upward(np.bincount(leaves, variances * actual**power, len(tree))) for power in range(3)
    )
    values = (_shrunk(tree, strength).value[:, 0] for strength in _STRENGTHS)
    errors = [
        path.sum_over_leaves(square - value * (2 * linear - value * weight), _ALPHAS) for value in values
    ]
    return _Grown(lengths, path, np.maximum(errors, 0))


def _with_deviations(tree: Tree, examples: Examples, lengths: PhoneLengths, held_out: HeldOut) -> Tree:
    """Training errors tell where the tree is less sure, and held-out errors how unsure it is overall."""
    leaves, actual = route(tree, examples.table), lengths.z_scores(examples.codes, examples.seconds)
    counts, linear, square, missed = (
        tree.sum_upward(np.bincount(leaves, weights, len(tree)).astype(float))
        for weights in (None, actual, actual**2, (actual - tree.value[leaves, 0]) ** 2)
    )
    tree = replace(tree, weight=counts, cost=np.maximum(square - linear**2 / counts, 0))
    variances = shrink(replace(tree, value=(missed / counts)[:, None]), _STRENGTH_FOR_VARIANCE).value[:, 0]
    variances = np.maximum(variances, 1e-6)
    variances *= squared_z_error(examples, lengths, held_out) / variances[leaves].mean()
    return replace(tree, value=np.column_stack([tree.value, np.sqrt(variances)]))
