"""An utterance in a phone set's terms, and how one is built from what a label file says."""

import sys
from collections import ChainMap
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from pathlib import Path

import numpy as np

from voiceclust.errors import counted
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
    usable: np.ndarray  # false for a phone that is unaligned, empty or ignored, and so is only context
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

    def __repr__(self) -> str:
        return f"<Utterance {self.name!r}: {counted(len(self.phones), 'phone')}>"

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


class _Memo(dict):
    """Remembers a function's answers. Over a corpus's phones it takes half the time that functools.cache does."""

    def __init__(self, function: Callable[[str], str | None]):
        self._function = function

    def __missing__(self, label: str) -> str | None:
        self[label] = self._function(label)
        return self[label]

    def of_each(self, labels: list[str]) -> list:
        return list(map(self.__getitem__, labels))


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
        self._phones = _Memo(lambda label: phoneset.read(label)[0])
        self._stresses = _Memo(lambda label: phoneset.read(label)[1])
        self._tones = _Memo(phoneset.tone)

    def __call__(self, alignment: Alignment) -> Utterance:
        tier, structure, own = alignment.phones, alignment.structure, alignment.own
        labels, starts, ends = tier.labels, tier.starts, tier.ends
        names = self._phones.of_each(labels)
        sources: Sequence[int] = range(len(labels))  # each phone's place among the file's labels
        if structure is not None or alignment.contexts is not None:
            # The file has an entry for each of these phones, so they stay as they are.
            known = self.phoneset.phones
            names = [label if label in known else name for label, name in zip(labels, names, strict=True)]
        elif plain := _with_plain_pauses(tier, names, self.phoneset.pause):
            sources, starts, ends = plain
            labels, names = _taken(labels, sources, ""), _taken(names, sources, self.phoneset.pause)
            own = {name: _taken(values, sources, UNMARKED) for name, values in own.items()}
        stresses, tones = self._stresses.of_each(labels), self._marked_tones(labels)
        phones = Tier(names, starts, ends)
        usable = ends > starts
        if UNALIGNED in names:
            usable &= np.array(names) != UNALIGNED
        if alignment.ignored:
            usable &= ~np.isin(sources, alignment.ignored)
        structure = structure or self._syllabifier.structure(
            phones, stresses, tones, alignment.words, alignment.punctuation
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
            spellings=list(map(sys.intern, labels)),
            own=_with_tones(own, tones, structure),
            tones=tones,
            punctuation=alignment.punctuation,
            context_fields=alignment.context_fields,
        )

    def _marked_tones(self, labels: list[str]) -> list[str | None] | None:
        return tones if self.phoneset.tones and any(tones := self._tones.of_each(labels)) else None

    def again(self, utterance: Utterance) -> Utterance:
        """The utterance with the syllables that this phone set's vowels give, unless its file gave some."""
        if utterance.stresses is None:
            return utterance
        known = utterance.stresses, utterance.tones, utterance.words, utterance.punctuation
        return replace(utterance, structure=self._syllabifier.structure(utterance.phones, *known))

    def respelt(self, utterance: Utterance, source: PhoneSet) -> Utterance:
        """An utterance that was read in the phone set `source`, as this one spells and syllabifies it."""
        target, labels, stresses = self.phoneset, utterance.phones.labels, utterance.stresses
        # One set may keep in a phone's name what the other takes out, so the labels are then read afresh.
        is_afresh = (source.tones, source.noises) != (target.tones, target.noises)
        if is_afresh and utterance.spellings:
            pairs = zip(labels, utterance.spellings, strict=True)
            labels = [phone if phone == source.pause else spelling for phone, spelling in pairs]
            stresses = stresses and [None] * len(stresses)

        kept = {*target.phones, *target.noises.values()}
        pauses = {*source.silences, *source.noises} - kept - target.noises.keys()
        labels = ["" if label in pauses else label for label in labels]
        names = [label if label in kept else self._phones[label] for label in labels]
        stresses = stresses and [
            old or self._stresses[label] for old, label in zip(stresses, labels, strict=True)
        ]
        phones, tones = replace(utterance.phones, labels=names), self._marked_tones(labels) or utterance.tones
        utterance = self.again(replace(utterance, phones=phones, stresses=stresses, tones=tones))
        return replace(utterance, own=_with_tones(utterance.own, tones, utterance.structure))


def _taken(values: list, sources: Sequence[int], for_gap: object) -> list:
    return list(map([*values, for_gap].__getitem__, sources))  # _GAP, as an index, is the last entry


def _with_plain_pauses(
    tier: Tier, names: list[str], pause: str
) -> tuple[list[int], np.ndarray, np.ndarray] | None:
    """Make gaps pauses, merge neighbouring pauses and drop empty ones. `names` are the tier's phones.

    Gives each remaining phone's place in the tier or _GAP, its start and its end; None if all stays as it is.
    """
    starts, ends, sources = tier.starts, tier.ends, list(range(len(names)))
    is_abutting = starts[1:].tobytes() == ends[:-1].tobytes()
    if not is_abutting:
        gaps = np.flatnonzero(starts[1:] - ends[:-1] > ROUNDING) + 1
        sources, ends = np.insert(sources, gaps, _GAP).tolist(), np.insert(ends, gaps, starts[gaps])
        names = _taken(names, sources, pause)
    edges = np.maximum.accumulate(np.concatenate((starts[:1], ends)))  # small overlaps go
    # A pause stays if it has some length, and is the last such of its run.
    dropped, run_start = [], None  # going backwards, where the run that has its pause begins
    for place in reversed([place for place, name in enumerate(names) if name == pause]):
        joins_next, is_empty = run_start == place + 1, edges[place] == edges[place + 1]
        if joins_next or is_empty:
            dropped.append(place)
        if joins_next or not is_empty:
            run_start = place
    if is_abutting and not dropped:
        return None
    is_kept = np.ones(len(edges), bool)
    is_kept[1:][dropped] = False
    edges = edges[is_kept]
    return list(compress(sources, is_kept[1:].tolist())), edges[:-1], edges[1:]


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
