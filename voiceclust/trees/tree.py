"""A tree as flat arrays, with statistics at every node."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from voiceclust.trees.table import Field

LEAF, LESS, IS, SWITCH = range(4)
NODE_ARRAYS = ("kind", "column", "operand", "first_child", "child_count", "weight", "cost", "gain", "value")
ARRAYS = (*NODE_ARRAYS, "switches")


def spans(starts: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The ranges start..start+count, end to end."""
    return np.repeat(starts - (np.cumsum(counts) - counts), counts) + np.arange(counts.sum())


@dataclass(frozen=True, eq=False)
class Tree:
    """Node 0 is the root. A node's children are adjacent and come after it; the first is "yes".

    LESS asks `cell < operand` and IS asks `cell == operand`. SWITCH takes branch `switches[operand + code]`;
    its run there has one more entry than the field has values, for values that the field does not list,
    and -1 stands for unknown. A question about a subset is a SWITCH with two branches.
    """

    fields: tuple[Field, ...]
    kind: np.ndarray
    column: np.ndarray
    operand: np.ndarray
    first_child: np.ndarray
    child_count: np.ndarray
    weight: np.ndarray
    cost: np.ndarray
    gain: np.ndarray
    value: np.ndarray  # one row a node, as the criterion summarises it
    switches: np.ndarray

    def __len__(self) -> int:
        return len(self.kind)

    @cached_property
    def is_leaf(self) -> np.ndarray:
        return self.kind == LEAF

    @cached_property
    def parent(self) -> np.ndarray:
        """Each node's parent, or -1 for a root."""
        parent = np.full(len(self), -1)
        parent[spans(self.first_child, self.child_count)] = np.repeat(np.arange(len(self)), self.child_count)
        return parent

    def children(self, node: int) -> range:
        return range(self.first_child[node], self.first_child[node] + self.child_count[node])

    def levels(self, root: int = 0) -> list[np.ndarray]:
        """The nodes at each depth below `root`."""
        levels, nodes = [], np.array([root])
        while len(nodes):
            levels.append(nodes)
            nodes = spans(self.first_child[nodes], self.child_count[nodes])
        return levels

    def preorder(self, root: int = 0) -> list[tuple[int, int]]:
        """(node, depth) in the order in which a tree is printed."""
        first, count = self.first_child.tolist(), self.child_count.tolist()
        order, stack = [], [(root, 0)]
        while stack:
            node, depth = stack.pop()
            order.append((node, depth))
            stack.extend((first[node] + branch, depth + 1) for branch in reversed(range(count[node])))
        return order

    def branch_values(self, node: int, branch: int = 0) -> list[str]:
        """The values that take one branch of an IS or SWITCH node on a field with named values."""
        values, operand = self.fields[self.column[node]].values or (), int(self.operand[node])
        if self.kind[node] == IS:
            return [values[operand]] if branch == 0 else [*values[:operand], *values[operand + 1 :]]
        return [
            values[code] for code in np.flatnonzero(self.switches[operand : operand + len(values)] == branch)
        ]

    def sum_upward(self, at_nodes: np.ndarray) -> np.ndarray:
        """For each node, the sum of `at_nodes` over itself and all below it."""
        sums = at_nodes.copy()
        for nodes in reversed(self.levels()[1:]):
            np.add.at(sums, self.parent[nodes], sums[nodes])
        return sums

    def pruned(self, make_leaf: np.ndarray) -> tuple["Tree", np.ndarray]:
        """The tree with the masked nodes made leaves, and the old number of each of its nodes."""
        return replace(
            self,
            kind=np.where(make_leaf, LEAF, self.kind).astype(self.kind.dtype),
            child_count=np.where(make_leaf, 0, self.child_count).astype(self.child_count.dtype),
            gain=np.where(make_leaf, 0.0, self.gain),
        ).subtree(0)

    def subtree(self, root: int) -> tuple["Tree", np.ndarray]:
        """What `root` reaches, numbered level by level, and the old number of each node."""
        kept = np.concatenate(self.levels(root))
        arrays = {name: getattr(self, name)[kept] for name in NODE_ARRAYS}
        counts, is_leaf = arrays["child_count"], arrays["kind"] == LEAF
        arrays["first_child"] = np.where(is_leaf, 0, 1 + np.cumsum(counts) - counts).astype(np.int32)
        arrays["column"][is_leaf] = arrays["operand"][is_leaf] = 0
        # Rebuilt in node order, with equal runs shared, so that equal trees have equal arrays.
        offsets: dict[bytes, int] = {}
        size = 0
        for node in np.flatnonzero(arrays["kind"] == SWITCH):
            start, width = (
                int(arrays["operand"][node]),
                len(self.fields[arrays["column"][node]].values or ()) + 1,
            )
            offset = offsets.setdefault(self.switches[start : start + width].astype(np.int32).tobytes(), size)
            arrays["operand"][node] = offset
            size += width * (offset == size)
        return Tree(self.fields, **arrays, switches=np.frombuffer(b"".join(offsets), np.int32)), kept

    @staticmethod
    def join(trees: Sequence["Tree"]) -> tuple["Tree", np.ndarray]:
        """Trees over the same fields in one set of arrays, and the root of each."""
        sizes = np.array([len(tree) for tree in trees])
        runs = np.array([len(tree.switches) for tree in trees])
        roots = np.cumsum(sizes) - sizes
        arrays = {name: np.concatenate([getattr(tree, name) for tree in trees]) for name in ARRAYS}
        arrays["first_child"] += np.repeat(roots, sizes).astype(np.int32)
        arrays["operand"] += np.repeat(np.cumsum(runs) - runs, sizes) * (arrays["kind"] == SWITCH)
        return Tree(trees[0].fields, **arrays), roots

    def importance(self) -> dict[str, float]:
        """Each asked feature's share of the tree's gain, largest first."""
        inner = ~self.is_leaf
        gains = np.bincount(self.column[inner], self.gain[inner], len(self.fields))
        order = np.argsort(-gains, kind="stable")
        return {self.fields[c].name: float(gains[c] / gains.sum()) for c in order if gains[c] > 0}

    def validate(self) -> None:
        """Raise ValueError unless every descent stays inside the arrays and ends."""
        if not len(self) or any(len(getattr(self, name)) != len(self) for name in NODE_ARRAYS):
            raise ValueError("the tree's arrays differ in length")
        inner = np.flatnonzero(~self.is_leaf)
        first, count, column = self.first_child[inner], self.child_count[inner], self.column[inner]
        if np.any((first <= inner) | (count < 1) | (first + count > len(self))) or count.sum() >= len(self):
            raise ValueError("a node's children lie outside the tree")
        if np.any((column < 0) | (column >= len(self.fields))):
            raise ValueError("a node asks about no field")
