"""The ways in which labels mark tone, and which of them a corpus uses."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable

# The notations, as phone sets and saved models name them.
DIGITS, LETTERS, ACCENTS, VIETNAMESE, SAMPA = "digits", "letters", "accents", "vietnamese", "sampa"

# IPA's marks become Chao's digits, from 1 (low) to 5 (high).
IPA_LETTERS = dict(zip("˩˨˧˦˥⁰¹²³⁴⁵⁶⁷⁸⁹", "123450123456789", strict=True))
IPA_ACCENTS = {
    "\u030b": "5", "\u0301": "4", "\u0304": "3", "\u0300": "2", "\u030f": "1", "\u030c": "15", "\u0302": "51",
    "\u1dc4": "35", "\u1dc5": "13", "\u1dc8": "343",
}  # fmt: skip
_HOOK_ABOVE = "\u0309"  # only Vietnamese spelling has it; there a circumflex makes another vowel
_VIETNAMESE = {"\u0300": "huyen", "\u0301": "sac", _HOOK_ABOVE: "hoi", "\u0303": "nga", "\u0323": "nang"}
_SAMPA_LEVELS = {"T": "5", "H": "4", "M": "3", "L": "2", "B": "1"}
_SAMPA = {"_": "", **_SAMPA_LEVELS, "R": "15", "/": "15", "F": "51", "\\": "51"}
_VOWELS = "aeiouyæɐɑɒɔəɘɛɜɞɤɨɪɯɵøœɶʉʊʌʏɿʅ"
_NASALS = "mnŋ"  # these take a tone only where vowels do: Polish has ń
# An accent on another letter, as in č, makes another phone.
_ON_NUCLEUS = (
    rf"(?:[{_VOWELS}{_VOWELS.upper()}]|.[\u0329\u030d]|[{_NASALS}](?=[\u0300\u0301\u0304]))[\u0300-\u036f]*?"
)

# For each notation, a pattern whose group is the mark, and what the mark's characters mean.
_NOTATIONS = {
    # espeak-ng writes the digit 3 as ɜ. A label's first letter is never a mark, nor is X-SAMPA's _0.
    DIGITS: (r"^[ˈˌ'\"%]?+.+?(?<![_0-9])([0-9ɜ]+)$", {"ɜ": "3"}),
    LETTERS: (rf".([{''.join(IPA_LETTERS)}][{''.join(IPA_LETTERS)}ˀ]*)", IPA_LETTERS),
    ACCENTS: (rf"{_ON_NUCLEUS}([{''.join(IPA_ACCENTS)}]+)", IPA_ACCENTS),
    VIETNAMESE: (rf"{_ON_NUCLEUS}([{''.join(_VIETNAMESE)}])", _VIETNAMESE),
    SAMPA: (r".((?:_[THMLBRF/\\1-6])+)$", _SAMPA),
}
STRESS_DIGITS = frozenset("012")
_MOST_TONES = 16  # more kinds of final number count something else
_FEWEST_BEYOND_STRESS = 0.05  # if fewer digits than this share are above 2, they are typing mistakes


def split_tone(label: str, notations: Iterable[str]) -> tuple[str, str | None]:
    """The label without its tone, and the tone.

    >>> split_tone("ang3", [DIGITS]), split_tone("a˥˩", [LETTERS]), split_tone("ng", [DIGITS])
    (('ang', '3'), ('a', '51'), ('ng', None))
    """
    for notation in notations:
        pattern, meanings = _NOTATIONS[notation]
        parts = unicodedata.normalize("NFD", label)
        if match := re.search(pattern, parts):
            plain = unicodedata.normalize("NFC", parts[: match.start(1)] + parts[match.end(1) :])
            return plain, "".join(meanings.get(mark, mark) for mark in match[1])
    return label, None


def _marks_by_phone(labels: Iterable[str], notation: str) -> dict[str, set[str]]:
    marks = defaultdict(set)
    for label in labels:
        plain, mark = split_tone(label, [notation])
        if mark is not None:
            marks[plain].add(mark)
    return marks


def final_digits(labels: Counter[str], *, are_marks: bool) -> str | None:
    """What the digits that end labels mean: "stress", "tone", or None if they are part of the names.

    `are_marks` says that the alphabet has no digits of its own, as IPA has none.
    """
    numbered = {label: count for label, count in labels.items() if label[-1].isdecimal()}
    marks = _marks_by_phone(numbered, DIGITS)
    kinds = set().union(*marks.values())
    if not kinds or len(kinds) > _MOST_TONES:
        return None
    if len(numbered) == len(labels) and len(marks) < len(kinds):  # p1, p2 and p3 are numbered phones
        return None
    varied = sum(len(of_phone) > 1 for of_phone in marks.values())
    if not (are_marks or varied > 1 or len(kinds) > 2):  # SAMPA's a6 is a diphthong
        return None
    beyond = sum(
        count for label, count in numbered.items() if split_tone(label, [DIGITS])[1] not in STRESS_DIGITS
    )
    has_stress_marks = any(label[0] in "ˈˌ" for label in labels)
    return "tone" if has_stress_marks or beyond > _FEWEST_BEYOND_STRESS * sum(numbered.values()) else "stress"


def other_tone_marks(labels: Collection[str], *, are_marks: bool) -> list[str]:
    """The notations other than DIGITS in which the labels mark tone.

    `are_marks` says that the alphabet has no accented letters of its own. If it may have, accents are tones
    only if several vowels take several each: Czech's á is a vowel of its own.
    """
    if all(map(str.isascii, labels)):
        return []
    notations = [LETTERS] if _marks_by_phone(labels, LETTERS) else []
    if any(_HOOK_ABOVE in unicodedata.normalize("NFD", label) for label in labels):
        return [*notations, VIETNAMESE]
    accents = [marks for phone, marks in _marks_by_phone(labels, ACCENTS).items() if phone not in _NASALS]
    varied = sum(len(of_phone) > 1 for of_phone in accents)
    if varied > 1 or (are_marks and (varied or len(accents) > 1)):
        notations.append(ACCENTS)
    return notations
