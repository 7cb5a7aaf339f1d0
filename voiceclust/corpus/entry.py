"""What a folder holds for one utterance, whatever its layout."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Entry:
    """An utterance's recording, with its labels, its transcript or both."""

    name: str
    audio: Path | None = None
    labels: Path | None = None  # the file, which may hold other utterances too
    transcript: str | None = None  # the text itself
    speaker: str = ""  # where the layout names one
    transcript_file: Path | None = None  # for messages
    span: tuple[float, float] | None = None  # seconds of `audio`, if the utterance is only a part of it
