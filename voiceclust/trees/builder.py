"""Trees that were not grown here: read from a file, converted from another library, or put together."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from voiceclust.trees.arrays import exclusive_cumsum
from voiceclust.trees.table import Field, Table
from voiceclust.trees.tree import IS, LEAF, LESS, NODE_ARRAYS, SWITCH, Tree


class _Node(NamedTuple):
    kind: int
    column: int = 0
    operand: float = 0
    weight: float = 0
    cost: float = 0
    gain: float = 0
    value: Sequence[float] | np.ndarray = ()


class TreeBuilder:
    """A yes-or-no tree, a node at a time: level by level, and yes before no.

    Each node takes `weight`, `cost`, `gain` and `value` by keyword. What is left out is 0.

    >>> builder = TreeBuilder()
    >>> builder.less(0, 2.5)
    >>> builder.leaf(value=[60])
    >>> builder.leaf(value=[90])
    >>> builder.tree([Field("position")]).value.tolist()
    [[0.0], [60.0], [90.0]]
    """

    def __init__(self) -> None:
        self._nodes: list[_Node] = []
        self._subsets: dict[int, Sequence[int]] = {}  # by node, the codes that answer yes

    def leaf(self, **statistics: Any) -> None:
        self._nodes.append(_Node(LEAF, **statistics))

    def less(self, column: int, threshold: float, **statistics: Any) -> None:
        self._nodes.append(_Node(LESS, column, threshold, **statistics))

    def equals(self, column: int, operand: float, **statistics: Any) -> None:
        """`operand` is a number, or the code of a named value."""
        self._nodes.append(_Node(IS, column, operand, **statistics))

    def among(self, column: int, codes: Sequence[int], **statistics: Any) -> None:
        if len(codes) == 1:
            self.equals(column, codes[0], **statistics)
        else:
            self._subsets[len(self._nodes)] = codes
            self._nodes.append(_Node(SWITCH, column, **statistics))

    def tree(self, fields: Sequence[Field]) -> Tree:
        """The tree so far. `fields` come last, since a reader knows them only once it has met every question."""
        kinds, columns, operands, weights, costs, gains, values = zip(*self._nodes, strict=True)
        kind, operand = np.array(kinds, np.int8), np.array(operands, np.float64)
        child_count = np.where(kind == LEAF, 0, 2).astype(np.int32)
        value = np.zeros((len(kind), max(map(len, values))))
        for node, own in enumerate(values):
            if len(own):
                value[node] = own
        switches: list[int] = []
        for node, codes in self._subsets.items():
            operand[node] = len(switches)
            run = [1] * (len(fields[columns[node]].values or ()) + 1)
            for code in codes:
                run[code] = 0
            switches += run
        return Tree(
            fields=tuple(fields),
            kind=kind,
            column=np.array(columns, np.int32),
            operand=operand,
            first_child=np.where(kind == LEAF, 0, 1 + exclusive_cumsum(child_count)).astype(np.int32),
            child_count=child_count,
            weight=np.array(weights, np.float64),
            cost=np.array(costs, np.float64),
            gain=np.array(gains, np.float64),
            value=value,
            switches=np.array(switches, np.int32),
        )


def graft(tree: Tree, subtrees: Mapping[int, Tree]) -> Tree:
    """`tree` with some nodes replaced by whole trees, which have its fields and its width of value."""
    joined, roots = Tree.join([tree, *subtrees.values()])
    for name in NODE_ARRAYS:  # the joined arrays are copies, so no tree of the caller's changes
        array = getattr(joined, name)
        array[list(subtrees)] = array[roots[1:]]
    return joined.subtree(0)[0]


def from_lightgbm(model: Mapping[str, Any], fields: Sequence[Field]) -> list[Tree]:
    """The trees of `Booster.dump_model()`, which was trained on these fields' codes and whole numbers."""
    trees = []
    for entry in model["tree_info"]:
        builder, nodes = TreeBuilder(), [entry["tree_structure"]]
        for node in nodes:  # the list grows as it is read
            if "leaf_value" in node:
                builder.leaf(value=[node["leaf_value"]], weight=node.get("leaf_count", 1))
                continue
            column, weight, gain = node["split_feature"], node["internal_count"], node["split_gain"]
            if node["decision_type"] == "==":
                codes = [int(code) for code in str(node["threshold"]).split("||")]
                builder.among(column, codes, weight=weight, gain=gain)
            else:
                builder.less(column, node["threshold"] // 1 + 0.5, weight=weight, gain=gain)
            nodes += node["left_child"], node["right_child"]
        trees.append(builder.tree(fields))
    return trees


def lookup_tree(table: Table, names: Sequence[str], values: np.ndarray, weights: np.ndarray) -> Tree:
    """A tree that gives each row of `table` its value, and 0 to any other combination of the named columns.

    The rows must differ in those columns, which hold named values.
    """
    columns = [table.names.index(name) for name in names]
    codes, weight = [table[name].data.tolist() for name in names], weights.tolist()

    def choices(rows: Sequence[int], depth: int) -> list[tuple[float, int, list[int]]]:
        """(weight, code, rows) for each value that the rows have here. The commonest is last."""
        groups: dict[int, list[int]] = {}
        for row in rows:
            groups.setdefault(codes[depth][row], []).append(row)
        return sorted((sum(weight[row] for row in group), code, group) for code, group in groups.items())

    builder = TreeBuilder()
    nodes: list[tuple[int, Any]] = [(0, choices(range(len(table)), 0))]
    for depth, left in nodes:  # the list grows as it is read
        if depth == len(names):
            builder.leaf(value=[values[left]], weight=weight[left])
        elif not left:
            builder.leaf(value=[0])
        else:
            total = sum(choice[0] for choice in left)
            _, code, rows = left.pop()
            builder.equals(columns[depth], code, weight=total)
            if_yes = rows[0] if depth + 1 == len(names) else choices(rows, depth + 1)
            nodes += (depth + 1, if_yes), (depth, left)
    return builder.tree(table.fields)
