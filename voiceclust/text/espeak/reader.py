"""Pronunciations from espeak-ng, a clause at a time, matched to the words that were written."""

import unicodedata
from collections.abc import Callable, Iterator, Mapping
from functools import cache, lru_cache
from itertools import takewhile
from typing import Any

import numpy as np

from voiceclust.text.espeak.cyrillic import corrected_cyrillic
from voiceclust.text.espeak.phones import has_tones, spoken_words, with_whole_tones
from voiceclust.text.espeak.process import IN_OWN_NAMES, MAX_LINE_BYTES, shared_process
from voiceclust.text.lexicon import Lexicon
from voiceclust.text.tokens import SENTENCE_ENDS, Token
from voiceclust.text.words import Pronunciation, Word, words_of_token

# A word joiner after the space keeps the program from printing "of the" as one word. Each word still sees its
# neighbours, for weak forms and liaison.
_BETWEEN_WORDS = " \u2060"
_SIGN_CATEGORIES = ("So", "Sm", "Sc", "No", "Co", "Cn")
_ALPHABETS = ("CYRILLIC", "GREEK", "ARMENIAN", "GEORGIAN", "ARABIC", "HEBREW")
_UNKNOWN_LETTERS = "\u16a0\u2d30\ua500"  # Runic, Tifinagh and Vai


class EspeakReader:
    """Reads tokens in one of espeak-ng's languages. The words in `corrections` are said as it has them."""

    def __init__(self, language: str, corrections: Lexicon | None = None):
        self.language = language.replace("_", "-").lower()  # pt_BR is pt-br
        self.corrections = corrections or Lexicon()

    def read(self, tokens: list[Token]) -> list[Word]:
        words = []
        for run in _lines(tokens):
            said = corrected_cyrillic(self.language, run, self._in_context(run))
            for token, spoken in zip(run, said, strict=True):
                if variants := self.corrections.lookup(token.text):
                    parts = [Word(token.text, variants)]
                elif spoken and not _is_beyond(self.language, token.text, spoken):
                    parts = [Word(token.text, (labels,)) for labels in spoken]
                else:
                    parts = []
                words += words_of_token(token, parts)
        return words

    def prepare(self) -> None:
        shared_process(self.language).phonemes("")
        _word_for_letter(self.language)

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

    def saved(self, whole: bool) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        lines = np.frombuffer(self.corrections.lines, np.uint8)
        return {"language": self.language}, {"text.corrections": lines}

    @classmethod
    def restored(cls, header: Mapping[str, Any], load_array: Callable[[str], np.ndarray]) -> "EspeakReader":
        return cls(header["language"], Lexicon(load_array("text.corrections").tobytes()))


@lru_cache(maxsize=1 << 14)
def _read_line(language: str, line: str) -> list[Pronunciation]:
    printed = shared_process(language).phonemes(line)
    if has_tones(printed):
        printed = with_whole_tones(printed, shared_process(language, IN_OWN_NAMES).phonemes(line))
    return spoken_words(printed)


def _is_beyond(language: str, text: str, spoken: list[Pronunciation]) -> bool:
    """Whether the program passed over a sign, or only named the letters of a script that it cannot read."""
    if text.isascii():
        return False
    signs = {character for character in text if unicodedata.category(character) in _SIGN_CATEGORIES}
    if "\ufffd" in signs or not all(_read_line(language, sign) for sign in signs):
        return True
    is_spelt_out = 3 <= len(text) <= len(spoken) and text.isalpha() and not text.isupper()
    if is_spelt_out and unicodedata.name(text[0], "").startswith(_ALPHABETS):
        return True
    letter = _word_for_letter(language)
    if not letter or letter not in _sounds(spoken):
        return False
    return any(letter in _sounds(_read_line(language, one)) for one in set(text) if one.isalpha())


@cache
def _word_for_letter(language: str) -> str:
    """Of a letter that it does not know, the program says this word and then the letter's number."""
    said = zip(*(_sounds(_read_line(language, letter)) for letter in _UNKNOWN_LETTERS), strict=False)
    return "".join(sounds[0] for sounds in takewhile(lambda sounds: len(set(sounds)) == 1, said))


def _sounds(spoken: list[Pronunciation]) -> str:
    return "".join(label.strip("ˈˌ0123456789") for labels in spoken for label in labels)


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
