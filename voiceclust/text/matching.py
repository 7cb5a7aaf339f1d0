"""Finding a lexicon's entries in a sentence, where an entry is not simply one token.

An entry may hold punctuation (`ta:`, `Dr.`) or several words. It may also be part of a token: before an ending
(`Nguyen's`), beside a hyphen or sign, or in a script that has no spaces.
"""

import re
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import groupby

from voiceclust.text import english
from voiceclust.text.lexicon import RESPELLING, Lexicon
from voiceclust.text.tokens import (
    Pronunciation,
    Token,
    has_sign_or_digit,
    is_punctuation,
    is_sign,
    is_unspaced,
)

Variants = tuple[Pronunciation, ...]

_MOST_MARKS = 3  # An entry has at most so many marks of punctuation at either end.
_LEADING_VOWELS = "เแโใไເແໂໃໄ"  # Thai and Lao write these before their consonant, so no word ends in one.


@dataclass(frozen=True)
class Matcher:
    """Settles how the tokens that a lexicon lists are said."""

    lexicon: Lexicon
    say: Callable[[str], Pronunciation]  # This gives the phones of a word that is not listed, or none.
    is_english: bool
    # A user's corrections come before every rule. A whole dictionary must not, since it lists "am" and "km" too,
    # so its plain words are left for the reader to look up.
    is_overriding: bool

    def settled(self, tokens: list[Token]) -> list[Token]:
        settled: list[Token] = []
        place = 0
        while place < len(tokens):
            count, parts = self._longest_entry(tokens, place) or (1, self._in_parts(tokens[place]))
            settled += parts
            place += count
        return settled

    def _lookup(self, text: str) -> Variants:
        return self.lexicon.lookup(text, in_any_case=False)

    def _longest_entry(self, tokens: list[Token], place: int) -> tuple[int, list[Token]] | None:
        """Find the longest entry that begins with this token. Give the number of its tokens and their reading."""
        first, found = tokens[place], None
        if first.pronunciations:
            return 1, [first]
        for lead in range(min(len(first.before), _MOST_MARKS) + 1):
            text = first.before[len(first.before) - lead :]
            if not self.lexicon.begins_entry(text + first.text):  # This settles most words with one search.
                continue
            for end in range(place, len(tokens)):
                last = tokens[end]
                text += last.text
                for trail in range(min(len(last.after.partition(" ")[0]), _MOST_MARKS) + 1):
                    entry = text + last.after[:trail]
                    if self._counts(entry, last) and (variants := self._lookup(entry)):
                        found = (
                            end + 1 - place,
                            _as_listed(_joined(first, last, entry, lead, trail), variants),
                        )
                text += last.after
                if end + 1 == len(tokens) or not self.lexicon.begins_entry(text):
                    break
                text += tokens[end + 1].before
        return found

    def _counts(self, entry: str, last: Token) -> bool:
        """A dictionary's "no." must not serve for the word "no" at the end of a sentence."""
        if self.is_overriding:
            return True
        if entry == last.text:
            return has_sign_or_digit(entry)
        return entry != last.text + "." or last.is_abbreviation or not self._lookup(last.text)

    def _in_parts(self, token: Token) -> list[Token]:
        text = token.text
        if is_unspaced(text):
            pieces = self._segments(text)
        elif self.is_overriding and not text.isalpha():
            pieces = ["".join(run) for _, run in groupby(text, _separator)]
        else:
            return [token]
        readings = [None if piece.isdecimal() else self._reading(piece) for piece in pieces]
        if not any(readings):
            return [token]
        parts: list[Token] = []
        start = 0
        has_own_places = token.end - token.start == len(text) and not token.written
        for piece, variants, is_gap in _runs(pieces, readings):
            span = (
                (token.start + start, token.start + start + len(piece))
                if has_own_places
                else (token.start, token.end)
            )
            start += len(piece)
            if is_gap and parts:
                parts[-1] = parts[-1]._replace(after=piece)
            elif not is_gap:
                part = Token(piece, *span, after="")
                parts += _as_listed(part, variants) if variants else [part]
        return token.replaced_by(parts)

    def _reading(self, piece: str) -> Variants:
        return self._lookup(piece) or self.with_affixes(piece, self._lookup)

    def with_affixes(self, word: str, lookup: Callable[[str], Variants]) -> Variants:
        """Read a listed stem with what an apostrophe joins to it, as in "Nguyen's", "d'Arc" and "Ankara'da"."""
        word = word.replace("’", "'")
        stem, apostrophe, ending = word.rpartition("'")
        if not stem or not ending:
            return ()
        is_ending = ending.lower() in ("s", "d", "ll", "re", "ve") if self.is_english else len(stem) > 2
        if is_ending and (variants := lookup(stem)):
            if variants[0][0] == RESPELLING:
                return ((*variants[0][:-1], variants[0][-1] + apostrophe + ending),)
            endings = [self._ending(stem, one, ending.lower(), lookup) for one in variants]
            return tuple(one + own for one, own in zip(variants, endings, strict=True) if own)
        clitic, stem = stem + apostrophe, ending
        if not self.is_english and len(stem) > 2 and (variants := lookup(stem)):
            if variants[0][0] == RESPELLING:
                return ((RESPELLING, clitic + variants[0][1], *variants[0][2:]),)
            own = next(iter(lookup(clitic)), ()) or self.say(word)[: -len(self.say(stem))]
            return tuple(own + one for one in variants) if own else ()
        return ()

    def _ending(
        self, stem: str, phones: Pronunciation, ending: str, lookup: Callable[[str], Variants]
    ) -> Pronunciation:
        """Unless the ending is listed, its phones are those by which the whole word is longer than its stem."""
        if self.is_english and ending == "s":
            return english.plural_ending(phones, self.say)
        stem = "they" if self.is_english else stem
        return next(iter(lookup("'" + ending)), ()) or self.say(f"{stem}'{ending}")[len(self.say(stem)) :]

    def _segments(self, text: str) -> list[str]:
        """Cut text without spaces so that the fewest letters are left over, and then into the fewest words."""
        cuts = [place for place in range(1, len(text)) if _may_cut(text[place - 1], text[place])] + [
            len(text)
        ]
        # For each place, this has the best way to reach it: the letters left over, the words, and the last cut.
        best = {0: (0, 0, 0)}
        for number, start in enumerate([0, *cuts[:-1]]):
            left_over, words, _ = best[start]
            ways = {cuts[number]: (left_over + cuts[number] - start, words + 1, start)}
            for end in cuts[number:]:
                if not self.lexicon.begins_entry(text[start:end]):
                    break
                if self._lookup(text[start:end]):
                    ways[end] = (left_over, words + 1, start)
            best |= {end: min(way, best.get(end, way)) for end, way in ways.items()}
        pieces, end = [], len(text)
        while end:
            pieces.append(text[best[end][2] : end])
            end = best[end][2]
        return pieces[::-1]


def _may_cut(before: str, after: str) -> bool:
    is_in_syllable = before in _LEADING_VOWELS or unicodedata.category(after)[0] == "M"
    return is_unspaced(before + after) and not is_in_syllable and not (before + after).isdecimal()


def _separator(character: str) -> str:
    """Characters that give the same answer belong to one piece of a token."""
    if character.isdecimal():
        return "digit"
    return character if (is_sign(character) or is_punctuation(character)) and character not in "'’" else ""


def _runs(pieces: list[str], readings: list[Variants | None]) -> Iterator[tuple[str, Variants, bool]]:
    """Join the pieces that are not listed again. The last value tells a hyphen that stands beside a listed piece."""
    for is_listed, run in groupby(zip(pieces, readings, strict=True), lambda pair: bool(pair[1])):
        if is_listed:
            yield from ((piece, variants or (), False) for piece, variants in run)
        else:
            text = "".join(piece for piece, _ in run)
            for part in filter(None, re.split(r"(^[-‐‑](?!\d+$)|[-‐‑]$)", text)):
                yield part, (), all(map(is_punctuation, part))


def _joined(first: Token, last: Token, entry: str, lead: int, trail: int) -> Token:
    """Make one token of an entry, with `lead` marks before its first token and `trail` after its last."""
    marks = last.after[:trail]
    # A full stop may end both an abbreviation and its sentence.
    punctuation = last.punctuation if marks == "." else last.punctuation.removeprefix(marks)
    before = first.before[: len(first.before) - lead]
    return Token(
        entry,
        first.start - lead,
        last.end + trail,
        before,
        last.after[trail:],
        punctuation,
        written=first.written,
    )


def _as_listed(token: Token, variants: Variants) -> list[Token]:
    if variants[0][0] == RESPELLING:
        return token.said_as(" ".join(variants[0][1:]))
    return [token._replace(pronunciations=tuple(one for one in variants if one[0] != RESPELLING))]
