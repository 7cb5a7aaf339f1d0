"""HTK's line-by-line files: model lists and occupancy statistics."""

import re
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import NamedTuple

from voiceclust.errors import VoiceclustError
from voiceclust.formats.files import StrPath, read_text, write_text
from voiceclust.formats.htk.htk_text import QUOTED, bare_or_quoted, unquote, words
from voiceclust.formats.protection import FileKind

_STATS_LINE = re.compile(rf"\s*+[0-9]++\s++({QUOTED}|\S++)\s++[0-9]++\s(.*)")
_IN_CONTEXT = re.compile(r"\w-[^-+]+\+\w")
_MOST_OCCUPANCY = 1e15


class ModelStats(NamedTuple):
    line: int
    occupancies: list[float]  # one for each emitting state


def read_model_list(path: StrPath) -> dict[str, str]:
    """The physical model of each logical name."""
    physical: dict[str, str] = {}
    for line, row in enumerate(map(words, read_text(path).split("\n")), 1):
        if not row:
            continue
        if len(row) > 2:
            raise VoiceclustError("a model list has a name a line, and at most one more", path, line)
        if physical.setdefault(row[0], row[-1]) != row[-1]:
            raise VoiceclustError(f"{row[0]!r} is listed twice, for different models", path, line)
    if not physical:
        raise VoiceclustError("lists no model", path)
    return physical


def model_list_kind(names: Collection[str]) -> FileKind:
    """A list of these models. Any list of words has that form, so its names must look like models' too."""

    def recognises(path: Path) -> bool:
        return any(name in names or _IN_CONTEXT.search(name) for name in read_model_list(path))

    return FileKind("list", "a list of HTK models", recognises)


def write_model_list(path: StrPath, physical: Mapping[str, str]) -> None:
    rows = (dict.fromkeys(pair) for pair in physical.items())
    text = "".join(" ".join(map(bare_or_quoted, row)) + "\n" for row in rows)
    write_text(path, text, model_list_kind(physical))


def read_stats(path: StrPath) -> dict[str, ModelStats]:
    """What HERest -s writes, by model."""
    stats: dict[str, ModelStats] = {}
    for line, text in enumerate(read_text(path).split("\n"), 1):
        if not text or text.isspace():
            continue
        match = _STATS_LINE.match(text)
        if not match or not (occupancies := _occupancies(match[2])):
            raise VoiceclustError('expected: index "model" examples, then occupancies from 0 up', path, line)
        name = unquote(match[1])
        if name in stats:
            raise VoiceclustError(f"model {name!r} has statistics twice", path, line)
        stats[name] = ModelStats(line, occupancies)
    return stats


def _occupancies(text: str) -> list[float]:
    """Empty unless all the words are occupancies."""
    try:
        numbers = list(map(float, text.split()))
        return numbers if min(numbers) >= 0 and sum(numbers) < _MOST_OCCUPANCY else []
    except ValueError:
        return []
