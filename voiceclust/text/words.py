"""What a front end makes of text: words with their pronunciations."""

from collections.abc import Callable, Iterable
from itertools import groupby
from typing import NamedTuple

from voiceclust.text.tokens import Pronunciation, Token


class Word(NamedTuple):
    """A spoken word. Where one written token is several words, as `123` is, they share its place in the text."""

    spelling: str
    pronunciations: tuple[Pronunciation, ...]  # The usual one is first. A word that cannot be read has none.
    punctuation: str = ""  # These marks follow it.
    start: int = 0  # The written token is `text[start:end]`, in the text exactly as the caller gave it.
    end: int = 0


def unreadable(words: Iterable[Word]) -> list[str]:
    """List the spellings that have no pronunciation, each once."""
    return list(dict.fromkeys(word.spelling for word in words if not word.pronunciations))


def words_of_token(token: Token, parts: list[Word]) -> list[Word]:
    """Give a token's spoken words its place and its punctuation. A token without any is one unreadable word."""
    if not parts:
        parts = [Word(token.text, ())]
    elif token.written and unreadable(parts):
        parts = [Word(token.written, ())]  # The user knows `25`, and not the word that we spelt it with.
    marks = [*[""] * (len(parts) - 1), token.punctuation]
    return [
        Word(part.spelling, part.pronunciations, mark, token.start, token.end)
        for part, mark in zip(parts, marks, strict=True)
    ]


def without_unknown_letters(
    text: str, is_unknown: Callable[[str], bool], read: Callable[[str], list[Word]]
) -> list[Word]:
    """Read a word without the characters that cannot be read, which follow it as unreadable words.

    A word that is mostly such characters gives nothing, since the rest of it would mean nothing.
    """
    known = "".join(character for character in text if not is_unknown(character))
    if not len(text) <= 2 * len(known) < 2 * len(text) or not (said := read(known)):
        return []
    return said + [Word("".join(run), ()) for is_bad, run in groupby(text, is_unknown) if is_bad]
