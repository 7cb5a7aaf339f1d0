"""Festival's features, and questions about them, in plain words."""

import math
import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from voiceclust.formats.tables.tokens import to_number
from voiceclust.speech.context import NEXT_SYLLABLE, PREVIOUS_SYLLABLE
from voiceclust.speech.utterance import TONE

PHONE, SYLLABLE, WORD = range(3)
_ITEMS = ("phone", "syllable", "word")
_RELATIONS = {"R:Segment": PHONE, "R:Syllable": SYLLABLE, "R:Word": WORD}
_MOVES = {"p": -1, "n": 1, "pp": -2, "nn": 2}
_PLACES = {
    -3: "the third {} back", -2: "the {} before last", -1: "the previous {}",
    0: "the {}", 1: "the next {}", 2: "the {} after next", 3: "the third {} ahead",
}  # fmt: skip
# A syllable's tone is read from its first phone.
_SYLLABLE_PATHS = {PREVIOUS_SYLLABLE: "the previous syllable", NEXT_SYLLABLE: "the next syllable"}
_TO_LAST_WORD = "R:Phrase.parent.daughtern"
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
_EVERYDAY_NAMES = ("stress", "pos", "accented")  # Any table may have such a column.

# For each feature and value, the words that complete "Is the phone ...?".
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
_ZERO_IF_ABSENT = ("name", "ph_vc", "seg_onsetcoda", "position_type")
# The same words for any value other than 0.
_UNLESS_ZERO = {
    **{name: meanings["1"] for name, meanings in _IS.items() if meanings.keys() == {"0", "1"}},
    "syl_break": "followed by a break",
    "punc": "followed by punctuation",
}


class Worded(NamedTuple):
    words: str
    is_reversed: bool = False  # The words ask the opposite, as "Is it stressed?" does of `stress is 0`


class _Feature(NamedTuple):
    item: str  # "the previous phone"
    name: str  # the path's last step: "ph_ctype"
    noun: str  # "the consonant type of the previous phone"


def alternatives(values: Sequence[str]) -> str:
    """A list of values, quoted and joined by "or".

    >>> alternatives(["a", "e", "i"])
    '“a”, “e” or “i”'
    """
    words = [f"“{value}”" for value in values[:_MOST_LISTED]]
    if len(values) > _MOST_LISTED:
        words.append(f"one of {len(values) - _MOST_LISTED:,} more")
    return " or ".join(filter(None, [", ".join(words[:-1]), *words[-1:]])) or "nothing"


def _split(feature: str) -> tuple[list[str], str]:
    *steps, name = feature.replace(_TO_LAST_WORD, "last_word").split(".")
    return steps, name.removeprefix("lisp_voiceclust_")


def _about_count(noun: str, operator: str, number: float) -> Worded | None:
    """Word a question about a count. Counts are whole numbers, so "below 2.5" becomes "at most 2"."""
    things = noun.removeprefix("the number of ")
    if things == noun or not 0 <= number < 1e6:
        return None
    if operator == "<":
        operator, number = "<=", math.ceil(number) - 1
    if operator == ">" or number != int(number) or number < 0:
        return None
    if number == 0:
        return Worded(f"Are there any {things}?", is_reversed=True)
    bound = "at most" if operator == "<=" else "exactly"
    if number == 1:
        return Worded(f"Is there {bound} one {_PLURAL.sub('', things, count=1)}?")
    return Worded(f"Are there {bound} {number:.0f} {things}?")


def level_of(features: Iterable[str]) -> int | None:
    """The kind of item that the features' paths start from; None if they do not look like Festival's."""
    votes: Counter[int] = Counter()
    for steps, name in map(_split, features):
        if name in _LEVELS and (steps or name not in _EVERYDAY_NAMES):
            votes[_LEVELS[name] - steps.count("parent") + ("R:Token" in steps)] += 1
    return next((level for level, _ in votes.most_common() if level in _NOUNS), None)


def _follow(steps: list[str], level: int) -> tuple[str, int] | None:
    """The item that a path leads to from one of `level`, and its level. None if the path is not understood."""
    # Moves to the previous or next item count from `start`. If it is empty, they count from the tree's own item.
    start, offset, is_token = "", 0, False

    def item() -> str:
        if not start:
            return _PLACES[offset].format(_ITEMS[level])
        return f"the {_ITEMS[level]} {'after' if offset > 0 else 'before'} {start}" if offset else start

    for step in steps:
        if step in _MOVES and not is_token:
            offset += _MOVES[step]
            if offset not in _PLACES or (start and abs(offset) > 1):
                return None
        elif step == "R:Token" or (step == "parent" and is_token):
            is_token = True
        elif step == "parent" and level < WORD:
            if start or offset:
                start, offset = item().removesuffix("'s syllable") + f"'s {_ITEMS[level + 1]}", 0
            level += 1
        elif step == "last_word" and level == WORD and not (start or offset):
            start = "the phrase's last word"
        elif step != "R:SylStructure" and _RELATIONS.get(step) != level:
            return None
    return item(), level


class Wording:
    """Says features, and questions about them, in English.

    Args:
        level: the kind of item that paths start from: PHONE, SYLLABLE or WORD. With None, features are only names.
        three_step: whether vowel height and frontness run from 1 to 3, as they do not in every phone set.
        own: the names of the user's own features of a phone.

    >>> Wording(PHONE, own=["pitch_accent"]).question("p.pitch_accent", "is", ["H*"]).words
    'Is the pitch accent of the previous phone “H*”?'
    """

    def __init__(self, level: int | None, *, three_step: bool = False, own: Collection[str] = ()):
        self._level, self._three_step, self._own = level, three_step, {TONE, *own}

    def _read(self, feature: str) -> _Feature | None:
        """Take a feature's path apart. Returns None if the feature is not known."""
        if self._level is None:
            return None
        steps, name = _split(feature)
        if (syllable := _SYLLABLE_PATHS.get(feature.removesuffix(name))) and name == TONE:
            return _Feature(syllable, name, f"the tone of {syllable}")
        if (reached := _follow(steps, self._level)) is None:
            return None
        item, level = reached
        if name == "name" and "R:Token" not in steps:
            return _Feature(item, name, item)
        if name in _NOUNS[level]:
            return _Feature(item, name, _NOUNS[level][name].format(item))
        if name in self._own and level == PHONE:
            return _Feature(item, name, f"the {name.replace('_', ' ')} of {item}")
        if name.startswith("ph_"):
            return _Feature(item, name, f"the feature {name.removeprefix('ph_')} of {item}")
        return None

    def noun(self, feature: str) -> str:
        return read.noun if (read := self._read(feature)) else feature

    def title(self, feature: str) -> str:
        """A feature as a heading."""
        if not (read := self._read(feature)):
            return feature
        noun = read.noun.removeprefix("the ")
        return noun[0].upper() + noun[1:]

    def meaning(self, feature: str, value: str) -> str | None:
        """What a feature's value means, such as "a nasal" for `ph_ctype` `n`, or None if that is not known."""
        if not (read := self._read(feature)) or (read.name in _SCALES and not self._three_step):
            return None
        if value == "0" and read.name in _ZERO_IF_ABSENT:
            return "absent"
        return _IS.get(read.name, {}).get(value)

    def question(self, feature: str, operator: str, operands: Sequence[str]) -> Worded:
        """Word a question. Its `operator` is one of Festival's, or `<=`."""
        noun, read = self.noun(feature), self._read(feature)
        if operator == "matches":
            return Worded(f"Does {noun} match “{operands[0]}”?")
        if len(operands) == 1 and (worded := _about_count(noun, operator, to_number(operands[0]))):
            return worded
        is_zero = operator not in ("<", "<=", ">") and list(operands) == ["0"]
        if read and is_zero and (opposite := _whether_not_zero(read)):
            return Worded(opposite, is_reversed=True)
        if operator in _COMPARISONS:
            return Worded(f"Is {noun} {_COMPARISONS[operator]} {operands[0]}?")
        meanings = [self.meaning(feature, value) for value in operands]
        if read and meanings and all(meanings):
            return Worded(f"Is {read.item} {' or '.join(filter(None, meanings))}?")
        return Worded(f"Is {noun} {alternatives(operands)}?")


def _whether_not_zero(feature: _Feature) -> str | None:
    """The opposite of "is it 0?", for a feature whose 0 means that something is missing."""
    if feature.name in _ZERO_IF_ABSENT:
        return f"Does {feature.item} exist?"
    if feature.name in _UNLESS_ZERO:
        return f"Is {feature.item} {_UNLESS_ZERO[feature.name]}?"
    if feature.name.startswith("ph_") or feature.name == TONE:
        quality = feature.noun.removeprefix("the ").removesuffix(f" of {feature.item}")
        return f"Does {feature.item} have any {quality}?"
    return None
