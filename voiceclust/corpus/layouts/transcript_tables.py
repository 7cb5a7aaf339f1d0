"""Tables with a recording and its text in each row.

LJ Speech's metadata.csv and its variants, Common Voice's TSV files, and lists of `name: text` or `name text`.
Such files seldom have a header or proper quoting, so their form is told by the cells that name recordings.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from voiceclust.corpus.discovery import Listing, suffix_of, utterance_name
from voiceclust.corpus.entry import Entry
from voiceclust.corpus.layouts import kaldi
from voiceclust.corpus.layouts.pairing import RecordingIndex, listed_name
from voiceclust.corpus.utterance_lists import MAX_LIST_BYTES, NAME_HEADING
from voiceclust.errors import VoiceclustError
from voiceclust.formats.files import read_text

_SUFFIXES = (".csv", ".tsv", ".psv", ".txt", ".list")
MAIN_TABLES = ("metadata", "validated")  # beside one of these, other tables hold parts of it or rejects
_REJECTS = ("invalidated", "other", "reported")  # Common Voice's
_SEPARATORS = ("|", "\t", ";", ",", ":", " ")  # on equal evidence the earlier wins
_ONCE_A_ROW = (":", " ")
_IN_PROSE = (";", ",")
_TEXT_HEADINGS = [  # best first
    re.compile(r"norm(ali[sz]ed)?[-_ ]?(text|sentence|transcript(ion)?)|(text|transcript(ion)?)[-_ ]?norm.*"),
    re.compile(r"(raw[-_ ]?)?(text|sentence|transcript(ion)?|prompt|words)s?"),
]
_SPEAKER_HEADING = re.compile(r"(speaker|spk|client|reader)([-_ ]?(id|name))?")
_COMMENT_MARKS = ("#", ";", "sep=")
_SAMPLE_ROWS = 500
_AS_LONG = 0.7  # a later column with this share of the longest one's letters is the text, normalised

_Rows = Sequence[Sequence[str]]


@dataclass(frozen=True)
class _Columns:
    name: int
    texts: list[int]  # a row's text is in the first of these that it fills
    speaker: int | None = None


def entries(listing: Listing) -> list[Entry]:
    recordings = RecordingIndex(listing.audio)
    files = [
        path
        for path in listing.texts
        if suffix_of(path) in _SUFFIXES and utterance_name(path.stem) not in recordings
    ]
    if len(listing.texts) == 1 and suffix_of(listing.texts[0]) != ".data":
        files = files or [path for path in listing.texts if path.name not in kaldi.FILE_NAMES]
    else:
        settled = {path.parent for path in files if path.stem.lower() in MAIN_TABLES}
        files = [
            path
            for path in files
            if path.stem.lower() in MAIN_TABLES or not (path.parent in settled or path.stem in _REJECTS)
        ]
    return [entry for file in files for entry in _read_table(file, recordings)]


def _read_table(file: Path, recordings: RecordingIndex) -> list[Entry]:
    """No entries, if the file is something else."""
    try:
        text = read_text(file, limit=MAX_LIST_BYTES)
    except VoiceclustError:
        if file.stem.lower() in MAIN_TABLES:
            raise
        return []
    separator, name_column = _form(text.split("\n"), recordings)
    if name_column is None:
        return []
    rows = [row for row in _split(text, separator) if any(map(str.strip, row))]
    is_found = [listed_name(_cell(row, name_column)) in recordings for row in rows]
    if 2 * sum(is_found) < min(len(rows), len(recordings)) and file.stem.lower() not in MAIN_TABLES:
        return []
    first = is_found.index(True) if any(is_found) else 0
    header = next((place for place in range(first) if _is_header(rows[place])), None)
    body = [
        row
        for place, row in enumerate(rows)
        if is_found[place]
        or (place > (first if header is None else header) and not row[0].lstrip().startswith(_COMMENT_MARKS))
    ]
    if separator in _IN_PROSE:
        body = _with_prose_rejoined(body, separator, None if header is None else rows[header], name_column)
    if header is None:
        columns = _columns_by_content(body, name_column)
    else:
        columns = _columns_by_heading(rows[header], body, name_column)
    if not columns.texts:
        return []
    return [_entry(row, columns, file, recordings) for row in body if _cell(row, name_column)]


def _entry(row: Sequence[str], columns: _Columns, file: Path, recordings: RecordingIndex) -> Entry:
    written = _cell(row, columns.name)
    text = next(filter(None, (_cell(row, column) for column in columns.texts)), "")
    speaker = "" if columns.speaker is None else _cell(row, columns.speaker)
    entry = Entry(listed_name(written), transcript=text, speaker=speaker, transcript_file=file)
    return entry.with_recordings(recordings.listed_as(written, file.parent))


def _cell(row: Sequence[str], column: int) -> str:
    return row[column].strip() if column < len(row) else ""


def _form(lines: list[str], recordings: RecordingIndex) -> tuple[str, int | None]:
    """The separator and the column under which most recordings are named."""
    # A sample will do, unless the recordings are so few that it might miss them.
    step = min(len(lines), len(recordings)) // _SAMPLE_ROWS | 1  # odd, as every other line may be empty
    sample = "\n".join(lines[::step])
    best: tuple[str, int | None] = ("", None)
    most = 0
    for separator in _SEPARATORS:
        if separator not in sample:
            continue
        named = {
            (column, name)
            for row in _split(sample, separator)
            for column, cell in enumerate(row[:1] if separator in _ONCE_A_ROW else row)
            if len(row) > 1 and (name := listed_name(cell)) in recordings
        }
        for column, count in sorted(Counter(column for column, _ in named).items()):
            if count > most:
                best, most = (separator, column), count
    return best


def _split(text: str, separator: str) -> list[list[str]]:
    """Rows of cells. A double quote is part of the text unless a pair of them encloses a whole cell.

    >>> _split('a|"Hi," she said|"it ""is"" so"', "|")
    [['a', '"Hi," she said', 'it "is" so']]
    """
    if separator in _ONCE_A_ROW:
        return [line.split(None if separator == " " else separator, 1) for line in text.split("\n")]
    if '"' not in text:
        return [line.split(separator) for line in text.split("\n")]
    mark = re.escape(separator)
    inside = '(?:[^"]|"")*+'
    if separator not in _IN_PROSE:
        # LJ Speech opens a quote in one row and closes it in another, so a cell may not span both lines and cells.
        inside = rf'(?:[^"\n]|"")*+|(?:[^"{mark}]|"")*+'
    cell = re.compile(rf'(?: *+"({inside})" *+|([^{mark}\n]*+))({mark}|\n)')
    rows: list[list[str]] = [[]]
    for quoted, bare, ending in cell.findall(text + "\n"):
        rows[-1].append(bare or quoted.replace('""', '"'))
        if ending == "\n":
            rows.append([])
    return rows[:-1]


def _is_header(row: Sequence[str]) -> bool:
    headings = [cell.strip().lower() for cell in row if cell.strip()]
    patterns = (NAME_HEADING, *_TEXT_HEADINGS)
    return len(headings) > 1 and any(pattern.fullmatch(one) for one in headings for pattern in patterns)


def _with_prose_rejoined(
    rows: list[list[str]], separator: str, header: Sequence[str] | None, name_column: int
) -> list[list[str]]:
    """In a typed table, the last column holds commas that no quotes protect."""
    if header is not None:
        width = len(header)
    elif all(cell.startswith(" ") for row in rows for cell in row[name_column + 2 : name_column + 3]):
        width = name_column + 2  # a comma of the text has a space after it
    else:
        width = max(min(map(len, rows)), name_column + 2)
    return [[*row[: width - 1], separator.join(row[width - 1 :]).rstrip(separator)] for row in rows]


def _columns_by_heading(header: Sequence[str], rows: _Rows, name_column: int) -> _Columns:
    def headed(pattern: re.Pattern[str]) -> list[int]:
        return [column for column, cell in enumerate(header) if pattern.fullmatch(cell.strip().lower())]

    texts = [column for pattern in _TEXT_HEADINGS for column in headed(pattern)]
    if not texts:  # under another heading, only sentences count: the table may be one of styles or lengths
        texts = [
            column
            for column in _columns_by_content(rows, name_column).texts
            if sum(_cell(row, column).count(" ") for row in rows) >= 2 * len(rows)
        ]
    return _Columns(name_column, texts, next(iter(headed(_SPEAKER_HEADING)), None))


def _columns_by_content(rows: _Rows, name_column: int) -> _Columns:
    """The text is the last of the long columns. A column of single words that repeat names the speakers."""
    others = [column for column in range(max(map(len, rows))) if column != name_column]
    cells = {column: [cell for row in rows if (cell := _cell(row, column))] for column in others}
    repeating = [
        column
        for column, filled in cells.items()
        if len(filled) == len(rows) and 2 * len(set(filled)) <= len(rows) and " " not in "".join(filled)
    ]
    letters = {
        column: sum(map(str.isalpha, "".join(filled))) / len(filled)
        for column, filled in cells.items()
        if filled and column not in repeating
    }
    longest = max(letters.values(), default=0)
    texts = [column for column in reversed(letters) if letters[column] >= _AS_LONG * longest > 0]
    return _Columns(name_column, texts, next(iter(repeating), None))
