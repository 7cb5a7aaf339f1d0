"""Festival's questions: (feature operator operand)."""

import re
from typing import Any, NamedTuple

import numpy as np

from voiceclust.errors import VoiceclustError
from voiceclust.formats.tokens import shown, to_number
from voiceclust.trees.table import Column, Field

OPERATORS = ("is", "in", "matches", "<", ">", "=")
_REGEX_PART = re.compile(r"\[\^?\]?[^\]]*\]|\\.|.", re.DOTALL)


class Question(NamedTuple):
    feature: str
    operator: str
    operands: tuple[str, ...]  # one, except for `in`

    def __str__(self) -> str:
        operand = f"({' '.join(self.operands)})" if self.operator == "in" else self.operands[0]
        return f"{self.feature} {self.operator} {operand}"


def is_question(form: list) -> bool:
    return isinstance(form[0], str) and (len(form) == 1 or (len(form) == 3 and form[1] in OPERATORS))


def parse_question(form: list) -> Question:
    if not form or not is_question(form):
        raise VoiceclustError(f"a question is (feature operator value), with one of: {' '.join(OPERATORS)}")
    if len(form) == 1:  # as wagon writes a binary field's
        return Question(str(form[0]), "=", ("1",))
    feature, operator, operand = form
    operands: Any = operand if operator == "in" else [operand]
    if isinstance(operands, str) or not all(isinstance(word, str) for word in operands):
        raise VoiceclustError(f"`{operator}` needs {'a list' if operator == 'in' else 'one value'}")
    if operator in ("<", ">", "=") and not abs(to_number(operand)) <= 3.4e38:
        raise VoiceclustError(f"`{operator}` needs a number, not {shown(operand)}")
    if operator == "matches":
        _regex(operand)
    return Question(str(feature), str(operator), tuple(map(str, operands)))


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


def as_numbers(column: Column) -> Column:
    """Text that is no number counts as 0, as in Festival."""
    if column.field.values is None:
        return column
    numbers = np.nan_to_num([to_number(value) for value in column.field.values]).clip(-3.4e38, 3.4e38)
    return Column.numeric(column.field.name, np.append(numbers, np.nan).astype(np.float32)[column.data])


def as_names(column: Column) -> Column:
    if column.field.values is not None:
        return column
    levels, places = column.ranks
    return Column(Field(column.field.name, tuple(str(level).removesuffix(".0") for level in levels)), places)


def answers(question: Question, column: Column) -> np.ndarray:
    """Whether each row answers yes."""
    _, operator, operands = question
    if operator in ("<", ">", "="):
        compare = {"<": np.less, ">": np.greater, "=": np.equal}[operator]
        return compare(as_numbers(column).data, np.float32(operands[0]))
    column = as_names(column)
    accepts = _regex(operands[0]).fullmatch if operator == "matches" else frozenset(operands).__contains__
    return np.array([*(bool(accepts(value)) for value in column.field.values or ()), False])[column.data]
