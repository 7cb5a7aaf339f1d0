"""Festival's questions: (feature operator operand)."""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from voiceclust.errors import VoiceclustError
from voiceclust.formats.tables.column_text import as_names, as_numbers, number_name
from voiceclust.formats.tables.tokens import shown, to_number
from voiceclust.trees.table import Column, Field

OPERATORS = ("is", "in", "matches", "<", ">", "=")
_REGEX_PART = re.compile(r"\[\^?\]?[^\]]*\]|\\.|.", re.DOTALL)


class WagonQuestion(NamedTuple):
    feature: str
    operator: str
    operands: tuple[str, ...]  # one, except for `in`

    def __str__(self) -> str:
        operand = f"({' '.join(self.operands)})" if self.operator == "in" else self.operands[0]
        return f"{self.feature} {self.operator} {operand}"


def is_question(form: list) -> bool:
    return isinstance(form[0], str) and (len(form) == 1 or (len(form) == 3 and form[1] in OPERATORS))


def parse_question(form: list) -> WagonQuestion:
    if not form or not is_question(form):
        raise VoiceclustError(f"a question is (feature operator value), with one of: {' '.join(OPERATORS)}")
    if len(form) == 1:  # as wagon writes a binary field's
        return WagonQuestion(str(form[0]), "=", ("1",))
    feature, operator, operand = form
    operands: Any = operand if operator == "in" else [operand]
    if isinstance(operands, str) or not all(isinstance(word, str) for word in operands):
        raise VoiceclustError(f"`{operator}` needs {'a list' if operator == 'in' else 'one value'}")
    if operator in ("<", ">", "=") and not abs(to_number(operand)) <= 3.4e38:
        raise VoiceclustError(f"`{operator}` needs a number, not {shown(operand)}")
    if operator == "matches":
        _regex(operand)
    return WagonQuestion(str(feature), str(operator), tuple(map(str, operands)))


def _regex(pattern: str) -> re.Pattern[str]:
    """In Festival's patterns, groups and choices are written \\( \\| \\), and bare ones are plain text."""

    def translate(match: re.Match[str]) -> str:
        part = match[0]
        if len(part) > 2:
            return "[" + re.sub(r"[\\\[&~|]|(?<=-)-", r"\\\g<0>", part[1:])
        if len(part) == 2 and part[0] == "\\":
            return r"\b" if part[1] in "<>" else part[1] if part[1] in "(|)" else re.escape(part[1])
        return part if part in ".*+?^$[" else re.escape(part)

    try:
        return re.compile(_REGEX_PART.sub(translate, pattern), re.DOTALL)
    except (re.error, RecursionError) as error:
        raise VoiceclustError(f"{shown(pattern)} is no regular expression: {error}") from None


def as_asked(column: Column, words: Iterable[str]) -> Column:
    """The column as text. A number is spelt as among `words`, so that 1 answers yes to `is 1.0`."""
    if column.field.values is not None:
        return column
    spelt = {number_name(to_number(word)): word for word in words}
    column = as_names(column)
    values = tuple(spelt.get(name, name) for name in column.field.values or ())
    return Column(Field(column.field.name, values), column.data)


def answers(question: WagonQuestion, column: Column) -> np.ndarray:
    """Whether each row answers yes."""
    _, operator, operands = question
    if operator in ("<", ">", "="):
        compare = {"<": np.less, ">": np.greater, "=": np.equal}[operator]
        return compare(as_numbers(column).data, np.float32(operands[0]))
    column = as_asked(column, () if operator == "matches" else operands)
    accepts = _regex(operands[0]).fullmatch if operator == "matches" else frozenset(operands).__contains__
    return np.array([*(bool(accepts(value)) for value in column.field.values or ()), False])[column.data]
