"""Large texts of blank-separated tokens, split and converted with NumPy rather than token by token."""

import codecs
from collections.abc import Iterator

import numpy as np

from voiceclust.formats.files import StrPath, decode, read_bytes

_LONGEST_NUMBER = 20  # longer ones, and those with an exponent, go to Python's float
_MARGIN = 24
_POWERS = 10.0 ** np.arange(256)
LOW_BYTES = np.array([(1 << 8 * count) - 1 for count in range(9)], np.uint64)


def read_plain(path: StrPath, *, keep_bytes: bool = False) -> bytes:
    """A text file as UTF-8 with \\n line ends.

    With `keep_bytes`, any 8-bit text stays as it is: Festival compares bytes, so trees must keep them.
    """
    data = read_bytes(path)
    if b"\0" in data or not (keep_bytes or data.isascii()):
        data = decode(data, path).encode()
    data = data.removeprefix(codecs.BOM_UTF8)
    return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in data else data


def as_text(data: bytes) -> str:
    return data.decode(errors="surrogateescape")


def as_bytes(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def shown(text: str) -> str:
    """A token as a message quotes it."""
    return repr(text if len(text) <= 40 else text[:40] + "...")


def to_number(token: str) -> float:
    """NaN for what is no number, such as 1_2, which Python would read as 12."""
    try:
        return np.nan if "_" in token else float(token)
    except ValueError:
        return np.nan


class Tokens:
    """The tokens of whole lines. `bounds` has each one's start and end, `counts` how many each line has."""

    def __init__(self, lines: bytes | memoryview):
        self._text = b"".join([b" " * _MARGIN, lines, b"\n", b" " * _MARGIN])
        self._bytes = np.frombuffer(self._text, np.uint8)
        filled = self._bytes > 32
        changes = np.zeros(len(filled), bool)
        np.not_equal(filled[1:], filled[:-1], out=changes[1:])
        edges = np.flatnonzero(changes)
        self.bounds = edges.reshape(-1, 2)
        before = np.searchsorted(edges, np.flatnonzero(self._bytes == 10), "right") // 2
        self.counts = np.diff(before, prepend=0)

    def text(self, start: int, end: int) -> str:
        return as_text(self._text[start:end])

    def _windows(self, dtype: str) -> np.ndarray:
        """One item at every byte's offset."""
        return np.ndarray(len(self._text) - np.dtype(dtype).itemsize + 1, dtype, self._text, strides=(1,))

    def numbers(self, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
        """Each token's value, or NaN."""
        lengths = ends - starts
        longest = int(lengths.max(initial=1))
        first = self._bytes.take(starts)
        if longest == 1:
            digit = first - np.uint8(48)
            return np.where(digit < 10, digit, np.nan)
        width = min(-(-longest // 4) * 4, _LONGEST_NUMBER)
        lengths = np.minimum(lengths, 255).astype(np.uint8)
        # One row for each place from the tokens' ends, so that every step below runs along a row.
        chars = self._windows(f"V{width}")[ends - width].view(np.uint8).reshape(-1, width).T.copy()
        from_end = np.arange(width - 1, -1, -1, dtype=np.uint8)[:, None]
        chars *= (from_end < lengths).view(np.uint8)
        is_point = (chars == 46).view(np.uint8)
        chars -= 48
        is_digit = (chars < 10).view(np.uint8)
        chars *= is_digit
        scale = is_digit * np.uint8(9) + np.uint8(1)
        pairs, scale = chars[::2] * scale[1::2] + chars[1::2], scale[::2] * scale[1::2]
        wide = scale[1::2].astype(np.uint16)
        fours, scale = pairs[::2] * wide + pairs[1::2], scale[::2] * wide
        values = fours[0].astype(np.float64)
        for row in range(1, len(fours)):
            values *= scale[row]
            values += fours[row]
        values /= _POWERS.take((is_point * from_end).sum(axis=0, dtype=np.uint8))
        negative = first == 45
        if negative.any():
            values *= 1 - 2 * negative.view(np.int8)
        digits, points = is_digit.sum(axis=0, dtype=np.uint8), is_point.sum(axis=0, dtype=np.uint8)
        unusual = np.flatnonzero((digits + points + negative != lengths) | (points > 1) | (digits == 0))
        words = as_text(b" ".join(self._slices(starts[unusual], ends[unusual])))
        values[unusual] = list(map(to_number, words.split(" "))) if words else []
        return values

    def distinct(self, starts: np.ndarray, ends: np.ndarray) -> tuple[list[str], np.ndarray]:
        """The different tokens, and each token's place among them."""
        lengths = ends - starts
        longest = lengths.max(initial=1)
        if longest == 1:
            single = self._bytes.take(starts)
            present = np.bincount(single) > 0
            names = [as_text(bytes([byte])) for byte in np.flatnonzero(present).tolist()]
            return names, (np.cumsum(present) - 1).take(single)
        keys = self._windows("<u8")[starts] & LOW_BYTES.take(np.minimum(lengths, 8))
        if longest > 8:  # numbered, with a low byte of zero that no short token has
            long, numbered = np.flatnonzero(lengths > 8), dict[bytes, int]()
            tokens = self._slices(starts[long], ends[long])
            keys[long] = [numbered.setdefault(token, len(numbered)) << 8 for token in tokens]
        levels, places = np.unique(keys, return_inverse=True)
        example = np.empty(len(levels), np.intp)
        example[places] = np.arange(len(places))
        return [as_text(token) for token in self._slices(starts[example], ends[example])], places

    def _slices(self, starts: np.ndarray, ends: np.ndarray) -> list[bytes]:
        text = self._text
        return [text[start:end] for start, end in zip(starts.tolist(), ends.tolist(), strict=True)]


def token_blocks(data: bytes, size: int, *, start: int = 0) -> Iterator[tuple[int, Tokens]]:
    """The text from `start` on, about `size` bytes at a time, with the number of each block's first line."""
    line = data.count(b"\n", 0, start) + 1
    while start < len(data):
        end = data.find(b"\n", start + size)
        end = len(data) if end < 0 else end
        tokens = Tokens(memoryview(data)[start:end])
        yield line, tokens
        start, line = end + 1, line + len(tokens.counts)
