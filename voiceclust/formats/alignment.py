"""What a label file says about one utterance, whatever its format."""

import math
import re
import unicodedata
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from voiceclust.errors import VoiceclustError, counted

MAX_LABEL_BYTES = 1 << 30
MAX_SECONDS = 1e6
ROUNDING = 1e-3  # a smaller gap or overlap between two intervals means nothing
UNMARKED = 0  # an own feature's value where its tier or field marks nothing
# Own features cannot have the names of those that trees and lookups have already.
_TAKEN = re.compile(r"name|stress|accented|pos|punc|pos_in_syl|syl_initial|syl_final|(?:ph|seg|lisp)_.*")


def own_name(text: str) -> str:
    """An own feature's name, which must fit in a path of Festival's.

    >>> own_name("Pitch accent"), own_name("stress")
    ('pitch_accent', 'own_stress')
    """
    name = re.sub(r"\W+", "_", text.lower()).strip("_")
    return f"own_{name}" if _TAKEN.fullmatch(name) else name


@lru_cache(maxsize=1 << 14)
def own_value(text: str) -> str | float:
    """An own feature's value: a number if the text is one. The tone 03 and the break index 3- are not.

    >>> [own_value(text) for text in ("", "-2", "0.50", "03", "3-")]
    [0, -2, 0.5, '03', '3-']
    >>> own_value("e\\u0301") == own_value("\\u00e9")
    True
    """
    if re.fullmatch(r"-?(?:0|[1-9][0-9]{0,14})", text):
        return int(text)
    if re.fullmatch(r"-?[0-9]*\.[0-9]+(?:[eE][-+]?[0-9]+)?", text) and math.isfinite(float(text)):
        return float(text)
    return unicodedata.normalize("NFC", text) or UNMARKED


class NoLabelsError(VoiceclustError):
    """The file is plain text, such as a transcript."""

    text = ""


class BannedSound(NamedTuple):
    """A stretch of a recording that the user banned, in seconds."""

    recording: str
    start: float
    end: float


@dataclass(frozen=True, eq=False)
class Tier:
    """Labelled intervals, in seconds."""

    labels: list[str]
    starts: np.ndarray  # (intervals,)
    ends: np.ndarray  # (intervals,)

    def __repr__(self) -> str:
        return f"<Tier: {counted(len(self), 'interval')}, up to {self.ends.max(initial=0):g} s>"

    def __len__(self) -> int:
        return len(self.labels)

    @classmethod
    def of(cls, rows: Sequence[tuple[str, float, float]]) -> "Tier":
        """From rows of label, start and end."""
        labels, starts, ends = zip(*rows, strict=True) if rows else ((), (), ())
        return cls(list(labels), np.array(starts, float), np.array(ends, float))

    @classmethod
    def untimed(cls, labels: list[str]) -> "Tier":
        """A second for each label, which only keeps their order."""
        edges = np.arange(len(labels) + 1.0)
        return cls(labels, edges[:-1], edges[1:])

    def rows(self) -> list[tuple[str, float, float]]:
        """Each interval's label, start and end."""
        return list(zip(self.labels, self.starts.tolist(), self.ends.tolist(), strict=True))

    def runs(self, firsts: Sequence[int], labels: list[str]) -> "Tier":
        """One interval from each of `firsts` up to the next."""
        edges = np.array([*firsts, len(self)], np.intp)
        return Tier(labels, self.starts[edges[:-1]], self.ends[edges[1:] - 1])


@dataclass(frozen=True, eq=False)
class Structure:
    """Phones in syllables in words in phrases. Each array gives an item's parent, or -1 if it has none.

    The dictionaries hold one text per item under Festival's feature names; an absent feature is "0".
    """

    syllable_of_phone: np.ndarray  # (phones,)
    word_of_syllable: np.ndarray  # (syllables,)
    phrase_of_word: np.ndarray  # (words,)
    syllables: dict[str, list[str]]  # stress, accented
    words: dict[str, list[str]]  # name, pos, pbreak, and punc from the word's token
    phrase_names: list[str]  # the break that ends each: B, or BB for a major one
    stray_words: int = 0  # how many of the last words are missing from Festival's Word relation

    @property
    def word_of_phone(self) -> np.ndarray:
        """Each phone's word, or -1 for a phone that is in no word, such as a pause."""
        return np.append(self.word_of_syllable, -1)[self.syllable_of_phone]

    def word_tier(self, phones: Tier) -> Tier:
        """The words with the times of `phones`. A pause has an empty label."""
        words = self.word_of_phone
        firsts = np.flatnonzero(np.diff(words, prepend=-2)).tolist()
        return phones.runs(firsts, [self.words["name"][word] if word >= 0 else "" for word in words[firsts]])

    @classmethod
    def with_breaks(
        cls,
        syllable_of_phone: Sequence[int] | np.ndarray,
        word_of_syllable: Sequence[int] | np.ndarray,
        phrase_of_word: list[int],
        syllables: dict[str, list[str]],
        words: dict[str, list[str]],
    ) -> "Structure":
        """Festival's breaks follow from the phrases: B ends each, and BB the last."""
        breaks = ["NB" if own == following else "B" for own, following in pairwise([*phrase_of_word, -1])]
        names = ["B"] * breaks.count("B")
        if breaks:
            breaks[-1] = names[-1] = "BB"
        return cls(
            np.asarray(syllable_of_phone, np.int32),
            np.asarray(word_of_syllable, np.int32),
            np.array(phrase_of_word, np.int32),
            syllables,
            {**words, "pbreak": breaks},
            names,
        )


@dataclass(frozen=True, eq=False)
class Alignment:
    """Labels as the file spells them. Without `timed`, the times only give the order and the words."""

    name: str
    path: Path
    phones: Tier
    words: Tier | None = None
    structure: Structure | None = None  # where the file gives syllables
    contexts: list[str] | None = None  # a full-context label for each phone
    ignored: list[int] = field(default_factory=list)  # phones that the file marks as unfit for use
    timed: bool = True
    format: str = ""  # the format's name, for summaries
    speaker: str = ""  # where the file names one
    # Further features by name, with a value for each phone: text, a number, or None for unknown.
    own: Mapping[str, list] = field(default_factory=dict)
    punctuation: list[str] | None = None  # after each of `words`; empty where there is none
    context_fields: Collection[str] = ()  # those of `own` that come from `contexts`

    def __repr__(self) -> str:
        return f"<Alignment {self.name!r}: {counted(len(self.phones), 'phone')}>"
