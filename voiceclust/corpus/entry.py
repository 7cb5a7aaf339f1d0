"""What a folder holds for one utterance, whatever its layout."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from voiceclust.corpus.faults import Fault
from voiceclust.formats.alignment import Alignment


@dataclass(frozen=True)
class Entry:
    """An utterance's recording, with its labels, its transcript or both."""

    name: str
    audio: Path | None = None
    labels: Path | None = None  # the file, which may hold other utterances too
    transcript: str | None = None  # the text itself
    speaker: str = ""  # where the layout names one
    transcript_file: Path | None = None
    span: tuple[float, float] | None = None  # seconds of `audio`, if the utterance is only a part of it
    rival_audio: tuple[Path, ...] = ()  # in place of `audio`, where several recordings are equally likely
    alignments: tuple[Alignment, ...] | None = None  # one a speaker, once `labels` has been read
    fault: Fault | None = None  # why the labels or the transcript cannot be used
    prefix: str = ""  # the start of `name` that tells it from the same name in another folder

    @property
    def stem(self) -> str:
        """The name as the files have it."""
        return self.name.removeprefix(self.prefix)

    @property
    def recordings(self) -> tuple[Path, ...]:
        return self.rival_audio if self.audio is None else (self.audio,)

    @property
    def file(self) -> Path:
        """The file that says what is spoken."""
        return self.labels or self.transcript_file or self.audio or Path(self.name)

    @property
    def folder(self) -> Path:
        """Where the utterance lies, which may tell its speaker."""
        return (self.labels or self.audio or self.file).parent

    def with_recordings(self, paths: Sequence[Path]) -> "Entry":
        if len(paths) == 1:
            return replace(self, audio=paths[0], rival_audio=())
        return replace(self, audio=None, rival_audio=tuple(paths))
