"""Trees whose leaves add up, and trees that were not grown here: LightGBM's, and look-up tables."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from voiceclust.trees.frontier import Frontier
from voiceclust.trees.routing import descend, route
from voiceclust.trees.table import Field, Table
from voiceclust.trees.tree import IS, LEAF, LESS, SWITCH, Tree

_STOPS_AT_ONCE = 1 << 21


def sum_of_leaves(trees: Tree, roots: np.ndarray, table: Table) -> np.ndarray:
    """Each row's sum, over joined trees, of its leaves' values. An unknown mixes branches by their weight."""
    sums = np.zeros((len(table), trees.value.shape[1]))
    at_leaves = np.where(trees.is_leaf[:, None], trees.value, 0)
    step = max(_STOPS_AT_ONCE // len(roots), 1)
    for start in range(0, len(table), step):
        part, total = table.take(slice(start, start + step)), sums[start : start + step]
        stops = route(trees, part, roots=np.broadcast_to(roots, (len(part), len(roots))))
        total += at_leaves.take(stops, axis=0).sum(axis=1)
        rows, places = np.nonzero(~trees.is_leaf[stops])
        if not len(rows):
            continue
        stuck = stops[rows, places]
        starts, sizes = np.unique(stuck, return_counts=True)
        waiting = Frontier(rows[np.argsort(stuck, kind="stable")], np.ones(len(rows)), sizes)
        for nodes, frontier in descend(trees, part.conform(trees.fields), starts, waiting):
            assert frontier.weights is not None
            shares = at_leaves[nodes][frontier.node] * frontier.weights[:, None]
            total += np.transpose([np.bincount(frontier.rows, column, len(part)) for column in shares.T])
    return sums


class TreeBuilder:
    """Yes-or-no trees, a node at a time. The questions must be added in the order of their nodes."""

    def __init__(self, fields: Sequence[Field]):
        self.fields = tuple(fields)
        self._nodes: list[tuple[int, int, float, float, float, float]] = []
        self._switches: list[int] = []

    def leaf(self, value: float, weight: float) -> None:
        self._nodes.append((LEAF, 0, 0, weight, 0, value))

    def less(self, column: int, threshold: float, weight: float, gain: float = 0) -> None:
        self._nodes.append((LESS, column, threshold, weight, gain, 0))

    def among(self, column: int, codes: Sequence[int], weight: float, gain: float = 0) -> None:
        if len(codes) == 1:
            self._nodes.append((IS, column, codes[0], weight, gain, 0))
            return
        self._nodes.append((SWITCH, column, len(self._switches), weight, gain, 0))
        run = [1] * (len(self.fields[column].values or ()) + 1)
        for code in codes:
            run[code] = 0
        self._switches += run

    def tree(self) -> Tree:
        """The tree whose nodes were added level by level, yes before no."""
        kind, column, operand, weight, gain, value = np.array(self._nodes).T
        counts = 2 * (kind != LEAF).astype(np.int32)
        first_child = np.where(counts, 1 + np.cumsum(counts) - counts, 0).astype(np.int32)
        return Tree(
            self.fields, kind.astype(np.int8), column.astype(np.int32), operand, first_child, counts,
            weight, np.zeros(len(kind)), gain, value[:, None], np.array(self._switches, np.int32),
        )  # fmt: skip


def from_lightgbm(model: Mapping[str, Any], fields: Sequence[Field]) -> list[Tree]:
    """The trees of `Booster.dump_model()`, which was trained on these fields' codes and whole numbers."""
    trees = []
    for entry in model["tree_info"]:
        builder, nodes = TreeBuilder(fields), [entry["tree_structure"]]
        for node in nodes:  # the list grows as it is read
            if "leaf_value" in node:
                builder.leaf(node["leaf_value"], node.get("leaf_count", 1))
                continue
            column, weight, gain = node["split_feature"], node["internal_count"], node["split_gain"]
            if node["decision_type"] == "==":
                builder.among(column, [*map(int, str(node["threshold"]).split("||"))], weight, gain)
            else:
                builder.less(column, node["threshold"] // 1 + 0.5, weight, gain)
            nodes += node["left_child"], node["right_child"]
        trees.append(builder.tree())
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

    builder = TreeBuilder(table.fields)
    nodes: list[tuple[int, Any]] = [(0, choices(range(len(table)), 0))]
    for depth, left in nodes:  # the list grows as it is read
        if depth == len(names):
            builder.leaf(values[left], weight[left])
        elif not left:
            builder.leaf(0, 0)
        else:
            total = sum(choice[0] for choice in left)
            _, code, rows = left.pop()
            builder.among(columns[depth], [code], total)
            nodes += (
                (depth + 1, rows[0] if depth + 1 == len(names) else choices(rows, depth + 1)),
                (depth, left),
            )
    return builder.tree()
