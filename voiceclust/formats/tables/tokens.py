"""Large texts of blank-separated tokens, split and converted with NumPy rather than token by token."""

import codecs
from collections.abc import Iterator

import numpy as np

from voiceclust.formats.files import StrPath, decode, read_bytes
from voiceclust.formats.tables.coded_cells import LONGEST_HASHED, CodedCells
from voiceclust.trees.arrays import ceil_div

_LONGEST_NUMBER = 20  # longer ones, and those with an exponent, go to Python's float
# So many blanks surround a text, so that a window of bytes at any token stays inside it.
_MARGIN = max(_LONGEST_NUMBER, LONGEST_HASHED)
_POWERS = 10.0 ** np.arange(256)
_SPACE, _NEWLINE, _ZERO, _POINT, _MINUS = b" \n0.-"


def read_plain(path: StrPath, *, keep_bytes: bool = False) -> bytes:
    """A text file as UTF-8 with \\n line ends.

    With `keep_bytes`, any 8-bit text stays as it is: Festival compares bytes, so trees must keep them.
    """
    data = read_bytes(path)
    if b"\0" in data or not (keep_bytes or data.isascii()):
        data = decode(data, path).encode()
    data = data.removeprefix(codecs.BOM_UTF8)
    return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in data else data


def lossless_text(data: bytes) -> str:
    """Text that `lossless_bytes` turns back into the same bytes, even if they are not UTF-8."""
    return data.decode(errors="surrogateescape")


def lossless_bytes(text: str) -> bytes:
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
    """The tokens of whole lines. `bounds`, (tokens, 2), has their starts and ends; `counts` how many a line has."""

    def __init__(self, lines: bytes | memoryview):
        self._text = b"".join([b" " * _MARGIN, lines, b"\n", b" " * _MARGIN])
        self._bytes = np.frombuffer(self._text, np.uint8)
        filled = self._bytes > _SPACE
        changes = np.zeros(len(filled), bool)
        np.not_equal(filled[1:], filled[:-1], out=changes[1:])
        edges = np.flatnonzero(changes)
        self.bounds = edges.reshape(-1, 2)
        before = np.searchsorted(edges, np.flatnonzero(self._bytes == _NEWLINE), "right") // 2
        self.counts = np.diff(before, prepend=0)

    def text(self, start: int, end: int) -> str:
        return lossless_text(self._text[start:end])

    def numbers(self, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
        """Each token's value, or NaN.

        Plain decimals are parsed all at once, as whole numbers that the place of the point then scales.
        The work is done in bytes as far as it can be, since NumPy handles many of those in one instruction.
        """
        lengths, first = ends - starts, self._bytes.take(starts)
        longest = int(lengths.max(initial=1))
        if longest == 1:
            digit = first - np.uint8(_ZERO)
            return np.where(digit < 10, digit, np.nan)
        width = min(4 * ceil_div(longest, 4), _LONGEST_NUMBER)
        lengths = np.minimum(lengths, 255).astype(np.uint8)
        # `chars` is (width, tokens): the tokens flush right, a place a row, with zeros before their starts.
        at_every_byte = np.ndarray(len(self._text) - width + 1, f"V{width}", self._text, strides=(1,))
        chars = at_every_byte[ends - width].view(np.uint8).reshape(-1, width).T.copy()
        from_end = np.arange(width - 1, -1, -1, dtype=np.uint8)[:, None]
        chars *= (from_end < lengths).view(np.uint8)
        is_point = (chars == _POINT).view(np.uint8)
        chars -= _ZERO  # what lies below "0" wraps round to above 9
        is_digit = (chars < 10).view(np.uint8)
        chars *= is_digit

        values = _whole_numbers(chars, is_digit)
        values /= _POWERS.take((is_point * from_end).sum(axis=0, dtype=np.uint8))
        is_negative = first == _MINUS
        if is_negative.any():
            values *= 1 - 2 * is_negative.view(np.int8)
        digits, points = is_digit.sum(axis=0, dtype=np.uint8), is_point.sum(axis=0, dtype=np.uint8)
        unusual = np.flatnonzero((digits + points + is_negative != lengths) | (points > 1) | (digits == 0))
        if len(unusual):
            bounds = zip(starts[unusual].tolist(), ends[unusual].tolist(), strict=True)
            words = lossless_text(b" ".join([self._text[start:end] for start, end in bounds]))
            values[unusual] = list(map(to_number, words.split(" ")))
        return values

    def coded(self, starts: np.ndarray, ends: np.ndarray) -> CodedCells:
        return CodedCells.of_bytes(self._text, starts, ends)


def _whole_numbers(digits: np.ndarray, is_digit: np.ndarray) -> np.ndarray:
    """The number that each column of `digits`, (a multiple of 4, tokens), spells, passing over other characters.

    A run of places has a value and a scale: 10 to the number of its digits. Two runs join as
    `left * right's scale + right`. Pairs still fit a byte, and fours two; only those are joined as floats.
    """
    scale = is_digit * np.uint8(9) + np.uint8(1)
    pairs, scale = digits[::2] * scale[1::2] + digits[1::2], scale[::2] * scale[1::2]
    right_scale = scale[1::2].astype(np.uint16)
    fours, scale = pairs[::2] * right_scale + pairs[1::2], scale[::2] * right_scale
    values = fours[0].astype(np.float64)
    for row in range(1, len(fours)):
        values *= scale[row]
        values += fours[row]
    return values


def token_blocks(data: bytes, size: int, *, start: int = 0) -> Iterator[tuple[int, Tokens]]:
    """The text from `start` on, about `size` bytes at a time, with the number of each block's first line."""
    line = data.count(b"\n", 0, start) + 1
    while start < len(data):
        end = data.find(b"\n", start + size)
        end = len(data) if end < 0 else end
        tokens = Tokens(memoryview(data)[start:end])
        yield line, tokens
        start, line = end + 1, line + len(tokens.counts)
