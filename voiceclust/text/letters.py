"""Letters as phones, for a language that has neither a lexicon nor a voice in espeak-ng."""

import unicodedata
from collections.abc import Collection, Iterable
from typing import Any

import numpy as np

from voiceclust.text.tokens import Token
from voiceclust.text.words import Word


def letters_of(text: str) -> list[str]:
    """The lower-case letters, each with its accents. Hangul syllables come apart, and vowel signs stand alone."""
    letters: list[str] = []
    for character in unicodedata.normalize("NFD", text.lower().replace("’", "'")):
        if letters and "\u0300" <= character <= "\u036f":
            letters[-1] = unicodedata.normalize("NFC", letters[-1] + character)
        else:
            letters.append(character)
    return letters


def in_alphabet(text: str, alphabet: Collection[str]) -> list[str] | None:
    """The text in known letters, without the accents and punctuation that are not known. None if it has others."""
    letters = []
    for letter in letters_of(text):
        if letter in alphabet:
            letters.append(letter)
        elif unicodedata.category(letter[0]) not in ("Pd", "Cf") and letter not in "'.":
            plain = [part for part in unicodedata.normalize("NFKD", letter.casefold()) if part in alphabet]
            if not plain:
                return None
            letters += plain
    return letters


class LetterReader:
    """Says each letter of the transcripts' alphabet as a phone of its own."""

    def __init__(self, alphabet: Iterable[str]):
        self.alphabet = frozenset(alphabet)

    @classmethod
    def of(cls, tokens: Iterable[Token]) -> "LetterReader":
        letters = {letter for text in {token.text for token in tokens} for letter in letters_of(text)}
        return cls(letter for letter in letters if unicodedata.category(letter[0])[0] in "LM")

    def read(self, tokens: list[Token]) -> list[Word]:
        words = []
        for token in tokens:
            letters = in_alphabet(token.text, self.alphabet)
            words.append(Word(token.text, (tuple(letters),) if letters else (), token.punctuation))
        return words

    def saved(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        return {"alphabet": sorted(self.alphabet)}, {}
