"""A built voice: its trees, its units, and the file that holds them."""

from collections.abc import Callable, Mapping
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np

from voiceclust.errors import VoiceclustError
from voiceclust.formats.files import StrPath
from voiceclust.formats.model_file import ModelFile, save_model
from voiceclust.speech.phoneset import PhoneSet
from voiceclust.trees.routing import route
from voiceclust.trees.table import Column, Table
from voiceclust.trees.tree import Tree
from voiceclust.units.clustering import squared_distances
from voiceclust.units.inventory import UnitType
from voiceclust.units.lookup import Lookup, Walker
from voiceclust.units.recordings import Recordings

KIND = "voice"
_PER_UNIT = ("type", "utterance", "start", "end", "leaf", "kept", "points", "joins")
_ARRAYS = (*_PER_UNIT, "features", "roots", "list_edges", "listed", "costs")
_REMEMBERED_LISTS = 50_000


class Voice:
    """One tree for each unit type, joined into `tree` at `roots`. Units are numbered as they were recorded.

    `array(name)` gives, for each unit, its `type`, `utterance`, `start`, `end`, own `leaf`, whether it is
    `kept` or pruned, its place among the `points` of its type, and the frames at its `joins`.
    """

    history = ""  # what the build read; a voice that was opened has none
    path: Path | None = None  # the file that it was opened from, or last saved to

    def __init__(
        self,
        phoneset: PhoneSet,
        unit: str,
        is_partition: bool,
        types: list[UnitType],
        recordings: Recordings,
        tree: Tree,
        array: Callable[[str], np.ndarray],
    ):
        self.phoneset, self.unit, self.is_partition = phoneset, unit, is_partition
        self.types, self.recordings, self.tree = types, recordings, tree
        self.array = cache(array)
        self.roots, self._edges, self._listed, self._costs = map(
            self.array, ("roots", "list_edges", "listed", "costs")
        )
        self._backed_off: dict[tuple[int, int], tuple[int, np.ndarray, np.ndarray]] = {}
        self._walker = Walker(self)

    def save(self, path: StrPath) -> None:
        header = {
            "phoneset": self.phoneset.to_header(),
            "unit": self.unit,
            "partition": self.is_partition,
            "types": self.types,
            "recordings": vars(self.recordings),
        }
        save_model(path, KIND, header, {name: self.array(name) for name in _ARRAYS}, self.tree)
        self.path = Path(path).absolute()

    def lookup(self, phone: str, features: Mapping[str, Any] | None = None, *, count: int = 10) -> Lookup:
        """The best `count` candidates for a unit type in a context. Any context has an answer.

        A missing feature or an unseen value stops the descent, too few units back it up, and a phone without
        units gives way to the most similar one. A neighbour's name implies its distinctive features.
        """
        return self._walker.lookup(phone, features or {}, count)

    def lookup_batch(self, table: Table, *, count: int = 10) -> tuple[np.ndarray, np.ndarray]:
        """`lookup` for each row of a table: (units, costs), each with `count` columns.

        The unit type is in the column `unit` or else `name`. A type with too few units is padded with -1 and inf.
        """
        if count < 1:
            raise VoiceclustError(f"count must be at least 1, not {count}")
        named = table["unit" if "unit" in table else "name"]
        if named.field.values is None or not named.known.all():
            raise VoiceclustError(f"every row needs a unit type in the column {named.field.name!r}")
        types = np.array([self._walker.resolve(name)[0] for name in named.field.values], np.intp)
        nodes = route(
            self.tree,
            self._walker.completed(table, named),
            roots=self.roots[types[named.data]],
            unseen_is_unknown=True,
        )
        places = self._edges[nodes, None] + np.arange(count)
        units, costs = self._listed.take(places, mode="clip"), self._costs.take(places, mode="clip")
        short = np.flatnonzero(self._edges[nodes + 1] - self._edges[nodes] < count)
        distinct, which = np.unique(nodes[short], return_inverse=True)
        other_units, other_costs = (
            np.full((len(distinct), count), -1),
            np.full((len(distinct), count), np.inf),
        )
        for row, node in enumerate(distinct.tolist()):
            _, found, at = self.candidates(node, count)
            other_units[row, : len(found)], other_costs[row, : len(found)] = found, at
        units[short], costs[short] = other_units[which], other_costs[which]
        return units, costs

    def candidates(self, node: int, count: int | None = None) -> tuple[int, np.ndarray, np.ndarray]:
        """The node that answers for `node`, and its units and their costs, best first: by default, a whole list."""
        first, last = self._edges.item(node), self._edges.item(node + 1)
        if count is None:
            count = last - first or self._longest_list
        if last - first >= count:
            return node, self._listed[first : first + count], self._costs[first : first + count]
        if (node, count) not in self._backed_off:
            if len(self._backed_off) > _REMEMBERED_LISTS:
                self._backed_off.clear()
            self._backed_off[node, count] = self._back_off(node, count)
        return self._backed_off[node, count]

    def _back_off(self, node: int, count: int) -> tuple[int, np.ndarray, np.ndarray]:
        parent, is_leaf = self.tree.parent, self.tree.is_leaf[node]
        members = self.members(node)
        # In a voice of nearest units, any node can list as many as a leaf does.
        if self.is_partition or is_leaf or count > self._longest_list:
            while len(members) < count and parent[node] >= 0:
                node = int(parent[node])
                members = self.members(node)
        if not self.is_partition:
            members = self.members(int(self.roots[self.type_of(node)]))
        costs = squared_distances(self.tree.value[node : node + 1], self.array("points")[members])[0]
        order = np.argsort(costs, kind="stable")[:count]
        return node, members[order], costs[order]

    def nearest_type(self, wanted: UnitType) -> int:
        """The number of a type or, if it has no units, of the one with the most similar phones."""
        return self._walker.nearest_type(wanted)

    @cached_property
    def follows(self) -> np.ndarray:
        """Whether each unit starts where the one before it ends, in one recording."""
        utterance, start, end = map(self.array, ("utterance", "start", "end"))
        return np.append(False, (utterance[1:] == utterance[:-1]) & (np.abs(start[1:] - end[:-1]) < 1e-6))

    def is_join(self, units: np.ndarray) -> np.ndarray:
        """For each unit of a sequence but the first, whether it was recorded apart from the one before."""
        return (units[1:] != units[:-1] + 1) | ~self.follows[units[1:]]

    def type_of(self, node: int) -> int:
        return int(np.searchsorted(self.roots, node, "right")) - 1

    def members(self, node: int) -> np.ndarray:
        """The kept units whose own context leads through `node`."""
        order, first, last = self._in_tree_order
        return order[first[node] : last[node]]

    @cached_property
    def _in_tree_order(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The kept units in an order that gives every node one run of them, and where the runs start and end."""
        tree, leaf, units = self.tree, self.array("leaf"), np.flatnonzero(self.array("kept"))
        levels = [self.roots]
        while len(inner := levels[-1][~tree.is_leaf[levels[-1]]]):
            levels.append(np.concatenate([tree.first_child[inner], tree.first_child[inner] + 1]))
        sizes, first = np.bincount(leaf[units], minlength=len(tree)), np.zeros(len(tree), np.intp)
        pairs = [np.split(nodes, 2) for nodes in levels[1:]]
        for yes, no in reversed(pairs):
            sizes[tree.parent[yes]] = sizes[yes] + sizes[no]
        first[self.roots] = np.cumsum(sizes[self.roots]) - sizes[self.roots]
        for yes, no in pairs:
            first[yes] = first[tree.parent[yes]]
            first[no] = first[yes] + sizes[yes]
        return units[np.argsort(first[leaf[units]], kind="stable")], first, first + sizes

    @cached_property
    def _longest_list(self) -> int:
        return int(np.diff(self._edges).max())

    def features(self) -> Table:
        """The features of every unit."""
        return Table(map(Column, self.tree.fields, self.array("features")), len(self.array("type")))

    def summary(self) -> str:
        kept, sizes = self.array("kept"), np.bincount(self.array("type"))
        lines = [
            self.history,
            f"{int(kept.sum()):,} units of {len(self.types):,} types in {int(self.tree.is_leaf.sum()):,} leaves; "
            f"{int((~kept).sum()):,} pruned",
        ]
        if self.unit != "diphone":
            rare = sorted({type_.phone for type_, size in zip(self.types, sizes, strict=True) if size < 5})
            lines.append(f"fewer than 5 units: {' '.join(rare)}" * bool(rare))
        return "\n".join(filter(None, lines))

    def __repr__(self) -> str:
        return f"<Voice: {len(self.types)} {self.unit} types from {len(self.recordings.names):,} recordings>"


def open_voice(path: StrPath, *, audio: StrPath | None = None) -> Voice:
    """Open a saved voice. `audio` is the corpus's folder, if it has moved since the build."""
    file = ModelFile(path, [KIND])
    with file.reading():
        header = file.header
        voice = Voice(
            PhoneSet.from_header(header["phoneset"]),
            header["unit"],
            header["partition"],
            [UnitType(*type_) for type_ in header["types"]],
            Recordings(**header["recordings"]).moved_to(audio),
            file.tree(),
            file.array,
        )
    voice.path = Path(path).absolute()
    return voice


def as_voice(voice: Voice | StrPath) -> Voice:
    return voice if isinstance(voice, Voice) else open_voice(voice)
