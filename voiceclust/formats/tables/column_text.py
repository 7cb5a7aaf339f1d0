"""A column of numbers as one of names, and the other way round."""

from enum import Enum

import numpy as np

from voiceclust.formats.tables.tokens import to_number
from voiceclust.trees.table import Column, Field, code_type


class ReadAs(Enum):
    """What a reader is to make of a column."""

    NUMBER = "number"
    TEXT = "text"
    INFER = "infer"  # whatever its declaration or its cells show

    @classmethod
    def like(cls, field: Field) -> "ReadAs":
        return cls.NUMBER if field.values is None else cls.TEXT


def number_name(number: float | np.number) -> str:
    """The shortest text of a number, the same in single and in double precision."""
    return repr(float(str(number)) + 0).removesuffix(".0")


def as_names(column: Column) -> Column:
    """Each of a column's numbers as a value of its own."""
    if column.field.values is not None:
        return column
    levels, places = column.ranks
    field = Field(column.field.name, tuple(map(number_name, levels)))
    return Column(field, places.astype(code_type(len(levels))))


def as_numbers(column: Column) -> Column:
    """As in Festival, they are in single precision, and text that is no number counts as 0."""
    if column.field.values is None:
        return column
    numbers = np.nan_to_num([to_number(value) for value in column.field.values]).clip(-3.4e38, 3.4e38)
    return Column.numeric(column.field.name, np.append(numbers, np.nan).astype(np.float32)[column.data])
