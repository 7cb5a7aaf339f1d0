"""What espeak-ng can read in one language, and how to tell when it has failed.

The program never reports a failure. It spells the word out, changes to English, or says nothing. Each of these is
found by asking the installed program, so that a version which has mended a fault is trusted.
"""

import unicodedata
from collections import defaultdict
from functools import cache, cached_property, lru_cache
from itertools import takewhile

from voiceclust.formats.digests import cache_folder
from voiceclust.signal.cache import CacheEntry
from voiceclust.text import cldr
from voiceclust.text.espeak.phones import (
    PLACEHOLDER,
    SpokenWord,
    completed,
    is_incomplete,
    sounds_of,
    spoken_words,
)
from voiceclust.text.espeak.process import (
    IN_IPA,
    IN_OWN_NAMES,
    WITH_MARKUP,
    EspeakCrashError,
    installation,
    shared_process,
)
from voiceclust.text.espeak.repairs import encoded
from voiceclust.text.normalising import MINUS
from voiceclust.text.tokens import is_unspaced

_UNKNOWN_LETTERS = "\u16a0\u2d30\ua500"  # These are Runic, Tifinagh and Vai.
_LONGEST_INITIALISM = 4  # A longer word in small letters is not meant to be spelt out.
_TRIED_NUMBERS = (*range(101), 101, 110, 200, 342, 1000, 1001, 2000, 10_000, 100_000, 1_000_000, 2_000_000)
# The program has names for the letters of these alphabets, and uses them in any other language.
_ALPHABETS = {
    "CYRILLIC": "Cyrl", "GREEK": "Grek", "ARMENIAN": "Armn", "GEORGIAN": "Geor", "ARABIC": "Arab", "HEBREW": "Hebr",
}  # fmt: skip
# A language is refused if the program says these different words alike. Its rules then ignore vowels and tones.
_MINIMAL_PAIRS = {"th": ("ป่า", "ป้า")}


class Language:
    """One of the program's languages. It remembers what the program has answered."""

    def __init__(self, code: str):
        self.code = code
        self.is_english = cldr.is_english(code)
        self.read = lru_cache(maxsize=1 << 14)(self._read)

    def _read(self, line: str, *options: str) -> list[SpokenWord]:
        """A line on which the program crashes has no words."""
        line = encoded(line)
        try:
            printed = shared_process(self.code, (IN_IPA, *options)).phonemes(line)
            if is_incomplete(printed):
                printed = completed(
                    printed, shared_process(self.code, (IN_OWN_NAMES, *options)).phonemes(line)
                )
        except EspeakCrashError:
            return []
        return spoken_words(printed)

    def prepare(self) -> None:
        self.says_number(0)
        self._is_given_by_number([])

    def is_in_english(self, spoken: list[SpokenWord]) -> bool:
        """Whether the program fell back on English."""
        return not self.is_english and any(word.is_english for word in spoken)

    def ignores_spelling(self) -> bool:
        pair = _MINIMAL_PAIRS.get(self.code)
        return pair is not None and self.read(pair[0]) == self.read(pair[1])

    def name(self, character: str) -> list[SpokenWord]:
        """Give the name of a letter or a mark of punctuation, or nothing if the language has none for it."""
        request = f'<say-as interpret-as="tts:char">&#{ord(character)};</say-as>'
        return self._if_sound(self.read(request, WITH_MARKUP))

    def sign(self, sign: str) -> list[SpokenWord]:
        """Give the words for a sign or an emoji, or nothing if the language has none for it."""
        if sign == "\ufffd" or (sign.isascii() and len(sign) > 1):
            return []
        if sign == MINUS:
            negative, positive = self._if_sound(self.read("-3")), self.read("3")
            if len(negative) > len(positive) > 0:
                return negative[: -len(positive)]
        return self._if_sound(self.read(sign)) or (self.name(sign) if sign.isascii() else [])

    def _if_sound(self, spoken: list[SpokenWord]) -> list[SpokenWord]:
        has_failed = self.is_in_english(spoken) or self._is_given_by_number(spoken)
        return [] if has_failed or PLACEHOLDER in sounds_of(spoken) else spoken

    def says_number(self, number: int) -> bool:
        """A number that was not tried is trusted, unless a smaller one shows that the rules have a gap."""
        wrong = self.wrong_numbers
        gaps = wrong if len(wrong) > 2 else [one for one in wrong if one >= 100]
        return number not in wrong and (number <= 100 or not gaps or number < gaps[0])

    @cached_property
    def wrong_numbers(self) -> list[int]:
        """Of the numbers that are tried, these are silent, in English, or said as another number is."""
        entry = CacheEntry(cache_folder(), "espeak-ng numbers", installation(), self.code, _TRIED_NUMBERS)
        if (wrong := entry.load_json()) is None:
            entry.store_json(wrong := self._find_wrong_numbers())
        return wrong

    def _find_wrong_numbers(self) -> list[int]:
        alike = defaultdict(list)
        for number in _TRIED_NUMBERS:
            spoken = self.read(str(number))
            labels = [label.lstrip("ˈˌ") for word in spoken for label in word.labels]
            alike[() if self.is_in_english(spoken) or PLACEHOLDER in labels else tuple(labels)].append(number)
        wrong = alike.pop((), [])
        for numbers in alike.values():
            # A number that has lost its tens sounds like a smaller one. Of two digits, either may be the wrong one.
            wrong += numbers if len(numbers) > 1 and numbers[1] < 10 else numbers[1:]
        return sorted(wrong)

    def has_misread(self, text: str, spoken: list[SpokenWord]) -> bool:
        """Whether the program's reading of a word is no pronunciation of it."""
        if not spoken or any(PLACEHOLDER in word.labels for word in spoken):
            return True
        if text.isascii():
            return False
        letters = [character for character in text if character.isalpha()]
        pieces = sum(1 + len(word.pauses) for word in spoken)
        is_spelt_out = pieces >= len(letters) > 2 and not is_unspaced(text)
        if is_spelt_out and len(letters) > _LONGEST_INITIALISM and text[1:].islower() and text.isalpha():
            return True
        # The program reads a Latin word in English on purpose, and that word is then in one piece.
        fell_back = self.is_in_english(spoken) and (
            pieces > 1 or any(_script_of(one) != "LATIN" for one in letters)
        )
        # Beside a digit or a letter of another script, an unknown letter may be dropped without a trace.
        scripts = {_script_of(character) for character in text if character.isalnum()}
        is_doubtful = is_spelt_out or fell_back or len(scripts) > 1 or self._is_given_by_number(spoken)
        return is_doubtful and any(map(self.is_unknown, text))

    def is_unknown(self, character: str) -> bool:
        """Whether a character is outside the spelling that the program has rules for."""
        if character.isascii() or unicodedata.category(character)[0] in "PZN" or character in "\u200c\u200d":
            return False
        alphabet = _ALPHABETS.get(_script_of(character))
        if alphabet and alphabet != cldr.script(self.code) and self.code not in ("sr", "bs", "uz", "grc"):
            return True
        spoken = self.read(character)
        is_mark = unicodedata.category(character)[0] == "M"
        return not self._if_sound(spoken) and (bool(spoken) or not is_mark)

    def _is_given_by_number(self, spoken: list[SpokenWord]) -> bool:
        return bool(self._word_for_letter) and self._word_for_letter in "".join(sounds_of(spoken))

    @cached_property
    def _word_for_letter(self) -> str:
        """Of a letter that it does not know, the program says this word and then the letter's number in Unicode."""
        said = zip(*("".join(sounds_of(self.read(letter))) for letter in _UNKNOWN_LETTERS), strict=False)
        return "".join(sounds[0] for sounds in takewhile(lambda sounds: len(set(sounds)) == 1, said))


@cache
def shared_language(code: str) -> Language:
    return Language(code)


def _script_of(character: str) -> str:
    return unicodedata.name(character, "").partition(" ")[0]
