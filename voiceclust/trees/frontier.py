"""The rows of a batch of nodes, and how questions send them on."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from voiceclust.trees.table import Table
from voiceclust.trees.tree import IS, LEAF, SWITCH, spans


@dataclass(frozen=True, eq=False)
class Frontier:
    """Entries (row, weight), grouped by node. A row with an unknown value can be in several nodes."""

    rows: np.ndarray
    weights: np.ndarray | None  # None while every weight is 1
    sizes: np.ndarray

    def __len__(self) -> int:
        return len(self.sizes)

    @cached_property
    def starts(self) -> np.ndarray:
        return np.cumsum(self.sizes) - self.sizes

    @cached_property
    def node(self) -> np.ndarray:
        """The node of each entry."""
        return np.repeat(np.arange(len(self.sizes)), self.sizes)

    def take(self, nodes: np.ndarray) -> "Frontier":
        entries = spans(self.starts[nodes], self.sizes[nodes])
        weights = None if self.weights is None else self.weights[entries]
        return Frontier(self.rows[entries], weights, self.sizes[nodes])

    def weighted(self, statistics: np.ndarray, entries: np.ndarray | slice = slice(None)) -> np.ndarray:
        """The rows of `statistics` for some entries, times their weights."""
        taken = statistics.take(self.rows[entries], axis=0)
        return taken if self.weights is None else taken * self.weights[entries][..., None]


@dataclass(eq=False)
class Splits:
    """One question, or LEAF, for each node of a frontier, in the terms of `Tree`."""

    kind: np.ndarray
    column: np.ndarray
    operand: np.ndarray
    child_count: np.ndarray
    gain: np.ndarray
    switches: np.ndarray

    @classmethod
    def none(cls, nodes: int) -> "Splits":
        kind, column, count = (
            np.full(nodes, LEAF, np.int8),
            np.zeros(nodes, np.int32),
            np.zeros(nodes, np.int32),
        )
        return cls(kind, column, np.zeros(nodes), count, np.zeros(nodes), np.zeros(0, np.int32))


def answer(kind: np.ndarray, operand: np.ndarray, switches: np.ndarray, cells: np.ndarray) -> np.ndarray:
    """The branch that each cell takes at its question, or -1 where it is unknown."""
    equality = kind == IS
    branch = ((equality & (cells != operand)) | (~equality & (cells >= operand))).astype(np.int32)
    unknown = np.isnan(cells)
    if len(switches):
        switched = np.flatnonzero((kind == SWITCH) & ~unknown)
        branch[switched] = switches[(operand[switched] + cells[switched]).astype(np.intp)]
    branch[unknown] = -1
    return branch


def divide(
    table: Table, frontier: Frontier, splits: Splits, shares: np.ndarray | None = None, indivisible: float = 0
) -> Frontier:
    """The children of every node that has a question, in order.

    An unknown value goes down every branch, by each child's share: by default, of the known weight.
    If its weight is below `indivisible`, it goes whole down the branch with the largest share.
    """
    counts = splits.child_count
    asking = np.flatnonzero(counts)
    if len(asking) < len(frontier):
        frontier = frontier.take(asking)
    rows, weights = frontier.rows, frontier.weights

    def per_entry(per_node: np.ndarray) -> np.ndarray:
        return per_node[asking].repeat(frontier.sizes)

    cells = table.gather(per_entry(splits.column.astype(np.intp)), rows)
    branch = answer(per_entry(splits.kind), per_entry(splits.operand), splits.switches, cells)
    first, total = np.cumsum(counts) - counts, int(counts.sum())
    child = per_entry(first) + branch
    if (unknown := branch < 0).any():
        weights = np.ones(len(rows)) if weights is None else weights
        known = ~unknown
        if shares is None:
            shares = np.bincount(child[known], weights[known], total)
        parent = np.repeat(np.arange(len(counts)), counts)
        shares = shares / np.maximum(np.bincount(parent, shares)[parent], np.finfo(float).tiny)
        if (light := unknown & (weights < indivisible)).any():
            heaviest = np.lexsort((-shares, parent))[first[asking]]
            child[light] = heaviest[frontier.node[light]]
            known, unknown = known | light, unknown & ~light
        lost = asking[frontier.node[unknown]]
        copies = spans(first[lost], counts[lost])
        portions = np.repeat(weights[unknown], counts[lost]) * shares[copies]
        real = portions > 0
        child = np.concatenate([child[known], copies[real]])
        rows = np.concatenate([rows[known], np.repeat(rows[unknown], counts[lost])[real]])
        weights = np.concatenate([weights[known], portions[real]])
    # Small integers get NumPy's radix sort.
    order = np.argsort(child.astype(np.min_scalar_type(total)), kind="stable")
    return Frontier(
        rows.take(order), None if weights is None else weights[order], np.bincount(child, minlength=total)
    )
