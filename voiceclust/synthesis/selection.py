"""Choosing one unit for each target, by a Viterbi search over target and join costs."""

from collections import Counter
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from voiceclust.errors import VoiceclustError
from voiceclust.formats.alignment import Tier
from voiceclust.signal.embedding import duration_term
from voiceclust.speech.context import Context
from voiceclust.speech.phoneset import UNALIGNED
from voiceclust.speech.utterance import Utterance
from voiceclust.trees.routing import route
from voiceclust.units.clustering import squared_distances
from voiceclust.units.inventory import Inventory, UnitType, cut_units
from voiceclust.units.voice import Voice

# On the scale of target costs; chosen on a tenth of the Russian training list.
JOIN_PENALTY = 0.2  # for any two units that were not neighbours
JOIN_WEIGHT = 0.2  # times the distance between the frames that meet
CONTEXT_PENALTY = 0.1  # for a unit that followed another type when it was recorded
_TIMING_WEIGHT = 13.0  # 100 ms where 80 are asked costs about as much as a join

_STRAY_PHONES, _STRAY_SHARE = 3, 0.25


@dataclass(frozen=True, eq=False)
class Selection:
    """For each of the `targets`, the node that its context reached and the unit chosen there."""

    targets: Inventory
    nodes: np.ndarray
    units: np.ndarray
    substitutes: dict[str, str]  # unit types that the voice lacks, and what stood in for them


def select(
    voice: Voice, utterances: list[Utterance], *, join_weight: float = 1, follow_times: bool = False
) -> Selection:
    """Times are not looked at, unless `follow_times` asks for units of about those lengths."""
    if not 0 <= join_weight < np.inf:
        raise VoiceclustError(f"the join weight must be 0 or more, not {join_weight:g}")
    _refuse_other_alphabet(voice, utterances)
    targets = cut_units(utterances, voice.unit, usable_only=False)
    spoken = {UNALIGNED: voice.phoneset.pause}  # nothing says what an unaligned word sounded like
    wanted = [
        UnitType(spoken.get(one, one), part, spoken.get(other, other)) for one, part, other in targets.types
    ]
    types = np.array([voice.nearest_type(type_) for type_ in wanted], np.intp)
    substitutes = {
        asked.name: voice.types[given].name
        for asked, given in zip(targets.types, types, strict=True)
        if voice.types[given] != asked
    }
    table = Context(utterances, voice.phoneset).table(field.name for field in voice.tree.fields)
    nodes = route(voice.tree, table.take(targets.segment), roots=voice.roots[types[targets.type]])
    lists = [voice.candidates(node)[1:] for node in nodes.tolist()]
    if follow_times:
        lengths = duration_term(voice.array("end") - voice.array("start"))
        for place, length in enumerate(duration_term(targets.end - targets.start)):
            units, costs = lists[place]
            lists[place] = units, costs + _TIMING_WEIGHT * (lengths[units] - length) ** 2
    edges = np.searchsorted(targets.utterance, np.arange(len(utterances) + 1))
    chosen = [
        unit for span in map(slice, edges, edges[1:]) for unit in best_path(voice, lists[span], join_weight)
    ]
    return Selection(targets, nodes, np.array(chosen, np.intp), substitutes)


def _refuse_other_alphabet(voice: Voice, utterances: list[Utterance]) -> None:
    """A stray phone gets a stand-in. Many that the voice cannot even describe would give nonsense."""
    phones = Counter(phone for utterance in utterances for phone in utterance.phones.labels)
    own = {UNALIGNED, *(type_.phone for type_ in voice.types)}
    strange = [
        phone for phone, _ in phones.most_common() if not (phone in own or voice.phoneset.describes(phone))
    ]
    if (
        len(strange) > _STRAY_PHONES
        and sum(phones[phone] for phone in strange) > _STRAY_SHARE * phones.total()
    ):
        raise VoiceclustError(
            f"its phones are not spelt as the voice's: the phone set {voice.phoneset.name} "
            f"has no {' '.join(strange[:8])}",
            utterances[0].path,
        )


def join_costs(voice: Voice, before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """The cost of each unit in `after` (rows) following each unit in `before` (columns)."""
    joins, types, follows = voice.array("joins"), voice.array("type"), voice.follows[after]
    costs = np.sqrt(squared_distances(joins[after, 0], joins[before, 1]))
    costs *= JOIN_WEIGHT
    costs += (JOIN_PENALTY + CONTEXT_PENALTY * (~follows | (types[after - 1] != types[before[0]])))[
        :, None
    ].astype(np.float32)
    costs[np.where(follows, after - 1, -1)[:, None] == before] = 0
    return costs


def best_path(voice: Voice, lists: list[tuple[np.ndarray, np.ndarray]], join_weight: float) -> list[int]:
    if not lists:
        return []
    scores, back = lists[0][1].astype(np.float64), []
    for (before, _), (after, costs) in pairwise(lists):
        totals = join_weight * join_costs(voice, before, after) + scores
        back.append(totals.argmin(axis=1))
        scores = totals[np.arange(len(after)), back[-1]] + costs
    places = [int(scores.argmin())]
    for pointers in reversed(back):
        places.append(int(pointers[places[-1]]))
    return [int(units[place]) for (units, _), place in zip(lists, reversed(places), strict=True)]


def between_pauses(utterance: Utterance, pause: str, seconds: float = 0.2) -> Utterance:
    """The utterance with a pause at each end that lacks one."""
    phones = utterance.phones
    before, after = int(phones.labels[0] != pause), int(phones.labels[-1] != pause)
    edges = np.concatenate(
        [
            phones.starts[:before] - seconds,
            phones.starts,
            phones.ends[-1:],
            phones.ends[-1:][:after] + seconds,
        ]
    )
    of_phone = np.pad(utterance.structure.syllable_of_phone, (before, after), constant_values=-1)
    return replace(
        utterance,
        phones=Tier([pause] * before + phones.labels + [pause] * after, edges[:-1], edges[1:]),
        usable=np.pad(utterance.usable, (before, after)),
        structure=replace(utterance.structure, syllable_of_phone=of_phone),
    )
