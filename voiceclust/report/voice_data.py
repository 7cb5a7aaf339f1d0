"""What a voice's page needs beyond its trees: units, candidates, and the choices of the lookup form."""

from typing import Any

import numpy as np

from voiceclust.report.own_models import phone_wording
from voiceclust.signal.embedding import squared_distances
from voiceclust.trees.table import Column, Table
from voiceclust.units.inventory import UnitType
from voiceclust.units.lookup.given import GivenFeatures
from voiceclust.units.voice import Voice

CANDIDATES = 10  # as many as `lookup` lists by default
_CELLS_AT_ONCE = 1 << 21
_ROUNDING = 2e-6  # of a squared length, in single precision
_FIRST_UNITS = 600  # so many pruned units, and roots' candidates, may go before the leaves' needs


class VoiceData:
    """For each node, `answering`, `candidates` and `costs` are what `Voice.candidates` gives for `count`.

    A row of candidates is padded with -1. `distances` are from each unit to the centre of its own leaf.
    """

    def __init__(self, voice: Voice):
        self.voice, tree = voice, voice.tree
        longest = int(np.diff(voice.array("list_edges")).max())
        self.count = CANDIDATES if voice.is_partition else min(CANDIDATES, longest)
        self.answering = np.arange(len(tree))
        self.candidates = np.full((len(tree), self.count), -1)
        self.costs = np.zeros((len(tree), self.count), np.float32)
        is_listed = np.zeros(len(tree), bool)
        if not voice.is_partition:
            for root, end in zip(voice.roots, [*voice.roots[1:], len(tree)], strict=True):
                is_listed[self._list_inner(root + np.flatnonzero(~tree.is_leaf[root:end]), root)] = True
        for node in np.flatnonzero(~is_listed).tolist():
            self.answering[node], units, costs = voice.lists.at(node, self.count)
            self.candidates[node, : len(units)], self.costs[node, : len(units)] = units, costs
        offsets = voice.array("points").astype(np.float32) - tree.value[voice.array("leaf")]
        self.distances = np.einsum("ij,ij->i", offsets, offsets)

    def _list_inner(self, nodes: np.ndarray, root: int) -> list[int]:
        """List the nearest units of many nodes at once, which is far quicker than asking the voice for each.

        Returns the nodes that are done. Where rounding could change the order, the voice must be asked.
        """
        units, done = self.voice.lists.members(root), list[int]()
        if len(units) <= self.count:
            return done
        points, step = self.voice.array("points")[units].astype(np.float32), _CELLS_AT_ONCE // len(units) + 1
        for part in (nodes[start : start + step] for start in range(0, len(nodes), step)):
            centres = self.voice.tree.value[part].astype(np.float32)
            costs = squared_distances(centres, points)
            best = np.argpartition(costs, self.count, axis=1)[:, : self.count + 1]
            best = np.take_along_axis(best, np.take_along_axis(costs, best, 1).argsort(axis=1), 1)
            costs = np.take_along_axis(costs, best, 1)
            self.candidates[part], self.costs[part] = units[best[:, :-1]], costs[:, :-1]
            margin = _ROUNDING * ((centres**2).sum(axis=1) + costs[:, -1])
            done += part[np.diff(costs).min(axis=1) > margin].tolist()
        return done

    def absent_types(self) -> dict[str, int]:
        """The phone set's phones that have no units, with the type that stands in. Diphones are too many."""
        voice = self.voice
        if voice.unit == "diphone":
            return {}
        present, parts = {one.phone for one in voice.types}, sorted({one.part for one in voice.types})
        phones = [one for one in voice.phoneset.phones if voice.phoneset.read(one)[0] not in present]
        names = [UnitType(phone, part).name for phone in phones for part in parts]
        return {name: voice.type_names.resolve(name)[0] for name in names}

    def for_page(self) -> dict[str, Any]:
        voice, tree, wording = self.voice, self.voice.tree, phone_wording(self.voice.phoneset)
        phones = sorted({"0", *voice.phoneset.phones, *(type_.phone for type_ in voice.types)})
        implied = GivenFeatures(voice.phoneset, tree.fields).completed(
            Table([Column.categorical("p.name", phones)])
        )
        asked = set(tree.column[~tree.is_leaf].tolist())
        fields = [
            {
                "name": field.name,
                "title": wording.title(field.name),
                "values": field.values,
                "meanings": [wording.meaning(field.name, value) for value in field.values or ()],
                "isAsked": number in asked,
            }
            for number, field in enumerate(tree.fields)
        ]
        places = np.zeros((len(self.distances), 2), np.float32)
        places[:, : voice.array("points").shape[1]] = voice.array("points")[:, :2]
        return {
            "fields": fields,
            "phones": phones,
            "implied": {
                column.field.name.removeprefix("p."): column.decoded().tolist() for column in implied.columns
            },
            "absent": list(self.absent_types().items()),
            "utterances": voice.recordings.names,
            "count": self.count,
            "column": tree.column,
            "operand": tree.operand.astype(np.float64),
            "answering": self.answering,
            "candidates": self.candidates + 1,
            "costs": self.costs,
            "places": places,
            "distances": self.distances,
            **{name: voice.array(name) for name in ("utterance", "leaf", "kept", "start", "end")},
        }

    def by_need(self) -> np.ndarray:
        """Every unit, in the order in which a page that cannot hold all their sound should take them.

        The worst pruned units come first, then enough candidates for every leaf to have one, the roots'
        candidates, each leaf's farthest unit, and the leaves' other candidates by rank.
        """
        tree, leaf, kept = self.voice.tree, self.voice.array("leaf"), self.voice.array("kept")
        farthest = np.argsort(-self.distances, kind="stable")
        leaves = np.flatnonzero(tree.is_leaf)
        lists = self.candidates[leaves[np.argsort(-tree.weight[leaves], kind="stable")]]
        examples: dict[int, None] = {}
        for units in lists.tolist():
            if examples.keys().isdisjoint(units):
                examples[units[0]] = None
        of_each_leaf = farthest[np.sort(np.unique(leaf[farthest], return_index=True)[1])]
        pruned = farthest[~kept[farthest]][:_FIRST_UNITS]
        of_roots = self.candidates[self.voice.roots].T.ravel()[:_FIRST_UNITS]
        order = np.concatenate([pruned, list(examples), of_roots, of_each_leaf, lists.T.ravel(), farthest])
        order = order[order >= 0]
        return order[np.sort(np.unique(order, return_index=True)[1])]
