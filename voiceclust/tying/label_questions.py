"""Questions about every part of some full-context labels, whatever their format."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, pairwise
from urllib.parse import unquote

from voiceclust.errors import VoiceclustError
from voiceclust.formats.htk.hts_questions import Question

_PHONES = re.compile(r"(?:([^^/]++)\^)?+(.[^-]*+)-(.[^+]*+)\+(.[^=/@]*+)(?:=(.[^@/]*+))?+(@|/\w*+:?|)")
_SECTION_KEY = re.compile(r"(?:\w{1,3}:)?")
_VALUE = re.compile(r"([A-Za-z0-9%]+)")
_MOST_NAMES = 100  # a field with more, such as the word itself, is too sparse to ask about
_MOST_NUMBERS = 50  # thresholds stop here
_SMALL_NUMBER = 6  # larger ones get only thresholds


def centre_phone(label: str) -> str:
    if not (match := _PHONES.match(label)):
        raise VoiceclustError(
            f"the label {label[:60]!r} does not start with phones, as in a^b-c+d=e or b-c+d"
        )
    return match[3]


def phone_questions(
    example: str, classes: Mapping[str, Sequence[str]], near_classes: Mapping[str, Sequence[str]]
) -> Iterator[Question]:
    """Each class at each place that a label like `example` has; `near_classes` only at the middle three."""
    centre_phone(example)
    match = _PHONES.match(example)
    assert match
    end = match[6] + "*" * (match.end() < len(example))
    places = {
        "C": ("*-", "+*"),
        "L": ("*^" if match[1] else "", "-*"),
        "R": ("*+", "=*" if match[5] else end),
    }
    places |= {"LL": ("", "^*")} if match[1] else {}
    places |= {"RR": ("*=", end)} if match[5] else {}
    for place, (before, after) in places.items():
        for name, phones in chain(classes.items(), near_classes.items() if len(place) == 1 else ()):
            yield Question(
                _plain(f"{place}-{name}"), patterns=tuple(before + phone + after for phone in phones)
            )


def field_questions(labels: Sequence[str], names: Mapping[str, str]) -> Iterator[Question]:
    """Questions on what follows the phones. A field is known by the separators on either side of it.

    `names` gives the name of the field that follows a separator such as "/A:".
    """
    for (before, after), values in _fields(labels).items():
        name, after = names.get(before, f"{before}_{after}"), after + "*" * bool(after)
        numbers = {value: int(value) for value in values if value.isdecimal() and len(value) < 9}
        for limit in sorted(set(numbers.values()))[:-1][:_MOST_NUMBERS]:
            # Unseen numbers are listed too, so that they fall on the right side.
            spelt = {str(number): number for number in range(min(limit, 4 * _MOST_NUMBERS))} | numbers
            low = sorted((number, value) for value, number in spelt.items() if number <= limit)
            yield Question(
                _plain(f"{name}<={limit}"), patterns=tuple(f"*{before}{value}{after}" for _, value in low)
            )
        single = sorted(value for value in values if numbers.get(value, 0) <= _SMALL_NUMBER)
        for value in single if len(single) <= _MOST_NAMES else ():
            yield Question(_plain(f"{name}=={unquote(value)}"), patterns=(f"*{before}{value}{after}",))


def _fields(labels: Sequence[str]) -> dict[tuple[str, str], set[str]]:
    # Labels are many, but the pieces between their slashes are few.
    pieces: set[tuple[str, str]] = set()
    heads = set()
    for label in labels:
        head, *sections = label.split("/")
        pieces.update(pairwise([*sections, ""]))
        if match := _PHONES.match(head):
            heads.add((head[match.start(6) :], sections[0] if sections else ""))
    fields: dict[tuple[str, str], set[str]] = defaultdict(set)
    for text, following in chain(heads, ((f"/{section}", following) for section, following in pieces)):
        key = "/" + _key(text[1:]) if text.startswith("/") else ""
        parts = _VALUE.split(text[len(key) :])
        parts[0] = key + parts[0]
        parts[-1] += "/" + _key(following) if following else ""
        for before, value, after in zip(parts[::2], parts[1::2], parts[2::2], strict=False):
            fields[before, after].add(value)
    return dict(sorted(fields.items()))


def _key(section: str) -> str:
    match = _SECTION_KEY.match(section)
    return match[0] if match else ""


def _plain(name: str) -> str:
    """hts_engine reads a question's name as one bare word."""
    return re.sub(r"""[\s"'\\,{}]""", lambda match: f"%{ord(match[0]):02X}", name)
