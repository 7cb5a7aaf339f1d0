"""The syntax of HTK's master macro files, text and binary.

A recipe's file holds tens of thousands of macros that differ only in their names and numbers. So a layout is
parsed tag by tag only until it has been seen a few times, and from then on with one regular expression.
"""

import re
import struct
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from voiceclust.errors import VoiceclustError
from voiceclust.formats.files import StrPath
from voiceclust.formats.htk.htk_text import QUOTED, quote, unquote

# A binary tag is a colon and its place in this list.
_TAGS = (
    "BEGINHMM", "USE", "ENDHMM", "NUMMIXES", "NUMSTATES", "STREAMINFO", "VECSIZE", "MSDINFO", "NULLD",
    "POISSOND", "GAMMAD", "RELD", "GEND", "DIAGC", "FULLC", "XFORMC", "STATE", "TMIX", "MIXTURE", "STREAM",
    "SWEIGHTS", "MEAN", "VARIANCE", "INVCOVAR", "XFORM", "GCONST", "DURATION", "INVDIAGC", "TRANSP",
)  # fmt: skip
_ONE_INTEGER = ("NUMMIXES", "NUMSTATES", "VECSIZE", "STATE", "STREAM", "MIXTURE")
_LISTS, _VECTORS = ("STREAMINFO", "MSDINFO"), ("SWEIGHTS", "MEAN", "VARIANCE", "TRANSP")
_BARE = re.compile(
    r"BEGINHMM|ENDHMM|NULLD|DIAGC|(USER|MFCC|PLP|FBANK|MELSPEC|LPC|LPREFC|LPCEPSTRA|LPDELCEP)(_[A-Z0])*"
)
_UNFINISHED = ("STREAM", "MIXTURE", "NUMMIXES", "SWEIGHTS", "~w")  # a macro after these is a reference
_NAME = rb"\s*+(" + QUOTED.encode() + rb"""|[^\s"'][^\s]*+)"""
_MACRO, _NAMED = re.compile(rb"\s*~([A-Za-z])"), re.compile(_NAME)
_TAG = re.compile(rb"\s*(?:<(\w{1,40})>|:(.))", re.DOTALL)
_INTEGER, _NUMBERS, _END = re.compile(rb"\s*([0-9]{1,5})"), re.compile(rb"[^<~]*"), re.compile(rb"\s*\Z")
_TEMPLATES, _LONGEST_TEMPLATE, _AT_ONCE = 4, 2000, 512


class Item(NamedTuple):
    """A tag with its integers and its count of floats, or a reference, whose tag is like "~t"."""

    tag: str
    integers: tuple[int, ...] = ()
    floats: int = 0


@dataclass(eq=False)
class Macros:
    """Definitions of one kind and one layout, with one row each of `values` and of `references`."""

    kind: str
    layout: tuple[Item, ...]
    names: Sequence[str]
    values: np.ndarray
    references: np.ndarray
    places: Sequence[int] = ()  # where each starts in its file


@dataclass(eq=False)
class _Group:
    kind: str
    layout: tuple[Item, ...]
    is_binary: bool
    names: list[str] = field(default_factory=list)
    places: list[int] = field(default_factory=list)
    references: list[list[bytes]] = field(default_factory=list)
    waiting: list[bytes] = field(default_factory=list)
    values: list[np.ndarray] = field(default_factory=list)

    def __post_init__(self) -> None:
        parts = [item for item in self.layout if item.floats or item.tag[0] == "~"]
        self.numbers_at = [place for place, item in enumerate(parts) if item.floats]
        self.references_at = [place for place, item in enumerate(parts) if not item.floats]
        self.sizes = [item.floats for item in parts if item.floats]


class MacroReader:
    def __init__(self, data: bytes, path: StrPath):
        self._data, self._path, self._place = data, path, 0
        self._order = ""  # of bytes: found from the first binary integer, which is small
        self._macro = "the file"
        self._is_binary = False

    def read(self) -> list[Macros]:
        groups: dict[tuple, _Group] = {}
        templates: dict[str, list[tuple[re.Pattern[bytes], _Group]]] = {}
        while not _END.match(self._data, self._place):
            start = self._place
            kind, name = self._head()
            for template, group in templates.get(kind, ()):  # noqa: B007
                if match := template.match(self._data, self._place):
                    parts, self._place = match.groups(), match.end()
                    break
            else:
                layout, parts, is_binary = self._body(kind)
                group = groups.setdefault((kind, layout, is_binary), _Group(kind, layout, is_binary))
                if len(group.names) % 64 == 3 and kind != "o" and len(layout) < _LONGEST_TEMPLATE:
                    templates[kind] = [(self._template(group), group), *templates.get(kind, [])][:_TEMPLATES]
            group.names.append(name)
            group.places.append(start)
            group.references.append([parts[place] for place in group.references_at])
            group.waiting.append(
                (b"" if group.is_binary else b" nan ").join([parts[p] for p in group.numbers_at])
            )
            if len(group.waiting) == _AT_ONCE:
                self._convert(group)
        return [self._finish(group) for group in groups.values()]

    def _finish(self, group: _Group) -> Macros:
        self._convert(group)
        names = {raw: _decode(raw) for raw in {raw for row in group.references for raw in row}}
        references = np.array([[names[raw] for raw in row] for row in group.references], object)
        return Macros(
            group.kind, group.layout, group.names, np.vstack(group.values), references, group.places
        )

    def _convert(self, group: _Group) -> None:
        waiting, group.waiting = group.waiting, []
        width = sum(group.sizes)
        if group.is_binary or not width or not waiting:
            values = np.frombuffer(b"".join(waiting), f"{self._order}f4").reshape(len(waiting), width)
        else:
            # A NaN stands between vectors, so one of the wrong length leaves a NaN among the values.
            gaps = np.cumsum(group.sizes[:-1], dtype=int) + np.arange(len(group.sizes) - 1)
            lines = [b"0 " + text.replace(b"\n", b" ").replace(b"\r", b" ") for text in waiting]
            try:
                values = np.loadtxt(lines, np.float32, comments=None, ndmin=2)[:, 1:]
                values = np.delete(values, gaps, axis=1).reshape(len(waiting), width)
            except (ValueError, IndexError):
                values = np.full((len(waiting), width), np.nan)
        if not np.isfinite(values).all():
            for self._place in group.places[-len(waiting) :]:
                self._body(self._head()[0])
            raise self._error("or a macro just before it holds something that is not a number")
        group.values.append(values.astype(np.float32, copy=False))

    def _error(self, cause: str) -> VoiceclustError:
        line = None if self._order else self._data.count(b"\n", 0, self._place) + 1
        return VoiceclustError(f"{self._macro} {cause}", self._path, line)

    def _unexpected(self, wanted: str) -> VoiceclustError:
        rest = self._data[self._place : self._place + 2000]
        if len(rest) < 2000 and not re.search(rb">|\n\s*\S", rest.strip()):
            return self._error("is cut short: the file is truncated")
        return self._error(f"has {rest.lstrip()[:20].decode('latin-1')!r} where {wanted} should be")

    def _take(self, pattern: re.Pattern[bytes], wanted: str) -> re.Match[bytes]:
        if not (match := pattern.match(self._data, self._place)):
            raise self._unexpected(wanted)
        self._place = match.end()
        return match

    def _bytes(self, count: int) -> bytes:
        self._place += count
        if self._place > len(self._data):
            raise self._error("is cut short: the file is truncated")
        return self._data[self._place - count : self._place]

    def _head(self) -> tuple[str, str]:
        kind = self._take(_MACRO, "a macro such as ~o or ~h")[1].decode().lower()
        name = "" if kind == "o" else _decode(self._take(_NAMED, "a macro's name")[1])
        self._macro = f'~{kind} "{name}"' if name else f"~{kind}"
        if kind not in "ohtvwsp":
            raise self._error("is a kind of macro that tying does not read; it reads ~o ~h ~s ~p ~t ~v ~w")
        return kind, name

    def _body(self, kind: str) -> tuple[tuple[Item, ...], tuple[bytes, ...], bool]:
        layout: list[Item] = []
        parts, forms = [], set()
        while not (kind == "h" and layout and layout[-1].tag == "ENDHMM"):
            reference = _MACRO.match(self._data, self._place)
            may_end = kind != "h" and bool(layout) and (kind == "w" or layout[-1].tag not in _UNFINISHED)
            if may_end and (reference or _END.match(self._data, self._place)):
                break
            if reference:
                if reference[1] in b"hH":
                    raise self._error("is cut short: the next model starts inside it")
                self._place = reference.end()
                layout.append(Item("~" + reference[1].decode().lower()))
                parts.append(self._take(_NAMED, "a macro's name")[1])
                continue
            layout.append(item := self._item())
            if item.floats:
                parts.append(self._floats(item))
                forms.add(self._is_binary)
        if len(forms) > 1:
            raise self._error("mixes text and binary numbers")
        return tuple(layout), tuple(parts), forms.pop() if forms else self._is_binary

    def _item(self) -> Item:
        word, code = self._take(_TAG, "a tag").groups()
        self._is_binary = word is None
        tag = word.decode().upper() if word else _TAGS[code[0]] if code[0] < len(_TAGS) else f"code {code[0]}"
        if tag in _ONE_INTEGER:
            return Item(tag, (self._integer(tag),), int(tag == "MIXTURE"))
        if tag in _VECTORS:
            size = self._integer(tag)
            return Item(tag, (size,), size * size if tag == "TRANSP" else size)
        if tag in _LISTS:
            size = self._integer(tag)
            return Item(tag, (size, *(self._integer(tag) for _ in range(size))))
        if tag != "GCONST" and not _BARE.fullmatch(tag):
            raise self._error(f"has <{tag}>; tying reads only Gaussians with diagonal covariances")
        return Item(tag, (), int(tag == "GCONST"))

    def _integer(self, tag: str) -> int:
        if not self._is_binary:
            return int(self._take(_INTEGER, f"the number after <{tag}>")[1])
        raw = self._bytes(4 if tag == "NUMMIXES" else 2)
        self._order = self._order or ("<" if raw[0] else ">")
        return min(int.from_bytes(raw, "little" if self._order == "<" else "big"), 0xFFFF)

    def _floats(self, item: Item) -> bytes:
        if self._is_binary:
            self._order = self._order or ">"
            raw = self._bytes(4 * item.floats)
            numbers = np.frombuffer(raw, f"{self._order}f4")
        else:
            raw = self._take(_NUMBERS, "numbers")[0]
            words, at_end = raw.split(), self._place == len(self._data)
            if at_end and (len(words) < item.floats or self._macro.startswith("~h")):
                raise self._error("is cut short: the file is truncated")
            if len(words) != item.floats:
                raise self._error(f"has {len(words)} numbers after <{item.tag}>, not {item.floats}")
            try:
                numbers = np.array([float(word) for word in words])
            except ValueError:
                numbers = np.array([np.nan])
        if not (np.abs(numbers) <= np.finfo(np.float32).max).all():
            raise self._error(f"has something that is not a finite number after <{item.tag}>")
        return raw

    def _template(self, group: _Group) -> re.Pattern[bytes]:
        pattern = b""
        for item in group.layout:
            if item.tag[0] == "~":
                pattern += rb"\s*+" + item.tag.encode() + _NAME
            elif group.is_binary:
                pattern += rb"\s*+" + re.escape(_binary_tag(item, self._order))
                pattern += b"(.{%d})" % (4 * item.floats) * bool(item.floats)
            else:
                pattern += rb"\s*+(?i:<%s>)" % item.tag.encode()
                pattern += b"".join(rb"\s*+%d\b" % number for number in item.integers)
                pattern += b"([^<~]*+)" * bool(item.floats)
        return re.compile(pattern + rb"(?=\s*+(?:~|\Z))", re.DOTALL)


def _decode(raw: bytes) -> str:
    return unquote(raw.decode(errors="backslashreplace"))


def _binary_tag(item: Item, order: str) -> bytes:
    if item.tag not in _TAGS or item.tag == "DIAGC":
        return f"<{item.tag}>".encode()
    form = f"{order}{len(item.integers)}{'I' if item.tag == 'NUMMIXES' else 'H'}"
    return b":" + bytes([_TAGS.index(item.tag)]) + struct.pack(form, *item.integers)


def format_macros(macros: Macros, byte_order: str | None) -> Iterator[bytes]:
    """Each definition, as text or, given a `byte_order` of "<" or ">", in binary."""
    binary = byte_order is not None
    form = b"~o\n%s" if macros.kind == "o" else b"~%s %%s" % macros.kind.encode() + b"\n" * (not binary)
    sources: list[int | slice] = []
    references = floats = 0
    for item in macros.layout:
        if item.tag[0] == "~":
            form += item.tag.encode() + b" %s" + b"\n" * (not binary)
            sources.append(references)
            references += 1
            continue
        if byte_order:
            form += _binary_tag(item, byte_order).replace(b"%", b"%%") + b"%s" * bool(item.floats)
        else:
            form += " ".join([f"<{item.tag}>", *map(str, item.integers)]).encode()
            row = item.integers[0] if item.tag in _VECTORS else 1
            form += b"\n" * (item.tag in _VECTORS and row > 0) + b"\n" * (not item.floats)
            form += (b" %e" * row + b"\n") * (item.floats // max(row, 1))
        if item.floats:
            sources.append(
                slice(floats * (4 if binary else 1), (floats + item.floats) * (4 if binary else 1))
            )
            floats += item.floats
    quoted = {name: quote(name).encode() for name in set(macros.references.flat)}
    values = macros.values.astype(f"{byte_order or '='}f4", copy=False)
    for name, numbers, referred in zip(macros.names, values, macros.references.tolist(), strict=True):
        fields: list = [quote(name).encode() if name else b""]
        content = numbers.tobytes() if binary else numbers.tolist()
        for source in sources:
            if isinstance(source, int):
                fields.append(quoted[referred[source]])
            elif binary:
                fields.append(content[source])
            else:
                fields.extend(content[source])
        yield form % tuple(fields)
