"""Tables with a header, separated by commas, semicolons or tabs, as people and spreadsheets save them."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any

from voiceclust.errors import VoiceclustError
from voiceclust.formats.files import StrPath, read_text
from voiceclust.formats.tables.coded_cells import CodedCells, split_columns

SEPARATORS = "\t;,|"  # on equal evidence the earlier wins: a comma may be a decimal mark
_SAMPLE_ROWS = 200
_SAMPLE_CHARACTERS = 1 << 16
_QUOTED = re.compile(r'(?<![^\t;,| \n])"(?:[^"]++|"")*+"(?![^\t;,| \n])')
_DECLARATION = re.compile(r'"?sep=([^\n"])"?[,;\t]*\n', re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Sheet:
    """Every row is as long as the header. Cells have no white space at either end."""

    header: list[str]
    columns: list[CodedCells]
    lines: list[int]  # where each row starts in the file
    header_line: int
    separator: str

    @cached_property
    def rows(self) -> list[list[str]]:
        cells = ([texts[place] for place in places.tolist()] for texts, places in self.columns)
        return list(map(list, zip(*cells, strict=True)))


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
    records = _records(text, separator, path)
    if not (sample := list(islice(records, _SAMPLE_ROWS))):
        raise VoiceclustError("is empty; a table needs a header that names its columns", path)
    start = _header_place(sample)
    header_line, header = sample[start]
    if len(sample) == _SAMPLE_ROWS and (plain := _plain_body(text, separator, header_line, len(header))):
        lines, columns = plain
    else:
        body = [*sample[start + 1 :], *records]
        while not header[-1]:
            header.pop()
        _even_out(body, header, header_line, separator, path, pad_short_rows)
        lines = [line for line, _ in body]
        columns = [CodedCells.of([row[place] for _, row in body]) for place in range(len(header))]
    kept = [place for place, name in enumerate(header) if name or any(columns[place].texts)]
    header, columns = [header[place] for place in kept], [columns[place] for place in kept]
    if "" in header[1:]:
        raise VoiceclustError(f"column {kept[header.index('', 1)] + 1} has no name", path, header_line)
    if (commonest := Counter(header).most_common(1)[0])[1] > 1:
        raise VoiceclustError(
            f"two columns are named {commonest[0]!r}; the first row must be a header", path, header_line
        )
    return Sheet(header, columns, lines, header_line, separator)


def _plain_body(
    text: str, separator: str, header_line: int, width: int
) -> tuple[list[int], list[CodedCells]] | None:
    """The quick way, for rows without quotes that are all as long as the header."""
    if '"' in text or separator not in SEPARATORS:
        return None
    rows, blank = text.split("\n"), separator + " \t\u00a0"
    lines = [line for line in range(header_line + 1, len(rows) + 1) if rows[line - 1].strip(blank)]
    rows = [rows[line - 1] for line in lines]
    columns = split_columns(rows, separator, width, range(width)) if rows else None
    return None if columns is None else (lines, [column.stripped() for column in columns])


def _even_out(
    body: list[tuple[int, list[str]]],
    header: list[str],
    header_line: int,
    separator: str,
    path: StrPath,
    pad_short_rows: bool,
) -> None:
    width = len(header)
    for line, row in body:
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
    rows = (row for row in _QUOTED.sub("", text[:_SAMPLE_CHARACTERS]).split("\n") if separator in row)
    widths = Counter(row.count(separator) for row in islice(rows, _SAMPLE_ROWS))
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
