"""What a plan asks of a voice of recorded units: a unit type and a wanted sound for each target, in phrases."""

from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from voiceclust.errors import VoiceclustError
from voiceclust.signal.embedding import JOIN_LOG_F0, PARTS, PITCH_COLUMNS, seconds_of
from voiceclust.speech.context import Context
from voiceclust.speech.phoneset import UNALIGNED
from voiceclust.speech.sentence_kinds import SentenceKind
from voiceclust.speech.utterance import TONE, Utterance
from voiceclust.synthesis.concatenation.tables import UnitTables
from voiceclust.synthesis.intonation import SEMITONE, Tune
from voiceclust.synthesis.plan import Plan
from voiceclust.trees.table import Table
from voiceclust.units.inventory import UnitType, cut_units, unit_times
from voiceclust.units.lookup.descent import Blend
from voiceclust.units.projection import embed
from voiceclust.units.voice import Voice, pause_types

# The pooled model learns from only a sample of a large corpus, so the trees' share rises with the seconds of speech.
_TREE_SHARES = (600, 4000), (0.15, 0.5)
_ENOUGH_QUESTIONS = 12  # So many sentences of one kind teach its tune.
_LEEWAY = 1.5  # A taught tune allows so many semitones on either side of the prediction.
_STRAY_PHONES, _STRAY_SHARE = 3, 0.25
_LONGEST_PHRASE = 500  # Speech that goes on for more targets without a pause is cut, to bound the memory.
ANY = -3  # In place of a neighbour, at a side of a slot that is not the edge of a phone.


class Slots(NamedTuple):
    """The places for the pieces of a phrase. A piece is a half of a phone, or all of a unit that is not cut in two.

    The arrays are (slots,), unless a comment says otherwise.
    """

    target: np.ndarray
    part: np.ndarray  # The piece runs from this one of the unit's cuts to the next.
    type: np.ndarray
    is_pause: np.ndarray
    is_vowel: np.ndarray
    centre: np.ndarray  # (slots, dimensions): the point that the whole unit should be near.
    neighbours: (
        np.ndarray
    )  # (2, slots): the types before and after, as `UnitTables.neighbours` has them, or ANY.


@dataclass(frozen=True, eq=False)
class Targets:
    """One for each unit to be spoken. The lists and arrays are (targets,)."""

    voice: Voice
    tables: UnitTables
    types: list[int]  # The voice's types that serve for them.
    is_pause: list[bool]
    features: Table  # They are coded as the voice's are.
    nodes: list[int]  # Where each stops in its tree.
    blends: dict[int, Blend] = field(default_factory=dict)  # For those that stop short of a leaf.
    unrecorded: frozenset[int] = frozenset()  # The pauses that the voice has no unit for.
    substitutes: dict[str, str] = field(default_factory=dict)  # For the types that the voice lacks.
    seconds: np.ndarray | None = None  # The lengths that the plan asks for, if it has any.
    is_timed_by_user: bool = False
    # (targets, width): the embeddings of the plan's frames, or else the pooled model's.
    embeddings: np.ndarray | None = None
    tree_share: float = 0  # So much of a centre comes from the tree, and the rest from the embedding.
    usual_seconds: np.ndarray | None = (
        None  # The pooled model's lengths, if the plan has none. Pauses have 0.
    )
    # (2, targets, cuts): the lowest and the highest pitch of the tune, in semitones from the speaker's median.
    pitch_bounds: np.ndarray | None = None

    @classmethod
    def of(cls, voice: Voice, tables: UnitTables, plan: Plan) -> "Targets":
        utterance = plan.utterance
        asked = cut_units([utterance], voice.unit, usable_only=False)
        if not len(asked):
            raise VoiceclustError("is too short for one diphone", utterance.path)
        _refuse_other_alphabet(voice, utterance)
        spoken = {UNALIGNED: voice.phoneset.pause}  # Nothing says what an unaligned word sounded like.
        wanted = [
            UnitType(spoken.get(phone, phone), part, spoken.get(following, following))
            for phone, part, following in asked.types
        ]
        numbers = [voice.type_names.nearest(type_) for type_ in wanted]
        served = [voice.types[number] for number in numbers]
        is_silent = pause_types(served, voice.phoneset)
        is_unrecorded = pause_types(wanted, voice.phoneset) & ~is_silent
        features = Context([utterance], voice.phoneset).table_for(voice.tree.fields, unseen_is_unknown=True)
        if voice.unit != "phone":
            features = features.take(asked.segment)
        types = np.array(numbers, np.intp)[asked.type]
        nodes, blends = voice.descent.route(features, types)
        seconds = embeddings = None
        if plan.seconds is not None:
            phone_ends = np.cumsum(plan.seconds)
            starts, ends = unit_times(phone_ends - plan.seconds, phone_ends, voice.unit)
            seconds = ends - starts
            embeddings = None if plan.frames is None else embed(plan.frames, starts, ends)
        tree_share, is_pause, usual_seconds = 0.0, (is_silent | is_unrecorded)[asked.type], None
        if embeddings is None and (model := voice.pooled_model):
            kinds = np.full(len(types), SentenceKind.UNKNOWN) if plan.tune is None else plan.tune.kinds
            embeddings = model.predict(features, kinds, types)
            tree_share = float(np.interp(model.seconds, *_TREE_SHARES))
            if seconds is None:
                usual_seconds = np.where(is_pause, 0, seconds_of(embeddings[:, -1]))
        return cls(
            voice,
            tables,
            types=types.tolist(),
            is_pause=is_pause.tolist(),
            features=features,
            nodes=nodes.tolist(),
            blends=blends,
            unrecorded=frozenset(np.flatnonzero(is_unrecorded[asked.type]).tolist()),
            substitutes={
                one.name: other.name
                for one, other, is_left_out in zip(asked.types, served, is_unrecorded, strict=True)
                if one != other and not is_left_out
            },
            seconds=seconds,
            is_timed_by_user=plan.is_timed_by_user,
            embeddings=embeddings,
            tree_share=tree_share,
            usual_seconds=usual_seconds,
            pitch_bounds=None if plan.tune is None else _pitch_bounds(voice, plan.tune, embeddings),
        )

    def __len__(self) -> int:
        return len(self.types)

    @cached_property
    def parts(self) -> int:
        """The number of slots in a target."""
        return self.voice.units.joins.shape[1] - 1

    def name(self, target: int) -> str:
        return (
            self.voice.phoneset.pause
            if target in self.unrecorded
            else self.voice.types[self.types[target]].name
        )

    def listed(self, target: int) -> np.ndarray:
        """The whole list of units that `lookup` would give for a target."""
        lists, node, blend = self.voice.lists, self.nodes[target], self.blends.get(target)
        return (lists.at(node) if blend is None else lists.blended(node, blend, lists.longest)).units

    def centre(self, target: int) -> np.ndarray:
        """The point that a target's unit should be near."""
        blend = self.blends.get(target)
        of_tree = (
            self.voice.tree.value[self.nodes[target]].astype(np.float32) if blend is None else blend.centre
        )
        if self.embeddings is None or (
            self.tree_share and self.is_pause[target]
        ):  # The model knows no pauses.
            return of_tree
        point = self.voice.projections.point(self.types[target], self.embeddings[target])
        return point + self.tree_share * (of_tree - point)

    def phrases(self) -> list[range]:
        """Each run of targets that are not pauses."""
        is_speech = np.array([False, *(not one for one in self.is_pause), False])
        runs = np.flatnonzero(np.diff(is_speech)).reshape(-1, 2).tolist()
        return [
            range(*edges)
            for first, last in runs
            for edges in pairwise([*range(first, last, _LONGEST_PHRASE), last])
        ]

    def slots(self, phrase: range) -> Slots:
        """A phrase's slots, with the end of any pause before it and the start of any pause after it."""
        first = phrase.start * self.parts - self._is_recorded_pause(phrase.start - 1)
        stop = phrase.stop * self.parts + self._is_recorded_pause(phrase.stop)
        target, part = np.divmod(np.arange(first, stop), self.parts)
        own, tables = range(target[0], target[-1] + 1), self.tables
        for number in own:
            tables.fill(self.voice, self.types[number])
        type_, centres = np.array(self.types)[target], np.array([self.centre(one) for one in own], np.float32)
        is_edge = [
            tables.starts_phone[type_] & (part == 0),
            tables.ends_phone[type_] & (part == self.parts - 1),
        ]
        neighbours = np.where(is_edge, self._as_neighbours[[target, target + 2]], ANY)
        is_pause = np.array(self.is_pause)[target]
        return Slots(
            target, part, type_, is_pause, tables.is_vowel[type_], centres[target - own.start], neighbours
        )

    @cached_property
    def _as_neighbours(self) -> np.ndarray:
        """(targets + 2,): the types as `UnitTables.neighbours` has them, with silence before and after."""
        types = np.full(len(self) + 2, self.tables.silence, np.int32)
        types[1:-1] = self.tables.as_neighbour[self.types]
        types[1:][list(self.unrecorded)] = self.tables.silence
        return types

    def _is_recorded_pause(self, target: int) -> bool:
        return 0 <= target < len(self) and self.is_pause[target] and target not in self.unrecorded


def _pitch_bounds(voice: Voice, tune: Tune, embeddings: np.ndarray | None) -> np.ndarray:
    """The tune's bounds at each cut of each target. Questions follow the prediction where the corpus has enough."""
    phones = np.arange(len(tune.kinds), dtype=float)
    bounds = tune.at(
        np.linspace(*unit_times(phones, phones + 1, voice.unit), voice.units.joins.shape[1], axis=1)
    )
    if (model := voice.pooled_model) and embeddings is not None and TONE not in voice.own_features:
        is_taught = (tune.kinds > SentenceKind.STATEMENT) & (model.sentences[tune.kinds] >= _ENOUGH_QUESTIONS)
        # The first, the middle and the last part stand for the three cuts.
        log_f0 = embeddings[is_taught, PITCH_COLUMNS][:, ::2] * np.sqrt(PARTS)
        predicted = (log_f0 - voice.scales.pitch / JOIN_LOG_F0) / SEMITONE
        bounds[:, is_taught] = predicted - _LEEWAY, predicted + _LEEWAY
    return bounds.astype(np.float32)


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
