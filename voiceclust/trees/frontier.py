"""The rows of a batch of nodes, and how questions send them on."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from voiceclust.trees.arrays import TINY, exclusive_cumsum, spans, stable_order
from voiceclust.trees.table import Table
from voiceclust.trees.tree import IS, LEAF, SWITCH, Tree


@dataclass(frozen=True, eq=False)
class Frontier:
    """The rows of some nodes, one node's after another's.

    An entry is a row in a node. A row with an unknown value can be an entry of several, with part of its weight.
    """

    rows: np.ndarray  # (entries,): numbers of the table's rows
    weights: np.ndarray | None  # (entries,), or None while every weight is 1
    sizes: np.ndarray  # (nodes,): how many entries each node has

    @classmethod
    def of_root(cls, rows: np.ndarray, weights: np.ndarray | None = None) -> "Frontier":
        """One node with all of `rows`. `weights` has one entry a table row."""
        return cls(rows, None if weights is None else weights[rows].astype(np.float64), np.array([len(rows)]))

    @classmethod
    def grouped(
        cls, rows: np.ndarray, nodes: np.ndarray, count: int, weights: np.ndarray | None = None
    ) -> "Frontier":
        """`rows` by their `nodes`, of which there are `count`. `weights` has one entry a table row."""
        rows = rows[stable_order(nodes, count)]
        return cls(rows, None if weights is None else weights[rows], np.bincount(nodes, minlength=count))

    def __len__(self) -> int:
        return len(self.sizes)

    @cached_property
    def starts(self) -> np.ndarray:
        """(nodes,): each node's first entry."""
        return exclusive_cumsum(self.sizes)

    @cached_property
    def node(self) -> np.ndarray:
        """(entries,): the node of each entry."""
        return np.arange(len(self.sizes)).repeat(self.sizes)

    def take(self, nodes: np.ndarray) -> "Frontier":
        entries = spans(self.starts[nodes], self.sizes[nodes])
        weights = None if self.weights is None else self.weights[entries]
        return Frontier(self.rows[entries], weights, self.sizes[nodes])

    def weighted(self, statistics: np.ndarray, entries: np.ndarray | slice = slice(None)) -> np.ndarray:
        """For some entries, their rows of `statistics`, (table rows, width), times their weights."""
        taken = statistics.take(self.rows[entries], axis=0)
        return taken if self.weights is None else taken * self.weights[entries][..., None]


@dataclass(eq=False)
class Splits:
    """One question, or LEAF, for each node of a frontier. The arrays are those of `Tree`."""

    kind: np.ndarray
    column: np.ndarray
    operand: np.ndarray
    child_count: np.ndarray
    gain: np.ndarray
    switches: np.ndarray

    @classmethod
    def none(cls, nodes: int) -> "Splits":
        """So many leaves."""
        return cls(
            kind=np.full(nodes, LEAF, np.int8),
            column=np.zeros(nodes, np.int32),
            operand=np.zeros(nodes),
            child_count=np.zeros(nodes, np.int32),
            gain=np.zeros(nodes),
            switches=np.zeros(0, np.int32),
        )

    @classmethod
    def of(cls, tree: Tree, nodes: np.ndarray) -> "Splits":
        """The questions that a tree has at these nodes."""
        per_node = tree.kind, tree.column, tree.operand, tree.child_count, tree.gain
        kind, column, operand, child_count, gain = (array[nodes] for array in per_node)
        return cls(kind, column, operand, child_count, gain, tree.switches)


def answer(kind: np.ndarray, operand: np.ndarray, switches: np.ndarray, cells: np.ndarray) -> np.ndarray:
    """The branch that each cell takes at its question, or -1 where it is unknown. All but `switches` are (cells,)."""
    is_equality = kind == IS
    branch = ((is_equality & (cells != operand)) | (~is_equality & (cells >= operand))).astype(np.int32)
    unknown = np.isnan(cells)
    if len(switches):
        switched = ((kind == SWITCH) & ~unknown).nonzero()[0]
        branch[switched] = switches.take((operand.take(switched) + cells.take(switched)).astype(np.intp))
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
    asking = counts.nonzero()[0]
    if len(asking) < len(frontier):
        frontier = frontier.take(asking)
    rows, weights = frontier.rows, frontier.weights

    def per_entry(per_node: np.ndarray) -> np.ndarray:
        return per_node[asking].repeat(frontier.sizes)

    cells = table.gather(per_entry(splits.column.astype(np.intp)), rows)
    branch = answer(per_entry(splits.kind), per_entry(splits.operand), splits.switches, cells)
    first, total = exclusive_cumsum(counts), int(counts.sum())
    child = per_entry(first) + branch
    if len(unknown := (branch < 0).nonzero()[0]):
        weights = np.ones(len(rows)) if weights is None else weights
        child[unknown] = total  # a spare child, which sorts last and is cut off
        if shares is None:
            shares = np.bincount(child, weights, total + 1)[:total]
        parent = np.arange(len(counts)).repeat(counts)
        shares = shares / np.maximum(np.bincount(parent, shares)[parent], TINY)
        node = asking[frontier.node[unknown]]
        if (is_light := weights[unknown] < indivisible).any():
            child[unknown[is_light]] = np.lexsort((-shares, parent))[first[node[is_light]]]
            unknown, node = unknown[~is_light], node[~is_light]
        copies = spans(first[node], counts[node])
        portions = weights[unknown].repeat(counts[node]) * shares[copies]
        child = np.concatenate([child, np.where(portions > 0, copies, total)])
        rows = np.concatenate([rows, rows[unknown].repeat(counts[node])])
        weights = np.concatenate([weights, portions])
    sizes = np.bincount(child, minlength=total)[:total]
    order = stable_order(child, total)[: sizes.sum()]
    return Frontier(rows.take(order), None if weights is None else weights.take(order), sizes)
