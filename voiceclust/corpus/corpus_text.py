"""What a corpus knows of its text, from which a model learns to read new text."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from voiceclust.corpus.discovery import Listing
from voiceclust.corpus.layouts.transcripts import transcribed_entries
from voiceclust.errors import VoiceclustError

if TYPE_CHECKING:
    from voiceclust.text.front_end import FrontEnd


@dataclass(frozen=True)
class CorpusText:
    front_end: "FrontEnd | None" = None  # that gives the corpus's phones
    lexicon: Path | None = None  # for a corpus that came with labels
    listing: Listing | None = None  # where to look for transcripts, which is put off until they are needed
    known: Mapping[str, str] | None = None  # transcripts by utterance, if they were aligned

    def transcripts(self, audio: Mapping[str, Path | None]) -> Mapping[str, str]:
        """Those that can be found for these recordings, by utterance."""
        if self.known is not None or self.listing is None:
            return self.known or {}
        entries = []
        with suppress(VoiceclustError):  # labels need no transcripts, so faulty ones stop nothing
            entries = [one for one in transcribed_entries(self.listing) if one.transcript and not one.span]
        by_audio: dict[Path | None, str | None] = {
            entry.audio: entry.transcript for entry in entries if entry.audio
        }
        by_name = {entry.name: entry.transcript for entry in entries if not entry.audio}
        found = {name: by_audio.get(path) or by_name.get(name) for name, path in audio.items()}
        return {name: text for name, text in found.items() if text}
