"""Looking contexts up: one at a time in plain Python, which is far quicker for a single row, or a table at once."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from voiceclust.errors import VoiceclustError
from voiceclust.trees.table import Column, Table
from voiceclust.trees.tree import LESS
from voiceclust.units.arrays import Units
from voiceclust.units.inventory import UnitType
from voiceclust.units.lookup.candidates import CandidateLists
from voiceclust.units.lookup.descent import Blend, Descent
from voiceclust.units.lookup.given import GivenFeatures, filled
from voiceclust.units.lookup.type_names import TypeNames

# Columns of the data frames of units and of features, which say where a row came from and what it was like.
_NOT_CONTEXT = frozenset(["unit", "type", "utterance", "start", "end", "segment_duration", "leaf", "kept"])


class Candidate(NamedTuple):
    utterance: str
    start: float
    end: float
    cost: float  # the squared distance from the context's centre


class Lookup(NamedTuple):
    """The answer to one lookup."""

    finder: "Finder"
    type: str  # the unit type that answered
    substitute: bool  # whether it stands in for one without units
    node: int  # the leaf reached, the first question left open, or an ancestor that has enough units
    units: np.ndarray  # best first
    costs: np.ndarray
    blend: Blend | None = None  # if a question was left open
    cells: np.ndarray | None = None  # the context then, as `GivenFeatures.cells` codes it

    def __repr__(self) -> str:
        return f"<Lookup: {len(self.units)} candidates for {self.type}>"

    @property
    def candidates(self) -> list[Candidate]:
        units, names = self.finder.units, self.finder.recording_names
        rows = (array[self.units].tolist() for array in (units.utterance, units.start, units.end))
        return [
            Candidate(names[recording], start, end, cost)
            for recording, start, end, cost in zip(*rows, self.costs.tolist(), strict=True)
        ]

    @property
    def leaves(self) -> dict[int, float]:
        """The nodes whose mean is the context's centre, with their shares, largest first."""
        if self.blend is None:
            return {self.node: 1.0}
        order = np.argsort(-self.blend.shares, kind="stable")
        return dict(zip(self.blend.leaves[order].tolist(), self.blend.shares[order].tolist(), strict=True))

    @property
    def path(self) -> list[tuple[str, bool | None]]:
        """The questions on the way to the first of `leaves`, as far as the last one that the context answered.

        The answer is None where the context did not say, and both branches were followed.
        """
        from voiceclust.formats.festival.wagon_tree import format_question

        descent = self.finder.descent
        steps = descent.path(next(iter(self.leaves)), self.cells)
        while steps and steps[-1][1] is None:
            steps.pop()
        return [(format_question(descent.tree, node, portable=False), answer) for node, answer in steps]


class _Question(NamedTuple):
    """A node with its subtree, in the form that Python walks fastest. A leaf is a bare node number."""

    node: int
    column: int
    feature: str
    codes: Mapping[str, int] | None  # None for a threshold
    operand: float
    yes: Any
    no: Any


@dataclass(eq=False)
class Finder:
    types: list[UnitType]
    recording_names: list[str]
    units: Units
    descent: Descent
    lists: CandidateLists
    names: TypeNames
    given: GivenFeatures
    _nested: dict[int, _Question | int] = field(default_factory=dict)

    def lookup(self, name: str, features: Mapping[str, Any], count: int) -> Lookup:
        if not self.given.names.issuperset(features):
            self.given.refuse_unknown(features.keys() - _NOT_CONTEXT)
        _check_count(count)
        self.given.warn_of_strange_phones(features)
        type_, is_substitute, marked = self.names.resolve(name)
        if marked:
            features = {**marked, **{key: value for key, value in features.items() if value is not None}}
        at = self._nested.get(type_) or self._nest(type_)
        get = features.get
        while at.__class__ is _Question:
            node, column, feature, codes, operand, yes, no = at
            cell = get(feature) if codes is None else codes.get(get(feature))  # type: ignore[arg-type]
            if cell.__class__ is not int and (cell := self.given.cell(column, features)) != cell:
                cells = self.given.cells(features)
                blend = self.descent.blend(node, cells)
                listed = self.lists.blended(node, blend, count)
                return Lookup(self, self.types[type_].name, is_substitute, *listed, blend, cells)
            at = yes if (cell < operand if codes is None else cell == operand) else no  # type: ignore[operator]
        node, units, costs = self.lists.at(at, count)  # type: ignore[arg-type]
        return Lookup(self, self.types[type_].name, is_substitute, node, units.copy(), costs.copy())

    def _nest(self, type_: int) -> _Question | int:
        tree, roots = self.descent.tree, self.descent.roots.tolist()
        nodes = range(roots[type_], [*roots, len(tree)][type_ + 1])
        arrays = (tree.is_leaf, tree.kind, tree.column, tree.operand, tree.first_child)
        rows = zip(nodes, *(array[nodes.start : nodes.stop].tolist() for array in arrays), strict=True)
        nested: dict[int, _Question | int] = {}
        for node, is_leaf, kind, column, operand, first in reversed(list(rows)):
            if is_leaf:
                nested[node] = node
            else:
                asked, branches = tree.fields[column], (nested.pop(first), nested.pop(first + 1))
                codes = None if kind == LESS else asked.codes
                nested[node] = _Question(node, column, asked.name, codes, operand, *branches)
        return self._nested.setdefault(type_, nested[nodes.start])

    def lookup_batch(self, table: Table, count: int) -> tuple[np.ndarray, np.ndarray]:
        _check_count(count)
        nodes, blends = self.descent.route(*self._contexts(table))
        lists = self.lists
        places = lists.edges[nodes, None] + np.arange(count)
        units, costs = lists.listed.take(places, mode="clip"), lists.costs.take(places, mode="clip")

        # The rows that no stored list serves, grouped by their answer.
        groups: dict[tuple[int, int], list[int]] = {}
        for row in np.flatnonzero(lists.edges[nodes + 1] - lists.edges[nodes] < count).tolist():
            groups.setdefault((nodes.item(row), id(blends.get(row))), []).append(row)
        for (node, _), rows in groups.items():
            blend = blends.get(rows[0])
            listed = lists.at(node, count) if blend is None else lists.blended(node, blend, count)
            units[rows], costs[rows] = -1, np.inf
            units[rows, : len(listed.units)], costs[rows, : len(listed.units)] = listed.units, listed.costs
        return units, costs

    def _contexts(self, table: Table) -> tuple[Table, np.ndarray]:
        """The rows' features, and the number of each row's type."""
        self.given.refuse_unknown({*table.names} - _NOT_CONTEXT)
        labels = table[next((name for name in ("unit", "type") if name in table), "name")]
        if labels.field.values is None or not labels.known.all():
            raise VoiceclustError(f"every row needs a unit type in the column {labels.field.name!r}")
        named = [self.names.resolve(name) for name in labels.field.values]
        columns = {column.field.name: column for column in self.given.completed(table).columns}
        for asked in self.descent.tree.fields:
            if asked.values is not None and any(asked.name in one.features for one in named):
                codes = np.array([asked.codes.get(one.features.get(asked.name, ""), -1) for one in named])
                columns[asked.name] = filled(columns.get(asked.name), Column(asked, codes[labels.data]))
        types = np.array([one.type for one in named], np.intp)[labels.data]
        return Table(columns.values(), len(table)), types


def _check_count(count: int) -> None:
    if count < 1:
        raise VoiceclustError(f"count must be at least 1, not {count}")
