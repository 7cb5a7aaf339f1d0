"""C4.5's pruning: by an upper confidence limit on each leaf's errors, with subtree raising."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from voiceclust.trees.arrays import spans
from voiceclust.trees.c45.information import EPSILON, SLACK
from voiceclust.trees.frontier import Frontier, Splits, answer, divide
from voiceclust.trees.packed import PackedTable
from voiceclust.trees.routing import descend
from voiceclust.trees.threads import in_threads
from voiceclust.trees.tree import LEAF, NODE_ARRAYS, SWITCH, Tree

_CONFIDENCES = (0, 0.001, 0.005, 0.01, 0.05, 0.1, 0.2, 0.4, 1)
_DEVIATIONS = (4, 3.09, 2.58, 2.33, 1.65, 1.28, 0.84, 0.25, 0)
_MARGIN = 0.1
_TRACE = 1e-30
_ENTRIES_AT_ONCE = 1 << 16  # enough work to be worth a thread


@dataclass(frozen=True, eq=False)
class LabelledTree:
    """A tree of class weights, with each node's class and the errors, counted or estimated, of its subtree.

    A node that no case reached has a trace of weight in its class, so that `tree` can predict by itself.
    """

    tree: Tree
    labels: np.ndarray
    errors: np.ndarray

    @classmethod
    def of(cls, tree: Tree, labels: np.ndarray, errors: np.ndarray) -> "LabelledTree":
        value, empty = tree.value.copy(), np.flatnonzero(tree.weight <= 0)
        value[empty] = 0
        value[empty, labels[empty]] = _TRACE
        return cls(replace(tree, value=value), labels, errors)


def estimated_errors(weight: np.ndarray, errors: np.ndarray, confidence: float) -> np.ndarray:
    """The upper limit on the errors of leaves that get `errors` of `weight` cases wrong."""
    square = np.interp(confidence, _CONFIDENCES, _DEVIATIONS) ** 2
    weight = np.maximum(weight, 1e-300)
    counted = np.maximum(errors, 1)
    half = np.minimum(counted + 0.5, weight)
    spread = np.sqrt(square * (half * (1 - half / weight) + square / 4))
    extra = weight * (half + square / 2 + spread) / (weight + square) - counted
    extra = np.where(counted + 0.5 >= weight, 0.67 * (weight - counted), extra)
    without_errors = weight * (1 - confidence ** (1 / weight))
    return errors + without_errors + np.minimum(errors, 1) * (extra - without_errors)


def collapse(tree: Tree) -> LabelledTree:
    """Label a grown tree, and make a leaf of each subtree that does no better on the training cases."""
    labels = (tree.value >= tree.value.max(axis=1, keepdims=True) - SLACK).argmax(axis=1)
    empty = np.flatnonzero(tree.weight <= 0)
    labels[empty] = labels[tree.parent[empty]]
    errors = np.maximum(tree.weight - tree.value.max(axis=1), 0)
    below, make_leaf = np.zeros(len(tree)), tree.is_leaf.copy()
    for nodes in reversed(tree.levels()):
        make_leaf[nodes] |= below[nodes] >= errors[nodes] - EPSILON
        errors[nodes] = np.where(make_leaf[nodes], errors[nodes], below[nodes])
        np.add.at(below, tree.parent[nodes], errors[nodes])
    tree, kept = tree.pruned(make_leaf)
    return LabelledTree.of(tree, labels[kept], errors[kept])


class Decision(NamedTuple):
    """The estimated errors of a test as it is, as a leaf, and as its heaviest branch."""

    column: int
    weight: float
    as_tree: float
    as_leaf: float
    as_branch: float
    outcome: str


class Pruner:
    """Prunes a level of nodes at a time, from the bottom up, in a copy of the tree's arrays."""

    def __init__(
        self,
        grown: LabelledTree,
        table: PackedTable,
        classes: np.ndarray,
        confidence: float,
        workers: int = 1,
    ):
        self._tree = replace(grown.tree, **{name: getattr(grown.tree, name).copy() for name in NODE_ARRAYS})
        self._labels, self._errors = grown.labels.copy(), np.zeros(len(grown.tree))
        self._table, self._classes, self._confidence = table, classes, confidence
        self._settled = np.zeros_like(grown.tree.value)  # the class weights of complete rows
        self._workers = workers
        self.decisions: list[Decision] = []

    def run(self, weights: np.ndarray | None = None) -> LabelledTree:
        rows = len(self._table)
        self._prune(np.array([0]), Frontier(np.arange(rows), weights, np.array([rows])))
        tree, kept = self._tree.subtree(0)
        return LabelledTree.of(tree, self._labels[kept], self._errors[kept])

    def _class_weights(self, frontier: Frontier, is_counted: np.ndarray | None = None) -> np.ndarray:
        count = self._tree.value.shape[1]
        keys = frontier.node * count + self._classes[frontier.rows]
        weights = frontier.weights
        if is_counted is not None:
            weights = is_counted if weights is None else weights * is_counted
        return np.bincount(keys, weights, len(frontier) * count).reshape(-1, count)

    def _as_leaves(self, class_weights: np.ndarray) -> np.ndarray:
        weight = class_weights.sum(axis=1)
        return estimated_errors(weight, weight - class_weights.max(axis=1), self._confidence)

    def _prune(self, roots: np.ndarray, entries: Frontier) -> None:
        tree, levels = self._tree, []
        for nodes, frontier in descend(tree, self._table, roots, entries, reweigh=True):
            weights = self._class_weights(frontier)
            is_complete = self._table.is_complete[frontier.rows]
            self._settled[nodes] = (
                weights if is_complete.all() else self._class_weights(frontier, is_complete)
            )
            is_best = weights >= weights.max(axis=1, keepdims=True) - SLACK
            held = self._labels[nodes]
            self._labels[nodes] = np.where(is_best[np.arange(len(nodes)), held], held, is_best.argmax(axis=1))
            tree.value[nodes], tree.weight[nodes] = weights, weights.sum(axis=1)
            self._errors[nodes] = self._as_leaves(weights)
            # A bare copy lets go of the arrays that the frontier has cached.
            levels.append((nodes, Frontier(frontier.rows, frontier.weights, frontier.sizes)))
        while levels:
            self._decide(*levels.pop())

    def _decide(self, level: np.ndarray, frontier: Frontier) -> None:
        tree = self._tree
        places = np.flatnonzero(tree.child_count[level] > 0)
        if not len(places):
            return
        nodes = level[places]
        counts = tree.child_count[nodes]
        children, starts = spans(tree.first_child[nodes], counts), np.cumsum(counts) - counts
        as_leaf, as_tree = self._errors[nodes], np.add.reduceat(self._errors[children], starts)
        weight = tree.weight[children]
        is_heaviest = weight >= np.repeat(np.maximum.reduceat(weight, starts), counts) - SLACK
        heaviest = np.maximum.reduceat(np.where(is_heaviest, children, 0), starts)
        as_branch = as_leaf.copy()
        deep = np.flatnonzero(tree.child_count[heaviest] > 0)
        share = np.cumsum(frontier.sizes[places[deep]]) // _ENTRIES_AT_ONCE

        def estimate(part: np.ndarray) -> None:
            as_branch[part] = self._estimate(nodes[part], heaviest[part], frontier.take(places[part]))

        list(in_threads(estimate, np.split(deep, np.flatnonzero(np.diff(share)) + 1), self._workers))

        is_cut = as_leaf <= np.minimum(as_tree, as_branch) + _MARGIN
        is_raised = ~is_cut & (as_branch <= as_tree + _MARGIN)
        outcomes = np.where(is_cut, "made a leaf", np.where(is_raised, "branch raised", "kept"))
        facts = tree.column[nodes], tree.weight[nodes], as_tree, as_leaf, as_branch, outcomes
        self.decisions.extend(map(Decision, *(fact.tolist() for fact in facts)))
        self._errors[nodes] = np.where(is_cut, as_leaf, as_tree)
        cut, raised = nodes[is_cut], nodes[is_raised]
        tree.kind[cut], tree.child_count[cut], tree.gain[cut] = LEAF, 0, 0
        if len(raised):
            for array in (*(getattr(tree, name) for name in NODE_ARRAYS), self._labels):
                array[raised] = array[heaviest[is_raised]]
            self._prune(raised, frontier.take(places[is_raised]))

    def _estimate(self, nodes: np.ndarray, heaviest: np.ndarray, entries: Frontier) -> np.ndarray:
        """The estimated errors of each node's heaviest branch, if it were fed all the node's entries.

        Its own complete rows would go where they are now, so they are counted there and not sent again.
        """
        tree = self._tree
        is_moved = self._children_taken(nodes, entries, tree.first_child[nodes]) != heaviest[entries.node]
        frontier = _only(entries, is_moved | ~self._table.is_complete[entries.rows])
        errors, origin, nodes = np.zeros(len(nodes)), np.arange(len(nodes)), heaviest
        ends: list[tuple[np.ndarray, np.ndarray]] = []
        while len(nodes):
            is_reached = frontier.sizes > 0
            errors += np.bincount(origin, self._errors[nodes] * ~is_reached, len(errors))
            counts = tree.child_count[nodes] * is_reached
            if len(leaves := np.flatnonzero(is_reached & (counts == 0))):
                ends.append(
                    (origin[leaves], self._class_weights(frontier)[leaves] + self._settled[nodes[leaves]])
                )
            if not counts.any():
                break
            children, shares = spans(tree.first_child[nodes], counts), None
            if not self._table.is_complete[frontier.rows].all():
                taken = self._children_taken(nodes, frontier, np.cumsum(counts) - counts)
                shares = np.bincount(taken + 1, frontier.weights, len(children) + 1)[1:]
                shares = shares + self._settled[children].sum(axis=1)
            questions = tree.kind[nodes], tree.column[nodes], tree.operand[nodes]
            frontier = divide(
                self._table, frontier, Splits(*questions, counts, tree.gain[nodes], tree.switches), shares
            )
            nodes, origin = children, np.repeat(origin, counts)
        if ends:
            origin, weights = map(np.concatenate, zip(*ends, strict=True))
            errors += np.bincount(origin, self._as_leaves(weights), len(errors))
        return errors

    def _children_taken(self, nodes: np.ndarray, frontier: Frontier, first: np.ndarray) -> np.ndarray:
        """Each entry's branch plus its node's `first`, or -1 at a leaf or for an unknown value."""
        tree, node = self._tree, nodes[frontier.node]
        kind, cells = tree.kind[node], self._table.gather(tree.column[node], frontier.rows)
        branch = answer(kind, tree.operand[node], tree.switches, cells)
        return np.where((branch < 0) | (kind == LEAF), -1, first[frontier.node] + branch)


def _only(frontier: Frontier, is_kept: np.ndarray) -> Frontier:
    kept = np.flatnonzero(is_kept)
    weights = None if frontier.weights is None else frontier.weights[kept]
    return Frontier(frontier.rows[kept], weights, np.bincount(frontier.node[kept], minlength=len(frontier)))


def strip_impossible_values(pruned: LabelledTree) -> LabelledTree:
    """Take values that no case can bring out of each subset test's last branch; drop it if emptied."""
    tree = pruned.tree
    operand, child_count = tree.operand.copy(), tree.child_count.copy()
    runs, size = [tree.switches], len(tree.switches)
    waiting: list[tuple[int, dict[int, np.ndarray]]] = [(0, {})]
    while waiting:
        node, possible = waiting.pop()
        column = int(tree.column[node])
        values = len(tree.fields[column].values or ()) if tree.kind[node] == SWITCH else 0
        if values <= 2:
            waiting.extend((child, possible) for child in tree.children(node))
            continue
        run, last = tree.switches[int(operand[node]) :][: values + 1].copy(), child_count[node] - 1
        if column in possible:
            run[(run == last) & ~possible[column]] = -1
            child_count[node] -= last not in run
            operand[node] = size
            runs.append(run)
            size += len(run)
        for branch in range(child_count[node]):
            waiting.append((tree.first_child[node] + branch, {**possible, column: run == branch}))
    changed = replace(tree, operand=operand, child_count=child_count, switches=np.concatenate(runs))
    tree, kept = changed.subtree(0)
    return LabelledTree(tree, pruned.labels[kept], pruned.errors[kept])
