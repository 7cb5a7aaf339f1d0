"""A tree as Release 8 prints it."""

from collections.abc import Mapping, Sequence

from voiceclust.trees.c45.information import SLACK, as_at_most
from voiceclust.trees.c45.pessimistic import LabelledTree
from voiceclust.trees.tree import LESS

_INDENT = "|   "
_WIDTH = 80


def threshold_text(number: float) -> str:
    """Six digits, as in Release 8, unless the number needs more."""
    return f"{number:g}" if float(f"{number:g}") == number else repr(float(number)).removesuffix(".0")


class TreePrinter:
    """Leaves come first. A subtree that would pass 80 columns is printed afterwards, under a number."""

    def __init__(
        self, labelled: LabelledTree, classes: Sequence[str], bounds: Mapping[int, tuple[float, float]] = {}
    ):
        self._tree, self._classes, self._bounds = labelled.tree, classes, bounds
        self._labels, self._errors = labelled.labels.tolist(), labelled.errors.tolist()
        self._is_leaf, self._weights = labelled.tree.is_leaf.tolist(), labelled.tree.weight.tolist()

    def text(self) -> str:
        pieces, deferred = ["Decision Tree:\n"], [0]
        for number, root in enumerate(deferred):  # the list grows as it is read
            if number:
                pieces.append(f"\n\nSubtree [S{number}]\n")
            waiting = [(root, 0, "")]
            while waiting:
                node, depth, opening = waiting.pop()
                pieces.append(opening)
                if self._is_leaf[node]:
                    pieces.append(self._leaf(node))
                    continue
                members = self._members(node)
                if depth and depth * len(_INDENT) + self._longest(node, members) > _WIDTH:
                    pieces.append(f"[S{len(deferred)}]")
                    deferred.append(node)
                    continue
                branches = sorted(
                    enumerate(self._tree.children(node)), key=lambda pair: not self._is_leaf[pair[1]]
                )
                waiting.extend(
                    (child, depth + 1, self._opening(node, branch, members, depth))
                    for branch, child in reversed(branches)
                )
            pieces.append("\n")
        return "".join(pieces) + "\n"

    def _leaf(self, node: int) -> str:
        errors = f"/{self._errors[node]:.1f}" if self._errors[node] > SLACK else ""
        return f" {self._classes[self._labels[node]]} ({self._weights[node]:.1f}{errors})"

    def _members(self, node: int) -> list[list[str]]:
        """The values of each branch; none for a threshold."""
        tree = self._tree
        if tree.kind[node] == LESS:
            return []
        values = tree.fields[tree.column[node]].values or ()
        members: list[list[str]] = [[] for _ in tree.children(node)]
        for value, branch in zip(values, tree.branches(node)[:-1].tolist(), strict=True):
            if branch >= 0:
                members[branch].append(value)
        return members

    def _longest(self, node: int, members: list[list[str]]) -> int:
        """The width of the test's longest line, as Release 8 reckons it."""
        widths = (
            (len(members[branch][0]) if members else 4)
            + (len(self._classes[self._labels[child]]) + 6 if self._is_leaf[child] else 0)
            for branch, child in enumerate(self._tree.children(node))
        )
        return len(self._tree.fields[self._tree.column[node]].name) + 5 + max(widths)

    def _opening(self, node: int, branch: int, members: list[list[str]], depth: int) -> str:
        name, indent = self._tree.fields[self._tree.column[node]].name, "\n" + _INDENT * depth
        if not members:
            cut = threshold_text(as_at_most(self._tree.operand[node]))
            low, high = self._bounds.get(node, (0, 0))
            bounds = f"[{low:g},{high:g}]" if low != high else ""
            return f"{indent}{name} {'>' if branch else '<='} {cut} {bounds}:"
        if len(members[branch]) == 1:
            return f"{indent}{name} = {members[branch][0]}:"
        lines = [f"{indent}{name} in {{"]
        for place, value in enumerate(members[branch]):
            if place and len(lines[-1]) + len(value) > _WIDTH:
                lines.append(indent + " " * (len(name) + 5))
            lines[-1] += value + ","
        return "".join(lines)[:-1] + "}:"
