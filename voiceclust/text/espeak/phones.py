"""What espeak-ng prints, as labels in IPA."""

import re
from functools import lru_cache

from voiceclust.speech.phoneset import IPA, described
from voiceclust.text.espeak.process import SEPARATOR
from voiceclust.text.words import Pronunciation

STRESS_MARKS = "ˈˌ"
_CHANGE_OF_LANGUAGE = re.compile(r"\([a-z0-9-]+\)", re.IGNORECASE)
# Where a language's table has no IPA, the program's own ASCII shows through: marks for centralised, very short,
# dental and nasal, and some letters.
_ASCII = str.maketrans(
    {'"': "\u0308", "^": "\u0306", "[": "\u032a", "~": "\u0303", ":": "ː", ";": "ʲ", "`": "ʼ", "?": "ʔ", "@": "ə",
     "&": "æ", "A": "ɑ", "E": "ɛ", "I": "ɪ", "O": "ɔ", "U": "ʊ", "N": "ŋ", "S": "ʃ", "Z": "ʒ", "X": "χ", "Φ": "ɸ"}
    | dict.fromkeys("-#.!|,%=+/'")
)  # fmt: skip
# A dot makes a sound retroflex.
_DIGRAPHS = {"ts.": "ʈʂ", "s.": "ʂ", "z.": "ʐ", "t.": "ʈ", "d.": "ɖ", "n.": "ɳ", "l.": "ɭ", "r.": "ɽ", "i.": "ɨ",
             "nɡ": "ŋ"}  # fmt: skip
# A tone ends a phoneme. In IPA, the program takes the digit 3 for its name of the vowel ɜ.
_TONE = re.compile(r"(?<=[^\s_ˈˌ])(?:\d+|ɜ)(?=[\s_]|$)")
_PHONEME = re.compile(r"[^\s_|:!][^\s_]*")


def has_tones(printed: str) -> bool:
    return _TONE.search(printed) is not None


def with_whole_tones(in_ipa: str, in_own_names: str) -> str:
    """In IPA the program prints only a tone's first digit, which makes one tone of Mandarin's 55 and 51.

    >>> with_whole_tones("m_ˈɑ5_ m_ˈɑɜ_", "m_'A51__| m_'A35__|")
    'm_ˈɑ51_ m_ˈɑ35_'
    """
    own, tones = _PHONEME.findall(in_own_names), []
    if len(own) != len(phonemes := _PHONEME.findall(in_ipa)):
        return in_ipa
    for phoneme, name in zip(phonemes, own, strict=True):
        if found := _TONE.search(phoneme):
            tones.append((_TONE.search(name) or found)[0])
    whole = iter(tones)
    return _TONE.sub(lambda _: next(whole), in_ipa)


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
    """Some phonemes are two sounds, such as `əl`. The first keeps the stress and the tone."""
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
