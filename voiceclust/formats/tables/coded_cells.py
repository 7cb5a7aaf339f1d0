"""A column of text as its different cells, so that each is checked and converted only once."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from voiceclust.trees.arrays import ceil_div

LONGEST_HASHED = 64  # bytes; a text needs this much padding after its last cell
_FEWEST_HASHED = 100  # for fewer cells than this, or for longer ones, a dictionary is faster
_WORD = 8
# By a word's place in its cell and by the cell's length: the mask that keeps the word's bytes within the cell.
_KEPT_BYTES = np.array([(1 << 8 * count) - 1 for count in range(_WORD + 1)], np.uint64).take(
    np.arange(LONGEST_HASHED + 1) - np.arange(0, LONGEST_HASHED, _WORD)[:, None], mode="clip"
)
# This is 2**64 divided by the golden ratio. Multiplying by it mixes all bits into the top ones.
_GOLDEN = 0x9E3779B97F4A7C15


class CodedCells(NamedTuple):
    texts: list[str]  # in order of first appearance
    places: np.ndarray  # (rows,): of each row's cell among them

    @classmethod
    def of(cls, cells: Sequence[str]) -> "CodedCells":
        codes = {text: code for code, text in enumerate(dict.fromkeys(cells))}
        return cls(list(codes), np.fromiter(map(codes.__getitem__, cells), np.int32, len(cells)))

    @classmethod
    def of_bytes(cls, data: bytes, starts: np.ndarray, ends: np.ndarray) -> "CodedCells":
        """The cells `data[start:end]`, none of which ends in NUL. Only the different ones become strings."""

        def texts(rows: np.ndarray | slice) -> list[str]:
            bounds = zip(starts[rows].tolist(), ends[rows].tolist(), strict=True)
            return [data[start:end].decode(errors="surrogateescape") for start, end in bounds]

        lengths = ends - starts
        if len(starts) < _FEWEST_HASHED or (longest := int(lengths.max())) > LONGEST_HASHED:
            return cls.of(texts(slice(None)))
        if longest == lengths.min() == 1:  # most of wagon's cells are one byte, which needs no hash
            first = _first_in_slot(np.frombuffer(data, np.uint8).take(starts).astype(np.intp), 256)
        else:
            first = _first_equal(_words(data, starts, lengths, longest))
        examples, codes = np.flatnonzero(first == np.arange(len(first))), np.empty(len(first), np.int32)
        codes[examples] = np.arange(len(examples))
        return cls(texts(examples), codes.take(first))

    def stripped(self) -> "CodedCells":
        if (texts := list(map(str.strip, self.texts))) == self.texts:
            return self
        merged = CodedCells.of(texts)
        return CodedCells(merged.texts, merged.places[self.places])

    def first_row(self, place: int) -> int:
        return int((self.places == place).argmax())


def split_columns(
    rows: Sequence[str], separator: str, width: int, wanted: Iterable[int]
) -> list[CodedCells] | None:
    """Some columns of rows, or None unless each row has `width` cells. The separator is one ASCII character."""
    data = "\n".join(["", *rows, " " * LONGEST_HASHED]).encode()
    characters = np.frombuffer(data, np.uint8)
    marks = np.flatnonzero((characters == ord(separator)) | (characters == ord("\n")))
    # With so many marks in all, and a line end at every `width`-th, no row can be short or long.
    if len(marks) != width * len(rows) + 1 or (characters[marks[::width]] != ord("\n")).any():
        return None
    return [
        CodedCells.of_bytes(data, marks[place:-1:width] + 1, marks[place + 1 :: width]) for place in wanted
    ]


def _words(data: bytes, starts: np.ndarray, lengths: np.ndarray, longest: int) -> list[np.ndarray]:
    """The cells as integers: their first eight bytes, their next eight and so on, with zeros past their ends."""
    count = max(ceil_div(longest, _WORD), 1)
    at_every_byte = np.ndarray(len(data) - _WORD * count + 1, f"V{_WORD * count}", data, strides=(1,))
    words = at_every_byte[starts].view("<u8").reshape(-1, count)
    return [words[:, place] & _KEPT_BYTES[place].take(lengths) for place in range(count)]


def _first_equal(words: list[np.ndarray], attempt: int = 0) -> np.ndarray:
    """For each cell, the first that equals it, by way of a hash table with one or two slots a cell.

    The cells that find another text in their slot try again among themselves, with another hash.
    """
    multiplier = np.uint64(_GOLDEN * (2 * attempt + 1) % 2**64)
    hashes = words[0] * multiplier
    for word in words[1:]:
        hashes ^= hashes >> np.uint64(32)
        hashes += word
        hashes *= multiplier
    bits = len(hashes).bit_length()
    first = _first_in_slot((hashes >> np.uint64(64 - bits)).view(np.int64), 1 << bits)
    clashing = np.flatnonzero(np.logical_or.reduce([word.take(first) != word for word in words]))
    if len(clashing):
        first[clashing] = clashing[_first_equal([word[clashing] for word in words], attempt + 1)]
    return first


def _first_in_slot(slots: np.ndarray, count: int) -> np.ndarray:
    owners = np.full(count, len(slots))
    np.minimum.at(owners, slots, np.arange(len(slots)))
    return owners.take(slots)
