"""Looking one context up, in plain Python: for a single row that is far quicker than arrays."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from voiceclust.errors import VoiceclustError, suggestion
from voiceclust.speech.context import IN_SYLLABLE, NEIGHBOURS, standard_features
from voiceclust.trees.table import Column, Table
from voiceclust.trees.tree import LESS
from voiceclust.units.inventory import PARTS, UnitType

if TYPE_CHECKING:
    from voiceclust.units.voice import Voice

_STRESS = IN_SYLLABLE + "stress"


class Candidate(NamedTuple):
    utterance: str
    start: float
    end: float
    cost: float  # the squared distance from the cluster's centre


class Lookup(NamedTuple):
    """`type` is the unit type that answered; `substitute` says that it stands in for one without units."""

    voice: "Voice"
    type: str
    substitute: bool
    node: int
    units: np.ndarray
    costs: np.ndarray

    @property
    def candidates(self) -> list[Candidate]:
        names = self.voice.recordings.names
        utterances, starts, ends = (
            self.voice.array(name)[self.units].tolist() for name in ("utterance", "start", "end")
        )
        return list(map(Candidate, map(names.__getitem__, utterances), starts, ends, self.costs.tolist()))

    @property
    def path(self) -> list[tuple[str, bool]]:
        """The questions from the root to the answering node, each with its answer."""
        from voiceclust.formats.festival.wagon_tree import format_question

        tree, node, path = self.voice.tree, self.node, []
        while (parent := int(tree.parent[node])) >= 0:
            path.append(
                (format_question(tree, parent, portable=False), bool(node == tree.first_child[parent]))
            )
            node = parent
        return path[::-1]


def _derived(name: str, values: list[str | None], source: Column) -> Column:
    """A column that has `values[i]` wherever `source` has its i-th value."""
    coded = Column.categorical(name, [*values, None])
    return Column(coded.field, coded.data[source.data])


class Walker:
    def __init__(self, voice: "Voice"):
        self._voice = voice
        self._resolved: dict[str, tuple[int, bool, str | None]] = {}
        self._nested: dict[int, tuple] = {}

    @cached_property
    def _known(self) -> frozenset[str]:
        return frozenset(
            [*standard_features(self._voice.phoneset), *(field.name for field in self._voice.tree.fields)]
        )

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {type_.name: number for number, type_ in enumerate(self._voice.types)}

    def lookup(self, phone: str, features: Mapping[str, Any], count: int) -> Lookup:
        if not self._known.issuperset(features):
            self._refuse_unknown(features)
        if count < 1:
            raise VoiceclustError(f"count must be at least 1, not {count}")
        type_, substitute, stress = self._resolved.get(phone) or self.resolve(phone)
        if stress is not None:
            features = {_STRESS: stress, **features}
        at = self._nested.get(type_) or self._nest(type_)
        get = features.get
        while len(at) > 1:
            _, name, seen, operand, yes, no = at
            value = get(name)
            if seen is None:
                if value.__class__ is not int and (value := self._number(name, value)) is None:
                    break
                at = yes if value < operand else no
            elif value in seen or (value := self._text(name, features)) in seen:
                at = yes if value == operand else no
            else:
                break
        voice = self._voice
        return Lookup(voice, voice.types[type_].name, substitute, *voice.candidates(at[0], count))

    def _nest(self, type_: int) -> tuple:
        """A type's tree as (node, feature, its values, operand, yes, no), with (node,) for a leaf."""
        tree, roots = self._voice.tree, self._voice.roots.tolist()
        nodes = range(roots[type_], [*roots, len(tree)][type_ + 1])
        arrays = (tree.kind, tree.column, tree.operand, tree.first_child)
        rows = zip(nodes, *(array[nodes.start : nodes.stop].tolist() for array in arrays), strict=True)
        nested: dict[int, tuple] = {}
        for node, kind, column, operand, first in reversed(list(rows)):
            if not kind:
                nested[node] = (node,)
                continue
            field = tree.fields[column]
            question = (None, operand) if kind == LESS else (field.codes, (field.values or ())[int(operand)])
            nested[node] = (node, field.name, *question, nested.pop(first), nested.pop(first + 1))
        return self._nested.setdefault(type_, nested[nodes.start])

    @staticmethod
    def _number(name: str, value: Any) -> float | None:
        try:
            return None if value is None or (number := float(value)) != number else number
        except (TypeError, ValueError):
            raise VoiceclustError(f"feature {name!r} takes a number, not {value!r}") from None

    def _text(self, name: str, features: Mapping[str, Any]) -> str | None:
        """A value that was given in another spelling, or that follows from a neighbour's name."""
        place, _, last = name.rpartition(".")
        if (value := features.get(name)) is not None:
            return self._spelt(value) if last == "name" else str(value)
        if last.startswith("ph_") and (phone := features.get(f"{place}.name")) is not None:
            return self._implied(phone, last)
        return None

    def _spelt(self, phone: Any) -> str:
        return "0" if str(phone) == "0" else self._voice.phoneset.read(str(phone))[0]

    def _implied(self, phone: Any, feature: str) -> str | None:
        phoneset, phone = self._voice.phoneset, self._spelt(phone)
        is_described = phone == "0" or phone in phoneset.phones or phone in phoneset.silences
        return phoneset.value(phone, feature.removeprefix("ph_")) if is_described else None

    def _refuse_unknown(self, names: Iterable[str]) -> None:
        if (name := min({*names} - self._known, default=None)) is not None:
            raise VoiceclustError(f"no feature {name!r}{suggestion(name, sorted(self._known))}")

    def completed(self, table: Table, types: Column | None = None) -> Table:
        """A table with its neighbours' names in the voice's spelling, and the features that names imply."""
        self._refuse_unknown({*table.names} - {"unit"})
        columns = {column.field.name: column for column in table.columns}
        if types is not None and _STRESS not in columns:
            stresses = [self.resolve(name)[2] for name in types.field.values or ()]
            if any(stresses):
                columns[_STRESS] = _derived(_STRESS, stresses, types)
        for place in NEIGHBOURS:
            if (given := columns.get(f"{place}name")) is not None and given.field.values is not None:
                derived: dict[str, list[str | None]] = {
                    f"{place}name": list(map(self._spelt, given.field.values))
                }
                for feature in self._voice.phoneset.features:
                    if f"{place}ph_{feature}" not in columns:
                        derived[f"{place}ph_{feature}"] = [
                            self._implied(phone, f"ph_{feature}") for phone in given.field.values
                        ]
                for name, values in derived.items():
                    if tuple(values) != given.field.values or name != given.field.name:
                        columns[name] = _derived(name, values, given)
        return Table(columns.values(), len(table))

    def resolve(self, name: str) -> tuple[int, bool, str | None]:
        """The type that answers to a name, whether it is a substitute, and any stress that the name gives."""
        if name not in self._resolved:
            if name in self._numbers:
                self._resolved[name] = self._numbers[name], False, None
            else:
                wanted, stress = self._parse(name)
                number = self.nearest_type(wanted)
                self._resolved[name] = number, self._voice.types[number] != wanted, stress
        return self._resolved[name]

    def _parse(self, name: str) -> tuple[UnitType, str | None]:
        unit, read = self._voice.unit, self._voice.phoneset.read
        if unit == "diphone":
            first, dash, second = name.partition("-")
            if not dash:
                raise VoiceclustError(
                    f"this voice has diphones: name one as {self._voice.types[0].name}, not {name!r}"
                )
            return UnitType(read(first)[0], following=read(second)[0]), read(first)[1]
        if unit == "phone":
            return UnitType(read(name)[0]), read(name)[1]
        phone, _, part = name.rpartition("/")
        if part not in map(str, range(1, PARTS[unit] + 1)):
            raise VoiceclustError(
                f"this voice has parts of phones: name one from {name}/1 to {name}/{PARTS[unit]}"
            )
        return UnitType(read(phone)[0], int(part)), read(phone)[1]

    def nearest_type(self, wanted: UnitType) -> int:
        """The type itself or, if it has no units, the one with the most similar phones."""
        voice = self._voice
        if wanted.name in self._numbers:
            return self._numbers[wanted.name]
        sizes = voice.tree.weight[voice.roots]
        options = [voice.types[number] for number in np.argsort(-sizes, kind="stable")]
        options = [option for option in options if option.part == wanted.part]
        # A diphone keeps its vowel, and changes its consonant, where it can.
        sides = ["phone", "following"][:: -1 if voice.phoneset.is_vowel(wanted.following) else 1]
        for side in sides:
            phone, among = (
                getattr(wanted, side),
                list(dict.fromkeys(getattr(option, side) for option in options)),
            )
            chosen = phone if phone in among else voice.phoneset.nearest(phone, among)
            options = [option for option in options if getattr(option, side) == chosen]
        return self._numbers[options[0].name]
