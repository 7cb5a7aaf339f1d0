"""What a front end makes of text: words with their pronunciations."""

from typing import NamedTuple

from voiceclust.text.tokens import Token

Pronunciation = tuple[str, ...]  # labels that the front end's phone set reads, with stress and tone


class Word(NamedTuple):
    """A spoken word. Where one written token is several words, as `123` is, they may share its spelling."""

    spelling: str
    pronunciations: tuple[Pronunciation, ...]  # the usual one first; none if the word cannot be read
    punctuation: str = ""  # what follows it
    # The written token that it came from is `text[start:end]`, in the text exactly as the caller gave it.
    start: int = 0
    end: int = 0


def unreadable(words: list[Word]) -> list[str]:
    """The spellings that have no pronunciation, each once."""
    return list(dict.fromkeys(word.spelling for word in words if not word.pronunciations))


def words_of_token(token: Token, parts: list[Word]) -> list[Word]:
    """The parts with the token's punctuation or, unless all can be read, the token as one unreadable word."""
    if not parts or unreadable(parts):
        parts = [Word(token.text, ())]
    parts = [part._replace(start=token.start, end=token.end) for part in parts]
    return [*parts[:-1], parts[-1]._replace(punctuation=token.punctuation)]
