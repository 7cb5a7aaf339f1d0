"""Sending rows down a tree."""

from collections.abc import Iterator

import numpy as np

from voiceclust.trees.frontier import Frontier, Splits, answer, divide
from voiceclust.trees.table import Table
from voiceclust.trees.tree import Tree, spans

_ROWS_AT_ONCE = 1 << 14  # small enough to stay in the processor's cache


def route(
    tree: Tree, table: Table, *, roots: np.ndarray | int = 0, unseen_is_unknown: bool = False
) -> np.ndarray:
    """The node where each row stops: a leaf, or the first question that it cannot answer.

    For joined trees, `roots` has one root a row, or a row of roots a row; the result has its shape.
    """
    asked, column = np.unique(np.where(tree.is_leaf, tree.column.max(), tree.column), return_inverse=True)
    stops = np.array(np.broadcast_to(roots, len(table)) if np.ndim(roots) == 0 else roots, np.intp, order="C")
    if tree.is_leaf.all() or not stops.size:
        return stops
    table = table.conform([tree.fields[c] for c in asked], unseen_is_unknown=unseen_is_unknown)
    inner, first_child = ~tree.is_leaf, tree.first_child.astype(np.intp)
    per_row = stops.size // len(table)
    step = max(_ROWS_AT_ONCE // per_row, 256)
    for start in range(0, len(table), step):
        part, result = table.take(slice(start, start + step)), stops[start : start + step].reshape(-1)
        moving = np.flatnonzero(inner[result])
        nodes = result[moving]
        while len(moving):
            cells = part.gather(column.take(nodes), moving if per_row == 1 else moving // per_row)
            branch = answer(tree.kind.take(nodes), tree.operand.take(nodes), tree.switches, cells)
            if branch.min() < 0:
                answered = np.flatnonzero(branch >= 0)
                moving, nodes, branch = moving.take(answered), nodes.take(answered), branch.take(answered)
            result[moving] = nodes = first_child.take(nodes) + branch
            onward = np.flatnonzero(inner.take(nodes))
            moving, nodes = moving.take(onward), nodes.take(onward)
    return stops


def descend(
    tree: Tree, table: Table, nodes: np.ndarray, frontier: Frontier, *, reweigh: bool = False
) -> Iterator[tuple[np.ndarray, Frontier]]:
    """Each level's nodes and their entries, from `nodes` down. `table` must conform to the tree's fields.

    Unknown values follow every branch by its training weight or, with `reweigh`, by these rows' weight.
    """
    while len(nodes):
        yield nodes, frontier
        counts = tree.child_count[nodes]
        if not counts.any():
            return
        splits = Splits(
            tree.kind[nodes], tree.column[nodes], tree.operand[nodes], counts, tree.gain[nodes], tree.switches
        )
        nodes = spans(tree.first_child[nodes], counts)
        frontier = divide(table, frontier, splits, None if reweigh else tree.weight[nodes])


def spread(
    tree: Tree, table: Table, *, unseen_is_unknown: bool = False
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """(row, leaf, share) for every leaf that a row reaches when unknown values follow every branch."""
    table = table.conform(tree.fields, unseen_is_unknown=unseen_is_unknown)
    everything = Frontier(np.arange(len(table)), None, np.array([len(table)]))
    rows, leaves, shares = [], [], []
    for nodes, frontier in descend(tree, table, np.array([0]), everything):
        ended = np.flatnonzero(tree.is_leaf[nodes])
        arrived = frontier.take(ended)
        rows.append(arrived.rows)
        leaves.append(nodes[ended][arrived.node])
        shares.append(np.ones(len(arrived.rows)) if arrived.weights is None else arrived.weights)
    return np.concatenate(rows), np.concatenate(leaves), np.concatenate(shares)
