"""C4.5's pruning: by an upper confidence limit on each leaf's errors, with subtree raising."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from voiceclust.trees.arrays import exclusive_cumsum, run_starts, spans
from voiceclust.trees.c45 import EPSILON, SLACK
from voiceclust.trees.frontier import Frontier, answer
from voiceclust.trees.routing import Portions, descend, into_every_branch
from voiceclust.trees.table import PackedTable
from voiceclust.trees.threads import in_threads
from voiceclust.trees.tree import LEAF, NODE_ARRAYS, SWITCH, Tree

# Release 8's table of one-sided normal deviates, between which it interpolates.
_CONFIDENCES = (0, 0.001, 0.005, 0.01, 0.05, 0.1, 0.2, 0.4, 1)
_DEVIATIONS = (4, 3.09, 2.58, 2.33, 1.65, 1.28, 0.84, 0.25, 0)
_MARGIN = 0.1  # a simpler tree may have this many more estimated errors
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


class PessimisticPruner:
    """Prunes a level of nodes at a time, from the bottom up, in a copy of the tree's arrays.

    Each test is kept, made a leaf, or replaced by its heaviest branch: whichever has the fewest estimated errors.
    """

    def __init__(
        self,
        grown: LabelledTree,
        table: PackedTable,
        classes: np.ndarray,
        confidence: float,
        workers: int = 1,
    ):
        """`classes` has the class of each row of the table."""
        self._tree = replace(grown.tree, **{name: getattr(grown.tree, name).copy() for name in NODE_ARRAYS})
        self._labels, self._errors = grown.labels.copy(), np.zeros(len(grown.tree))
        self._table, self._classes, self._confidence = table, classes, confidence
        # Each node's class weights from complete rows. They have no unknown value, so their paths never change.
        self._complete = np.zeros_like(grown.tree.value)  # (nodes, classes)
        self._complete_weight = np.zeros(len(grown.tree))
        self._workers = workers
        self.decisions: list[Decision] = []

    def run(self, weights: np.ndarray | None = None) -> LabelledTree:
        self._prune(np.array([0]), Frontier.of_root(np.arange(len(self._table)), weights))
        tree, kept = self._tree.subtree(0)
        return LabelledTree.of(tree, self._labels[kept], self._errors[kept])

    def _class_weights(
        self, rows: np.ndarray, group: np.ndarray, weights: np.ndarray | None, groups: int
    ) -> np.ndarray:
        count = self._tree.value.shape[1]
        cells = group * count + self._classes.take(rows)
        return np.bincount(cells, weights, groups * count).reshape(-1, count)

    def _as_leaves(self, class_weights: np.ndarray) -> np.ndarray:
        by_class = class_weights.T.copy()  # NumPy is slow to reduce a short last axis
        weight = by_class.sum(axis=0)
        return estimated_errors(weight, weight - by_class.max(axis=0), self._confidence)

    def _prune(self, roots: np.ndarray, entries: Frontier) -> None:
        """Send the entries down from `roots`, noting what each node gets; then decide from the bottom up."""
        tree, levels = self._tree, []
        for nodes, frontier in descend(tree, self._table, roots, entries, reweigh=True):
            rows, group = frontier.rows, frontier.node
            # One count gives each node's complete rows and, beside them, its others.
            halves = 2 * group + self._table.is_complete.take(rows)
            both = self._class_weights(rows, halves, frontier.weights, 2 * len(nodes))
            weights, complete = both[::2] + both[1::2], both[1::2]
            self._complete[nodes], self._complete_weight[nodes] = complete, complete.sum(axis=1)
            is_best = weights >= weights.max(axis=1, keepdims=True) - SLACK
            held = self._labels[nodes]
            self._labels[nodes] = np.where(is_best[np.arange(len(nodes)), held], held, is_best.argmax(axis=1))
            tree.value[nodes], tree.weight[nodes] = weights, weights.sum(axis=1)
            # A bare copy lets go of the arrays that the frontier has cached.
            levels.append((nodes, Frontier(rows, frontier.weights, frontier.sizes)))
        every = np.concatenate([nodes for nodes, _ in levels])
        self._errors[every] = self._as_leaves(tree.value[every])
        while levels:
            self._decide(*levels.pop())

    def _decide(self, level: np.ndarray, frontier: Frontier) -> None:
        tree = self._tree
        places = tree.child_count[level].nonzero()[0]
        if not len(places):
            return
        nodes = level[places]
        counts = tree.child_count[nodes]
        children, starts = spans(tree.first_child[nodes], counts), exclusive_cumsum(counts)
        as_leaf, as_tree = self._errors[nodes], np.add.reduceat(self._errors[children], starts)
        weight = tree.weight[children]
        is_heaviest = weight >= np.maximum.reduceat(weight, starts).repeat(counts) - SLACK
        heaviest = np.maximum.reduceat(np.where(is_heaviest, children, 0), starts)

        def estimate(part: np.ndarray) -> None:
            as_branch[part] = self._as_branch(nodes[part], heaviest[part], frontier.take(places[part]))

        as_branch = as_leaf.copy()  # which is right where the heaviest branch is a leaf
        if len(deep := tree.child_count[heaviest].nonzero()[0]):
            thread = frontier.sizes[places[deep]].cumsum() // _ENTRIES_AT_ONCE
            list(in_threads(estimate, np.split(deep, run_starts(thread)[1:]), self._workers))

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

    def _as_branch(self, nodes: np.ndarray, heaviest: np.ndarray, entries: Frontier) -> np.ndarray:
        """The estimated errors of each node's heaviest branch, if it were fed all the node's entries.

        Its own complete rows would go where they are now, so they are not sent again, and only the leaves
        that the other entries reach have their errors estimated afresh.
        """
        tree, start = self._tree, heaviest.repeat(entries.sizes)
        is_sent = self._children(entries.rows, nodes.repeat(entries.sizes)) != start
        is_sent |= ~self._table.is_complete[entries.rows]
        weights = np.ones(len(start)) if entries.weights is None else entries.weights
        # The "rows" of these portions are places among the entries.
        moving, arrived = Portions(np.arange(len(start)), start, weights).take(is_sent.nonzero()[0]), []
        if not len(moving.rows):
            return self._errors[heaviest]
        while len(moving.rows):
            moving = self._one_level_down(moving, entries.rows.take(moving.rows))
            is_inner = tree.child_count.take(moving.leaves) > 0
            arrived.append(moving.take((~is_inner).nonzero()[0]))
            moving = moving.take(is_inner.nonzero()[0])
        entry, reached, weights = Portions.joined(arrived)
        leaves, place = (np.bincount(reached) > 0).nonzero()[0], np.empty(len(tree), np.intp)
        place[leaves] = np.arange(len(leaves))
        leaf = place.take(reached)  # of each portion, among `leaves`
        added = self._class_weights(entries.rows.take(entry), leaf, weights, len(leaves))
        rises = self._as_leaves(self._complete[leaves] + added) - self._errors[leaves]
        above = np.empty(len(leaves), np.intp)  # which of `nodes` each leaf lies under
        above[leaf] = entries.node.take(entry)
        return self._errors[heaviest] + np.bincount(above, rises, len(nodes))

    def _one_level_down(self, moving: Portions, rows: np.ndarray) -> Portions:
        """Move portions to the children. An unknown value follows every branch, by the weight that each now gets."""
        moved = Portions(moving.rows, self._children(rows, moving.leaves), moving.shares)
        if not len(stuck := (moved.leaves < 0).nonzero()[0]):
            return moved
        moved = moved.take((moved.leaves >= 0).nonzero()[0])
        node_weights = np.bincount(moved.leaves, moved.shares, len(self._tree)) + self._complete_weight
        return Portions.joined([moved, into_every_branch(self._tree, moving.take(stuck), node_weights)])

    def _children(self, rows: np.ndarray, nodes: np.ndarray) -> np.ndarray:
        """The child that each row goes to from its node, or -1 for an unknown value."""
        tree, cells = self._tree, self._table.gather(self._tree.column.take(nodes), rows)
        branch = answer(tree.kind.take(nodes), tree.operand.take(nodes), tree.switches, cells)
        children = np.add(tree.first_child.take(nodes), branch, dtype=np.intp)
        children[branch < 0] = -1
        return children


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
        run, last = tree.branches(node).copy(), child_count[node] - 1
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
