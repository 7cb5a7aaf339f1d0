"""What SSML asks for, with no tags left. Every place is an offset in the SSML, in characters."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from itertools import takewhile
from typing import NamedTuple

from voiceclust.text.tokens import is_sign


class Prosody(NamedTuple):
    """How speech differs from the rate, pitch and volume that it would have without SSML."""

    rate: float = 1
    semitones: float = 0
    gain: float = 1


class Reading(Enum):
    """How the text of a run is to be understood."""

    TEXT = auto()
    ALIAS = auto()  # It is text too, but stands for something else that is written.
    CHARACTER = auto()
    CARDINAL = auto()
    ORDINAL = auto()
    PHONES = auto()


class Run(NamedTuple):
    """A stretch of the SSML that is read in one way."""

    text: str  # This is read aloud.
    written: str  # A subtitle shows this.
    start: int
    end: int
    prosody: Prosody = Prosody()
    reading: Reading = Reading.TEXT
    alphabet: str = ""  # Only phones have one.

    @property
    def is_literal(self) -> bool:
        """Whether each character has its own place. Otherwise they share the whole run's."""
        return self.reading is Reading.TEXT and len(self.text) == self.end - self.start

    def part(self, start: int, end: int) -> "Run":
        """What lies between two places. Only a literal run can be cut."""
        if not self.is_literal:
            return self
        start, end = max(start, self.start), min(end, self.end)
        own = slice(start - self.start, end - self.start)
        return self._replace(text=self.text[own], written=self.written[own], start=start, end=end)


class Mark(NamedTuple):
    """A place whose time the caller wants to know."""

    offset: int
    name: str


class Break(NamedTuple):
    offset: int
    seconds: float


class Remark(NamedTuple):
    """Something that could not be done as the SSML asks."""

    offset: int
    cause: str


@dataclass(frozen=True)
class Script:
    """Each list is in the order of the SSML."""

    runs: list[Run]
    marks: list[Mark] = field(default_factory=list)
    breaks: list[Break] = field(default_factory=list)
    faults: list[Remark] = field(default_factory=list)  # These are mistakes, such as a tag that is left open.
    ignored: list[Remark] = field(default_factory=list)  # These are good SSML that has no effect here.

    @classmethod
    def of_text(cls, text: str) -> "Script":
        return cls([Run(text, text, 0, len(text))])

    def part(self, start: int, end: int) -> "Script":
        return replace(self, runs=list(self._runs_between(start, end)))

    def between(self, start: int, end: int) -> str:
        """The written text between two places."""
        return "".join(run.written for run in self._runs_between(start, end))

    def has_words_between(self, start: int, end: int) -> bool:
        texts = (run.text for run in self._runs_between(start, end))
        return any(character.isalnum() or is_sign(character) for text in texts for character in text)

    def prosody_at(self, offset: int) -> Prosody:
        return self.runs[min(self._run_at(offset), len(self.runs) - 1)].prosody

    def breaks_between(self, start: int, end: int) -> list[Break]:
        first, last = (bisect_right(self.breaks, place, key=lambda one: one.offset) for place in (start, end))
        return self.breaks[first:last]

    def _run_at(self, offset: int) -> int:
        return bisect_right(self.runs, offset, key=lambda run: run.end)

    def _runs_between(self, start: int, end: int) -> Iterator[Run]:
        later = (
            self.runs[number] for number in range(self._run_at(start), len(self.runs) if start < end else 0)
        )
        return (run.part(start, end) for run in takewhile(lambda run: run.start < end, later))
