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
    """It remembers the words that it has met."""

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
        intervals[np.fromiter(map(self._is_silence, names), bool, len(names))] = _SILENT
        changes = ((intervals[1:] != intervals[:-1]).nonzero()[0] + 1).tolist()
        interval_of = intervals.tolist()

        run_sizes: list[int] = []  # the phones in each syllable or run of pauses
        run_syllables: list[int] = []
        word_of_syllable: list[int] = []
        phrase_of_word: list[int] = []
        stress: list[str] = []
        word_intervals: list[int] = []
        phrase = 0
        for start, end in pairwise([0, *changes, len(names)] if names else []):
            if interval_of[start] == _SILENT:
                run_sizes.append(end - start)
                run_syllables.append(_SILENT)
                phrase += start > 0
                continue
            for size, mark in self._syllables_of(names[start:end], stresses[start:end], tones[start:end]):
                run_sizes.append(size)
                run_syllables.append(len(stress))
                word_of_syllable.append(len(word_intervals))
                stress.append(mark)
            word_intervals.append(interval_of[start])
            phrase_of_word.append(phrase)
        syllable_of_phone = np.array(run_syllables, np.int32).repeat(run_sizes)
        of_words = {"name": [words.labels[at] if words else "0" for at in word_intervals]}
        if words and punctuation:
            of_words["punc"] = [punctuation[at] or "0" for at in word_intervals]
        return Structure.with_breaks(
            syllable_of_phone, word_of_syllable, phrase_of_word, {"stress": stress}, of_words
        )

    def _syllabify(self, word: tuple[str, ...], stresses: Marks, tones: Marks) -> list[tuple[int, str]]:
        """Each syllable's size and stress.

        A vowel takes the longest onset that rises in sonority, and an s before a stop. IPA and SAMPA may mark
        stress on a consonant, which then starts the syllable.
        """
        edges = [0]
        for previous, nucleus in pairwise(self._nuclei(word, tones)):
            edge = nucleus
            while edge - 1 > previous and self._may_precede(word[edge - 1], word[edge:nucleus]):
                edge -= 1
            edges.append(next((place for place in range(previous + 1, nucleus) if stresses[place]), edge))
        return [
            (last - first, max(filter(None, stresses[first:last]), default="0"))
            for first, last in pairwise([*edges, len(word)])
        ]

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
