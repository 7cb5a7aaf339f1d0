"""The long recordings that a corpus's sentences were cut from, and what was left out of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from voiceclust.formats.alignment import ROUNDING

UNREAD_TEXT = "text that is not read"
OTHER_SOUND = "sound that is not in the text, or is said twice"
DIFFERENCE = "text and sound that differ"
OTHER_SPEAKER = "another speaker"
LONG_SECONDS = 60  # A longer recording is cut into sentences.
_LONGEST_SHOWN = 200  # characters


@dataclass(frozen=True)
class Gap:
    """A stretch of a long recording that is left out, in seconds from its start, and the text left out there."""

    recording: Path
    start: float
    end: float
    cause: str
    text: str = ""

    @property
    def message(self) -> str:
        """
        >>> Gap(Path("one.wav"), 59.96, 3725, UNREAD_TEXT, "Chapter 2").message
        'one.wav: 1:00.0 to 62:05.0: text that is not read: "Chapter 2"'
        """
        half = _LONGEST_SHOWN // 2
        text = (
            self.text if len(self.text) <= _LONGEST_SHOWN else f"{self.text[:half]} ... {self.text[-half:]}"
        )
        quoted = f': "{text}"' if text else ""
        return f"{self.recording}: {_clock(self.start)} to {_clock(self.end)}: {self.cause}{quoted}"


@dataclass(frozen=True, eq=False)
class Chapter:
    """A long recording that has been cut. The segments of its sentences have its `name` as their `chapter`."""

    name: str
    audio: Path
    span: tuple[float, float]
    gaps: Sequence[Gap]
    sounds: np.ndarray  # (phrases, 2): the start and end of all that lies between two pauses

    def is_silent(self, start: float, end: float) -> bool:
        is_inside = self.span[0] - ROUNDING <= start and end <= self.span[1] + ROUNDING
        is_heard = (self.sounds[:, 0] < end - ROUNDING) & (self.sounds[:, 1] > start + ROUNDING)
        return is_inside and not is_heard.any()


def _clock(seconds: float) -> str:
    minutes, tenths = divmod(round(seconds * 10), 600)
    return f"{minutes}:{tenths / 10:04.1f}"
