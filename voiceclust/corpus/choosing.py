"""Which of a corpus's entries are wanted: one speaker's, and those on a list."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from voiceclust.corpus.discovery import plain_name
from voiceclust.corpus.entry import Entry
from voiceclust.corpus.faults import Fault, some_of
from voiceclust.corpus.utterance_lists import chosen_by
from voiceclust.errors import VoiceclustError, suggestion
from voiceclust.formats.files import StrPath
from voiceclust.formats.labels.tiers import several_speakers

EVERYONE = "all"
_SHORTEST_ABBREVIATION, _LONGEST_SHOWN = 8, 24  # Common Voice's speakers have names of 128 characters
_PART_OF_A_CORPUS = re.compile(
    r"train(ing)?|dev|val(id(ation)?)?|test|eval|(part|session|chapter|book|day|batch|disc|disk)[-_ ]?[0-9]+",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Choice:
    """What the user asked for."""

    corpus: Path
    speaker: str | None
    only: StrPath | Sequence[str] | None

    @classmethod
    def of(cls, corpus: Path, speaker: str | None, only: StrPath | Iterable[str] | None) -> "Choice":
        names = only if only is None or isinstance(only, str | os.PathLike) else list(only)
        return cls(corpus, speaker and plain_name(speaker), names)


@dataclass(frozen=True)
class Chosen:
    entries: list[Entry]
    faults: list[Fault]  # rows of the list that name no entry
    is_speakers_folder: bool  # whether the speaker's name was that of a folder


def narrowed(entries: list[Entry], choice: Choice) -> Chosen:
    """As far as names and folders tell, which needs no file to be read. Each entry gets a name of its own."""
    in_folder = []
    if choice.speaker and choice.speaker != EVERYONE:
        in_folder = _in_folder(entries, choice.speaker, choice.corpus)
    entries = uniquely_named(in_folder or entries, choice)
    if choice.only is None:
        return Chosen(entries, [], bool(in_folder))
    places, faults = chosen_by(choice.only, [(one.name, one.stem, one.folder.name) for one in entries])
    return Chosen([entries[place] for place in places], faults, bool(in_folder))


def uniquely_named(entries: list[Entry], choice: Choice) -> list[Entry]:
    """A name that several recordings share gets its folder's in front."""
    recordings = defaultdict(set)
    for entry in entries:
        if entry.recordings or choice.speaker == EVERYONE:
            recordings[entry.stem].add(entry.recordings[0] if entry.recordings else entry.file)
    shared = {stem for stem, paths in recordings.items() if len(paths) > 1}
    folders = _distinctive(entry.folder for entry in entries if entry.stem in shared)

    def named(entry: Entry) -> Entry:
        folder = folders[entry.folder] if entry.stem in shared else "."
        prefix = "" if folder == "." else folder.replace("/", "_") + "_"
        return entry if prefix == entry.prefix else replace(entry, name=prefix + entry.stem, prefix=prefix)

    return list(map(named, entries))


def of_one_speaker(chosen: Chosen, choice: Choice) -> list[Entry]:
    """Keep one of the speakers that the files name, and stop where the user has a real choice to make."""
    entries, speaker = chosen.entries, choice.speaker
    if speaker is None:
        _refuse_rivals(entry for entry in entries if entry.recordings)
        _refuse_folders_of_speakers(entries, choice.corpus)
    sizes = Counter(name for entry in entries for name in _speakers_in(entry) if name)
    named = sorted(sizes, key=lambda name: (-sizes[name], name))
    if speaker and len(speaker) >= _SHORTEST_ABBREVIATION and speaker not in named:
        fitting = [name for name in named if name.startswith(speaker)]
        speaker = fitting[0] if len(fitting) == 1 else speaker
    if speaker is not None and speaker in named:
        wanted = {speaker, ""} if chosen.is_speakers_folder else {speaker}
        entries = [own for entry in entries if (own := _spoken_by(entry, wanted))]
    elif speaker is not None and speaker != EVERYONE and not chosen.is_speakers_folder:
        known = named or sorted(set(_distinctive(entry.folder for entry in entries).values()) - {"."})
        advice = suggestion(speaker, known) or f"; it has {some_of(known) or 'no named speakers'}"
        raise VoiceclustError(f"has no speaker {speaker!r}{advice}", choice.corpus)
    elif speaker != EVERYONE and len(named) > 1:
        raise several_speakers([name[:_LONGEST_SHOWN] for name in named], choice.corpus)
    _refuse_rivals(entry for entry in entries if entry.alignments)
    return entries


def _speakers_in(entry: Entry) -> list[str]:
    if entry.alignments is None:
        return [plain_name(entry.speaker)] if entry.recordings else []
    return [plain_name(alignment.speaker) for alignment in entry.alignments]


def _spoken_by(entry: Entry, speakers: set[str]) -> Entry | None:
    if entry.alignments is None:
        return entry if plain_name(entry.speaker) in speakers else None
    return replace(
        entry, alignments=tuple(one for one in entry.alignments if plain_name(one.speaker) in speakers)
    )


def _distinctive(folders: Iterable[Path]) -> dict[Path, str]:
    """Each folder by the parts of its path that not all share, or "." if it has none."""
    parts = {folder: [plain_name(part) for part in folder.parts] for folder in set(folders)}
    common = set.intersection(*map(set, parts.values())) if parts else set()
    return {
        folder: "/".join(part for part in own if part not in common) or "." for folder, own in parts.items()
    }


def _in_folder(entries: list[Entry], speaker: str, corpus: Path) -> list[Entry]:
    @cache
    def is_theirs(folder: Path) -> bool:
        below = folder.relative_to(corpus) if folder.is_relative_to(corpus) else folder
        return f"/{speaker.strip('/')}/" in f"/{plain_name(below.as_posix())}/"

    return [one for one in entries if any(is_theirs(path.parent) for path in (one.file, *one.recordings[:1]))]


def _refuse_rivals(entries: Iterable[Entry]) -> None:
    first: dict[str, Entry] = {}
    for entry in entries:
        if entry.labels and (other := first.setdefault(entry.name, entry)) is not entry:
            raise VoiceclustError(
                f"{entry.stem!r} has two sets of labels, {other.labels} and {entry.labels}; "
                "give --labels the folder or file to use"
            )


def _refuse_folders_of_speakers(entries: list[Entry], corpus: Path) -> None:
    folders = {entry.labels.parent for entry in entries if entry.labels}
    if len(folders) < 2:
        folders = {entry.recordings[0].parent for entry in entries if entry.recordings}
    names = sorted(set(_distinctive(folders).values()))
    if len(names) < 2 or all(_PART_OF_A_CORPUS.fullmatch(part) for name in names for part in name.split("/")):
        return
    # One table may name the speakers itself, or list a folder and its sub-folders, as sets of prompts do.
    is_one_table = len({entry.transcript_file for entry in entries}) == 1 and entries[0].labels is None
    if (is_one_table and "." in names) or all(entry.speaker for entry in entries):
        return
    raise VoiceclustError(
        f"its utterances lie in {len(names)} folders, which may be speakers: {some_of(list(map(repr, names)))}; "
        f"choose one with --speaker NAME (or --labels FOLDER), or take all with --speaker {EVERYONE}",
        corpus,
    )
