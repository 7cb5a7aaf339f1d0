"""Sending rows down a tree. The three ways differ in what they do at an unknown value, and in what they keep.

`route` stops there, and gives one node a row. `spread` follows every branch, and gives the leaves with their
shares. `descend` does as `spread` does, but shows the rows at every node on the way.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from voiceclust.trees.arrays import TINY, exclusive_cumsum, spans
from voiceclust.trees.frontier import Frontier, Splits, answer, divide
from voiceclust.trees.table import Table
from voiceclust.trees.tree import Tree

_DESCENTS_AT_ONCE = 1 << 14  # small enough to stay in the processor's cache
_LEAST_ROWS_AT_ONCE = 256


class Portions(NamedTuple):
    """One entry for each leaf that a row reaches, in order of row. A row's shares in one tree add up to 1."""

    rows: np.ndarray
    leaves: np.ndarray
    shares: np.ndarray

    def take(self, entries: np.ndarray) -> "Portions":
        return Portions(self.rows[entries], self.leaves[entries], self.shares[entries])

    @classmethod
    def joined(cls, parts: Iterable["Portions"]) -> "Portions":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


def route(
    tree: Tree, table: Table, *, roots: np.ndarray | int = 0, unseen_is_unknown: bool = False
) -> np.ndarray:
    """The node where each row stops: a leaf, or the first question that it cannot answer.

    `roots` is where the rows start, in joined trees: one node for all, (rows,), or (rows, trees) to send each
    row down several. The result is (rows,) or (rows, trees) too. A named value that the tree does not list
    answers no, unless `unseen_is_unknown`.
    """
    stops = _starts(roots, len(table))
    if not stops.size or not len(tree.asked):
        return stops
    table, per_row = _as_asked(tree, table, unseen_is_unknown), stops.size // len(table)
    step = max(_DESCENTS_AT_ONCE // per_row, _LEAST_ROWS_AT_ONCE)
    for start in range(0, len(table), step):
        part, nodes = table.take(slice(start, start + step)), stops[start : start + step].reshape(-1)
        _advance(tree, part, None if per_row == 1 else np.arange(len(nodes)) // per_row, nodes)
    return stops


def spread(tree: Tree, table: Table, *, roots: np.ndarray | int = 0) -> Portions:
    """Every leaf that each row reaches, if an unknown value follows all branches by their training weight.

    `roots` is as in `route`. The work follows the nodes that the rows visit, not the size of the tree.
    """
    nodes = route(tree, table, roots=roots).reshape(-1)
    rows = np.repeat(np.arange(len(table)), len(nodes) // max(len(table), 1))
    portions = Portions(rows, nodes, np.ones(len(nodes)))
    is_done = tree.is_leaf.take(nodes)
    if is_done.all():
        return portions
    table, finished = _as_asked(tree, table, False), []
    while len(is_done):
        finished.append(portions.take(is_done))
        portions = into_every_branch(tree, portions.take(~is_done), tree.weight)
        _advance(tree, table, portions.rows, portions.leaves)
        is_done = tree.is_leaf.take(portions.leaves)
    portions = Portions.joined(finished)
    return portions.take(portions.rows.argsort(kind="stable"))  # it only has to merge a few sorted runs


def descend(
    tree: Tree, table: Table, nodes: np.ndarray, frontier: Frontier, *, reweigh: bool = False
) -> Iterator[tuple[np.ndarray, Frontier]]:
    """Each level's nodes and their rows, from `nodes` and their `frontier` down. `table` has the tree's fields.

    Unknown values follow every branch by its training weight or, with `reweigh`, by these rows' weight.
    """
    while len(nodes):
        yield nodes, frontier
        counts = tree.child_count[nodes]
        if not counts.any():
            return
        splits = Splits.of(tree, nodes)
        nodes = spans(tree.first_child[nodes], counts)
        frontier = divide(table, frontier, splits, None if reweigh else tree.weight[nodes])


def _starts(roots: np.ndarray | int, rows: int) -> np.ndarray:
    return np.array(np.broadcast_to(roots, rows) if np.ndim(roots) == 0 else roots, np.intp, order="C")


def _as_asked(tree: Tree, table: Table, unseen_is_unknown: bool) -> Table:
    """The table with only the columns that the tree asks about, in the tree's codes."""
    return table.conform([tree.fields[column] for column in tree.asked], unseen_is_unknown=unseen_is_unknown)


def _advance(tree: Tree, table: Table, rows: np.ndarray | None, stops: np.ndarray) -> None:
    """Move each of `stops` down, in place, as far as its row can answer. `rows` is None for 0, 1, 2 and so on."""
    moving = np.flatnonzero(~tree.is_leaf.take(stops))
    nodes = stops[moving]
    while len(moving):
        cells = table.gather(tree.asked_place.take(nodes), moving if rows is None else rows.take(moving))
        branch = answer(tree.kind.take(nodes), tree.operand.take(nodes), tree.switches, cells)
        if branch.min() < 0:
            answered = np.flatnonzero(branch >= 0)
            moving, nodes, branch = moving.take(answered), nodes.take(answered), branch.take(answered)
        stops[moving] = nodes = np.add(tree.first_child.take(nodes), branch, dtype=np.intp)
        onward = (~tree.is_leaf.take(nodes)).nonzero()[0]
        moving, nodes = moving.take(onward), nodes.take(onward)


def into_every_branch(tree: Tree, stuck: Portions, node_weights: np.ndarray) -> Portions:
    """Each entry, which stands at a question, divided among the children by their `node_weights`, (nodes,)."""
    counts = tree.child_count[stuck.leaves]
    children = spans(tree.first_child[stuck.leaves], counts)
    weights = node_weights[children].astype(np.float64, copy=False)
    totals = np.maximum(np.add.reduceat(weights, exclusive_cumsum(counts)), TINY)
    shares = stuck.shares.repeat(counts) * (weights / totals.repeat(counts))
    kept = (shares > 0).nonzero()[0]
    return Portions(stuck.rows.repeat(counts)[kept], children[kept], shares[kept])


class Members:
    """The rows at any node of a tree, or of joined trees, given `leaves`: (rows,), the leaf of each row.

    `rows` is ordered by leaf from left to right, so that the rows of node n are one run of it, which begins at
    `starts[n]` and holds `sizes[n]`.
    """

    def __init__(self, tree: Tree, leaves: np.ndarray):
        self.sizes = tree.sum_upward(np.bincount(leaves, minlength=len(tree)))
        self.starts = np.zeros(len(tree), np.intp)
        roots, *below = tree.levels()
        self.starts[roots] = exclusive_cumsum(self.sizes[roots])
        for nodes in below:
            # A node's run begins where its parent's does, after the runs of its elder siblings.
            parents, in_level = tree.parent[nodes], exclusive_cumsum(self.sizes[nodes])
            eldest = np.arange(len(nodes)) - (nodes - tree.first_child[parents])
            self.starts[nodes] = self.starts[parents] + in_level - in_level[eldest]
        self.rows = np.argsort(self.starts[leaves], kind="stable")

    def of(self, node: int) -> np.ndarray:
        """The rows at one node."""
        return self.rows[self.starts[node] : self.starts[node] + self.sizes[node]]

    def at(self, nodes: np.ndarray, weights: np.ndarray | None = None) -> Frontier:
        """The rows at each of `nodes`. `weights` has one entry a row."""
        rows = self.rows[spans(self.starts[nodes], self.sizes[nodes])]
        return Frontier(rows, None if weights is None else weights[rows], self.sizes[nodes])
