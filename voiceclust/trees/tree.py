"""A tree as flat arrays, with statistics at every node."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from voiceclust.errors import counted
from voiceclust.trees.arrays import exclusive_cumsum, run_starts, spans
from voiceclust.trees.table import Field

LEAF, LESS, IS, SWITCH = range(4)
NODE_ARRAYS = ("kind", "column", "operand", "first_child", "child_count", "weight", "cost", "gain", "value")
ARRAYS = (*NODE_ARRAYS, "switches")


@dataclass(frozen=True, eq=False)
class Tree:
    """Node 0 is the root. A node's children are adjacent and come after it; the first is "yes".

    LESS asks `cell < operand` and IS asks `cell == operand`. SWITCH takes branch `switches[operand + code]`;
    its run there has one more entry than the field has values, for values that the field does not list,
    and -1 stands for unknown. A question about a subset is a SWITCH with two branches.

    Several trees can share one set of arrays (see `join`). Each node without a parent is then a root.
    """

    fields: tuple[Field, ...]  # the columns of the table that it grew on
    kind: np.ndarray  # (nodes,): LEAF, LESS, IS or SWITCH
    column: np.ndarray  # (nodes,): the place in `fields` of what is asked about
    operand: np.ndarray  # (nodes,): a threshold, a value or its code, or the start of a run in `switches`
    first_child: np.ndarray  # (nodes,)
    child_count: np.ndarray  # (nodes,): 0 at a leaf
    weight: np.ndarray  # (nodes,): the summed weight of the training rows that reached the node
    cost: np.ndarray  # (nodes,): their impurity times their weight
    gain: np.ndarray  # (nodes,): the fall in cost at the node's question; 0 at a leaf
    value: np.ndarray  # (nodes, width): what the node predicts, as the criterion puts it
    switches: np.ndarray  # the runs of all SWITCH nodes, end to end

    def __repr__(self) -> str:
        return f"<Tree: {counted(len(self), 'node')}, asking about {counted(len(self.asked), 'feature')}>"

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

    @cached_property
    def asked(self) -> np.ndarray:
        """The columns that any question asks about, in order."""
        return np.flatnonzero(np.bincount(self.column[~self.is_leaf]))

    @cached_property
    def asked_place(self) -> np.ndarray:
        """For each node with a question, the place of its column in `asked`."""
        return np.searchsorted(self.asked, self.column)

    def children(self, node: int) -> range:
        return range(self.first_child[node], self.first_child[node] + self.child_count[node])

    def levels(self, root: int | None = None) -> list[np.ndarray]:
        """The nodes at each depth below `root`, or by default below every root. Siblings stay adjacent."""
        levels, nodes = [], np.flatnonzero(self.parent < 0) if root is None else np.array([root])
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

    def branches(self, node: int) -> np.ndarray:
        """A SWITCH node's run: the branch of each of its field's values, and last that of unlisted ones."""
        start = int(self.operand[node])
        return self.switches[start : start + len(self.fields[self.column[node]].values or ()) + 1]

    def branch_values(self, node: int, branch: int = 0) -> list[str]:
        """The values that take one branch of an IS or SWITCH node on a field with named values."""
        values, operand = self.fields[self.column[node]].values or (), int(self.operand[node])
        if self.kind[node] == IS:
            return [values[operand]] if branch == 0 else [*values[:operand], *values[operand + 1 :]]
        return [values[code] for code in np.flatnonzero(self.branches(node)[:-1] == branch)]

    def sum_upward(self, at_nodes: np.ndarray) -> np.ndarray:
        """For each node, the sum of `at_nodes`, (nodes,) or (nodes, width), over itself and all below it."""
        sums = at_nodes.copy()
        for children in reversed(self.levels()[1:]):
            eldest = run_starts(self.parent[children])
            sums[self.parent[children[eldest]]] += np.add.reduceat(sums[children], eldest)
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
        arrays["first_child"] = np.where(is_leaf, 0, 1 + exclusive_cumsum(counts)).astype(np.int32)
        arrays["column"][is_leaf] = arrays["operand"][is_leaf] = 0
        # The switches are rebuilt in node order, with equal runs shared, so that equal trees have equal arrays.
        offsets: dict[bytes, int] = {}
        size = 0
        for node in np.flatnonzero(arrays["kind"] == SWITCH):
            run = self.branches(kept[node]).astype(np.int32)
            if run.tobytes() not in offsets:
                offsets[run.tobytes()] = size
                size += len(run)
            arrays["operand"][node] = offsets[run.tobytes()]
        return Tree(self.fields, **arrays, switches=np.frombuffer(b"".join(offsets), np.int32)), kept

    @staticmethod
    def join(trees: Sequence["Tree"]) -> tuple["Tree", np.ndarray]:
        """Trees over the same fields in one set of arrays, and the root of each."""
        sizes = np.array([len(tree) for tree in trees])
        runs = np.array([len(tree.switches) for tree in trees])
        roots = exclusive_cumsum(sizes)
        arrays = {name: np.concatenate([getattr(tree, name) for tree in trees]) for name in ARRAYS}
        arrays["first_child"] += np.repeat(roots, sizes).astype(np.int32)
        arrays["operand"] += np.repeat(exclusive_cumsum(runs), sizes) * (arrays["kind"] == SWITCH)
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
