"""Praat TextGrids, long and short."""

import io
import re
from collections.abc import Mapping
from itertools import islice
from pathlib import Path

import numpy as np

from voiceclust.errors import VoiceclustError, suggestion
from voiceclust.formats.alignment import Alignment, Tier

# As Praat does, read only the strings and the free-standing numbers; all else is decoration.
_TOKEN = re.compile(
    r'(?:[^"!0-9.+\-\[]++|\[[0-9]*+\]|![^\n]*+)*+'
    r'(?:("(?:[^"]++|"")*+"|(?<![^\s=])[-+]?\.?[0-9][^\s!]*+)|.|\Z)'
)
_PHONE_TIER = re.compile(r"(?<![a-z])(?:phon(?:es?|emes?|s|align)?|phn)(?![a-z])|^mau$")
_LIKELY_PHONE_TIER = re.compile(r"^(?:seg(?:ments?)?|phonetic|phonemic|ipa|sampa)$")
_WORD_TIER = re.compile(r"(?<![a-z])(?:words?|wrd|ort|tokensalign)(?![a-z])")
_SPEAKER_MARK = " - "
# `speak` writes a tier that gives each unit's recording and times there.
SPOKEN, _SOURCE = "spoken TextGrid", re.compile(r" -?[0-9]+\.[0-9]{3} -?[0-9]+\.[0-9]{3}$")


def parse_tiers(text: str, path: Path) -> list[tuple[str, Tier]]:
    """The interval tiers and their names. The textgrid package's reader fails on many real files."""
    return [(name, tier) for name, tier in _all_tiers(text, path) if tier is not None]


def _all_tiers(text: str, path: Path) -> list[tuple[str, Tier | None]]:
    tokens = list(filter(None, _TOKEN.findall(text)))

    def fault(cause: str, place: int) -> VoiceclustError:
        match = next(islice((match for match in _TOKEN.finditer(text) if match[1]), place, None), None)
        if match is None:
            return VoiceclustError("is not a whole TextGrid: it ends early", path)
        line = text.count("\n", 0, match.start(1)) + 1
        return VoiceclustError(f"expected {cause}, not {match[1][:30]!r}", path, line)

    def count_at(place: int) -> int:
        if place >= len(tokens) or not tokens[place].isdecimal() or len(tokens[place]) > 12:
            raise fault("a count of tiers or intervals", place)
        return int(tokens[place])

    if tokens[1:2] != ['"TextGrid"']:
        raise fault("a TextGrid", 1)
    tiers: list[tuple[str, Tier | None]] = []
    place = 5
    for _ in range(0 if len(tokens) == 4 and "<absent>" in text else count_at(4)):
        if tokens[place : place + 1] not in (['"IntervalTier"'], ['"TextTier"']):
            raise fault("the start of a tier; is the count of intervals above right?", place)
        width, count = 3 if tokens[place] == '"IntervalTier"' else 2, count_at(place + 4)
        name, first = _text(tokens[place + 1]), place + 5
        place = first + width * count
        cells = tokens[first:place]
        if len(cells) < width * count:
            raise fault("more intervals", len(tokens))
        try:
            tiers.append((name, _intervals(cells) if width == 3 else None))
        except ValueError:
            wrong = next(
                k for k, cell in enumerate(cells) if not (cell[0] == '"' if k % 3 == 2 else _is_time(cell))
            )
            raise fault("a label in quotes" if wrong % 3 == 2 else "a time", first + wrong) from None
    if place < len(tokens):
        raise fault("the end of the file; is the count of tiers or intervals above right?", place)
    return tiers


def _intervals(cells: list[str]) -> Tier:
    texts = {cell: _text(cell) for cell in set(cells[2::3])}
    if any(cell[0] != '"' for cell in texts):
        raise ValueError
    starts, ends = (np.fromiter(map(float, cells[k::3]), float) for k in (0, 1))
    return Tier([texts[cell] for cell in cells[2::3]], starts, ends)


def _is_time(token: str) -> bool:
    try:
        float(token)
    except ValueError:
        return False
    return True


def _text(token: str) -> str:
    return token[1:-1].replace('""', '"').strip()


def several_speakers(speakers: list[str], path: Path) -> VoiceclustError:
    listed = ", ".join(map(repr, speakers[:12])) + ", ..." * (len(speakers) > 12)
    return VoiceclustError(f"has {len(speakers)} speakers: {listed}; choose one with --speaker", path)


def parse_speakers(text: str, path: Path, *, tier: str | None = None) -> list[Alignment]:
    """An alignment for each speaker with a phone tier. `tier` is that tier's name, or its number in Praat."""
    tiers = {
        number: (name, one) for number, (name, one) in enumerate(_all_tiers(text, path), 1) if one is not None
    }
    speaker_of = {number: name.rpartition(_SPEAKER_MARK)[0] for number, (name, _) in tiers.items()}
    role_of = {number: name.rpartition(_SPEAKER_MARK)[2].lower() for number, (name, _) in tiers.items()}

    def listed(numbers: list[int]) -> str:
        return ", ".join(f"{number} {tiers[number][0]!r}" for number in numbers[:20]) or "none"

    if tier is None:
        found = [number for number in tiers if _PHONE_TIER.search(role_of[number])]
        found = found or [number for number in tiers if _LIKELY_PHONE_TIER.search(role_of[number])]
    else:
        found = [number for number in tiers if tier == tiers[number][0]]
        found = found or [number for number in tiers if tier.lower() in (role_of[number], str(number))]
    if not found:
        lacks, advice = "no phone tier", "; if one holds phones, name it with --tier"
        if tier is not None:
            lacks, advice = f"no tier {tier!r}", suggestion(tier, (name for name, _ in tiers.values()))
        raise VoiceclustError(f"has {lacks}; its interval tiers are {listed(list(tiers))}{advice}", path)
    phones_of: dict[str, list[int]] = {}
    for number in [number for number in found if any(tiers[number][1].labels)] or found[:1]:
        phones_of.setdefault(speaker_of[number], []).append(number)
    words_of = {
        speaker_of[number]: tiers[number][1]
        for number in reversed(tiers)
        if _WORD_TIER.search(role_of[number]) and not _PHONE_TIER.search(role_of[number])
    }
    for numbers in phones_of.values():
        if len(numbers) > 1:
            cause = f"has {len(numbers)} phone tiers: {listed(numbers)}; give --tier one's name or number"
            raise VoiceclustError(cause, path)
    is_spoken = any(
        name == "sources" and len(one) and _SOURCE.search(one.labels[0]) for name, one in tiers.values()
    )
    kind = SPOKEN if is_spoken else "TextGrid"
    return [
        Alignment(path.stem, path, tiers[number][1], words_of.get(speaker), format=kind, speaker=speaker)
        for speaker, (number,) in phones_of.items()
    ]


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
        for label, start, stop in tier.rows():
            if round(stop, 7) > round(start, 7):
                intervals.add(round(start, 7), round(stop, 7), label)
        grid.append(intervals)
    grid.write(written := Kept())
    return written.getvalue()
