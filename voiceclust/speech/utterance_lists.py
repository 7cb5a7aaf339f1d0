"""Lists of utterance names, as people, spreadsheets and other tools write them."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from voiceclust.errors import VoiceclustError, suggestion
from voiceclust.formats.audio import AUDIO_SUFFIXES
from voiceclust.formats.files import StrPath
from voiceclust.formats.labels import LABEL_SUFFIXES
from voiceclust.formats.utf8_first import read_text
from voiceclust.speech.discovery import plain_name
from voiceclust.speech.faults import Fault

MAX_LIST_BYTES = 256 << 20
_FIRST_CELL = re.compile(r'\(\s*+([^\s")]++)|"([^"]*+)"|\'([^\']*+)\'|([^\t|,;]*+)')
_HEADINGS = re.compile(r"sep=.?|(utt(erance)?s?|files?|recordings?)?[-_ ]?(names?|ids?)?", re.IGNORECASE)
_SUGGESTIONS = 20


def wanted_names(only: StrPath | Iterable[str]) -> list[tuple[str, str]]:
    """Each entry of a list, and where it stands."""
    if isinstance(only, str | os.PathLike):
        lines = enumerate(map(str.strip, read_text(only, limit=MAX_LIST_BYTES).split("\n")), 1)
        entries = [(line, f"{only}:{number}") for number, line in lines if line.strip(',; \t"')]
        if not entries:
            raise VoiceclustError("lists no utterances", only)
        return entries
    return [(name, "the list of utterances") for name in only]


def _readings(entry: str) -> Iterable[str]:
    """The whole line; its first cell, as in a prompt file or a table; its first word; each without a path."""
    match = _FIRST_CELL.match(entry.lstrip(",; \t"))
    cell = match[match.lastindex or 0].strip() if match else ""
    for text in (entry, cell, *cell.split()[:1]):
        *folders, name = re.split(r"[/\\]", plain_name(text))
        stem = name.rpartition(".")[0] if name.lower().endswith((*AUDIO_SUFFIXES, *LABEL_SUFFIXES)) else name
        yield from ("/".join([*folders[-1:], stem]), name, stem)


def chosen_by(
    entries: Sequence[tuple[str, str]], known: Sequence[tuple[str, str, str]]
) -> tuple[list[int], list[Fault]]:
    """The places in `known` (name, stem and folder) that are asked for, and the unmatched entries."""
    places = defaultdict(set)
    for place, (name, stem, folder) in enumerate(known):
        for spelling in (name, stem, f"{plain_name(folder)}/{stem}"):
            places[spelling].add(place)
    chosen: set[int] = set()
    faults: list[Fault] = []
    for number, (entry, where) in enumerate(entries):
        readings = list(_readings(entry))
        found = next((places[reading] for reading in readings if reading in places), set())
        # A second name on the line would be passed over without a word.
        others = [cell for cell in re.split(r"[\s,;]+", entry)[1:] if cell in places]
        if len(others) == len(re.split(r"[\s,;]+", entry.strip(",; "))) - 1 and found:
            found = found.union(*(places[other] for other in others))
        chosen |= found
        is_heading = number < 2 and not chosen and _HEADINGS.fullmatch(readings[5])
        if not (found or is_heading or entry.startswith(("#", ";;"))):
            advice = (
                suggestion(readings[5], (name for name, _, _ in known)) if len(faults) < _SUGGESTIONS else ""
            )
            faults.append(
                Fault("not in the corpus", f"{where}: there are no labels for {readings[5]!r}{advice}")
            )
    return sorted(chosen), faults
