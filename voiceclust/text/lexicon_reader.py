"""Pronunciations from a lexicon, then from CMUdict if the voice is English, and last from letter-to-sound trees."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from string import ascii_lowercase
from typing import Any

import numpy as np

from voiceclust.speech.phoneset import PhoneSet
from voiceclust.speech.phoneset.english import ARPABET
from voiceclust.text.cmudict import cmudict
from voiceclust.text.letters import in_alphabet, letters_of
from voiceclust.text.lexicon import Lexicon
from voiceclust.text.lts.model import LetterToSound
from voiceclust.text.lts.training import cached_trees
from voiceclust.text.numbers import ENGLISH, number_language, written_out
from voiceclust.text.tokens import Token
from voiceclust.text.words import Pronunciation, Word, words_of_token

_LEXICON, _CMUDICT = "text.lexicon", "text.cmudict"
_LONGEST_INITIALISM = 3  # longer words in capitals are said as words, if they have a vowel
_ENGLISH_TITLES = {"Dr": "doctor", "St": "saint", "Prof": "professor", "Mt": "mount", "vs": "versus"}
_ENGLISH_DOTTED = {"e.g": "for example", "i.e": "that is"}
_SIBILANTS, _VOICELESS = ("S", "Z", "SH", "ZH", "CH", "JH"), ("P", "T", "K", "F", "TH")


class LexiconReader:
    """Each of its parts is loaded, or made, when a word first needs it.

    The header has "phoneset", and may have "from_cmudict" (the voice's labels for each of CMUdict's), "has_cmudict"
    (whether that is among the arrays), "trees" (their header) and "numbers" (their language).
    """

    def __init__(self, header: Mapping[str, Any], load_array: Callable[[str], np.ndarray]):
        self._header, self._load_array = header, load_array
        self._from_cmudict: Mapping[str, Sequence[str]] | None = header.get("from_cmudict")

    @classmethod
    def restored(cls, header: Mapping[str, Any], load_array: Callable[[str], np.ndarray]) -> "LexiconReader":
        return cls(header, load_array)

    @classmethod
    def of(
        cls,
        lexicon: Lexicon,
        phoneset: PhoneSet,
        *,
        trees: LetterToSound | None = None,
        from_cmudict: Mapping[str, Sequence[str]] | None = None,
    ) -> "LexiconReader":
        header: dict[str, Any] = {"phoneset": phoneset.to_header(), "from_cmudict": from_cmudict}
        arrays: dict[str, np.ndarray] = {}
        if trees is not None:
            header["trees"], arrays = trees.saved()
        return cls(header, {**arrays, _LEXICON: np.frombuffer(lexicon.lines, np.uint8)}.__getitem__)

    def read(self, tokens: list[Token]) -> list[Word]:
        if len(tokens) == 1 and len(tokens[0].text) == 1 and tokens[0].text.isalpha():
            tokens = [tokens[0]._replace(is_abbreviation=True)]  # a letter alone is said by its name
        return [word for token in tokens for word in words_of_token(token, self._parts(token))]

    def prepare(self) -> None:
        self._listed("a")
        self._guessed("a")
        written_out("1", self._numbers)

    def saved(self, whole: bool) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        header = {key: self._header[key] for key in ("from_cmudict", "numbers") if key in self._header}
        arrays = {_LEXICON: np.frombuffer(self._lexicon.lines, np.uint8)}
        if whole:
            header["numbers"] = self._numbers
        if self._from_cmudict and (whole or self._header.get("has_cmudict")):
            header["has_cmudict"], arrays[_CMUDICT] = True, np.frombuffer(self._cmudict.lines, np.uint8)
        if (whole or "trees" in self._header) and self._trees is not None:
            header["trees"], tree_arrays = self._trees.saved()
            arrays |= tree_arrays
        return header, arrays

    def _parts(self, token: Token) -> list[Word]:
        text = token.text
        if self._from_cmudict:
            text = _ENGLISH_DOTTED.get(text, text)
            text = _ENGLISH_TITLES.get(text, text) if token.is_abbreviation else text
        is_initial = token.is_abbreviation and len(text) == 1
        if not is_initial and (variants := self._listed(text)):
            return [Word(text, variants)]
        parts = [text] if text.isalpha() else written_out(text, self._numbers)
        has_letter_names = is_initial or "." in text or any(map(str.isdigit, text))
        return [word for part in parts for word in self._words(part, has_letter_names)]

    def _words(self, part: str, has_letter_names: bool) -> list[Word]:
        if has_letter_names and len(part) == 1 and (spelt := self._spelt(part)):
            return spelt
        if variants := self._listed(part) or self._possessive(part) or self._unaccented(part):
            return [Word(part, variants)]
        if self._is_initialism(part) and (spelt := self._spelt(part)):
            return spelt
        if guess := self._guessed(part):
            return [Word(part, (guess,))]
        return self._divided(part)

    def _listed(self, word: str) -> tuple[Pronunciation, ...]:
        variants = self._lexicon.lookup(word)
        if variants or not self._from_cmudict:
            return variants
        return tuple(map(self._in_own_labels, self._cmudict.lookup(word)))

    def _guessed(self, word: str) -> Pronunciation | None:
        guess = None if self._trees is None else self._trees.predict(word)
        return self._in_own_labels(guess) if guess and self._from_cmudict else guess

    def _in_own_labels(self, from_cmudict: Pronunciation) -> Pronunciation:
        assert self._from_cmudict
        return tuple(own for label in from_cmudict for own in self._from_cmudict[label])

    def _possessive(self, word: str) -> tuple[Pronunciation, ...]:
        if not (
            self._from_cmudict and word.endswith(("'s", "’s")) and (stems := self._cmudict.lookup(word[:-2]))
        ):
            return ()
        last = stems[0][-1]
        ending = ("IH0", "Z") if last in _SIBILANTS else ("S",) if last in _VOICELESS else ("Z",)
        return (self._in_own_labels(stems[0] + ending),)

    def _unaccented(self, word: str) -> tuple[Pronunciation, ...]:
        """CMUdict spells naïve and café without accents."""
        letters = in_alphabet(word, ascii_lowercase) if self._from_cmudict else None
        return self._listed("".join(letters)) if letters else ()

    def _is_initialism(self, word: str) -> bool:
        lacks_vowel = word.isascii() and set(word.lower()).isdisjoint("aeiouy")
        if word.isupper():
            return lacks_vowel or len(word) <= _LONGEST_INITIALISM
        return lacks_vowel and bool(self._from_cmudict)

    def _spelt(self, word: str) -> list[Word]:
        """The names of its letters, or nothing if one is not listed."""
        names = [Word(letter, self._listed(letter)) for letter in letters_of(word)]
        if self._from_cmudict:  # the first "a" of a lexicon is the article
            names = [
                Word("a", (self._in_own_labels(("EY1",)),)) if one.spelling == "a" else one for one in names
            ]
        return names if all(name.pronunciations for name in names) else []

    def _divided(self, text: str) -> list[Word]:
        """Into the longest listed words, for a script that has no spaces and too many letters for trees."""
        words, start = [], 0
        while start < len(text) and self._trees is None:
            ends = (end for end in range(len(text), start, -1) if self._listed(text[start:end]))
            if (end := next(ends, None)) is None:
                break
            words.append(Word(text[start:end], self._listed(text[start:end])))
            start = end
        return words if start == len(text) else [Word(text, ())]

    @cached_property
    def _lexicon(self) -> Lexicon:
        return Lexicon(self._load_array(_LEXICON).tobytes())

    @cached_property
    def _cmudict(self) -> Lexicon:
        return Lexicon(self._load_array(_CMUDICT).tobytes()) if self._header.get("has_cmudict") else cmudict()

    @cached_property
    def _trees(self) -> LetterToSound | None:
        if "trees" in self._header:
            return LetterToSound.restored(self._header["trees"], self._load_array)
        if self._from_cmudict:
            return cached_trees(self._cmudict, ARPABET)
        return cached_trees(self._lexicon, PhoneSet.from_header(self._header["phoneset"]))

    @cached_property
    def _numbers(self) -> str | None:
        if "numbers" in self._header:
            return self._header["numbers"]
        return ENGLISH if self._from_cmudict else number_language(self._lexicon.lookup)
