"""Praat TextGrids, long and short."""

import io
import re
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from voiceclust.errors import VoiceclustError
from voiceclust.formats.alignment import Alignment, Tier

# As Praat does, read only the strings and the free-standing numbers; all else is decoration.
_TOKEN = re.compile(r'![^\n]*|("(?:[^"]++|"")*+"|(?<![^\s=])[-+]?\.?[0-9]\S*+)')


def parse_tiers(text: str, path: Path) -> list[tuple[str, Tier]]:
    """The interval tiers and their names. The textgrid package's reader fails on many real files."""
    tokens = [token for token in _TOKEN.findall(text) if token]
    tiers = []
    try:
        place = 5
        for _ in range(int(tokens[4])):
            kind, name, count = tokens[place], tokens[place + 1], int(tokens[place + 4])
            width = 3 if kind == '"IntervalTier"' else 2
            cells = tokens[place + 5 : place + 5 + width * count]
            if len(cells) != width * count:
                raise IndexError
            place += 5 + len(cells)
            if width == 3:
                times = np.array([cells[0::3], cells[1::3]], np.float64)
                tiers.append((_text(name), Tier([_text(label) for label in cells[2::3]], *times)))
    except (IndexError, ValueError):
        raise VoiceclustError("is not a whole TextGrid", path) from None
    return tiers


def _text(token: str) -> str:
    return token[1:-1].replace('""', '"').strip()


def parse_textgrid(text: str, path: Path) -> Alignment:
    tiers = dict(parse_tiers(text, path))
    if "phones" not in tiers:
        raise VoiceclustError(f"has no phone tier; its tiers are {list(tiers)}", path)
    return Alignment(path.stem, path, tiers["phones"], tiers.get("words"))


def format_textgrid(tiers: Mapping[str, Tier]) -> str:
    """A long TextGrid. Intervals of no length are left out, as Praat cannot hold them."""
    import textgrid

    class Kept(io.StringIO):
        def close(self) -> None:  # the writer closes its file
            pass

    end = max((float(tier.ends[-1]) for tier in tiers.values() if len(tier)), default=1.0)
    begin = min([0.0, *(float(tier.starts[0]) for tier in tiers.values() if len(tier))])
    grid = textgrid.TextGrid(minTime=begin, maxTime=round(end, 7))
    for name, tier in tiers.items():
        intervals = textgrid.IntervalTier(name.replace('"', '""'), begin, grid.maxTime)
        for label, start, stop in zip(tier.labels, tier.starts.tolist(), tier.ends.tolist(), strict=True):
            if round(stop, 7) > round(start, 7):
                intervals.add(round(start, 7), round(stop, 7), label)
        grid.append(intervals)
    grid.write(written := Kept())
    return written.getvalue()
