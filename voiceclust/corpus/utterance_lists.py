"""Lists of utterance names, as people, spreadsheets and other tools write them."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from voiceclust.corpus.discovery import plain_name
from voiceclust.corpus.faults import Fault
from voiceclust.errors import VoiceclustError, suggestion
from voiceclust.formats.audio import AUDIO_SUFFIXES
from voiceclust.formats.files import StrPath, read_text
from voiceclust.formats.labels.any_format import LABEL_SUFFIXES

MAX_LIST_BYTES = 256 << 20
_CELL = re.compile(r' *+(?:"((?:[^"]|"")*+)"|([^\t|,;]*+)) *+[\t|,;]?')
_PROMPT = re.compile(r'\(\s*+([^\s")]++)')
NAME_HEADING = re.compile(
    r"(utt(erance)?s?|files?|recordings?|audio|wav)([-_ ]?(file)?(name|id|path|file)s?)?|names?|ids?|paths?",
    re.IGNORECASE,
)
_HEADER_WITHIN = 10  # lines
_SUGGESTIONS = 20  # each takes a search through all names


class ListRow(NamedTuple):
    text: str
    where: str  # file and line, for messages


def wanted_names(only: StrPath | Iterable[str]) -> list[ListRow]:
    """The rows of a file of names, or the names given."""
    if isinstance(only, str | os.PathLike):
        lines = enumerate(read_text(only, limit=MAX_LIST_BYTES).split("\n"), 1)
        rows = [ListRow(line, f"{only}:{number}") for number, line in lines if line.strip(',; \t"')]
        if not rows:
            raise VoiceclustError("lists no utterances", only)
        return rows
    return [ListRow(name, "the list of utterances") for name in only]


def _cells(row: str) -> list[str]:
    if prompt := _PROMPT.match(row.lstrip()):
        return [prompt[1]]
    return [(quoted or bare).strip(" '") for quoted, bare in _CELL.findall(row)]


def spellings(text: str) -> tuple[str, ...]:
    """What a name, or the path of a recording or label file, may stand for."""
    *folders, name = re.split(r"[/\\]", plain_name(text.strip()))
    stem = name.rpartition(".")[0] if name.lower().endswith((*AUDIO_SUFFIXES, *LABEL_SUFFIXES)) else name
    return "/".join([*folders[-1:], stem]), name, stem


def chosen_by(
    rows: Sequence[ListRow], known: Sequence[tuple[str, str, str]]
) -> tuple[list[int], list[Fault]]:
    """The places in `known` (name, stem and folder) that are asked for, and the unmatched rows."""
    places = defaultdict(set)
    for place, (name, stem, folder) in enumerate(known):
        for spelling in (name, stem, f"{plain_name(folder)}/{stem}"):
            places[spelling].add(place)

    def find(*texts: str) -> set[int]:
        return next((places[one] for text in texts for one in spellings(text) if one in places), set())

    column = None
    for number, (row, _) in enumerate(rows[:_HEADER_WITHIN]):
        if any(map(find, (row, *_cells(row), *row.split()[:1]))):
            break
        if headed := [place for place, cell in enumerate(_cells(row)) if NAME_HEADING.fullmatch(cell)]:
            column, rows = headed[0], rows[number + 1 :]  # what stands above a header is a title
            break
    chosen: set[int] = set()
    faults: list[Fault] = []
    for row, where in rows:
        cells = _cells(row)
        cell = next(filter(None, cells if column is None else cells[column : column + 1]), "")
        found = find(row, cell, *cell.split()[:1])
        words = re.findall(r"[^\s,;]+", row)
        if column is None and all(word in places for word in words):  # several names on a line
            found = found.union(*map(find, words))
        chosen |= found
        if not (found or row.startswith(("#", ";;", "sep="))):
            name = spellings(cell)[-1]
            advice = suggestion(name, (one for one, _, _ in known)) if len(faults) < _SUGGESTIONS else ""
            faults.append(Fault("not in the corpus", f"{where}: there are no labels for {name!r}{advice}"))
    return sorted(chosen), faults
