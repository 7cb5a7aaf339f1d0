"""Writing subtitles, as SubRip (.srt) and WebVTT (.vtt)."""

import html
import re
from collections.abc import Iterable
from typing import NamedTuple

_WORD_JOINER = "\u2060"


class Cue(NamedTuple):
    """One subtitle. Its times are in seconds."""

    start: float
    end: float
    lines: list[str]


def format_srt(cues: Iterable[Cue]) -> str:
    """SubRip has no escapes, so an invisible character keeps players from taking text for a tag or a time."""
    blocks = []
    for number, cue in enumerate(cues, 1):
        text = re.sub(
            r"<(?=\S)|\{(?=\\|\w:)|--(?=>)|\\(?=[Nnh])", rf"\g<0>{_WORD_JOINER}", "\n".join(cue.lines)
        )
        blocks.append(f"{number}\n{_times(cue, ',')}\n{text}\n\n")
    return "".join(blocks)


def format_vtt(cues: Iterable[Cue]) -> str:
    r"""The whole file.

    >>> format_vtt([Cue(0, 61.5, ["a < b"])])
    'WEBVTT\n\n00:00:00.000 --> 00:01:01.500\na &lt; b\n\n'
    """
    blocks = (
        _times(cue, ".") + "\n" + html.escape("\n".join(cue.lines), quote=False) + "\n\n" for cue in cues
    )
    return "WEBVTT\n\n" + "".join(blocks)


def _times(cue: Cue, decimal_mark: str) -> str:
    def clock(time: float) -> str:
        seconds, milliseconds = divmod(round(time * 1000), 1000)
        return (
            f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}{decimal_mark}{milliseconds:03}"
        )

    return f"{clock(cue.start)} --> {clock(cue.end)}"
