"""HTK's line-by-line files: model lists, occupancy statistics and configuration."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from voiceclust.errors import VoiceclustError
from voiceclust.formats.files import StrPath, read_text, write_text
from voiceclust.formats.htk.htk_text import bare_or_quoted, words


@dataclass(frozen=True)
class StatsLine:
    line: int
    examples: int
    occupancies: tuple[float, ...]  # one for each emitting state


def _rows(path: StrPath) -> list[tuple[int, list[str]]]:
    lines = enumerate(read_text(path).split("\n"), 1)
    return [(number, row) for number, line in lines if (row := words(line))]


def read_model_list(path: StrPath) -> dict[str, str]:
    """The physical model of each logical name."""
    physical: dict[str, str] = {}
    for line, row in _rows(path):
        if len(row) > 2:
            raise VoiceclustError("a model list has a name a line, and at most one more", path, line)
        if physical.setdefault(row[0], row[-1]) != row[-1]:
            raise VoiceclustError(f"{row[0]!r} is listed twice, for different models", path, line)
    if not physical:
        raise VoiceclustError("lists no model", path)
    return physical


def write_model_list(path: StrPath, physical: Mapping[str, str]) -> None:
    rows = (dict.fromkeys(pair) for pair in physical.items())
    write_text(path, "".join(" ".join(map(bare_or_quoted, row)) + "\n" for row in rows))


def read_stats(path: StrPath) -> dict[str, StatsLine]:
    """What HERest -s writes, by model."""
    stats: dict[str, StatsLine] = {}
    for line, row in _rows(path):
        try:
            entry = StatsLine(line, int(row[2]), tuple(map(float, row[3:])))
            is_valid = row[0].isdigit() and min(entry.occupancies) >= 0 and sum(entry.occupancies) < 1e15
        except (ValueError, IndexError):
            is_valid = False
        if not is_valid:
            raise VoiceclustError('expected: index "model" examples, then occupancies from 0 up', path, line)
        if stats.setdefault(row[1], entry) is not entry:
            raise VoiceclustError(f"model {row[1]!r} has statistics twice", path, line)
    return stats


@dataclass
class Config:
    """The settings that bear on tying. HTK's many others are read and ignored, as HHEd ignores them."""

    min_leaf_occupancy: float = 0.0
    apply_variance_floors: bool = True
    natural_write_order: bool = False
    save_binary: bool = False

    def read(self, path: StrPath) -> None:
        switches = {
            "APPLYVFLOOR": "apply_variance_floors",
            "NATURALWRITEORDER": "natural_write_order",
            "SAVEBINARY": "save_binary",
        }
        for line, text in enumerate(read_text(path).split("\n"), 1):
            if re.match(r"\s*#include\b", text):
                raise VoiceclustError("#include is not followed; give that file with another -C", path, line)
            if not (text := text.partition("#")[0].strip()):
                continue
            if not (match := re.fullmatch(r"(?:(\w++)\s*+:\s*+)?(\w++)\s*+=\s*+(.*)", text)):
                raise VoiceclustError("expected NAME = VALUE", path, line)
            module, key, value = (part.upper().strip("\"'") for part in match.groups("HHED"))
            if module not in ("HHED", "HMODEL", "HSHELL"):
                continue
            if key in switches:
                if value not in ("T", "F", "TRUE", "FALSE"):
                    raise VoiceclustError(f"{key} is T or F, not {value!r}", path, line)
                setattr(self, switches[key], value[0] == "T")
            elif key == "MINLEAFOCC":
                if not re.fullmatch(r"[0-9]{1,12}(\.[0-9]*)?(E[-+]?[0-9]{1,2})?", value):
                    raise VoiceclustError(f"{key} is a number from 0 up, not {value!r}", path, line)
                self.min_leaf_occupancy = float(value)
