"""Festival's features, and questions about them, in plain words."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence

from voiceclust.formats.tables.tokens import to_number

PHONE, SYLLABLE, WORD = range(3)
_ITEMS = ("phone", "syllable", "word")
_RELATIONS = {"R:Segment": PHONE, "R:Syllable": SYLLABLE, "R:Word": WORD}
_PLACES = {"p": "the previous {}", "n": "the next {}", "pp": "the {} before last", "nn": "the {} after next"}
_COMPARISONS = {"<": "below", "<=": "at most", ">": "above", "=": "equal to"}
_PLURAL = re.compile(r"(?<=ss)es\b|s\b")
_MOST_LISTED = 8

# What each feature is, by the kind of item that has it. {} stands for the item.
_NOUNS = {
    PHONE: {
        "ph_vc": "the kind (vowel or not) of {}",
        "ph_vlng": "the vowel length of {}",
        "ph_vheight": "the vowel height of {}",
        "ph_vfront": "the frontness of {}",
        "ph_vrnd": "the lip rounding of {}",
        "ph_ctype": "the consonant type of {}",
        "ph_cplace": "the consonant place of {}",
        "ph_cvox": "the voicing of {}",
        "ph_csoft": "the softness of {}",
        "ph_cregion": "the consonant region of {}",
        "ph_csecond": "the secondary articulation of {}",
        "ph_cair": "the airstream of {}",
        "ph_casp": "the aspiration of {}",
        "ph_vtense": "the tenseness of {}",
        "ph_tone": "the tone of {}",
        "pos_in_syl": "the number of phones before {} in its syllable",
        "syl_initial": "whether {} starts its syllable",
        "syl_final": "whether {} ends its syllable",
        "seg_onsetcoda": "the part of its syllable that {} is in",
        "seg_onset_stop": "whether the onset around {} has a stop",
        "seg_coda_fric": "whether the coda around {} has a fricative",
        "lisp_is_pau": "whether {} is a pause",
        "segment_duration": "the duration of {}",
        "seg_pitch": "the pitch of {}",
        "phones_to_pause": "the number of phones from {} to the next pause",
        "phones_from_pause": "the number of phones from the last pause to {}",
        "vowels_to_pause": "the number of vowels from {} to the next pause",
        "phones_to_stress": "the number of phones from {} to a stressed vowel",
        "phones_from_word_start": "the number of phones before {} in its word",
        "phones_to_word_end": "the number of phones after {} in its word",
        "phones_in_word": "the number of phones in {}'s word",
        "pauses_in_a_row": "the number of pauses in a row at {}",
    },
    SYLLABLE: {
        "stress": "the stress of {}",
        "accented": "whether {} is accented",
        "syl_break": "the break after {}",
        "syl_vowel": "the vowel of {}",
        "position_type": "the place of {} in its word",
        "pos_in_word": "the number of syllables before {} in its word",
        "syl_numphones": "the number of phones in {}",
        "syl_onsetsize": "the onset size of {}",
        "syl_codasize": "the coda size of {}",
        "syl_in": "the number of syllables before {} in its phrase",
        "syl_out": "the number of syllables after {} in its phrase",
        "ssyl_in": "the number of stresses before {} in its phrase",
        "ssyl_out": "the number of stresses after {} in its phrase",
        "asyl_in": "the number of accents before {} in its phrase",
        "asyl_out": "the number of accents after {} in its phrase",
        "last_accent": "the number of syllables from the last accent to {}",
        "next_accent": "the number of syllables from {} to the next accent",
        "sub_phrases": "the number of minor phrases before that of {}",
        "tobi_accent": "the ToBI accent of {}",
        "tobi_endtone": "the ToBI end tone of {}",
    },
    WORD: {
        "pos": "the part of speech of {}",
        "gpos": "the guessed part of speech of {}",
        "pbreak": "the phrase break after {}",
        "word_break": "the break after {}",
        "punc": "the punctuation after {}",
        "word_numsyls": "the number of syllables in {}",
        "pos_in_phrase": "the number of words before {} in its phrase",
        "words_out": "the number of words from {} to its phrase's end",
    },
}
_LEVELS = {name: level for level, nouns in _NOUNS.items() for name in nouns}
_EVERYDAY_NAMES = ("stress", "pos", "accented")  # any table may have such a column

# What an item is, if a feature has this value.
_IS = {
    "ph_vc": {"+": "a vowel", "-": "a consonant or a pause"},
    "ph_vlng": {"s": "a short vowel", "l": "a long vowel", "d": "a diphthong", "a": "a reduced vowel"},
    "ph_vheight": {"1": "a high vowel", "2": "a mid vowel", "3": "a low vowel"},
    "ph_vfront": {"1": "a front vowel", "2": "a central vowel", "3": "a back vowel"},
    "ph_vrnd": {"+": "a rounded vowel", "-": "an unrounded vowel"},
    "ph_ctype": {
        "s": "a stop", "f": "a fricative", "a": "an affricate", "n": "a nasal", "l": "a liquid",
        "r": "an approximant", "trill": "a trill", "tap": "a tap",
    },
    "ph_cplace": {
        "l": "labial", "a": "alveolar", "p": "palatal", "b": "labiodental", "d": "dental", "v": "velar",
        "g": "glottal", **{place: place for place in ("postalveolar", "retroflex", "uvular", "pharyngeal")},
    },
    "ph_cvox": {"+": "a voiced consonant", "-": "voiceless"},
    "ph_csoft": {"+": "a soft consonant", "-": "a hard consonant"},
    "ph_casp": {"+": "aspirated"},
    "ph_clong": {"+": "a long consonant"},
    "ph_clateral": {"+": "lateral"},
    "ph_cprenasal": {"+": "prenasalised"},
    "ph_vnasal": {"+": "nasalised"},
    "ph_vrhotic": {"+": "a rhotic vowel"},
    "ph_vtense": {"+": "a tense vowel", "-": "a lax vowel"},
    "syl_initial": {"1": "first in its syllable", "0": "after its syllable's start"},
    "syl_final": {"1": "last in its syllable", "0": "before its syllable's end"},
    "seg_onsetcoda": {"onset": "before its syllable's vowel", "coda": "past its syllable's onset"},
    "seg_onset_stop": {"1": "in a syllable with a stop in its onset", "0": "free of a stop in its onset"},
    "seg_coda_fric": {"1": "in a syllable with a fricative coda", "0": "free of a fricative in its coda"},
    "lisp_is_pau": {"1": "a pause", "0": "something other than a pause"},
    "stress": {"1": "stressed", "0": "unstressed"},
    "accented": {"1": "accented", "0": "unaccented"},
    "syl_break": {
        "0": "followed by no break", "1": "followed by a word break", "2": "followed by a minor break",
        "3": "followed by a phrase break", "4": "followed by a major break",
    },
    "position_type": {
        "initial": "the first of several in its word", "mid": "in the middle of its word",
        "final": "the last of several in its word", "single": "a whole word",
    },
    "punc": {"0": "free of punctuation"},
}  # fmt: skip
_SCALES = ("ph_vheight", "ph_vfront")


def listed(values: Sequence[str]) -> str:
    words = [f"“{value}”" for value in values[:_MOST_LISTED]]
    words += [f"one of {len(values) - _MOST_LISTED:,} more"] * (len(values) > _MOST_LISTED)
    return " or ".join(filter(None, [", ".join(words[:-1]), *words[-1:]])) or "nothing"


def _split(feature: str) -> tuple[list[str], str]:
    *steps, name = feature.split(".")
    return steps, name.removeprefix("lisp_voiceclust_")


def _about_count(noun: str, operator: str, number: float) -> str | None:
    """Counts are whole, so a threshold between two of them is better said as one."""
    things = noun.removeprefix("the number of ")
    if things == noun or not 0 <= number < 1e6:
        return None
    if operator == "<":
        operator, number = "<=", math.ceil(number) - 1
    if operator == ">" or number != int(number) or number < 0:
        return None
    if number == 0:
        return f"Are there no {things}?"
    bound = "at most" if operator == "<=" else "exactly"
    if number == 1:
        return f"Is there {bound} one {_PLURAL.sub('', things, count=1)}?"
    return f"Are there {bound} {number:.0f} {things}?"


def level_of(features: Iterable[str]) -> int | None:
    """The kind of item that the features' paths start from; None if they do not look like Festival's."""
    votes: Counter[int] = Counter()
    for steps, name in map(_split, features):
        if name in _LEVELS and (steps or name not in _EVERYDAY_NAMES):
            votes[_LEVELS[name] - steps.count("parent") + ("R:Token" in steps)] += 1
    return next((level for level, _ in votes.most_common() if level in _NOUNS), None)


class Wording:
    """Paths start from an item of `level`; with None, features are only names.

    `three_step` says that vowel height and frontness run from 1 to 3, as they do not in every phone set.
    """

    def __init__(self, level: int | None, *, three_step: bool = False):
        self._level, self._three_step = level, three_step

    def _read(self, feature: str) -> tuple[str, str, str] | None:
        """The item that a feature is of, the feature's last name, and what it is. None if it is not known."""
        if (level := self._level) is None:
            return None
        steps, name = _split(feature)
        item, has_moved, is_token = f"the {_ITEMS[level]}", False, False
        for step in steps:
            if step in _PLACES and not has_moved and not is_token:
                item, has_moved = _PLACES[step].format(_ITEMS[level]), True
            elif step == "parent" and level < WORD:
                level += 1
                owner = item.removesuffix("'s syllable")
                item = f"{owner}'s {_ITEMS[level]}" if has_moved else f"the {_ITEMS[level]}"
            elif step == "R:Token" or (step == "parent" and is_token):
                is_token = True
            elif step != "R:SylStructure" and _RELATIONS.get(step) != level:
                return None
        if name == "name" and not is_token:
            return item, name, item
        if name in _NOUNS[level]:
            return item, name, _NOUNS[level][name].format(item)
        return (item, name, f"the feature {name[3:]} of {item}") if name.startswith("ph_") else None

    def noun(self, feature: str) -> str:
        return read[2] if (read := self._read(feature)) else feature

    def title(self, feature: str) -> str:
        """A feature as a heading."""
        if not (read := self._read(feature)):
            return feature
        noun = read[2].removeprefix("the ")
        return noun[0].upper() + noun[1:]

    def meaning(self, feature: str, value: str) -> str | None:
        """What a value says that its item is."""
        if not (read := self._read(feature)) or (read[1] in _SCALES and not self._three_step):
            return None
        if value == "0" and (read[1] in ("name", "ph_vc", "seg_onsetcoda", "position_type")):
            return "absent"
        return _IS.get(read[1], {}).get(value)

    def question(self, feature: str, operator: str, operands: Sequence[str]) -> str:
        noun, read = self.noun(feature), self._read(feature)
        if operator == "matches":
            return f"Does {noun} match “{operands[0]}”?"
        if len(operands) == 1 and (words := _about_count(noun, operator, to_number(operands[0]))):
            return words
        if operator in _COMPARISONS:
            return f"Is {noun} {_COMPARISONS[operator]} {operands[0]}?"
        meanings = [self.meaning(feature, value) for value in operands]
        if read and meanings and all(meanings):
            return f"Is {read[0]} {' or '.join(filter(None, meanings))}?"
        if read and read[1].startswith("ph_") and list(operands) == ["0"]:
            return f"Does {read[0]} have no {noun.removeprefix('the ').removesuffix(' of ' + read[0])}?"
        return f"Is {noun} {listed(operands)}?"
