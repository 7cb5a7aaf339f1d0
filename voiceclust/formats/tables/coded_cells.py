"""A column of text as its different cells, so that each is checked and converted only once."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from voiceclust.formats.tables.tokens import LOW_BYTES

_MIXERS = np.uint64(0xBF58476D1CE4E5B9), np.uint64(0x94D049BB133111EB)  # SplitMix64's
_LONGEST_HASHED = 256


class CodedCells(NamedTuple):
    texts: list[str]  # in order of first appearance
    places: np.ndarray  # of each row's cell among them

    @classmethod
    def of(cls, cells: Sequence[str]) -> "CodedCells":
        codes = {text: code for code, text in enumerate(dict.fromkeys(cells))}
        return cls(list(codes), np.fromiter(map(codes.__getitem__, cells), np.int32, len(cells)))

    def stripped(self) -> "CodedCells":
        if (texts := list(map(str.strip, self.texts))) == self.texts:
            return self
        merged = CodedCells.of(texts)
        return CodedCells(merged.texts, merged.places[self.places])

    def first_row(self, place: int) -> int:
        return int((self.places == place).argmax())


def split_columns(rows: Sequence[str], separator: str, wanted: Iterable[int]) -> list[CodedCells]:
    """Some columns of rows that all have the same number of cells. The separator is one ASCII character."""
    data = separator.join(["", *rows, " " * 8]).encode()
    marks = np.flatnonzero(np.frombuffer(data, np.uint8) == ord(separator))
    marks, width = marks.astype(np.min_scalar_type(-len(data) - 1024)), (len(marks) - 1) // len(rows)
    return [_coded(data, marks[place:-1:width] + 1, marks[place + 1 :: width].copy()) for place in wanted]


def _coded(data: bytes, starts: np.ndarray, ends: np.ndarray) -> CodedCells:
    def texts(rows: np.ndarray | slice) -> list[str]:
        return [data[a:b].decode() for a, b in zip(starts[rows].tolist(), ends[rows].tolist(), strict=True)]

    lengths = ends - starts
    if len(starts) < 100 or lengths.max() > _LONGEST_HASHED:
        return CodedCells.of(texts(slice(None)))
    # A cell of up to eight bytes is its own key; a longer one gets a 64-bit hash.
    words = np.ndarray(len(data) - 7, "<u8", data, strides=(1,))
    keys = words[starts] & LOW_BYTES.take(np.minimum(lengths, 8))
    for offset in range(8, int(lengths.max()), 8):
        long = np.flatnonzero(lengths > offset)
        mixed = keys[long]
        for mixer in _MIXERS:
            mixed ^= mixed >> np.uint64(30)
            mixed *= mixer
        keys[long] = mixed ^ (
            words[starts[long] + offset] & LOW_BYTES.take(np.minimum(lengths[long] - offset, 8))
        )
    ordered = np.sort(keys)
    levels = ordered[np.append(True, ordered[1:] != ordered[:-1])]
    places = (
        np.searchsorted(levels, keys) if len(levels) < 1 << 12 else np.unique(keys, return_inverse=True)[1]
    )
    first = np.full(len(levels), len(keys))
    np.minimum.at(first, places, np.arange(len(keys)))
    order = np.argsort(first)
    renumbered = np.empty(len(order), np.int32)
    renumbered[order] = np.arange(len(order))
    return CodedCells(texts(first[order]), renumbered.take(places))
