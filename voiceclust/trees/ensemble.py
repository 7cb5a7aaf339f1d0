"""The members of a boosted ensemble as trees of ours: LightGBM's, and look-up tables."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from voiceclust.trees.builder import TreeBuilder
from voiceclust.trees.table import Field, Table
from voiceclust.trees.tree import Tree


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
                builder.among(
                    column, [*map(int, str(node["threshold"]).split("||"))], weight=weight, gain=gain
                )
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
            nodes += (
                (depth + 1, rows[0] if depth + 1 == len(names) else choices(rows, depth + 1)),
                (depth, left),
            )
    return builder.tree(table.fields)
