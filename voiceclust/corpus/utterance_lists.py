"""Lists of utterance names, as people, spreadsheets and other tools write them."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from voiceclust.corpus.discovery import plain_name
from voiceclust.corpus.faults import Fault
from voiceclust.errors import VoiceclustError, suggestion
from voiceclust.formats.audio import AUDIO_SUFFIXES
from voiceclust.formats.files import StrPath, read_text
from voiceclust.formats.labels.any_format import LABEL_SUFFIXES
from voiceclust.formats.tables.delimited import NamedRows, Row, parse_named_rows

MAX_LIST_BYTES = 256 << 20
_PROMPT = re.compile(r'^\s*+\(\s*+([^\s")]++).*+')  # a row of Festvox's txt.done.data
_SUGGESTIONS = 20  # each takes a search through all names


def spellings(text: str) -> tuple[str, ...]:
    """What a name, or the path of a recording or label file, may stand for."""
    *folders, name = re.split(r"[/\\]", plain_name(text.strip()))
    stem = name.rpartition(".")[0] if name.lower().endswith((*AUDIO_SUFFIXES, *LABEL_SUFFIXES)) else name
    return "/".join([*folders[-1:], stem]), name, stem


def chosen_by(
    only: StrPath | Iterable[str], known: Sequence[tuple[str, str, str]]
) -> tuple[list[int], list[Fault]]:
    """The places in `known` that are asked for, and a fault for each row that names nothing.

    `only` is a file of names or the names themselves. `known` has each utterance's name, stem and folder.
    """
    places = defaultdict(set)
    for place, (name, stem, folder) in enumerate(known):
        for spelling in (name, stem, f"{plain_name(folder)}/{stem}"):
            places[spelling].add(place)

    def find(*texts: str) -> set[int]:
        return next((places[one] for text in texts for one in spellings(text) if one in places), set())

    is_file = isinstance(only, str | os.PathLike)
    if isinstance(only, str | os.PathLike):
        lines = read_text(only, limit=MAX_LIST_BYTES).split("\n")
        table = parse_named_rows(
            "\n".join(_PROMPT.sub(r"\1", line) for line in lines), lambda cell: bool(find(cell))
        )
        if not any(lines[row.line - 1].strip(',; \t"') for row in table.rows):
            raise VoiceclustError("lists no utterances", only)
    else:
        lines = list(only)
        rows = [Row(number, [_PROMPT.sub(r"\1", name)]) for number, name in enumerate(lines, 1)]
        table = NamedRows(None, rows, 0, "")
    chosen: set[int] = set()
    faults: list[Fault] = []
    for row in table.rows:
        line, cell = lines[row.line - 1], row.cell(table.name_column).strip("'")
        if is_file and not line.strip(',; \t"'):
            continue
        found = find(line, cell, re.split(r"[\t|,;]", cell)[0].strip('"'), *cell.split()[:1])
        words = re.findall(r"[^\s,;]+", line)
        if table.header is None and all(word in places for word in words):  # several names on a line
            found = found.union(*map(find, words))
        chosen |= found
        if not (found or line.startswith(("#", ";;"))):
            name = spellings(cell)[-1]
            advice = suggestion(name, (one for one, _, _ in known)) if len(faults) < _SUGGESTIONS else ""
            where = f"{only}:{row.line}" if is_file else "the list of utterances"
            faults.append(Fault("not in the corpus", f"{where}: there are no labels for {name!r}{advice}"))
    return sorted(chosen), faults
