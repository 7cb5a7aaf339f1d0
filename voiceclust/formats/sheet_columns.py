"""A spreadsheet's cells as columns of numbers or of named values."""

import math
import re
from collections import Counter
from collections.abc import Collection, Mapping

import numpy as np

from voiceclust.errors import VoiceclustError
from voiceclust.formats.delimited import Sheet
from voiceclust.formats.files import StrPath
from voiceclust.formats.tokens import shown
from voiceclust.trees.table import UNKNOWN, Column, Field, Table, code_type

_NO_NUMBER = {"na", "n/a", "#n/a", "nan", "null", "none", "<na>"}  # in a column of text, these are values
_PLAIN = re.compile(r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")
_SIGNS = str.maketrans({"−": "-", **dict.fromkeys("$€£¥%")})


def _written_with(decimal: str, group: str) -> re.Pattern[str]:
    whole = rf"[1-9][0-9]{{0,2}}(?:[{group} \u00a0\u202f'’][0-9]{{3}})+|[0-9]+"
    return re.compile(rf"[-+]?(?:(?:{whole})(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+)(?:[eE][-+]?[0-9]+)?")


_WRITTEN = {".": _written_with(".", ","), ",": _written_with(",", ".")}


def _number(cell: str, decimal: str) -> float | None:
    if decimal == "." and _PLAIN.fullmatch(cell):
        number = float(cell)
    elif _WRITTEN[decimal].fullmatch(bare := cell.translate(_SIGNS).strip()):
        number = float(re.sub(rf"[^-+0-9eE{decimal}]", "", bare).replace(",", "."))
        number /= 100 if "%" in cell else 1
    else:
        return None
    return number if math.isfinite(number) else None


class _Cells:
    """One column's distinct cells, and the numbers that they are with either decimal mark."""

    def __init__(self, name: str, cells: list[str], unknown: Collection[str]):
        self.name, self.cells, self.counts = name, cells, Counter(cells)
        self.known = [cell for cell in self.counts if cell and cell not in unknown]

    def parse(self) -> None:
        self.filled = [cell for cell in self.known if cell.lower() not in _NO_NUMBER]
        self.numbers = {".": {cell: _number(cell, ".") for cell in self.filled}}
        needs_both = any("," in cell for cell in self.filled)
        if needs_both or len(self.filled) < 1000:
            self.numbers[","] = {cell: _number(cell, ",") for cell in self.filled}

    def read_with(self, decimal: str) -> dict[str, float | None]:
        if decimal not in self.numbers:
            self.numbers[decimal] = {cell: _number(cell, decimal) for cell in self.filled}
        return self.numbers[decimal]

    def texts(self, decimal: str) -> list[str]:
        return [cell for cell, number in self.read_with(decimal).items() if number is None]


def typed_columns(
    sheet: Sheet, path: StrPath, is_numeric: Mapping[str, bool | None], *, unknown: Collection[str] = ("?",)
) -> Table:
    """The columns named in `is_numeric`. Where it holds None, the cells decide. An empty cell is unknown."""
    if not sheet.rows:
        raise VoiceclustError("has a header and no rows", path, sheet.header_line)
    columns = [
        _Cells(name, [row[place] for row in sheet.rows], unknown)
        for place, name in enumerate(sheet.header)
        if name in is_numeric
    ]
    candidates = [column for column in columns if is_numeric[column.name] is not False]
    for column in candidates:
        column.parse()
    decimal = _decimal_mark(candidates, sheet, path)
    return Table(_typed(column, is_numeric[column.name], decimal, sheet, path) for column in columns)


def _decimal_mark(columns: list[_Cells], sheet: Sheet, path: StrPath) -> str:
    """A spreadsheet writes all its numbers one way, and a cell that reads only one way shows which."""
    with_commas = [column for column in columns if any("," in cell for cell in column.filled)]
    commas = any(column.texts(".") and not column.texts(",") for column in with_commas)
    if not with_commas and sheet.separator != ";":
        return "."
    points = any(not column.texts(".") and column.texts(",") for column in columns)
    if commas or points:
        return "." if points else ","
    for column in columns:
        if not column.texts("."):
            for cell in column.filled:
                # Where semicolons separate, 1,234 is a fraction, but 1.234 beside 987 may be a thousand.
                is_in_doubt = "," in cell if sheet.separator != ";" else "." in cell and not with_commas
                is_mixed = "," in cell or any("." not in other for other in column.filled)
                if is_in_doubt and is_mixed:
                    cause = (
                        f"column {column.name!r}: {cell} could be {_number(cell, '.'):g} or "
                        f"{_number(cell, ','):g}; save the numbers without thousands separators, "
                        "or with a decimal point and commas between cells"
                    )
                    raise VoiceclustError(cause, path, sheet.lines[column.cells.index(cell)])
                if is_in_doubt:
                    break
    return "," if any(not column.texts(",") for column in with_commas) else "."


def _typed(column: _Cells, is_numeric: bool | None, decimal: str, sheet: Sheet, path: StrPath) -> Column:
    if is_numeric is not False:
        numbers, texts = column.read_with(decimal), column.texts(decimal)
        if not texts and (is_numeric or numbers or not column.known):
            meaning = dict.fromkeys(column.counts, math.nan) | numbers
            return Column(
                Field(column.name), np.array(list(map(meaning.__getitem__, column.cells)), np.float64)
            )
        written = [cell for cell in texts if _number(cell, "," if decimal == "." else ".") is None]
        few_texts = 5 * sum(map(column.counts.get, written)) <= sum(map(column.counts.get, numbers))  # type: ignore[arg-type]
        if is_numeric or (few_texts and len(numbers) - len(written) >= 5):
            cause = f"column {column.name!r} holds numbers, and {shown(texts[0])} is not one"
            cause += "" if written else f" with the decimal mark {decimal!r} of the others"
            cause += "" if is_numeric else "; if they are names, list the column under --categorical"
            raise VoiceclustError(cause, path, sheet.lines[column.cells.index(texts[0])])
    field = Field(column.name, tuple(sorted(column.known)))
    codes = dict.fromkeys(column.counts, UNKNOWN) | field.codes
    return Column(field, np.fromiter(map(codes.__getitem__, column.cells), code_type(len(codes))))


def require_header(sheet: Sheet, path: StrPath) -> None:
    """Refuse a sheet whose first row is a case like the others."""
    if sheet.header == [str(number) for number in range(len(sheet.header))]:  # a data frame without names
        return
    sample = sheet.rows[:1000]
    alike = [
        _number(name, ".") is not None
        or _number(name, ",") is not None
        or any(row[place] == name for row in sample)
        for place, name in enumerate(sheet.header)
    ]
    if sample and alike[-1] and 2 * sum(alike) > len(alike):
        raise VoiceclustError(
            "looks like a case; the first row must name the columns", path, sheet.header_line
        )
