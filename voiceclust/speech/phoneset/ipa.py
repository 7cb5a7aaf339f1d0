"""Distinctive features of IPA symbols, under Festival's names and values as far as those reach."""

import re
import unicodedata
from functools import cache

from voiceclust.speech.phoneset.tones import IPA_ACCENTS, IPA_LETTERS

CORE = ("vc", "vlng", "vheight", "vfront", "vrnd", "ctype", "cplace", "cvox")
FEATURES = (
    *CORE, "vtense", "vglide", "vnasal", "vrhotic", "cregion", "clateral", "clong", "casp", "csecond", "cair",
    "cprenasal", "phonation", "tone",
)  # fmt: skip
STRESS = {"ˈ": "1", "'": "1", "ˌ": "2"}

Features = dict[str, str]

# Rows from close to open. Front, central and back, each unrounded and rounded.
_VOWEL_CHART = (
    ("1", "+", "iyɨʉɯu"), ("1", "-", "ɪʏᵻᵿ.ʊ"), ("2", "+", "eøɘɵɤo"), ("2", "-", "..ə..."),
    ("2", "-", "ɛœɜɞʌɔ"), ("3", "-", "æ.ɐ..."), ("3", "+", ".ɶa.ɑɒ"),
)  # fmt: skip
_PLACES = ("l", "b", "d", "a", "postalveolar", "retroflex", "p", "v", "uvular", "pharyngeal", "g")
_REGIONS = dict(zip(_PLACES, ["labial"] * 2 + ["coronal"] * 4 + ["dorsal"] * 3 + ["throat"] * 2, strict=True))
# A voiceless and a voiced symbol for each of _PLACES.
_CONSONANT_CHART = (
    ({"ctype": "s"}, "pb .. .. td .. ʈɖ cɟ kɡ qɢ ʡ. ʔ."),
    ({"ctype": "s"}, ".. .. .. .. .. .. ȶȡ"),
    ({"ctype": "n"}, ".m .ɱ .. .n .ȵ .ɳ .ɲ .ŋ .ɴ"),
    ({"ctype": "trill"}, ".ʙ .. .. .r .. .. .. .. .ʀ"),
    ({"ctype": "tap"}, ".. .ⱱ .. .ɾ .. .ɽ"),
    ({"ctype": "tap", "clateral": "+"}, ".. .. .. .ɺ"),
    ({"ctype": "f"}, "ɸβ fv θð sz ʃʒ ʂʐ çʝ xɣ χʁ ħʕ hɦ"),
    ({"ctype": "f"}, ".. .. .. .. .. .. .. ɧ. .. ʜʢ"),
    ({"ctype": "f", "csecond": "palatal"}, ".. .. .. .. ɕʑ"),
    ({"ctype": "f", "csecond": "velar"}, "ʍ."),
    ({"ctype": "f", "clateral": "+"}, ".. .. .. ɬɮ"),
    ({"ctype": "r"}, ".. .ʋ .. .ɹ .. .ɻ .j .ɰ"),
    ({"ctype": "r", "csecond": "velar"}, ".w"),
    ({"ctype": "r", "csecond": "palatal"}, ".ɥ"),
    ({"ctype": "l", "clateral": "+"}, ".. .. .. .l .. .ɭ .ʎ .ʟ"),
    ({"ctype": "l", "clateral": "+", "csecond": "velar"}, ".. .. .. .ɫ"),
    ({"ctype": "s", "cair": "implosive"}, ".ɓ .. .. .ɗ .. .ᶑ .ʄ .ɠ .ʛ"),
    ({"ctype": "s", "cair": "click"}, "ʘ. .. ǀ. .. ǃ. .. ǂ."),
    ({"ctype": "s", "cair": "click", "clateral": "+"}, ".. .. .. ǁ."),
)
_LETTERS: dict[str, Features] = {
    **{
        letter: {
            "vc": "+", "vlng": "a" if letter == "ə" else "s", "vheight": height, "vtense": tense,
            "vfront": str(place // 2 + 1), "vrnd": "-+"[place % 2],
        }
        for height, tense, row in _VOWEL_CHART
        for place, letter in enumerate(row)
        if letter != "."
    },
    **{
        letter: {"vc": "-", "cplace": place, "cvox": voicing, **manner}
        for manner, row in _CONSONANT_CHART
        for place, pair in zip(_PLACES, row.split(), strict=False)
        for voicing, letter in zip("-+", pair, strict=True)
        if letter != "."
    },
}  # fmt: skip
# What a mark changes in a vowel, and in a consonant.
_MARKS: dict[str, tuple[Features, Features]] = {
    mark: changes
    for marks, changes in {
        "ːˑ": ({"vlng": "l"}, {"clong": "+"}),
        "\u0306": ({"vlng": "a"}, {}),
        "\u0303": ({"vnasal": "+"}, {"vnasal": "+"}),
        "˞": ({"vrhotic": "+"}, {}),
        "\u0308\u033d": ({"vfront": "2"}, {}),
        "\u0318": ({"vtense": "+"}, {}),
        "\u0319": ({"vtense": "-"}, {}),
        "\u0325\u030a": ({"phonation": "voiceless"}, {"cvox": "-"}),
        "\u032c": ({}, {"cvox": "+"}),
        "\u0324ʱ": ({"phonation": "breathy"}, {"phonation": "breathy", "casp": "+"}),
        "\u0330ˀ": ({"phonation": "creaky"}, {"phonation": "creaky"}),
        "\u0348": ({}, {"phonation": "tense"}),
        "ʰ": ({}, {"casp": "+"}),
        "ʲᶣ": ({}, {"csecond": "palatal"}),
        "ʷ": ({}, {"csecond": "labial"}),
        "ˠ\u0334": ({}, {"csecond": "velar"}),
        "ˤˁ": ({"csecond": "pharyngeal"}, {"csecond": "pharyngeal"}),
        "ʼ": ({}, {"cair": "ejective"}),
        "\u031a": ({}, {"cair": "unreleased"}),
        "\u032a": ({}, {"cplace": "d"}),
        "ˡ": ({}, {"clateral": "+"}),
        "\u0329\u030d": ({}, {"vc": "+", "vlng": "s"}),
        "\u032f\u0311": ({"vc": "-", "ctype": "r", "cvox": "+"}, {}),
        # Finer than the features: raised, lowered, advanced, retracted, apical, laminal and the like.
        "\u031d\u031e\u031f\u0320\u033a\u033b\u033c\u0339\u031c\u0349\u0347˔˕ⁿᵐᵑᵊᵝ": ({}, {}),
    }.items()
    for mark in marks
}
_LEADING_MARKS = {
    "ʰ": {"casp": "+"},
    "ˀ": {"phonation": "creaky"},
    **{mark: {"cprenasal": "+"} for mark in "ⁿᵐᵑᶮᶬ"},
}
_SPELLINGS = str.maketrans(
    {
        "g": "ɡ", ":": "ː", "’": "ʼ", "'": "ʼ", "ɚ": "ə˞", "ɝ": "ɜ˞", "ʦ": "ts", "ʣ": "dz", "ʧ": "tʃ",
        "ʨ": "tɕ", "ʥ": "dʑ", "ε": "ɛ", "ǝ": "ə", "ɿ": "ɨ", "ʅ": "ɨ˞", "\u0361": "", "\u035c": "", "‿": "",
        "ʤ": "dʒ", "\u200d": "",
    }
)  # fmt: skip
_TONES = {**IPA_ACCENTS, **IPA_LETTERS, **{digit: digit for digit in "0123456789"}}
_TONE = re.compile(f"[{''.join(_TONES)}]")
_MARKED = f"[{''.join(_MARKS)}:\u0300-\u035b]*"
# A symbol is one of the usual diphthongs or affricates, a tone, or letters that are tied, each with its marks.
_SYMBOL = (
    f"[ˈˌ']|[{''.join(IPA_LETTERS)}0-9]+"
    f"|(?:[aeɔo]ɪ|[aoə]ʊ|ɔʏ|t[ʃɕ]|d[ʒʑ]|[ⁿᵐᵑ]?[^\\s.‿|‖()/-]){_MARKED}"
    f"(?:[\u0361\u035c].{_MARKED}|[iuyɪʊʏɐeo]\u032f{_MARKED})*"
)
_GLIDES = {"j": "i", "w": "u", "ɥ": "y", "ɰ": "ɯ"}


def spelling(symbol: str) -> str:
    """One form for all the ways to type a symbol: with or without a tie bar, `g` or `ɡ`, `:` or `ː`."""
    return unicodedata.normalize("NFD", symbol).translate(_SPELLINGS).replace("c\u0327", "ç")


def describe(symbol: str) -> Features | None:
    """A value for each of FEATURES, or None if the symbol is not one sound in IPA.

    >>> [describe("t͡ʃʰ")[feature] for feature in ("ctype", "cplace", "casp")]
    ['a', 'postalveolar', '+']
    """
    tone = "".join(_TONES[mark] for mark in _TONE.findall(unicodedata.normalize("NFD", symbol)))
    plain = spelling(_TONE.sub("", unicodedata.normalize("NFD", symbol)))
    before = _LEADING_MARKS.get(plain[:1], {})
    letters, sounds = "", []
    for character in plain[1:] if before else plain:
        if character in _LETTERS:
            letters += character
            sounds.append(dict(_LETTERS[character]))
        elif character in _MARKS and sounds:
            in_vowel, in_consonant = _MARKS[character]
            sounds[-1].update(in_vowel if "vheight" in sounds[-1] else in_consonant)
        else:
            return None
    if not 1 <= len(sounds) <= 4 or (sound := _joined(letters, sounds)) is None:
        return None
    region = _REGIONS.get(sound.get("cplace", ""), "0")
    return {**dict.fromkeys(FEATURES, "0"), **sound, **before, "cregion": region, "tone": tone or "0"}


def split_phones(transcription: str) -> tuple[str, ...]:
    """Cut IPA that has no spaces into phones. A mark of stress moves from its syllable's start to the vowel.

    >>> split_phones("təˈmeɪtoʊ"), split_phones("ˈt͡sʰa.nʲi˥")
    (('t', 'ə', 'm', 'ˈeɪ', 't', 'oʊ'), ('t͡sʰ', 'ˈa', 'nʲ', 'i˥'))
    """
    phones: list[str] = []
    stress, last_vowel = "", None
    for symbol in re.findall(_SYMBOL, unicodedata.normalize("NFD", transcription)):
        symbol = unicodedata.normalize("NFC", symbol)
        if symbol in STRESS:
            stress = "ˌ" if symbol == "ˌ" else "ˈ"
        elif _TONE.match(symbol) and last_vowel is not None:  # A tone is written after the whole syllable.
            phones[last_vowel] += symbol
        elif _is_vowel(symbol):
            last_vowel = len(phones)
            phones.append(stress + symbol)
            stress = ""
        else:
            phones.append(symbol)
    return tuple(phones)


@cache
def _is_vowel(symbol: str) -> bool:
    return (describe(symbol) or {}).get("vc") == "+"


def _joined(letters: str, sounds: list[Features]) -> Features | None:
    first, last = sounds[0], sounds[-1]
    if len(sounds) == 1:
        return first
    if any("vheight" in sound for sound in sounds):
        return _diphthong(letters, sounds)
    if letters[0] == letters[1]:
        rest = _joined(letters[1:], sounds[1:])
        return rest and {**rest, "clong": "+"}
    if first["ctype"] == "n" and sounds[1]["ctype"] in ("s", "f") and letters[1] not in "hɦ":
        # ASCII `ng` and `nx` are other alphabets' names for one nasal.
        rest = _joined(letters[1:], sounds[1:]) if letters not in ("nɡ", "nx") else None
        return rest and {**rest, "cprenasal": "+"}
    if len(sounds) > 2:
        return None
    if letters in ("kp", "ɡb", "ŋm"):
        return {**first, **last, "csecond": "velar"}
    if last.get("cair") == "click":
        return {**last, "cvox": first["cvox"]}
    is_homorganic = _REGIONS[first["cplace"]] == _REGIONS[last["cplace"]]
    if (first["ctype"], last["ctype"]) == ("s", "f") and is_homorganic:
        return {**first, **last, "ctype": "a"}
    return None


def _diphthong(letters: str, sounds: list[Features]) -> Features | None:
    """It has the features of its nucleus, and `vglide` says where it moves."""
    pairs = zip(letters, sounds, strict=True)
    if letters[1:] == "ɹ":
        return {**sounds[0], "vrhotic": "+"}
    vowels = [_LETTERS[_GLIDES[letter]] if letter in _GLIDES else sound for letter, sound in pairs]
    nuclei = [sound for sound in sounds if sound["vc"] == "+"]
    if not nuclei or any("vheight" not in vowel for vowel in vowels):
        return None
    nucleus = nuclei[0] if letters[-1] in "əɐ" else max(nuclei, key=lambda sound: sound.get("vheight", ""))
    spread: Features = {
        name: sound[name] for sound in sounds for name in ("vnasal", "vrhotic") if name in sound
    }
    if len(set(letters)) == 1:
        return {**nucleus, **spread, "vlng": "l"}
    ends = {"1": "front", "2": "central", "3": "back"}
    glide = "onglide" if nucleus is sounds[-1] else ends[vowels[-1]["vfront"]]
    return {**nucleus, **spread, "vlng": "d", "vglide": glide}
