"""Turning what espeak-ng prints into words of IPA labels."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from voiceclust.speech.phoneset import IPA, described
from voiceclust.text.espeak.process import SEPARATOR
from voiceclust.text.tokens import Pronunciation

STRESS_MARKS = "ˈˌ"
PLACEHOLDER = "??"  # The program prints this for a phoneme whose IPA it does not know.
_CHANGE_OF_LANGUAGE = re.compile(r"(\([a-z0-9-]+\))", re.IGNORECASE)
# Where a language's table has no IPA, the program's own ASCII shows through. It has marks for centralised, very
# short, dental and nasal sounds, and uses some capitals as letters.
_ASCII = str.maketrans(
    {'"': "\u0308", "^": "\u0306", "[": "\u032a", "~": "\u0303", ":": "ː", ";": "ʲ", "`": "ʼ", "?": "ʔ", "@": "ə",
     "&": "æ", "A": "ɑ", "E": "ɛ", "I": "ɪ", "O": "ɔ", "U": "ʊ", "N": "ŋ", "S": "ʃ", "Z": "ʒ", "X": "χ", "Φ": "ɸ",
     "K": "ɬ"}
    | dict.fromkeys("-#.!|,%=+/'")
)  # fmt: skip
# A dot makes a sound retroflex.
_DIGRAPHS = {"ts.": "ʈʂ", "s.": "ʂ", "z.": "ʐ", "t.": "ʈ", "d.": "ɖ", "n.": "ɳ", "l.": "ɭ", "r.": "ɽ", "i.": "ɨ",
             "nɡ": "ŋ"}  # fmt: skip
# A tone ends a phoneme. In IPA, the program takes the digit 3 for its name of the vowel ɜ.
_TONE = re.compile(r"(?<=[^\s_ˈˌ])(?:\d+|ɜ)(?=[\s_]|$)")
# Pauses and marks of palatalisation are not counted, since the two notations print them differently.
_PHONEME = re.compile(r"(?<![^\s_])[^\s_|:!;ʲ][^\s_]*")


class SpokenWord(NamedTuple):
    """What the program printed between two spaces."""

    labels: Pronunciation
    pauses: tuple[
        int, ...
    ] = ()  # The program printed a silent phoneme, such as a pause, before these labels.
    is_english: bool = False  # The program changed to English for some of it.
    ends_clause: bool = False

    def part(self, start: int, end: int) -> "SpokenWord":
        pauses = tuple(place - start for place in self.pauses if start < place < end)
        return SpokenWord(
            self.labels[start:end], pauses, self.is_english, self.ends_clause and end >= len(self.labels)
        )


def sounds_of(words: Iterable[SpokenWord]) -> list[str]:
    """List the words' phones without stress and tone, which change with the context."""
    return [label.strip("ˈˌ0123456789") for word in words for label in word.labels]


def is_vowel(label: str) -> bool:
    """The very short vowel that stands for a Russian soft sign does not count."""
    features = described(label.lstrip(STRESS_MARKS), IPA)
    return features is not None and features["vc"] == "+" and "\u0306" not in label


def is_incomplete(in_ipa: str) -> bool:
    """Whether some IPA lacks what the program's own names of the phonemes would tell."""
    return PLACEHOLDER in in_ipa or _TONE.search(in_ipa) is not None


def completed(in_ipa: str, in_own_names: str) -> str:
    """Fill in placeholders and tones. IPA has only a tone's first digit, which makes one of Mandarin's 55 and 51.

    >>> completed("m_ˈɑ5_ m_ˈɑɜ_ d_ˈ??_ç", "m_'A51__| m_'A35__| d_'UR_C")
    'm_ˈɑ51_ m_ˈɑ35_ d_ˈUɐ_ç'
    """
    own_words = in_own_names.split()
    if len(own_words) != len(in_ipa.split()):
        return in_ipa
    remaining = iter(own_words)
    return re.sub(r"\S+", lambda word: _completed_word(word[0], next(remaining)), in_ipa)


def _completed_word(in_ipa: str, in_own_names: str) -> str:
    names = _PHONEME.findall(in_own_names)
    if len(names) != len(_PHONEME.findall(in_ipa)):
        names = [name for name in names if name != "@-"]  # Some languages have no IPA for this short vowel.
    if len(names) != len(_PHONEME.findall(in_ipa)):
        return in_ipa
    remaining = iter(names)

    def whole(phoneme: re.Match[str]) -> str:
        name = next(remaining).lstrip("',%=")
        if PLACEHOLDER in phoneme[0]:  # After a vowel, R is the vowel that German says for r.
            return phoneme[0].replace(PLACEHOLDER, re.sub("(?<=.)R$", "ɐ", name))
        # The name of the vowel may end in a digit too, so the tone begins where the printed digit does.
        printed = _TONE.search(phoneme[0])
        tone = printed and re.search(f"{printed[0].replace('ɜ', '3')}\\d*$", name)
        return _TONE.sub(tone[0], phoneme[0]) if tone else phoneme[0]

    return _PHONEME.sub(whole, in_ipa)


def spoken_words(printed: str) -> list[SpokenWord]:
    """Parse the program's output, which has a line for each clause.

    >>> [(word.labels, word.is_english) for word in spoken_words("l_e-_z (en)_ˈa_p_əl_(fr)")]
    [(('l', 'e', 'z'), False), (('ˈa', 'p', 'ə', 'l'), True)]
    """
    words: list[SpokenWord] = []
    in_english = False
    for clause in printed.splitlines():
        for written in clause.split():
            word, in_english = _spoken_word(written, in_english)
            if word.labels:
                words.append(word)
        if words:
            words[-1] = words[-1]._replace(ends_clause=True)
    return words


@lru_cache(maxsize=1 << 14)
def _spoken_word(written: str, in_english: bool) -> tuple[SpokenWord, bool]:
    """`in_english` tells the language at the start of the word, and the second result tells it at the end."""
    labels: list[str] = []
    pauses, has_english = [], False
    for phoneme in written.split(SEPARATOR):
        for change in _CHANGE_OF_LANGUAGE.findall(phoneme):
            in_english, phoneme = change == "(en)", phoneme.replace(change, "") or change
        if not phoneme:
            pauses.append(len(labels))
        elif phoneme in ("ʲ", "ː", "ʰ"):  # These are printed apart from the sound that they change.
            if labels and phoneme not in labels[-1] and _is_one_sound(labels[-1] + phoneme):
                labels[-1] += phoneme
        elif not phoneme.startswith("("):
            labels += _labels_of_phoneme(phoneme)
            has_english |= in_english
    inner_pauses = tuple(sorted({place for place in pauses if 0 < place < len(labels)}))
    return SpokenWord(tuple(labels), inner_pauses, has_english), in_english


def _is_one_sound(label: str) -> bool:
    return described(label.lstrip(STRESS_MARKS), IPA) is not None


@lru_cache(maxsize=1 << 12)
def _labels_of_phoneme(phoneme: str) -> tuple[str, ...]:
    """Some phonemes are two sounds, such as `əl`. The first keeps the stress and the tone."""
    if PLACEHOLDER in phoneme:
        return (PLACEHOLDER,)
    rest, tone = phoneme.lstrip(STRESS_MARKS), ""
    if found := _TONE.search(rest):
        rest, tone = rest[: found.start()], found[0].replace("ɜ", "3")
    for written, meant in _DIGRAPHS.items():
        rest = rest.replace(written, meant)
    rest = rest.translate(_ASCII)
    sounds = []
    while rest:
        size = next((size for size in range(len(rest), 0, -1) if _is_one_sound(rest[:size])), 0)
        if size or rest[0].isalpha():
            sounds.append(rest[: size or 1])
        rest = rest[size or 1 :]
    if sounds:
        stress = phoneme[0] if phoneme[0] in STRESS_MARKS else ""
        sounds[0] = stress + sounds[0] + tone
    return tuple(sounds)
