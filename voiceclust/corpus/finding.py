"""A folder's entries."""

import re
from collections.abc import Iterable
from pathlib import Path

from voiceclust.corpus.discovery import discover
from voiceclust.corpus.entry import Entry
from voiceclust.corpus.utterance_lists import chosen_by, wanted_names
from voiceclust.formats.files import StrPath, read_text


def find_entries(folder: StrPath, *, only: StrPath | Iterable[str] | None = None) -> list[Entry]:
    """The recordings in `folder` that have a transcript, in order of name."""
    folder = Path(folder).absolute()
    texts = {}
    for file in (folder / "metadata.csv", folder / "etc/txt.done.data"):
        if file.exists():
            for line in read_text(file).splitlines():
                if prompt := re.match(r'\(\s*(\S+)\s+"(.*)"', line):
                    texts[prompt[1]] = prompt[2], file
                elif "|" in line:
                    texts[line.split("|")[0]] = line.split("|")[-1], file
    entries = []
    for audio in sorted(discover(folder).audio, key=lambda path: path.stem):
        if (file := audio.with_suffix(".txt")).exists():
            texts[audio.stem] = read_text(file).strip(), file
        if audio.stem in texts:
            text, file = texts[audio.stem]
            entries.append(Entry(audio.stem, audio, transcript=text, transcript_file=file))
    if only is None:
        return entries
    places, _ = chosen_by(wanted_names(only), [(entry.name, entry.name, "") for entry in entries])
    return [entries[place] for place in places]
