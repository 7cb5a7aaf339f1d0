"""The letters of a word, and a reader that says each letter as a phone.

That reader is for a language that has neither a lexicon nor a voice in espeak-ng.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any, ClassVar

import numpy as np

from voiceclust.speech.phoneset import SILENCE_NAMES, PhoneSet
from voiceclust.text import cldr
from voiceclust.text.tokens import Token, has_sign_or_digit, is_punctuation, is_sign, tokenize
from voiceclust.text.words import Word, without_unknown_letters, words_of_token

_APOSTROPHES = str.maketrans("’‘´`", "''''")
_NEVER_LETTERS = frozenset('-‐‑–—.,;…/\\()[]{}"“”«»') | SILENCE_NAMES
_SIGN_IN_WORD = re.compile(r"(?<=[^\W\d_])[^\w\s](?=[^\W\d_])")
_LEAST_SHARE = (
    0.01  # A sign that is inside fewer of the words than this is a slip, unless it is an apostrophe.
)


def lower_case(text: str, has_dotless_i: bool) -> str:
    """In Turkish and its neighbours, the small form of I is ı.

    >>> lower_case("Ilık İl", True), lower_case("Ilık İl", False)
    ('ılık il', 'ilık il')
    """
    return (text.replace("I", "ı") if has_dotless_i else text).replace("İ", "i").lower()


def letters_of(text: str, has_dotless_i: bool = False) -> list[str]:
    """List the small letters, each with its accents. Hangul syllables come apart, and vowel signs stand alone."""
    letters: list[str] = []
    text = lower_case(unicodedata.normalize("NFC", text), has_dotless_i).translate(_APOSTROPHES)
    for character in unicodedata.normalize("NFD", text):
        if letters and "\u0300" <= character <= "\u036f":
            letters[-1] = unicodedata.normalize("NFC", letters[-1] + character)
        else:
            letters.append(character)
    return letters


def plain_latin(letter: str) -> str:
    """Give the letters from a to z that stand for a Latin letter. An accent gives none, and any other letter stays.

    >>> [plain_latin(letter) for letter in "łßéж"]
    ['l', 'ss', 'e', 'ж']
    """
    if letter.isascii() or not unicodedata.name(letter[0], "").startswith(("LATIN", "COMBINING", "MODIFIER")):
        return letter
    from anyascii import anyascii

    return anyascii(letter).translate(_APOSTROPHES)


def in_alphabet(text: str, alphabet: Collection[str]) -> list[str] | None:
    """Spell a text in known letters, without the accents and punctuation that are not known.

    The result is None if the text has any other character.
    """
    letters = []
    for letter in letters_of(text, "ı" in alphabet):
        if letter in alphabet:
            letters.append(letter)
        elif not _is_silent(letter[0]):
            if has_sign_or_digit(letter):
                return None
            bare = [part for part in unicodedata.normalize("NFKD", letter).casefold() if not _is_accent(part)]
            if not all(part in alphabet for part in bare):
                bare = [
                    part for part in plain_latin(letter).lower() if part in alphabet or not _is_silent(part)
                ]
            if not all(part in alphabet for part in bare):
                return None
            letters += bare
    return letters


def _is_accent(character: str) -> bool:
    return "\u0300" <= character <= "\u036f"


def _is_silent(character: str) -> bool:
    return is_punctuation(character) or character in "\u200c\u200d\ufe0e\ufe0f"


class LetterReader:
    """Says each letter of the transcripts' alphabet as a phone of its own."""

    source: ClassVar[str] = "letters"

    def __init__(self, alphabet: Iterable[str], language: str | None):
        self.alphabet = frozenset(alphabet)
        self.language = language  # Numbers and signs are written out in this language.
        self.is_english = cldr.is_english(language)
        self._signs = "".join(
            letter for letter in self.alphabet if is_punctuation(letter[0]) or is_sign(letter[0])
        )

    @classmethod
    def of(cls, transcripts: Iterable[str], language: str | None) -> "LetterReader":
        """Learn the alphabet. Without a language, the transcripts' words for numbers may show one."""
        transcripts = list(transcripts)
        has_dotless_i = any("ı" in text for text in transcripts)
        vocabulary = {
            lower_case(token.text, has_dotless_i) for text in transcripts for token in tokenize(text)
        }
        letters = {letter for text in vocabulary for letter in letters_of(text)}
        alphabet = [letter for letter in letters if unicodedata.category(letter[0])[0] in "LM"]
        written = {word for text in transcripts for word in text.translate(_APOSTROPHES).split()}
        inside = Counter(sign for word in written for sign in set(_SIGN_IN_WORD.findall(word)))
        alphabet += [
            sign
            for sign, count in inside.items()
            if (is_punctuation(sign) or is_sign(sign)) and sign not in _NEVER_LETTERS and not _is_wide(sign)
            if sign in "'·" or count >= _LEAST_SHARE * len(written)
        ]
        if language is None and len(vocabulary) >= cldr.LEAST_NUMBER_WORDS:
            language = cldr.number_language(vocabulary.__contains__)
        return cls(alphabet, language)

    def with_own_spellings(self, tokens: list[Token]) -> list[Token]:
        """Put the signs that are letters back into their words, where tokenising took them for punctuation."""
        if not self._signs:
            return tokens
        joined: list[Token] = []
        for token in tokens:
            last = joined[-1] if joined else None
            if last and last.after and self._are_letters(last.after):
                token = token._replace(
                    text=last.text + last.after + token.text, start=last.start, before=last.before
                )
                joined.pop()
            joined.append(token)
        if "'" in self._signs:
            joined = _with_outer_apostrophes(joined)
        return [self._settled(token) for token in joined]

    def _are_letters(self, marks: str) -> bool:
        return not marks.translate(_APOSTROPHES).strip(self._signs)

    def _settled(self, token: Token) -> Token:
        """Keep a sign that is a letter from being read as a sign."""
        has_letters = has_sign_or_digit(token.text) and any(map(str.isalpha, token.text))
        letters = in_alphabet(token.text, self.alphabet) if has_letters and not token.pronunciations else None
        return token._replace(pronunciations=(tuple(letters),)) if letters else token

    def says(self, written: str) -> bool:
        return False

    def read(self, tokens: list[Token]) -> list[Word]:
        return [word for token in tokens for word in words_of_token(token, self._words(token))]

    def _words(self, token: Token) -> list[Word]:
        if token.pronunciations:
            return [Word(token.text, token.pronunciations)]
        if has_sign_or_digit(token.text):
            return []
        return self.name(token.text) or without_unknown_letters(
            token.text, lambda letter: in_alphabet(letter, self.alphabet) is None, self.name
        )

    def name(self, character: str) -> list[Word]:
        """Such a voice knows no names of letters, so a letter is called by its sound."""
        letters = in_alphabet(character, self.alphabet)
        return [Word(character, (tuple(letters),))] if letters else []

    def labels(self) -> Iterable[str]:
        return self.alphabet

    def check_phones(self, phones: Iterable[str], phoneset: PhoneSet) -> None:
        """Its phones are saved with the voice, so they cannot have changed."""

    def prepare(self) -> None:
        if self.language is not None:
            cldr.number_words(self.language, 1)

    def saved(self, whole: bool) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        return {"alphabet": sorted(self.alphabet), "numbers": self.language}, {}

    @classmethod
    def restored(cls, header: Mapping[str, Any], load_array: Callable[[str], np.ndarray]) -> "LetterReader":
        return cls(header["alphabet"], header["numbers"])


def _is_wide(sign: str) -> bool:
    """The punctuation of Chinese and Japanese always stands between letters."""
    return unicodedata.east_asian_width(sign) in "WF"


def _with_outer_apostrophes(tokens: list[Token]) -> list[Token]:
    """An apostrophe at the edge of a word is a letter too, unless it is one of a pair of quotation marks."""
    opens = [token.before[-1:].translate(_APOSTROPHES) == "'" for token in tokens]
    closes = [token.after[:1].translate(_APOSTROPHES) == "'" for token in tokens]
    opened = None
    for place, token in enumerate(tokens):
        opened = place if opens[place] else opened
        if opened is not None and "'" in token.after.translate(_APOSTROPHES):
            opens[opened], closes[place], opened = False, False, None
    return [
        token._replace(
            text="'" * before + token.text + "'" * after,
            start=token.start - before,
            end=token.end + after,
            punctuation=token.punctuation[after:],
        )
        for token, before, after in zip(tokens, opens, closes, strict=True)
    ]
