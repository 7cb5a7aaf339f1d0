"""HTS questions about one slot of full-context labels: a phone at some place, or a field."""

import math
import re
from collections.abc import Collection, Iterable, Iterator
from urllib.parse import unquote

from voiceclust.formats.alignment import own_value
from voiceclust.formats.htk.hts_questions import Question
from voiceclust.formats.labels.hts_fields import LabelSlot
from voiceclust.tying.labels import escape, rounded

_MOST_NAMES = 100  # a field with more, such as the word itself, is too sparse to ask about
_MOST_THRESHOLDS = 50
_MOST_UNSEEN = 200  # whole numbers that a threshold lists, though no label has them
_SMALL_NUMBER = 6  # larger ones get only thresholds


def slot_question(name: str, slot: LabelSlot, values: Iterable[str]) -> Question:
    """Whether the slot holds one of the values."""
    # hts_engine reads a question's name as one bare word.
    bare = re.sub(r"""[\s"'\\,{}]""", lambda match: f"%{ord(match[0]):02X}", name)
    return Question(bare, patterns=tuple(slot.before + value + slot.after for value in values))


def field_questions(slot: LabelSlot, values: Collection[str], *, is_escaped: bool) -> Iterator[Question]:
    """Thresholds for the numbers among a field's `values`, and a question for each other or small one.

    `is_escaped` says that we wrote the field, with %XX for all but letters and digits.
    """
    meanings = {value: own_value(unquote(value)) for value in values}
    numbers = {value: number for value, number in meanings.items() if not isinstance(number, str)}
    unseen = {escape(text) if is_escaped else text: float(text) for text in _between(numbers.values())}
    listed = sorted((number, value) for value, number in (unseen | numbers).items())
    limits = sorted(set(numbers.values()))[:-1]
    for limit in limits[:: math.ceil(len(limits) / _MOST_THRESHOLDS) or 1]:
        yield slot_question(
            f"{slot.name}<={limit}", slot, (value for number, value in listed if number <= limit)
        )
    single = [
        value for value in values if (number := numbers.get(value, 0)) <= _SMALL_NUMBER and number % 1 == 0
    ]
    if len(single) <= _MOST_NAMES:
        yield from value_questions(slot, single)


def value_questions(slot: LabelSlot, values: Iterable[str]) -> Iterator[Question]:
    for value in sorted(values):
        yield slot_question(f"{slot.name}=={unquote(value)}", slot, [value])


def _between(numbers: Collection[float]) -> set[str]:
    """Numbers that new labels may hold. A pattern cannot compare, so a threshold must list them too."""
    lowest, highest = min(numbers, default=0), max(numbers, default=0)
    first = math.floor(min(lowest, 0))
    texts = set(map(str, range(first, min(math.ceil(highest), first + _MOST_UNSEEN))))
    if any(number % 1 for number in numbers):
        texts |= {rounded(step / 100) for step in range(-1000, 1000) if first <= step / 100 < highest}
    return texts
