"""Where a context ends up in a voice's trees.

This is the one policy for `lookup`, `lookup_batch`, `speak` and `evaluate`, and the report's script repeats it.
A feature that is missing, or has a value that training never saw, follows both branches of a question, each by its
share of the training units, as in C4.5. The context's centre is the mean of the leaves reached, by those shares.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from voiceclust.trees.routing import Members, route
from voiceclust.trees.table import Table
from voiceclust.trees.tree import LESS, Tree

_YES, _NO, _BOTH = range(3)
_RULED_OUT = -200.0  # the logarithm of the share of a branch that an answer rules out


class Blend(NamedTuple):
    """The leaves that a context reaches when it cannot answer every question, and their weighted mean."""

    leaves: np.ndarray  # (leaves,)
    shares: np.ndarray  # (leaves,), adding up to 1
    centre: np.ndarray  # (dimensions,)


class Descent:
    """Sends contexts down `tree`, in which each type's binary tree begins at one of `roots`."""

    def __init__(self, tree: Tree, roots: np.ndarray):
        self.tree, self.roots = tree, roots
        self._flattened: dict[int, _FlatTree] = {}

    def type_of(self, node: int) -> int:
        return int(self.roots.searchsorted(node, "right")) - 1

    def route(self, table: Table, types: np.ndarray) -> tuple[np.ndarray, dict[int, Blend]]:
        """Each row's leaf or first unanswered question, and the blend of leaves for each row of the second kind."""
        stops = route(self.tree, table, roots=self.roots[types], unseen_is_unknown=True)
        rows = np.flatnonzero(~self.tree.is_leaf[stops])
        if not len(rows):
            return stops, {}
        known = table.take(rows).conform(self.tree.fields, unseen_is_unknown=True)
        cells = np.column_stack([np.where(column.known, column.data, np.nan) for column in known.columns])
        by_context: dict[tuple[int, bytes], Blend] = {}  # Contexts with few features often repeat.
        blends = {}
        for row, stop, own in zip(rows.tolist(), stops[rows].tolist(), cells, strict=True):
            if (key := (stop, own.tobytes())) not in by_context:
                by_context[key] = self.blend(stop, own)
            blends[row] = by_context[key]
        return stops, blends

    def blend(self, node: int, cells: np.ndarray) -> Blend:
        """The blend below the question at `node`. `cells` has each field's number or code, or NaN if it is unknown."""
        if (type_ := self.type_of(node)) not in self._flattened:
            end = self.roots[type_ + 1] if type_ + 1 < len(self.roots) else len(self.tree)
            self._flattened[type_] = _FlatTree(self.tree, self._leaf_runs, range(self.roots[type_], end))
        return self._flattened[type_].blend(node, cells)

    def path(self, node: int, cells: np.ndarray | None = None) -> list[tuple[int, bool | None]]:
        """The questions above `node`, from the root, each with its answer: None where `cells` leaves it open."""
        tree, steps = self.tree, []
        while (parent := int(tree.parent[node])) >= 0:
            is_open = cells is not None and np.isnan(cells[tree.column[parent]])
            steps.append((parent, None if is_open else bool(node == tree.first_child[parent])))
            node = parent
        return steps[::-1]

    @cached_property
    def _leaf_runs(self) -> Members:
        """With all leaves in order from left to right, each node's are one run."""
        return Members(self.tree, np.flatnonzero(self.tree.is_leaf))


class _FlatTree:
    """One type's tree, laid out so that all its questions are answered at once.

    Walking every branch of a large tree would take a millisecond. But a leaf's share is a product of one factor for
    each question above it, and a question's factors apply to two adjacent runs of leaves. So each question adds a step
    at the three edges of those runs, and a running sum over the leaves gives the logarithms of all the shares.
    """

    def __init__(self, tree: Tree, runs: Members, numbers: range):
        nodes = np.arange(numbers.start, numbers.stop)
        starts, sizes = runs.starts - runs.starts[numbers.start], runs.sizes
        leaves, questions = nodes[tree.is_leaf[nodes]], nodes[~tree.is_leaf[nodes]]
        self._leaves = leaves[np.argsort(starts[leaves])]
        self._centres = tree.value[self._leaves].astype(np.float32)

        # In this order, the questions of a subtree with n leaves are its root and the n - 2 that follow.
        questions = questions[np.lexsort((-sizes[questions], starts[questions]))]
        self._place = dict(zip(questions.tolist(), range(len(questions)), strict=True))
        self._column, self._operand = tree.column[questions].astype(np.intp), tree.operand[questions]
        self._is_threshold = tree.kind[questions] == LESS

        yes = tree.first_child[questions]
        self._edges = np.column_stack([starts[yes], starts[yes + 1], starts[questions] + sizes[questions]])
        share_of_yes = tree.weight[yes] / (tree.weight[yes] + tree.weight[yes + 1])
        factors = np.zeros((len(questions), 3, 2))  # (questions, answers, branches), as logarithms
        factors[:, _YES, 1] = factors[:, _NO, 0] = _RULED_OUT
        factors[:, _BOTH] = np.log(np.column_stack([share_of_yes, 1 - share_of_yes]))
        self._steps = np.diff(factors, prepend=0, append=0).reshape(-1, 3)  # (questions * answers, edges)
        self._first_step = 3 * np.arange(len(questions))

    def blend(self, node: int, cells: np.ndarray) -> Blend:
        place = self._place[node]
        first, _, last = self._edges[place].tolist()
        below = slice(place, place + last - first - 1)
        asked, operand = cells.take(self._column[below]), self._operand[below]
        answers = np.where(self._is_threshold[below], asked >= operand, asked != operand).view(np.int8)
        answers[np.isnan(asked)] = _BOTH
        steps = self._steps.take(self._first_step[below] + answers, axis=0)
        log_shares = np.bincount(self._edges[below].ravel(), steps.ravel())[first:last].cumsum()
        reached = (log_shares > _RULED_OUT / 2).nonzero()[0]
        shares = np.exp(log_shares.take(reached))
        reached += first
        centre = shares.astype(np.float32) @ self._centres.take(reached, axis=0)
        return Blend(self._leaves.take(reached), shares, centre)
