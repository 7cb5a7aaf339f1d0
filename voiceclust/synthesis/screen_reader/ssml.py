"""The part of SSML that screen readers send. Speech Dispatcher wraps plain text in it too."""

import re
import unicodedata
from dataclasses import dataclass, field
from html.parser import HTMLParser
from typing import NamedTuple

_LONGEST_BREAK = 10.0  # seconds, as are the next
_BREAKS = {"none": 0.0, "x-weak": 0.05, "weak": 0.1, "medium": 0.25, "strong": 0.5, "x-strong": 1.0}
_SPELT = ("characters", "spell-out", "tts:char")


class Mark(NamedTuple):
    """A place in a text. The client is told when speech reaches it."""

    offset: int  # in characters
    name: str


@dataclass
class Passage:
    """Text that is read in one way, and the silence after it."""

    text: str = ""
    marks: list[Mark] = field(default_factory=list)
    is_spelt: bool = False
    silence: float = 0  # seconds


def parse_ssml(ssml: str) -> list[Passage]:
    """The text of elements that are not known is read plainly, and bad nesting is no error.

    >>> parse_ssml('<speak>Fish <mark name="m"/>&amp; <b>chips</speak>')
    [Passage(text='Fish & chips', marks=[Mark(offset=5, name='m')], is_spelt=False, silence=0)]
    """
    parser = _Parser()
    # SSML has no use for declarations, and a malformed one would stop the parser.
    parser.feed(ssml.replace("<![", "&lt;!["))
    parser.close()
    return parser.passages


class _Parser(HTMLParser):
    """An XML parser would refuse much of what clients send, and the rest of a message that is resumed."""

    def __init__(self) -> None:
        super().__init__()
        self.passages = [Passage()]
        self._is_replaced = False  # by a <sub>'s alias

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        values, passage = {name: value or "" for name, value in attrs}, self.passages[-1]
        if tag == "mark" and values.get("name"):
            passage.marks.append(Mark(len(passage.text), values["name"]))
        elif tag == "break":
            passage.silence = _break_seconds(values)
            self.passages.append(Passage(is_spelt=passage.is_spelt))
        elif tag == "say-as" and values.get("interpret-as") in _SPELT:
            self.passages.append(Passage(is_spelt=True))
        elif tag == "sub" and "alias" in values:
            passage.text += values["alias"]
            self._is_replaced = True
        elif tag in ("p", "s"):
            self.passages.append(Passage())

    def handle_endtag(self, tag: str) -> None:
        if tag == "sub":
            self._is_replaced = False
        elif tag in ("p", "s") or (tag == "say-as" and self.passages[-1].is_spelt):
            self.passages.append(Passage())

    def handle_data(self, data: str) -> None:
        if not self._is_replaced:
            self.passages[-1].text += unicodedata.normalize("NFC", data)  # as tokens are


def _break_seconds(values: dict[str, str]) -> float:
    if time := re.fullmatch(r"(\d*\.?\d+) *(ms|s)", values.get("time", "").strip()):
        return min(float(time[1]) / (1000 if time[2] == "ms" else 1), _LONGEST_BREAK)
    return _BREAKS.get(values.get("strength", ""), _BREAKS["medium"])
