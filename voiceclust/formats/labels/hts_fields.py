"""The parts of full-context labels in any layout: where the neighbouring phones are, and the fields.

A label is a head and then sections, each after a key such as /A:. Each holds values between separators:

    sil^k-a+t=a/A:-1+2+3/F:4_2      p1^p2-p3+p4=p5/A:a1+a2+a3/F:f1_f2
"""

import re
import sys
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise
from urllib.parse import unquote

from voiceclust.formats.alignment import UNMARKED, own_name, own_value

PLACES = {"C": 0, "L": -1, "R": 1, "LL": -2, "RR": 2}  # each phone's offset from the centre
NOT_APPLICABLE = ("x", "xx")

_JOINS = {"L": ("-",), "R": ("+",), "LL": ("^", "~"), "RR": ("=",)}  # to the next phone inwards
_HEAD = ""  # the key of what comes before the first section
_KEY = re.compile(r"(/[\w%-]+:|/[A-Z]/)")
# A decimal or negative number, a time signature, a ToBI boundary tone, or letters and digits.
_VALUE = r"-?[0-9]++[./][0-9]++|-[0-9]++|!?[LH]-[LH]%|[^\W_]++"
# Sections with one value, whatever it holds: Ossian's, and ours for own features.
_NUMBERED_KEY, _OWN_KEY = re.compile(r"/[0-9]+:"), re.compile(r"/[CLR]-.+:")
_OURS = re.compile(r"/A:[0-9]+/B:[01]/C:(?:onset|coda)/D:")  # where every section has one value
_SAMPLE = 12  # so many labels show a layout
# A slot holds a neighbouring phone if it does so in this share of them. The rest are at an utterance's edge.
_MOSTLY = 0.7

# Names for the fields of the two common layouts, by section.
_ENGLISH = {
    "p": "- - - - - phone_in_syl phone_in_syl_back",
    "a": "prev_syl_stress prev_syl_accent prev_syl_phones",
    "b": "syl_stress syl_accent syl_phones syl_in_word syl_in_word_back syl_in_phrase syl_in_phrase_back "
    "stressed_before stressed_after accented_before accented_after from_stressed to_stressed from_accented "
    "to_accented syl_vowel_name",
    "c": "next_syl_stress next_syl_accent next_syl_phones",
    "d": "prev_word_class prev_word_syls",
    "e": "word_class word_syls word_in_phrase word_in_phrase_back content_before content_after from_content "
    "to_content",
    "f": "next_word_class next_word_syls",
    "g": "prev_phrase_syls prev_phrase_words",
    "h": "phrase_syls phrase_words phrase_in_utt phrase_in_utt_back phrase_end_tone",
    "i": "next_phrase_syls next_phrase_words",
    "j": "utt_syls utt_words utt_phrases",
}
_JAPANESE = {
    "a": "mora_from_accent mora_in_phrase mora_in_phrase_back",
    "b": "prev_word_pos prev_word_inflection prev_word_conjugation",
    "c": "word_pos word_inflection word_conjugation",
    "d": "next_word_pos next_word_inflection next_word_conjugation",
    "e": "prev_phrase_moras prev_accent_type prev_is_question - prev_phrase_pause",
    "f": "phrase_moras accent_type is_question - phrase_in_group phrase_in_group_back phrase_mora_in_group "
    "phrase_mora_in_group_back",
    "g": "next_phrase_moras next_accent_type next_is_question - next_phrase_pause",
    "h": "prev_group_phrases prev_group_moras",
    "i": "group_phrases group_moras group_in_utt group_in_utt_back group_phrase_in_utt "
    "group_phrase_in_utt_back group_mora_in_utt group_mora_in_utt_back",
    "j": "next_group_phrases next_group_moras",
    "k": "utt_groups utt_phrases utt_moras",
}
_KNOWN_LAYOUTS = (
    (re.compile(r"@\w+/A:\w+/B:\w+-\w+-\w+@[^/]+/C:[^/]+/D:[^/]+/E:[^/]+/F:\w+/G:\w+/H:\w+="), _ENGLISH),
    (re.compile(r"=\w+/A:-?\w+\+\w+\+\w+/(?:B:\w+-\w+/|[EF]:\w+_)"), _JAPANESE),
)


@dataclass(frozen=True)
class LabelSlot:
    """Where a label holds one value: the pattern `before + value + after` matches the labels with that value."""

    name: str
    before: str
    after: str
    section: str = _HEAD
    number: int = 0  # among its section's values


class Layout:
    """The layout of `labels`, whose centre `phones` are known."""

    def __init__(self, labels: Sequence[str], phones: Sequence[str]):
        self._labels, self._phones = labels, phones
        # Phones such as @ or a: would pass for separators. Merlin's # also stands beyond an utterance's edges.
        odd = sorted({phone for phone in set(phones) if not phone.isalnum()} | {"#"}, key=len)
        self._value = "|".join([*map(re.escape, reversed(odd)), _VALUE])
        sample = list(map(_sections, labels[:_SAMPLE]))
        keys = dict.fromkeys(key for sections in sample for key in sections)
        self._is_ours = bool(_OURS.search(labels[0]))
        # By section, the text around its values. A value may hold a separator, so the fewest are right.
        self._separators = {
            key: min(
                (self._split(key, text) for text in dict.fromkeys(one[key] for one in sample if key in one)),
                key=len,
            )
            for key in keys
        }
        slots = self._slots()
        self.places, repeats = self._phone_slots(slots, sample)
        hold_phones = {*self.places.values(), *repeats}
        self.fields = [slot for slot in slots if slot not in hold_phones]

    def is_escaped(self, key: str) -> bool:
        """Whether we wrote the section, with %XX for all but letters and digits."""
        return key != _HEAD and (self._is_ours or bool(_OWN_KEY.fullmatch(key)))

    def _has_one_value(self, key: str) -> bool:
        return self.is_escaped(key) or bool(_NUMBERED_KEY.fullmatch(key))

    def _split(self, key: str, text: str) -> list[str]:
        if self._has_one_value(key):
            return ["", "/" if text.endswith("/") else ""]
        # A value takes the character after it along, so that 1-2 is not read as 1 and -2.
        parts = re.split(rf"(?:{self._value})([\W_]|$)", text)
        return [parts[0], *(first + rest for first, rest in zip(parts[1::2], parts[2::2], strict=True))]

    def _slots(self) -> list[LabelSlot]:
        known = next((names for mark, names in _KNOWN_LAYOUTS if mark.search(self._labels[0])), {})
        following = dict(pairwise([*self._separators, ""]))  # each section's next key
        # The two separators around each value, by the value's section and number.
        around: dict[tuple[str, int], tuple[str, str]] = {}
        for key, separators in self._separators.items():
            texts = [key + separators[0], *separators[1:]]
            texts[-1] += following[key]
            around |= {(key, number): pair for number, pair in enumerate(pairwise(texts))}
        uses = Counter((before[-1:], after[:1]) for before, after in around.values())
        slots: dict[str, LabelSlot] = {}
        for (key, number), (before, after) in around.items():
            is_first, is_last = number == 0, (key, number + 1) not in around
            # Where other values stand between the same two characters, the keys tell the sections apart.
            is_ambiguous = uses[before[-1:], after[:1]] > 1
            if is_ambiguous and key != _HEAD and not is_first:
                before = f"{key}*{before}"
            if is_ambiguous and following[key] and not is_last:
                after = f"{after}*{following[key]}"
            if key != _HEAD or not is_first:
                before = f"*{before}"
            if following[key] or not is_last:
                after = f"{after}*"
            name = _field_name(key, number, known, is_alone=is_first and is_last)
            while name in slots:  # /A: and /a:
                name += "_2"
            slots[name] = LabelSlot(name, before, after, key, number)
        return list(slots.values())

    def _phones_in_head(self, head: list[LabelSlot]) -> dict[str, LabelSlot]:
        """The centre phone stands between - and +. The others are known by what joins them on."""
        separators = self._separators[_HEAD]
        pairs = [before[-1:] + after[:1] for before, after in pairwise(separators)]
        if "-+" not in pairs:
            return {}
        centre = pairs.index("-+")
        places = {"C": head[centre]}
        for place, joins in _JOINS.items():
            at = centre + PLACES[place]
            if 0 <= at < len(head) and separators[at + 1 if at < centre else at] in joins:
                places[place] = head[at]
        return places

    def _phone_slots(
        self, slots: list[LabelSlot], sample: list[dict[str, str]]
    ) -> tuple[dict[str, LabelSlot], list[LabelSlot]]:
        """The slot of the phone at each place, and any that repeat one of those."""
        places = self._phones_in_head([slot for slot in slots if slot.section == _HEAD])
        repeats = []
        # Any other is known by holding the phone that stands at that offset.
        others = [slot for slot in slots if slot not in places.values()]
        others = [slot for slot in others if slot.section == _HEAD or _NUMBERED_KEY.fullmatch(slot.section)]
        columns = self._columns(sample, {slot.section for slot in others})
        for slot in others:
            if place := self._place_held(columns[slot.section][slot.number]):
                repeats.append(slot)
                places.setdefault(place, slot)
        return {place: places[place] for place in PLACES if place in places}, repeats

    def _place_held(self, values: Sequence[str | None]) -> str | None:
        for place, offset in PLACES.items():
            inside = range(max(0, -offset), min(len(values), len(self._phones) - offset))
            same = sum(values[at] == self._phones[at + offset] for at in inside)
            if same > 1 and same > _MOSTLY * len(inside):
                return place
        return None

    def _columns(self, labels: list[dict[str, str]], keys: set[str]) -> dict[str, list[tuple]]:
        """By section, each value's text in each label: None where a label lacks the section."""
        columns = {}
        for key in keys:
            texts = [sections.get(key) for sections in labels]
            separators = list(map(re.escape, self._separators[key]))
            exact = re.compile(f"({self._value})".join(separators))
            # For values that hold separators. Each but the last ends at the first chance, which bounds the search.
            inner = "".join(f"(?>(.*?){separator})" for separator in separators[1:-1])
            loose = re.compile(f"{separators[0]}{inner}(.*){separators[-1]}")
            rows: dict[str | None, tuple] = dict.fromkeys(texts, (None,) * (len(separators) - 1))
            for text in rows:
                if text is not None and (match := exact.fullmatch(text) or loose.fullmatch(text)):
                    rows[text] = match.groups()
            columns[key] = list(zip(*map(rows.__getitem__, texts), strict=True))
        return columns

    def values(self, labels: Sequence[str]) -> dict[LabelSlot, tuple[str | None, ...]]:
        """Each field's text in each of some labels with this layout."""
        columns = self._columns(list(map(_sections, labels)), {slot.section for slot in self.fields})
        return {slot: columns[slot.section][slot.number] for slot in self.fields}


def _sections(label: str) -> dict[str, str]:
    parts = _KEY.split(label)
    return dict(zip([_HEAD, *parts[1::2]], parts[::2], strict=True))


def _field_name(key: str, number: int, known: Mapping[str, str], *, is_alone: bool) -> str:
    """A known layout's name for the field, or else its name by HTS's custom: p6, a1, a2."""
    section = unquote(key.strip("/:")).lower() or "p"
    if len(names := known.get(section, "").split()) > number and names[number] != "-":
        return names[number]
    if section.isdecimal():
        return f"field{section}"
    return own_name(section if is_alone and len(section) > 1 else f"{section}{number + 1}")


class ContextFields(Mapping[str, list]):
    """The fields of an utterance's labels, as own features. They are parsed only if someone asks for them."""

    def __init__(self, labels: list[str], phones: list[str]):
        self._labels, self._phones = labels, phones

    @cached_property
    def _names(self) -> tuple[str, ...]:
        return tuple(sys.intern(slot.name) for slot in Layout(self._labels, self._phones).fields)

    @cached_property
    def _values(self) -> dict[str, list]:
        columns = Layout(self._labels, self._phones).values(self._labels)
        return {slot.name: list(map(_meaning, texts)) for slot, texts in columns.items()}

    def __getitem__(self, name: str) -> list:
        return self._values[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    def __contains__(self, name: object) -> bool:
        return name in self._names


@lru_cache(maxsize=1 << 14)
def _meaning(text: str | None) -> str | float | None:
    if text is None:
        return None
    return UNMARKED if text in NOT_APPLICABLE else own_value(unquote(text))
