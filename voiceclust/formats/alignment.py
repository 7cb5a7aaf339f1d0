"""What a label file says about one utterance, whatever its format."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

MAX_LABEL_BYTES = 1 << 30


@dataclass(frozen=True, eq=False)
class Tier:
    """Labelled intervals, in seconds."""

    labels: list[str]
    starts: np.ndarray
    ends: np.ndarray

    def __len__(self) -> int:
        return len(self.labels)


@dataclass(frozen=True, eq=False)
class Structure:
    """Phones in syllables in words in phrases. Each array gives an item's parent, or -1 if it has none.

    The dictionaries hold one text per item under Festival's feature names; an absent feature is "0".
    """

    syllable_of_phone: np.ndarray
    word_of_syllable: np.ndarray
    phrase_of_word: np.ndarray
    syllables: dict[str, list[str]]  # stress, accented
    words: dict[str, list[str]]  # name, pos, pbreak, and punc from the word's token
    phrase_names: list[str]
    stray_words: int = 0  # so many of the last words have syllables but no place among the other words


@dataclass(frozen=True, eq=False)
class Alignment:
    """Labels as the file spells them. Without `timed`, the times only give the order and the words."""

    name: str
    path: Path
    phones: Tier
    words: Tier | None = None
    structure: Structure | None = None
    contexts: list[str] | None = None  # a full-context label for each phone
    ignored: list[int] = field(default_factory=list)  # phones that the file marks as unfit for use
    timed: bool = True
