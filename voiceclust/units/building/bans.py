"""Units that the user has heard to be bad, listed by recording and time."""

import re
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from voiceclust.corpus.corpus import Corpus
from voiceclust.errors import VoiceclustError, suggestion
from voiceclust.formats.audio import AUDIO_SUFFIXES
from voiceclust.formats.files import StrPath, read_text
from voiceclust.units.voice import BannedSound

BAN_FILE = "banned-units.tsv"  # in a corpus's folder, it is read unasked

_NUMBER = r"\d+(?:[.,]\d+)?"
_GAP = r"(?:\s*[;\t]\s*|\s+|,\s*)"
# A name, which may hold spaces; a time, or a start and an end; and whatever `lookup` or the report adds.
_ROW = re.compile(rf'"?(?P<name>.+?)"?{_GAP}(?P<start>{_NUMBER})(?:{_GAP}(?P<end>{_NUMBER}))?(?:{_GAP}.*)?')


class Ban(NamedTuple):
    recording: str
    start: float
    end: float
    line: int


def without_banned(corpus: Corpus, file: StrPath | None) -> tuple[Corpus, list[BannedSound]]:
    """The corpus with the banned phones marked unusable, and the bans. Such phones still serve as context.

    Each banned phone is listed once, with its own times. A ban on a recording that was not chosen for this
    build is listed as the user wrote it, so that a list saved from the report still has it.
    """
    utterances = {utterance.name: utterance for utterance in corpus.utterances}
    by_file = {path.name: name for name, path in corpus.audio.items()}
    not_chosen = {path.stem for path in corpus.files if path.suffix.lower() in AUDIO_SUFFIXES}
    files = [Path(file)] if file is not None else []
    if (corpus.folder / BAN_FILE).is_file():
        files.append(corpus.folder / BAN_FILE)
    banned: list[BannedSound] = []
    for path in files:
        for ban in _read_bans(path, {*utterances, *by_file, *not_chosen}):
            utterance = utterances.get(ban.recording) or utterances.get(by_file.get(ban.recording, ""))
            if utterance is None:
                if not {ban.recording, Path(ban.recording).stem}.isdisjoint(not_chosen):
                    banned.append(BannedSound(ban.recording, ban.start, ban.end))
                    continue
                cause = (
                    f"the corpus has no recording {ban.recording!r}{suggestion(ban.recording, utterances)}"
                )
                raise VoiceclustError(cause, path, ban.line)
            is_banned = _covered(utterance.phones.starts, utterance.phones.ends, ban)
            if not is_banned.any():
                raise VoiceclustError(f"{ban.recording} has no phone at {ban.start:g} s", path, ban.line)
            times = zip(utterance.phones.starts[is_banned], utterance.phones.ends[is_banned], strict=True)
            banned += [BannedSound(utterance.name, float(start), float(end)) for start, end in times]
            utterances[utterance.name] = replace(utterance, usable=utterance.usable & ~is_banned)
    if not banned:
        return corpus, []
    return replace(corpus, utterances=list(utterances.values())), sorted(set(banned))


def _covered(starts: np.ndarray, ends: np.ndarray, ban: Ban) -> np.ndarray:
    """The phone that holds the ban's middle, and any other that it covers by half or more."""
    middle, overlaps = (ban.start + ban.end) / 2, np.minimum(ends, ban.end) - np.maximum(starts, ban.start)
    return ((starts <= middle) & (middle < ends)) | ((overlaps > 0) & (2 * overlaps >= ends - starts))


def _read_bans(path: Path, names: set[str]) -> list[Ban]:
    bans: list[Ban] = []
    for number, line in enumerate(read_text(path).splitlines(), 1):
        row = re.split(r"(?<![^\s;,])#", line)[0].strip(" \t;,")  # a name may have a # inside it
        if not bans and not re.search(r"\d", row) and row not in names:
            continue  # a title or a header
        for part in filter(
            None, re.split(r"(?<=\.\d{3}) \+ ", row)
        ):  # as `speak` names the halves of a phone
            if (match := _match(part, names)) is None:
                raise VoiceclustError("needs a recording, then a time or a start and an end", path, number)
            start, end = (
                float(time.replace(",", ".")) for time in (match["start"], match["end"] or match["start"])
            )
            if end < start:
                raise VoiceclustError(f"ends at {end:g} s, before it starts", path, number)
            bans.append(Ban(match["name"], start, end, number))
    return bans


def _match(row: str, names: set[str]) -> dict[str, str] | None:
    """A name such as `take 2` ends in what looks like a time, so the longest known one is tried first."""
    unquoted = row.replace('"', "")
    for gap in reversed(list(re.finditer(_GAP, unquoted))):
        name = unquoted[: gap.start()]
        if (
            name in names
            and (match := _ROW.fullmatch(f"name{unquoted[gap.start() :]}"))
            and match["name"] == "name"
        ):
            return {**match.groupdict(), "name": name}
    match = _ROW.fullmatch(unquoted)
    return match.groupdict() if match else None
