"""Letters as phones, for a language that has neither a lexicon nor a voice in espeak-ng."""

import unicodedata
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

from voiceclust.text.letters import in_alphabet, letters_of
from voiceclust.text.numbers import number_language, written_out
from voiceclust.text.tokens import Token
from voiceclust.text.words import Word, words_of_token


class LetterReader:
    """Says each letter of the transcripts' alphabet as a phone of its own."""

    def __init__(self, alphabet: Iterable[str], numbers: str | None):
        self.alphabet = frozenset(alphabet)
        self.numbers = numbers  # the language in which to write them out

    @classmethod
    def of(cls, tokens: Iterable[Token]) -> "LetterReader":
        vocabulary = {token.text.lower() for token in tokens}
        letters = {letter for text in vocabulary for letter in letters_of(text)}
        alphabet = [letter for letter in letters if unicodedata.category(letter[0])[0] in "LM"]
        return cls(alphabet, number_language(vocabulary.__contains__))

    def read(self, tokens: list[Token]) -> list[Word]:
        return [word for token in tokens for word in self._words(token)]

    def _words(self, token: Token) -> list[Word]:
        if letters := in_alphabet(token.text, self.alphabet):
            return words_of_token(token, [Word(token.text, (tuple(letters),))])
        parts = [(part, in_alphabet(part, self.alphabet)) for part in written_out(token.text, self.numbers)]
        return words_of_token(token, [Word(part, (tuple(said),) if said else ()) for part, said in parts])

    def prepare(self) -> None:
        written_out("1", self.numbers)

    def saved(self, whole: bool) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        return {"alphabet": sorted(self.alphabet), "numbers": self.numbers}, {}

    @classmethod
    def restored(cls, header: Mapping[str, Any], load_array: Callable[[str], np.ndarray]) -> "LetterReader":
        return cls(header["alphabet"], header["numbers"])
