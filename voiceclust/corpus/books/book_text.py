"""The text of a book as written words, with what tells where a sentence ends and what may go unread."""

import re
import unicodedata
from collections.abc import Collection
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import groupby, pairwise

import numpy as np
from anyascii import anyascii

from voiceclust.corpus.layouts.transcripts import UNKNOWN_WORD_MARKS
from voiceclust.text.front_end import FrontEnd
from voiceclust.text.tokens import SHORT_LINE, ends_sentence

NO_BREAK, CLAUSE_BREAK, SENTENCE_BREAK = 0, 1, 2
UNREADABLE = "?"  # This phone stands for a word that the front end cannot read.

# Nobody reads these marks of notes and verses. After a number or a short word, as in km², a raised digit is a power.
_NOTE_MARK = re.compile(r"[†‡¶]|(?<!\d)(?<!\b\w)(?<!\b\w\w)[⁰¹²³⁴-⁹]+|(?<=[^\s\d*])\*+(?!\w)")
# A space is missing after a verse's number, as in "2And", or before a note's, as in "said.3".
_GLUED_NUMBER = re.compile(r"(?<!\S)\d+(?=([^\W\d]{2}))|[^\W\d]{3}[.,;:!?]['\"”’»]?(?=\d+(?!\S))")
_BRACKETED = re.compile(r"\[[^\[\]]{1,1000}\]|\{[^{}]{1,1000}\}")
_OPENING = re.compile(r"(?<=\s)\S*\Z|[\[{(]*\Z")  # These marks before a word belong to it.


@dataclass(frozen=True, eq=False)
class BookText:
    """Places in the text are counted in written words. The place `i` lies just before the word `i`."""

    written: list[str]  # each word with its punctuation and the space after it
    phones: list[tuple[str, ...]]  # each word's usual pronunciation, without stress
    breaks: np.ndarray  # (words + 1,) the kind of break at each place
    optional: list[tuple[int, int]]  # Numbers and notes in brackets, from place to place, may go unread.
    is_unreadable: np.ndarray  # (words,) Such a word spoils its phrase, unless it looks like a mark.

    def __len__(self) -> int:
        return len(self.written)

    @cached_property
    def is_optional(self) -> np.ndarray:
        """(words,)"""
        found = np.zeros(len(self), bool)
        for first, last in self.optional:
            found[first:last] = True
        return found

    def has_phones(self, word: int) -> bool:
        return self.phones[word] != (UNREADABLE,)

    def break_at(self, place: int, unread: Collection[int]) -> int:
        """The strongest break at a place, or on the far side of the `unread` words beside it."""
        first = last = place
        while first - 1 in unread:
            first -= 1
        while last in unread:
            last += 1
        return int(self.breaks[first : last + 1].max())

    def between(self, first: int, last: int, unread: Collection[int] = ()) -> str:
        """The text from one place to another on one line, without the words that are `unread`."""
        # What follows a note's bracket is the punctuation of the sentence.
        parts = [
            re.sub(r"^[^\]}]*[\]}]?", "", self.written[word]) if word in unread else self.written[word]
            for word in range(first, last)
        ]
        return " ".join("".join(parts).split())


def read_book(text: str, front_end: FrontEnd) -> BookText:
    text = _GLUED_NUMBER.sub(_with_space, _NOTE_MARK.sub("", text))
    groups = [list(group) for _, group in groupby(front_end.read(text), lambda word: word.start)]
    spans = [(group[0].start, group[-1].end) for group in groups]
    phones_of = cache(lambda label: _sounds_in(front_end.phoneset.read(label)[0]))
    phones: list[tuple[str, ...]] = []
    breaks, edges = [SENTENCE_BREAK], [0]
    for group, ((start, end), (following, _)) in zip(groups, pairwise([*spans, (len(text), 0)]), strict=True):
        is_unknown = text[start - 1 : end + 1].lower() in UNKNOWN_WORD_MARKS
        if is_unknown or not all(word.pronunciations and word.pronunciations[0] for word in group):
            phones.append((UNREADABLE,))
        else:
            labels = (label for word in group for label in word.pronunciations[0])
            phones.append(tuple(phone for label in labels for phone in phones_of(label)))
        breaks.append(_break_after(text, end, following, group[-1].punctuation))
        opening = _OPENING.search(text[end:following])
        edges.append(min(end + (opening.start() if opening else 0), following))
    breaks[-1], edges[-1] = SENTENCE_BREAK, len(text)

    starts = [start for start, _ in spans]
    notes = [tuple(np.searchsorted(starts, found.span()).tolist()) for found in _BRACKETED.finditer(text)]
    numbers = [word for word, span in enumerate(spans) if not any(map(str.isalpha, text[slice(*span)]))]
    in_notes = {word for first, last in notes for word in range(first, last)}
    is_unreadable = np.array([own == (UNREADABLE,) for own in phones], bool)
    # A number after punctuation or in brackets is most likely a verse's or a note's.
    is_unreadable[[word for word in numbers if breaks[word] != NO_BREAK or word in in_notes]] = False
    optional = {(first, last) for first, last in notes if first < last}
    optional |= {(word, word + 1) for word in numbers}
    written = [text[start:end] for start, end in pairwise(edges)]
    return BookText(written, phones, np.array(breaks, np.int8), sorted(optional), is_unreadable)


def _sounds_in(phone: str) -> tuple[str, ...]:
    """Where letters are the phones, one may be a whole syllable. Its Latin spelling tells the sounds in it.

    >>> _sounds_in("ሱ"), _sounds_in("し"), _sounds_in("ж")
    (('s', 'u'), ('sh', 'i'), ('ж',))
    """
    is_caseless = unicodedata.category(phone[0]) == "Lo"
    syllable = re.fullmatch("([^aeiou]+)([aeiou]+)(.*)", anyascii(phone).lower()) if is_caseless else None
    return tuple(filter(None, syllable.groups())) if syllable else (phone,)


def _with_space(number: re.Match[str]) -> str:
    """The "2nd" stays whole."""
    return number[0] if number[1] and not number[1].istitle() else number[0] + " "


def _break_after(text: str, end: int, following: int, punctuation: str) -> int:
    """A word ends at `end`. As when text is spoken, an empty or a short line ends a sentence."""
    if ends_sentence(punctuation) or (line_ends := text.count("\n", end, following)) > 1:
        return SENTENCE_BREAK
    is_short_line = end < SHORT_LINE or "\n" in text[end - SHORT_LINE : end]
    if line_ends and is_short_line and not punctuation:
        return SENTENCE_BREAK
    starts_verse = line_ends and text[following : following + 1].isdecimal()
    return CLAUSE_BREAK if punctuation or starts_verse else NO_BREAK
