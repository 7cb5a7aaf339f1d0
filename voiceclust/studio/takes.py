"""The takes that the studio has recorded. None is ever changed or deleted.

A take is a FLAC file, with its sentence in a text file of the same name. It is first saved in a hidden folder. If it
is to be used, the two files move into the corpus, and they move back when another take replaces it. So the place of
the sound is the only record of whether a take is in use, and a crash cannot leave two records that disagree.
"""

import io
import os
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile

from voiceclust.corpus.corpus import Corpus
from voiceclust.corpus.segment import Segment
from voiceclust.formats.audio import audio_length
from voiceclust.formats.files import read_text
from voiceclust.studio.storage import OWN_FOLDER, move_durably, read_json, write_durably, write_json

_NAME = re.compile(r"studio_(\d{4,9})")


@dataclass
class Take:
    name: str
    text: str
    seconds: float
    upload: str  # The page's own name for it. A take that is sent twice is saved once.
    verdict: dict | None  # This is what judging found, or None if the server stopped before that.
    in_use: bool


class Takes:
    """All the takes of a folder, by name and oldest first. `corpus` is the folder as it was read, if it has sound."""

    def __init__(self, folder: Path, corpus: Corpus | None):
        self._aside = folder / OWN_FOLDER / "takes"
        recorded = [one for one in (corpus.segments if corpus else []) if one.audio]
        own = [one for one in recorded if _NAME.fullmatch(one.name)]
        # In a folder of their own, new takes would be taken for another speaker's.
        self._sound_folder = (own or recorded)[-1].recordings[0].parent if recorded else folder / "recordings"
        # In a Festvox voice, transcripts are sought only in etc/.
        self._text_folder = folder / "etc" if (folder / "festvox").is_dir() else self._sound_folder
        self._only_labelled = [one for one in recorded if one.labels and not one.text_file]
        self._last_number = max((_number(name) for name in corpus.known_names), default=0) if corpus else 0
        sounds = [*self._aside.glob("studio_*.flac"), *self._sound_folder.glob("studio_*.flac")]
        found = (self._read(path) for path in sorted(sounds, key=lambda path: _number(path.stem)))
        self.by_name = {take.name: take for take in found if take}

    def _read(self, sound: Path) -> Take | None:
        name = sound.stem
        texts = [folder / f"{name}.txt" for folder in (self._text_folder, self._aside)]
        if not _NAME.fullmatch(name) or not (text := next(filter(Path.exists, texts), None)):
            return None
        notes = read_json(self._aside / f"{name}.json", {})
        sentence, in_use = " ".join(read_text(text).split()), sound.parent != self._aside
        return Take(
            name, sentence, audio_length(sound)[0], notes.get("upload", ""), notes.get("verdict"), in_use
        )

    def sound_of(self, take: Take) -> Path:
        return (self._sound_folder if take.in_use else self._aside) / f"{take.name}.flac"

    def save(self, samples: np.ndarray, sample_rate: int, text: str, upload: str) -> Take:
        """Put a new take on the disk, outside the corpus. 24 bits hold all that a microphone gives."""
        number = max([self._last_number, *(_number(path.stem) for path in self._aside.glob("studio_*"))]) + 1
        take = Take(f"studio_{number:04}", text, len(samples) / sample_rate, upload, None, in_use=False)
        whole_numbers = np.rint(samples * 2.0**23).clip(-(2**23), 2**23 - 1).astype(np.int32) << 8
        soundfile.write(sound := io.BytesIO(), whole_numbers, sample_rate, "PCM_24", format="FLAC")
        write_durably(self._aside / f"{take.name}.txt", f"{text}\n".encode())
        self.write_notes(take)
        write_durably(self.sound_of(take), sound.getvalue())
        self.by_name[take.name] = take
        return take

    def write_notes(self, take: Take) -> None:
        write_json(self._aside / f"{take.name}.json", {"upload": take.upload, "verdict": take.verdict})

    def use(self, take: Take) -> None:
        """Move a take into the corpus. The text goes first, so that the corpus never has sound without it."""
        if take.in_use:
            return
        self._write_out_labelled_words()
        if (text := self._aside / f"{take.name}.txt").exists():
            move_durably(text, self._text_folder)
        move_durably(self.sound_of(take), self._sound_folder)
        take.in_use = True

    def set_aside(self, take: Take) -> None:
        if take.in_use:
            move_durably(self.sound_of(take), self._aside)
            take.in_use = False
            move_durably(self._text_folder / f"{take.name}.txt", self._aside)

    def _write_out_labelled_words(self) -> None:
        """The words in label files serve as transcripts only while a corpus has no others, as it soon will."""

        def row(segment: Segment) -> str:
            path = Path(os.path.relpath(segment.recordings[0], self._text_folder))
            return f"{path.as_posix()}|{segment.text}\n"

        if self._only_labelled:
            rows = "".join(map(row, self._only_labelled))
            write_durably(self._text_folder / "transcripts-from-labels.csv", rows.encode())
            self._only_labelled = []


def is_take(name: str) -> bool:
    return _NAME.fullmatch(name) is not None


def _number(name: str) -> int:
    return int(match[1]) if (match := _NAME.fullmatch(name)) else 0
