"""Pronunciations from espeak-ng, a clause at a time, matched to the words that were written."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import numpy as np

from voiceclust.text.espeak_phones import spoken_words
from voiceclust.text.espeak_process import MAX_LINE_BYTES, shared_process
from voiceclust.text.tokens import SENTENCE_ENDS, Token
from voiceclust.text.words import Pronunciation, Word

# A word joiner after the space keeps the program from printing "of the" as one word. Each word still sees its
# neighbours, for weak forms and liaison.
_BETWEEN_WORDS = " \u2060"


class EspeakReader:
    """Reads tokens in one of espeak-ng's languages."""

    def __init__(self, language: str):
        self.language = language

    def read(self, tokens: list[Token]) -> list[Word]:
        words = []
        for run in _lines(tokens):
            for token, spoken in zip(run, self._in_context(run), strict=True):
                words += [Word(token.text, (labels,)) for labels in spoken] or [Word(token.text, ())]
                words[-1] = words[-1]._replace(punctuation=token.punctuation)
        return words

    def _in_context(self, tokens: list[Token]) -> list[list[Pronunciation]]:
        """The spoken words of each token."""
        spoken = _read_line(self.language, "".join(map(_written, tokens)))
        # Nearly always a word of plain letters is one spoken word. Any other token is counted by itself.
        counts = [1 if _is_plain(token.text) else len(self._alone(token)) for token in tokens]
        if sum(counts) != len(spoken):
            counts = [len(self._alone(token)) for token in tokens]
        if sum(counts) != len(spoken):
            return [self._alone(token) for token in tokens]
        remaining = iter(spoken)
        return [[next(remaining) for _ in range(count)] for count in counts]

    def _alone(self, token: Token) -> list[Pronunciation]:
        return _read_line(self.language, token.text)

    def saved(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        return {"language": self.language}, {}


@lru_cache(maxsize=1 << 14)
def _read_line(language: str, line: str) -> list[Pronunciation]:
    return spoken_words(shared_process(language).phonemes(line))


def _is_plain(text: str) -> bool:
    return text.isalpha() and (text.islower() or text.istitle())


def _written(token: Token) -> str:
    """The token as the program gets it. Of its punctuation, only the end of a clause matters."""
    if not token.punctuation.strip("\"'“”‘’«»"):
        return token.text + _BETWEEN_WORDS
    return token.text + ("! " if SENTENCE_ENDS.intersection(token.punctuation) else ", ")


def _lines(tokens: list[Token]) -> Iterator[list[Token]]:
    """Runs of tokens that fit in one of the program's lines."""
    run: list[Token] = []
    size = 0
    for token in tokens:
        own_size = len(_written(token).encode())
        if size + own_size > MAX_LINE_BYTES:
            yield run
            run, size = [], 0
        run.append(token)
        size += own_size
    if run:
        yield run
