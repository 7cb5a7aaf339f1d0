"""An utterance in a phone set's terms, and how one is built from what a label file says."""

import sys
from collections import ChainMap
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from voiceclust.formats.alignment import ROUNDING, UNMARKED, Alignment, Structure, Tier
from voiceclust.speech.phoneset import UNALIGNED, PhoneSet
from voiceclust.speech.syllables import Marks, Syllabifier

TONE = "tone"  # the own feature that holds the tones which labels mark
_NO_TONE = "0"
_GAP = -1  # the source of a pause that stands for a gap between two labels


@dataclass(frozen=True, eq=False)
class Utterance:
    """Phones, and what is known of them. Lists and arrays have an entry a phone."""

    name: str
    path: Path
    phones: Tier
    usable: (
        np.ndarray
    )  # false for phones that serve only as context: unaligned, empty or marked to be ignored
    structure: Structure
    timed: bool = True
    contexts: list[str] | None = None  # the file's full-context labels
    words: Tier | None = None  # the file's word tier
    stresses: list[str | None] | None = None  # what each label marks; None if the file gave the structure
    spellings: list[str] | None = None  # each phone's label as the file has it; empty for a gap
    # The user's own features by name. A value is text, a number, or None for unknown.
    own: Mapping[str, list] = field(default_factory=dict)
    tones: list[str | None] | None = None  # what each label marks; None if none marks any
    punctuation: list[str] | None = None  # after each of `words`
    context_fields: Collection[str] = ()  # those of `own` that come from `contexts`

    @property
    def annotations(self) -> set[str]:
        """Which of "words", "stress", "accented", "pos" and "punc" the labels give, among others."""
        given = {"words", *self.structure.syllables, *self.structure.words}
        if self.stresses is not None:  # the structure was derived from the phones
            if not any(self.stresses):
                given.discard("stress")
            if not self.words:
                given.discard("words")
        return given


class _Reading(NamedTuple):
    """What one label means."""

    phone: str
    stress: str | None
    tone: str | None
    spelling: str


class UtteranceBuilder:
    """Turns alignments into utterances, remembering the labels and words that it has met.

    >>> from voiceclust.formats.labels.typed_phones import parse_phone_string
    >>> from voiceclust.speech.phoneset.english import ARPABET
    >>> UtteranceBuilder(ARPABET)(parse_phone_string("sil g ow1 sp sil")).phones.labels
    ['pau', 'G', 'OW', 'pau']
    """

    def __init__(self, phoneset: PhoneSet):
        self.phoneset = phoneset
        self._syllabifier = Syllabifier(phoneset)
        self._read = cache(self._reading)

    def _reading(self, label: str) -> _Reading:
        return _Reading(*self.phoneset.read(label), self.phoneset.tone(label), sys.intern(label))

    def __call__(self, alignment: Alignment) -> Utterance:
        tier, structure, own = alignment.phones, alignment.structure, alignment.own
        readings = list(map(self._read, tier.labels))
        sources: Sequence[int] = range(len(tier))  # each phone's place among the labels
        starts, ends = tier.starts, tier.ends
        if structure is None and alignment.contexts is None:
            pause = self.phoneset.pause
            sources, starts, ends = _with_plain_pauses([one.phone == pause for one in readings], tier)
            readings = _taken(readings, sources, self._read(""))
            own = {name: _taken(values, sources, UNMARKED) for name, values in own.items()}
        else:  # the file has an entry for each of these phones, so they stay as they are
            known = self.phoneset.phones
            readings = [
                one._replace(phone=one.spelling) if one.spelling in known else one for one in readings
            ]
        names, stresses, tones, spellings = map(list, zip(*readings, strict=True)) if readings else ([],) * 4
        phones = Tier(names, starts, ends)
        usable = ends > starts
        if UNALIGNED in names:
            usable &= np.array(names) != UNALIGNED
        if alignment.ignored:
            usable &= ~np.isin(sources, alignment.ignored)
        marked_tones = tones if self.phoneset.tones and any(tones) else None
        structure = structure or self._syllabifier.structure(
            phones, stresses, marked_tones, alignment.words, alignment.punctuation
        )
        return Utterance(
            name=alignment.name,
            path=alignment.path,
            phones=phones,
            usable=usable,
            structure=structure,
            timed=alignment.timed,
            contexts=alignment.contexts,
            words=alignment.words,
            stresses=None if alignment.structure else stresses,
            spellings=spellings,
            own=_with_tones(own, marked_tones, structure),
            tones=marked_tones,
            punctuation=alignment.punctuation,
            context_fields=alignment.context_fields,
        )

    def again(self, utterance: Utterance) -> Utterance:
        """The utterance with the syllables that this phone set's vowels give, unless its file gave some."""
        if utterance.stresses is None:
            return utterance
        marks = utterance.stresses, utterance.tones
        return replace(
            utterance,
            structure=self._syllabifier.structure(
                utterance.phones, *marks, utterance.words, utterance.punctuation
            ),
        )

    def respelt(self, utterance: Utterance, source: PhoneSet) -> Utterance:
        """An utterance that was read in the phone set `source`, as this one spells and syllabifies it."""
        target, labels, stresses = self.phoneset, utterance.phones.labels, utterance.stresses
        # One set may keep in a phone's name what the other takes out, so the labels are then read afresh.
        is_afresh = (source.tones, source.noises) != (target.tones, target.noises)
        if is_afresh and utterance.spellings:
            pairs = zip(labels, utterance.spellings, strict=True)
            labels = [phone if phone == source.pause else spelling for phone, spelling in pairs]
            stresses = stresses and [None] * len(stresses)

        silences = {*source.silences, *source.noises} - target.noises.keys()

        def reading(label: str) -> _Reading:
            if label in target.phones or label in target.noises.values():
                return _Reading(label, None, None, label)
            return self._read("" if label in silences else label)

        readings = list(map(reading, labels))
        stresses = stresses and [old or new.stress for old, new in zip(stresses, readings, strict=True)]
        phones = replace(utterance.phones, labels=[one.phone for one in readings])
        tones = [one.tone for one in readings] if any(one.tone for one in readings) else utterance.tones
        utterance = self.again(replace(utterance, phones=phones, stresses=stresses, tones=tones))
        return replace(utterance, own=_with_tones(utterance.own, tones, utterance.structure))


def _taken(values: list, sources: Sequence[int], for_gap: object) -> list:
    return list(map([*values, for_gap].__getitem__, sources))  # _GAP, as an index, is the last entry


def _with_plain_pauses(is_pause: list[bool], tier: Tier) -> tuple[list[int], np.ndarray, np.ndarray]:
    """Make gaps pauses, merge neighbouring pauses and drop empty ones.

    Gives each remaining phone's place in the tier or _GAP, its start and its end.
    """
    starts, ends, sources = tier.starts, tier.ends, np.arange(len(tier))
    pauses = np.array(is_pause, bool)
    if len(gaps := (starts[1:] - ends[:-1] > ROUNDING).nonzero()[0] + 1):
        sources, pauses = np.insert(sources, gaps, _GAP), np.insert(pauses, gaps, True)
        ends = np.insert(ends, gaps, starts[gaps])
    edges = np.maximum.accumulate(np.concatenate((starts[:1], ends)))  # small overlaps go
    # A pause stays if it has some length, and is the last of its run.
    kept = (~pauses | (edges[1:] > edges[:-1])).nonzero()[0]
    is_dropped = pauses[kept]
    is_dropped[:-1] &= is_dropped[1:]
    is_dropped[-1:] = False
    kept = kept[~is_dropped]
    edges = np.concatenate((edges[:1], edges[1:][kept]))
    return sources[kept].tolist(), edges[:-1], edges[1:]


def _with_tones(own: Mapping[str, list], tones: Marks | None, structure: Structure) -> Mapping[str, list]:
    """Add the feature TONE. A phone without a mark has its syllable's; a tier or typed value overrules it."""
    if tones is None:
        return own
    syllables = structure.syllable_of_phone.tolist()
    marks = list(zip(syllables, tones, strict=True))
    of_syllable = {syllable: tone for syllable, tone in reversed(marks) if tone and syllable >= 0}
    values = [tone or of_syllable.get(syllable, _NO_TONE) for syllable, tone in marks]
    if TONE in own:
        values = [marked if given is None else given for marked, given in zip(values, own[TONE], strict=True)]
    return ChainMap({TONE: values}, own)  # type: ignore[arg-type]  # not a copy: `own` may be lazy


Interpreter = UtteranceBuilder  # RENAMED
