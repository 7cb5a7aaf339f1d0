"""The letters of a word."""

import unicodedata
from collections.abc import Collection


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
