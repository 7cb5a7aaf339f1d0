"""Finding a corpus's label files, recordings and phone set in a folder as its owner has it."""

import os
from dataclasses import dataclass
from pathlib import Path

from voiceclust.errors import VoiceclustError

AUDIO_SUFFIXES = (".wav", ".flac")
LABEL_SUFFIXES = (".textgrid", ".utt", ".lab")


@dataclass(frozen=True)
class Layout:
    labels: dict[str, Path]
    audio: dict[str, Path]
    phoneset: Path | None


def find_files(folder: Path, suffixes: tuple[str, ...]) -> dict[str, Path]:
    """Files below `folder` by name. Where two share a name, the earlier suffix wins."""
    paths = [Path(root, name) for root, _, names in os.walk(folder, followlinks=True) for name in names]
    return {
        path.stem: path
        for suffix in reversed(suffixes)
        for path in sorted(paths)
        if path.suffix.lower() == suffix
    }


def discover(folder: Path) -> Layout:
    if not folder.is_dir():
        raise VoiceclustError("is not a folder", folder)
    if (folder / "festvox").is_dir():
        labels = find_files(folder / "festival/utts", (".utt",)) or find_files(folder / "lab", (".lab",))
        phoneset = min(folder.glob("festvox/*phoneset.scm"), default=None)
        return Layout(labels, find_files(folder / "wav", AUDIO_SUFFIXES), phoneset)
    return Layout(find_files(folder, LABEL_SUFFIXES), find_files(folder, AUDIO_SUFFIXES), None)
