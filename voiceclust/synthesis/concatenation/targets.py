"""What an utterance asks of a voice: a unit type and a centre for each target, in phrases."""

from collections import Counter
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from voiceclust.errors import VoiceclustError
from voiceclust.speech.context import Context
from voiceclust.speech.phoneset import UNALIGNED
from voiceclust.speech.utterance import Utterance
from voiceclust.trees.table import Table
from voiceclust.units.inventory import Inventory, UnitType
from voiceclust.units.lookup.candidates import Offer
from voiceclust.units.lookup.descent import Reach
from voiceclust.units.voice import Voice, pause_types

_STRAY_PHONES, _STRAY_SHARE = 3, 0.25
_LONGEST_PHRASE = 500  # targets; speech that goes on for longer without a pause is cut, to bound the memory


class Slot(NamedTuple):
    """The place of one piece of a unit: a half of a phone, or all of a unit that is not cut in the middle."""

    target: int
    part: int  # the piece runs from this one of the unit's cuts to the next


@dataclass(frozen=True, eq=False)
class Targets:
    """One for each unit to be spoken. The lists and arrays are (targets,)."""

    types: list[int]  # the voice's types that serve for them
    is_pause: list[bool]
    table: Table  # their features, coded as the voice's
    nodes: list[int]  # where each stops in its tree
    reaches: dict[int, Reach]  # for those that stop short of a leaf
    parts: int  # slots a target
    unrecorded: frozenset[int] = frozenset()  # the pauses that the voice has no unit for
    substitutes: dict[str, str] = field(default_factory=dict)  # for the types that the voice lacks

    @classmethod
    def of(cls, voice: Voice, utterance: Utterance, asked: Inventory) -> "Targets":
        """`asked` is the utterance, cut into the voice's kind of unit."""
        _refuse_other_alphabet(voice, utterance)
        spoken = {UNALIGNED: voice.phoneset.pause}  # nothing says what an unaligned word sounded like
        wanted = [
            UnitType(spoken.get(phone, phone), part, spoken.get(following, following))
            for phone, part, following in asked.types
        ]
        numbers = [voice.type_names.nearest(type_) for type_ in wanted]
        served = [voice.types[number] for number in numbers]
        is_silent = pause_types(served, voice.phoneset)
        is_unrecorded = pause_types(wanted, voice.phoneset) & ~is_silent
        table = Context([utterance], voice.phoneset).table_for(voice.tree.fields, unseen_is_unknown=True)
        if voice.unit != "phone":
            table = table.take(asked.segment)
        types = np.array(numbers, np.intp)[asked.type]
        nodes, reaches = voice.descent.reach_all(table, types)
        return cls(
            types=types.tolist(),
            is_pause=(is_silent | is_unrecorded)[asked.type].tolist(),
            table=table,
            nodes=nodes.tolist(),
            reaches=reaches,
            parts=voice.units.joins.shape[1] - 1,
            unrecorded=frozenset(np.flatnonzero(is_unrecorded[asked.type]).tolist()),
            substitutes={
                one.name: other.name
                for one, other, is_left_out in zip(asked.types, served, is_unrecorded, strict=True)
                if one != other and not is_left_out
            },
        )

    def name(self, voice: Voice, target: int) -> str:
        return voice.phoneset.pause if target in self.unrecorded else voice.types[self.types[target]].name

    def __len__(self) -> int:
        return len(self.types)

    def offer(self, voice: Voice, target: int) -> Offer:
        """The whole list that `lookup` would give for a target."""
        node, reach = self.nodes[target], self.reaches.get(target)
        return (
            voice.lists.at(node) if reach is None else voice.lists.blended(node, reach, voice.lists.longest)
        )

    def centre(self, voice: Voice, target: int) -> np.ndarray:
        reach = self.reaches.get(target)
        return voice.tree.value[self.nodes[target]].astype(np.float32) if reach is None else reach.centre

    def phrases(self) -> list[range]:
        """Each run of targets that are not pauses."""
        is_speech = np.array([False, *(not one for one in self.is_pause), False])
        runs = np.flatnonzero(np.diff(is_speech)).reshape(-1, 2).tolist()
        return [
            range(*edges)
            for first, last in runs
            for edges in pairwise([*range(first, last, _LONGEST_PHRASE), last])
        ]

    def slots(self, phrase: range) -> list[Slot]:
        """A phrase's slots, with the end of any pause before it and the start of any pause after it."""
        slots = [Slot(target, part) for target in phrase for part in range(self.parts)]
        if self._is_recorded_pause(phrase.start - 1):
            slots.insert(0, Slot(phrase.start - 1, self.parts - 1))
        if self._is_recorded_pause(phrase.stop):
            slots.append(Slot(phrase.stop, 0))
        return slots

    def _is_recorded_pause(self, target: int) -> bool:
        return 0 <= target < len(self) and self.is_pause[target] and target not in self.unrecorded


def _refuse_other_alphabet(voice: Voice, utterance: Utterance) -> None:
    """A stray phone gets a stand-in. Many that the voice cannot even describe would give nonsense."""
    phones = Counter(utterance.phones.labels)
    strange = [phone for phone, _ in phones.most_common() if not voice.phoneset.describes(phone)]
    if len(strange) > _STRAY_PHONES:
        own = {UNALIGNED, *(type_.phone for type_ in voice.types)}
        strange = [phone for phone in strange if phone not in own]
    if (
        len(strange) > _STRAY_PHONES
        and sum(phones[phone] for phone in strange) > _STRAY_SHARE * phones.total()
    ):
        raise VoiceclustError(
            f"its phones are not spelt as the voice's: the phone set {voice.phoneset.name} "
            f"has no {' '.join(strange[:8])}",
            utterance.path,
        )
