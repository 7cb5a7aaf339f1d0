"""An utterance in a phone set's terms, with syllables, words and phrases derived where labels lack them."""

import sys
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import groupby, pairwise
from pathlib import Path

import numpy as np

from voiceclust.formats.alignment import Alignment, Structure, Tier
from voiceclust.formats.labels.any_format import ROUNDING
from voiceclust.speech.phoneset import UNALIGNED, PhoneSet

_SONORITY = {"n": 1, "l": 2, "tap": 2, "trill": 2, "r": 3}  # by ctype; obstruents have 0


@dataclass(frozen=True, eq=False)
class Utterance:
    """`usable` is false for phones that serve only as context: unaligned, empty or marked to be ignored."""

    name: str
    path: Path
    phones: Tier
    usable: np.ndarray
    structure: Structure
    timed: bool = True
    contexts: list[str] | None = None
    words: Tier | None = None  # the label file's word tier
    stresses: list[str | None] | None = None  # what each label marks; None if the file gave the structure
    spellings: list[str] | None = None  # each phone's label as the file has it; empty for a gap
    # The user's own features by name, with a value for each phone: text, a number, or None for unknown.
    own: Mapping[str, list] = field(default_factory=dict)


class Interpreter:
    """Turns alignments into utterances, remembering the labels and words that it has met."""

    def __init__(self, phoneset: PhoneSet):
        self.phoneset = phoneset
        self._read: dict[str, tuple[str, str | None]] = {}
        self._is_vowel = cache(phoneset.is_vowel)
        self._may_precede = cache(self._fits_onset)
        self._syllables = cache(self._syllabify)

    def __call__(self, alignment: Alignment) -> Utterance:
        tier, structure = alignment.phones, alignment.structure
        for label in set(tier.labels) - self._read.keys():
            self._read[label] = self.phoneset.read(label)
        read = [self._read[label] for label in tier.labels]
        sources = list(range(len(tier)))
        if structure is None and alignment.contexts is None:
            sources, tier = self._with_plain_pauses([phone for phone, _ in read], tier)
        else:  # the file has one entry for each of these phones, so they stay as they are
            known = self.phoneset.phones
            names = [
                label if label in known else phone
                for label, (phone, _) in zip(tier.labels, read, strict=True)
            ]
            tier = Tier(names, tier.starts, tier.ends)
        stresses = None
        if structure is None:
            stresses = [read[source][1] for source in sources]
            structure = self._derive(tier, stresses, alignment.words)
        usable = (tier.ends > tier.starts) & np.array([phone != UNALIGNED for phone in tier.labels], bool)
        if alignment.ignored:
            usable &= ~np.isin(sources, alignment.ignored)
        return Utterance(
            alignment.name,
            alignment.path,
            tier,
            usable,
            structure,
            alignment.timed,
            alignment.contexts,
            alignment.words,
            stresses,
            [sys.intern(alignment.phones.labels[source]) if source >= 0 else "" for source in sources],
        )

    def again(self, utterance: Utterance) -> Utterance:
        """The utterance with the syllables that this phone set's vowels give, unless its file gave some."""
        if utterance.stresses is None:
            return utterance
        return replace(
            utterance, structure=self._derive(utterance.phones, utterance.stresses, utterance.words)
        )

    def respelt(self, utterance: Utterance, source: PhoneSet) -> Utterance:
        """An utterance that was read in the phone set `source`, as this one spells and syllabifies it."""
        tier, known = utterance.phones, self.phoneset.phones
        read = {
            label: (label, None)
            if label in known
            else self.phoneset.read("" if label in source.silences else label)
            for label in set(tier.labels)
        }
        stresses = utterance.stresses and [
            stress or read[label][1] for label, stress in zip(tier.labels, utterance.stresses, strict=True)
        ]
        phones = replace(tier, labels=[read[label][0] for label in tier.labels])
        return self.again(replace(utterance, phones=phones, stresses=stresses))

    def _with_plain_pauses(self, phones: list[str], tier: Tier) -> tuple[list[int], Tier]:
        """Make gaps pauses, merge neighbouring pauses and drop empty ones. Also gives sources: -1 for a gap."""
        pause = self.phoneset.pause
        starts, ends, sources = tier.starts, tier.ends, np.arange(len(phones))
        names = np.array([*phones, pause], object)
        if len(gaps := np.flatnonzero(starts[1:] - ends[:-1] > ROUNDING) + 1):
            sources, ends = np.insert(sources, gaps, -1), np.insert(ends, gaps, starts[gaps])
        ends = np.maximum.accumulate(np.append(starts[:1], ends))
        is_pause = names[sources] == pause
        # A pause stays if it has some length, and is the last of its run.
        kept = np.flatnonzero(~is_pause | (ends[1:] > ends[:-1]))
        kept = kept[~(is_pause[kept] & np.append(is_pause[kept[1:]], False))]
        edges = ends[np.append(0, kept + 1)[: len(ends)]]
        return sources[kept].tolist(), Tier(names[sources[kept]].tolist(), edges[:-1], edges[1:])

    def _derive(self, phones: Tier, stresses: list[str | None], words: Tier | None) -> Structure:
        """A pause of any length ends a phrase. Without a word tier, a phrase is one word."""
        names, silences = phones.labels, self.phoneset.silences
        slots = [0] * len(names)
        if words is not None and len(words):
            # An empty phone at a boundary closes the word before it.
            slots = np.searchsorted(words.ends[:-1], (phones.starts + phones.ends) / 2).tolist()
        keys = [None if name in silences else slot for name, slot in zip(names, slots, strict=True)]
        syllable_of_phone = [-1] * len(names)
        word_of_syllable: list[int] = []
        phrase_of_word: list[int] = []
        stress: list[str] = []
        spellings: list[str] = []
        phrase = end = 0
        for slot, run in groupby(keys):
            start, end = end, end + len(list(run))
            if slot is None:
                phrase += start > 0
                continue
            for size, mark in self._syllables(tuple(names[start:end]), tuple(stresses[start:end])):
                syllable_of_phone[start : start + size] = [len(stress)] * size
                word_of_syllable.append(len(spellings))
                stress.append(mark)
                start += size
            spellings.append(words.labels[slot] if words else "0")
            phrase_of_word.append(phrase)
        return Structure.with_breaks(
            syllable_of_phone, word_of_syllable, phrase_of_word, {"stress": stress}, {"name": spellings}
        )

    def _syllabify(self, word: tuple[str, ...], stresses: tuple[str | None, ...]) -> list[tuple[int, str]]:
        """Each syllable's size and stress.

        A vowel takes the longest onset that rises in sonority, and an s before a stop. IPA and SAMPA may mark
        stress on a consonant, which then starts the syllable.
        """
        vowels = [place for place, phone in enumerate(word) if self._is_vowel(phone)]
        edges = [0]
        for previous, vowel in pairwise(vowels):
            edge = vowel
            while edge - 1 > previous and self._may_precede(word[edge - 1], word[edge:vowel]):
                edge -= 1
            edges.append(next((place for place in range(previous + 1, vowel) if stresses[place]), edge))
        return [
            (last - first, max(filter(None, stresses[first:last]), default="0"))
            for first, last in pairwise([*edges, len(word)])
        ]

    def _fits_onset(self, phone: str, onset: tuple[str, ...]) -> bool:
        manner, place, voicing = (self.phoneset.value(phone, name) for name in ("ctype", "cplace", "cvox"))
        if not onset:
            return (manner, place) != ("n", "v")
        following = self.phoneset.value(onset[0], "ctype")
        if (manner, place, voicing, following) == ("f", "a", "-", "s"):
            return True
        return manner not in _SONORITY and _SONORITY.get(following, 0) >= 2
