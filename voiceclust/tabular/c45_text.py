"""A tree as Release 8 prints it."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from voiceclust.trees.c45 import SLACK, as_at_most
from voiceclust.trees.c45.pessimistic import LabelledTree

_INDENT = "|   "
_WIDTH = 80
_OPERATOR_WIDTH, _THRESHOLD_WIDTH, _LEAF_WIDTH = 5, 4, 6  # what Release 8 allows for each


def threshold_text(number: float) -> str:
    """Six digits, as in Release 8, unless the number needs more."""
    return f"{number:g}" if float(f"{number:g}") == number else repr(float(number)).removesuffix(".0")


class _Test(NamedTuple):
    """What the lines of a question's branches are made of."""

    name: str
    members: list[list[str]]  # the values of each branch; none for a threshold
    cut: str = ""  # the threshold, with any bounds


class TreePrinter:
    """Leaves come first. A subtree that would pass 80 columns is printed afterwards, under a number."""

    def __init__(
        self, labelled: LabelledTree, classes: Sequence[str], bounds: Mapping[int, tuple[float, float]] = {}
    ):
        self._tree, self._bounds = labelled.tree, bounds
        # Lists are much faster than arrays to read an item at a time.
        self._classes = [classes[label] for label in labelled.labels.tolist()]
        self._errors, self._weights = labelled.errors.tolist(), self._tree.weight.tolist()
        self._first, self._counts = self._tree.first_child.tolist(), self._tree.child_count.tolist()
        self._columns, self._cuts = self._tree.column.tolist(), as_at_most(self._tree.operand).tolist()

    def text(self) -> str:
        pieces, deferred = ["Decision Tree:\n"], [0]
        for number, root in enumerate(deferred):  # the list grows as it is read
            if number:
                pieces.append(f"\n\nSubtree [S{number}]\n")
            waiting = [(root, 0, "")]
            while waiting:
                node, depth, opening = waiting.pop()
                pieces.append(opening)
                if not self._counts[node]:
                    pieces.append(self._leaf(node))
                    continue
                test = self._test(node)
                children = range(self._first[node], self._first[node] + self._counts[node])
                if depth and depth * len(_INDENT) + self._longest(test, children) > _WIDTH:
                    pieces.append(f"[S{len(deferred)}]")
                    deferred.append(node)
                    continue
                leaves = [child for child in children if not self._counts[child]]
                for child in reversed(leaves + [child for child in children if self._counts[child]]):
                    waiting.append((child, depth + 1, _opening(test, child - children.start, depth)))
            pieces.append("\n")
        return "".join(pieces) + "\n"

    def _leaf(self, node: int) -> str:
        errors = f"/{self._errors[node]:.1f}" if self._errors[node] > SLACK else ""
        return f" {self._classes[node]} ({self._weights[node]:.1f}{errors})"

    def _test(self, node: int) -> _Test:
        field = self._tree.fields[self._columns[node]]
        if field.values is None:
            low, high = self._bounds.get(node, (0, 0))
            bounds = f"[{low:g},{high:g}]" if low != high else ""
            return _Test(field.name, [], f"{threshold_text(self._cuts[node])} {bounds}")
        members: list[list[str]] = [[] for _ in range(self._counts[node])]
        for value, branch in zip(field.values, self._tree.branches(node)[:-1].tolist(), strict=True):
            if branch >= 0:
                members[branch].append(value)
        return _Test(field.name, members)

    def _longest(self, test: _Test, children: range) -> int:
        """The width of the test's longest line, as Release 8 reckons it."""
        widest = 0
        for branch, child in enumerate(children):
            width = len(test.members[branch][0]) if test.members else _THRESHOLD_WIDTH
            if not self._counts[child]:
                width += len(self._classes[child]) + _LEAF_WIDTH
            widest = max(widest, width)
        return len(test.name) + _OPERATOR_WIDTH + widest


def _opening(test: _Test, branch: int, depth: int) -> str:
    """A branch's line, up to its colon."""
    name, indent = test.name, "\n" + _INDENT * depth
    if not test.members:
        return f"{indent}{name} {'>' if branch else '<='} {test.cut}:"
    if len(values := test.members[branch]) == 1:
        return f"{indent}{name} = {values[0]}:"
    lines = [f"{indent}{name} in {{"]
    for place, value in enumerate(values):
        if place and len(lines[-1]) + len(value) > _WIDTH:
            lines.append(indent + " " * (len(name) + _OPERATOR_WIDTH))
        lines[-1] += value + ","
    return "".join(lines)[:-1] + "}:"
