"""Tables with a header, separated by commas, semicolons or tabs, as people and spreadsheets save them."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from voiceclust.errors import VoiceclustError
from voiceclust.formats.files import StrPath, read_text

SEPARATORS = "\t;,|"  # on equal evidence the earlier wins: a comma may be a decimal mark
_SAMPLE_ROWS = 200
_DECLARATION = re.compile(r'"?sep=([^\n"])"?[,;\t]*\n', re.IGNORECASE)


@dataclass(frozen=True)
class Sheet:
    """Every row is as long as the header. Cells have no white space at either end."""

    header: list[str]
    rows: list[list[str]]
    lines: list[int]  # where each row starts in the file
    header_line: int
    separator: str


def read_delimited(path: StrPath, *, pad_short_rows: bool = False) -> Sheet:
    """Read a CSV or TSV file. Titles above the header, empty rows and empty columns are left out.

    Only the first column may lack a name, as a data frame's index does. A row with too few cells is an
    error, unless `pad_short_rows` is set.
    """
    return parse_delimited(read_text(path), path, pad_short_rows=pad_short_rows)


def parse_delimited(text: str, path: StrPath, *, pad_short_rows: bool = False) -> Sheet:
    if declared := _DECLARATION.match(text):
        separator, text = declared[1], text[declared.end() - 1 :]
    else:
        separator = max(SEPARATORS, key=lambda candidate: _evidence(text, candidate))
    records = list(_records(text, separator, path))
    if not records:
        raise VoiceclustError("is empty; a table needs a header that names its columns", path)
    start = _header_place(records[:_SAMPLE_ROWS])
    header_line, header = records[start]
    lines, rows = [line for line, _ in records[start + 1 :]], [row for _, row in records[start + 1 :]]
    while not header[-1]:
        header.pop()
    width = len(header)
    for line, row in zip(lines, rows, strict=True):
        if len(row) == width:
            continue
        if any(row[width:]):
            raise VoiceclustError(
                f"has {len(row)} cells, but the header on line {header_line} names {width} columns; "
                f"a cell that holds {separator!r} needs double quotes",
                path,
                line,
            )
        if len(row) < width and not pad_short_rows:
            raise VoiceclustError(
                f"ends before column {header[len(row)]!r}: it has {len(row)} of {width} cells", path, line
            )
        row[:] = row[:width] + [""] * (width - len(row))
    kept = [place for place, name in enumerate(header) if name or any(row[place] for row in rows)]
    if len(kept) < width:
        header, rows = [header[place] for place in kept], [[row[place] for place in kept] for row in rows]
    if "" in header[1:]:
        raise VoiceclustError(f"column {kept[header.index('', 1)] + 1} has no name", path, header_line)
    if (commonest := Counter(header).most_common(1)[0])[1] > 1:
        raise VoiceclustError(
            f"two columns are named {commonest[0]!r}; the first row must be a header", path, header_line
        )
    return Sheet(header, rows, lines, header_line, separator)


def _records(text: str, separator: str, path: StrPath) -> Iterator[tuple[int, list[str]]]:
    """(line, cells) for each row that is not empty."""
    # Typed TSV has no quoting, and X-SAMPA marks stress with a lone double quote.
    is_literal = separator == "\t" and '"' in text and not _is_well_quoted(text, separator)
    reader = _reader(text, separator, csv.QUOTE_NONE if is_literal else csv.QUOTE_MINIMAL)
    line = 1
    try:
        for row in reader:
            if any(cells := list(map(str.strip, row))):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        cause = f'{error}; a cell that starts with " must end with one, and "" stands for " inside it'
        raise VoiceclustError(cause, path, line) from None


def _reader(text: str, separator: str, quoting: Any) -> Any:
    return csv.reader(
        io.StringIO(text), delimiter=separator, quoting=quoting, skipinitialspace=True, strict=True
    )


def _is_well_quoted(text: str, separator: str) -> bool:
    try:
        for _ in _reader(text, separator, csv.QUOTE_MINIMAL):
            pass
    except csv.Error:
        return False
    return True


def _evidence(text: str, separator: str) -> int:
    """How many of the first rows this separator cuts into the same number of cells, more than one."""
    reader = csv.reader(io.StringIO(text[: 1 << 16]), delimiter=separator, skipinitialspace=True)
    widths = Counter(len(row) for row in islice(reader, _SAMPLE_ROWS) if len(row) > 1)
    return max(widths.values(), default=0)


def _header_place(records: Sequence[tuple[int, list[str]]]) -> int:
    """A title fills one cell or, in a table of some width, only a few."""
    filled = [sum(map(bool, cells)) for _, cells in records]
    widest = sorted(filled)[len(filled) * 3 // 4]
    for place, count in enumerate(filled[:-1]):
        is_set_apart = records[place + 1][0] > records[place][0] + 1
        lacks_index_name = count == widest - 1 and not records[place][1][0]
        if count >= widest or lacks_index_name or (count > 1 and 2 * count > widest and not is_set_apart):
            return place
    return len(filled) - 1


def format_delimited(header: Sequence[str], rows: Iterable[Sequence[object]], separator: str = ",") -> str:
    stream = io.StringIO()
    writer = csv.writer(stream, delimiter=separator, lineterminator="\n")
    writer.writerow(header)
    writer.writerows(rows)
    return stream.getvalue()
