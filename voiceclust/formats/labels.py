"""Any label file, told apart by its content."""

from pathlib import Path

import numpy as np

from voiceclust.errors import VoiceclustError
from voiceclust.formats.alignment import MAX_LABEL_BYTES, Alignment, Tier
from voiceclust.formats.festival_utt import parse_utterance
from voiceclust.formats.files import StrPath, read_text
from voiceclust.formats.praat import parse_textgrid
from voiceclust.formats.xlabel import parse_xlabel

WORD_BREAK = "|"


def read_labels(path: StrPath) -> list[Alignment]:
    """The utterances in a label file: one, in most formats."""
    path = Path(path)
    text = read_text(path, limit=MAX_LABEL_BYTES)
    if text.startswith("EST_File utterance"):
        alignment = parse_utterance(text, path)
    elif "ooTextFile" in text[:100]:
        alignment = parse_textgrid(text, path)
    elif "#" in map(str.strip, text.split("\n")):
        alignment = parse_xlabel(text, path)
    else:
        raise VoiceclustError("is in no label format that voiceclust knows", path)
    _check_times(alignment)
    return [alignment]


def _check_times(alignment: Alignment) -> None:
    phones = alignment.phones
    wrong = ~(phones.ends >= phones.starts)
    wrong[1:] |= phones.starts[1:] < phones.ends[:-1] - 1e-3
    if wrong.any():
        place = int(wrong.argmax())
        raise VoiceclustError(
            f"times are out of order at {phones.labels[place]!r}, which starts at {phones.starts[place]:g} s",
            alignment.path,
        )


def parse_phone_string(text: str, name: str = "phones") -> Alignment:
    """Phones between spaces, with `|` between words."""
    words = [word for word in map(str.split, text.split(WORD_BREAK)) if word]
    phones = [phone for word in words for phone in word]
    edges, word_edges = np.arange(len(phones) + 1.0), np.cumsum([0.0, *map(len, words)])
    word_tier = Tier([" ".join(word) for word in words], word_edges[:-1], word_edges[1:])
    return Alignment(name, Path(name), Tier(phones, edges[:-1], edges[1:]), word_tier, timed=False)
