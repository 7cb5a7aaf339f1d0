"""Syllables, words and phrases for labels that give only phones, and perhaps words."""

from collections.abc import Sequence
from functools import cache
from itertools import pairwise

import numpy as np

from voiceclust.formats.alignment import Structure, Tier
from voiceclust.speech.phoneset import PhoneSet

Marks = Sequence[str | None]  # each phone's stress or tone, where its label marks one

_SONORITY = {"n": 1, "l": 2, "tap": 2, "trill": 2, "r": 3}  # by ctype; obstruents have 0
_LIQUID = 2
_SILENT = -1  # in place of a phone's word or syllable


class Syllabifier:
    """Divides phones into syllables, words and phrases. It remembers each word's syllables, for speed."""

    def __init__(self, phoneset: PhoneSet):
        self.phoneset = phoneset
        self._is_silence = frozenset(phoneset.silences).__contains__
        self._is_vowel = cache(phoneset.is_vowel)
        self._may_precede = cache(self._fits_onset)
        self._syllables_of = cache(self._syllabify)

    def structure(
        self,
        phones: Tier,
        stresses: Marks,
        tones: Marks | None,
        words: Tier | None,
        punctuation: list[str] | None,
    ) -> Structure:
        """A pause of any length ends a phrase. Without a word tier, a phrase is one word."""
        names, stresses, tones = tuple(phones.labels), tuple(stresses), tuple(tones or ())
        if words:
            # The interval that holds each phone's middle. An empty phone at a boundary closes the word before it.
            intervals = words.ends[:-1].searchsorted((phones.starts + phones.ends) / 2)
        else:
            intervals = np.zeros(len(names), np.intp)
        is_silent = np.fromiter(map(self._is_silence, names), bool, len(names))
        intervals[is_silent] = _SILENT
        changes = ((intervals[1:] != intervals[:-1]).nonzero()[0] + 1).tolist()
        interval_of = intervals.tolist()

        sizes: list[int] = []  # of each syllable
        stress: list[str] = []
        syllable_counts: list[int] = []  # of each word
        word_intervals: list[int] = []
        phrase_of_word: list[int] = []
        phrase = 0
        for start, end in pairwise([0, *changes, len(names)] if names else []):
            if interval_of[start] != _SILENT:
                word = slice(start, end)
                own_sizes, own_stress = self._syllables_of(names[word], stresses[word], tones[word])
                sizes += own_sizes
                stress += own_stress
                syllable_counts.append(len(own_sizes))
                word_intervals.append(interval_of[start])
                phrase_of_word.append(phrase)
            elif start > 0:
                phrase += 1
        syllable_of_phone = intervals.astype(np.int32)  # pauses stay _SILENT
        syllable_of_phone[~is_silent] = np.arange(len(sizes)).repeat(sizes)
        word_of_syllable = np.arange(len(syllable_counts), dtype=np.int32).repeat(syllable_counts)
        of_words = {"name": [words.labels[at] if words else "0" for at in word_intervals]}
        if words and punctuation:
            of_words["punc"] = [punctuation[at] or "0" for at in word_intervals]
        return Structure.with_breaks(
            syllable_of_phone, word_of_syllable, phrase_of_word, {"stress": stress}, of_words
        )

    def _syllabify(self, word: tuple[str, ...], stresses: Marks, tones: Marks) -> tuple[list[int], list[str]]:
        """The syllables' sizes, and their stresses.

        A vowel takes the longest onset that rises in sonority, and an s before a stop. IPA and SAMPA may mark
        stress on a consonant, which then starts the syllable.
        """
        edges = [0]
        for previous, nucleus in pairwise(self._nuclei(word, tones)):
            edge = nucleus
            while edge - 1 > previous and self._may_precede(word[edge - 1], word[edge:nucleus]):
                edge -= 1
            edges.append(next((place for place in range(previous + 1, nucleus) if stresses[place]), edge))
        spans = list(pairwise([*edges, len(word)]))
        marks = [max(filter(None, stresses[first:last]), default="0") for first, last in spans]
        return [last - first for first, last in spans], marks

    def _nuclei(self, word: tuple[str, ...], tones: Marks) -> list[int]:
        """The places of the vowels. A phone with a tone is one, unless it is known to be a consonant."""
        toned = [
            at for at, tone in enumerate(tones) if tone and self.phoneset.value(word[at], "ctype") == "0"
        ]
        if toned and "ctype" not in self.phoneset.features:  # tones are surer than vowels learned from audio
            return toned
        return [at for at, phone in enumerate(word) if self._is_vowel(phone) or at in toned]

    def _fits_onset(self, phone: str, onset: tuple[str, ...]) -> bool:
        manner, place, voicing = (self.phoneset.value(phone, name) for name in ("ctype", "cplace", "cvox"))
        if not onset:
            return (manner, place) != ("n", "v")  # ŋ
        following = self.phoneset.value(onset[0], "ctype")
        is_s = (manner, place, voicing) == ("f", "a", "-")
        if is_s and following == "s":
            return True
        return manner not in _SONORITY and _SONORITY.get(following, 0) >= _LIQUID
