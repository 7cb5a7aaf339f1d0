"""What espeak-ng prints, as labels in IPA."""

import re
from functools import lru_cache

from voiceclust.speech.phoneset import IPA, described
from voiceclust.text.espeak_process import SEPARATOR
from voiceclust.text.words import Pronunciation

STRESS_MARKS = "ˈˌ"
_CHANGE_OF_LANGUAGE = re.compile(r"\([a-z0-9-]+\)", re.IGNORECASE)
# Where a language's table has no IPA, the program's own ASCII shows through: marks for centralised, very short,
# dental and nasal, and some letters.
_ASCII = str.maketrans(
    {'"': "\u0308", "^": "\u0306", "[": "\u032a", "~": "\u0303", ":": "ː", ";": "ʲ", "`": "ʼ", "?": "ʔ", "@": "ə",
     "&": "æ", "A": "ɑ", "E": "ɛ", "I": "ɪ", "O": "ɔ", "U": "ʊ", "N": "ŋ", "S": "ʃ", "Z": "ʒ", "X": "χ"}
    | dict.fromkeys("-#.!|,%=+/'")
)  # fmt: skip


def spoken_words(printed: str) -> list[Pronunciation]:
    """The labels of each word in the program's output.

    >>> spoken_words("l_e-_z (en)_ˈa_p_əl_(fr)")
    [('l', 'e', 'z'), ('ˈa', 'p', 'ə', 'l')]
    """
    return [labels for word in printed.split() if (labels := _labels_of_word(word))]


@lru_cache(maxsize=1 << 14)
def _labels_of_word(word: str) -> Pronunciation:
    labels: list[str] = []
    for phoneme in _CHANGE_OF_LANGUAGE.sub("", word).split(SEPARATOR):
        if phoneme in ("ʲ", "ː", "ʰ"):  # printed apart from the sound that they change
            if labels and phoneme not in labels[-1] and _is_one_sound(labels[-1] + phoneme):
                labels[-1] += phoneme
        else:
            labels += _labels_of_phoneme(phoneme)
    return tuple(labels)


def _is_one_sound(label: str) -> bool:
    return described(label.lstrip(STRESS_MARKS), IPA) is not None


@lru_cache(maxsize=1 << 12)
def _labels_of_phoneme(phoneme: str) -> tuple[str, ...]:
    """Some phonemes are two sounds, such as `əl`. The first keeps the stress."""
    rest = phoneme.lstrip(STRESS_MARKS).translate(_ASCII)
    if len(rest) > 1 and rest.endswith("ɜ"):  # it takes the digit of the third tone for a vowel
        rest = rest[:-1] + "3"
    sounds = []
    while rest:
        size = next((size for size in range(len(rest), 0, -1) if _is_one_sound(rest[:size])), 0)
        if size or rest[0].isalpha():
            sounds.append(rest[: size or 1])
        rest = rest[size or 1 :]
    if sounds and phoneme[0] in STRESS_MARKS:
        sounds[0] = phoneme[0] + sounds[0]
    return tuple(sounds)
