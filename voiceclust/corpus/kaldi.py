"""What a Kaldi data folder adds to a CTM: where each utterance's recording is, and who speaks it."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from voiceclust.corpus.discovery import plain_name
from voiceclust.formats.alignment import MAX_LABEL_BYTES
from voiceclust.formats.audio import AUDIO_SUFFIXES
from voiceclust.formats.files import read_text


def _rows(files: Iterable[Path], name: str) -> Iterator[tuple[Path, str, str]]:
    for file in files:
        if file.name == name:
            for line in read_text(file, limit=MAX_LABEL_BYTES).split("\n"):
                if len(cells := line.strip().split(maxsplit=1)) == 2:
                    yield file, plain_name(cells[0]), cells[1]


def listed_recordings(files: Iterable[Path]) -> dict[str, Path]:
    """From wav.scp. Commands are never run, and a relative path starts from some folder above the list."""
    found = {}
    for file, name, place in _rows(files, "wav.scp"):
        paths = (folder / place for folder in file.parents if place.lower().endswith(AUDIO_SUFFIXES))
        if path := next(filter(os.path.isfile, paths), None):
            found[name] = path
    return found


def listed_speakers(files: Iterable[Path]) -> dict[str, str]:
    """From utt2spk, where Kaldi's way to say that a speaker is unknown is to repeat the utterance's name."""
    return {name: speaker for _, name, speaker in _rows(files, "utt2spk") if plain_name(speaker) != name}
