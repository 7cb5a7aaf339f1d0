"""wagon's description files: the name and the type of each field of a table."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from voiceclust.errors import VoiceclustError
from voiceclust.formats.festival import sexpr
from voiceclust.formats.files import StrPath
from voiceclust.formats.tables.tokens import lossless_text, read_plain

OTHER = "_other_"
INDEX_KINDS = ("cluster", "vector", "trajectory")
_OVERRIDING = ("ignore", "count")  # as a field's first word, these decide its type whatever follows
_KINDS = {kind: kind for kind in ("float", "binary", "ols", *INDEX_KINDS, *_OVERRIDING)} | {
    "int": "float",
    "matrix": "ignore",
}
_BARE = re.compile(r"""(?!nil$|[-+]?[0-9.])[^\0- ()"';`,\\]+""")


class WagonField(NamedTuple):
    """`kind` is class, float, binary, ols, cluster, vector, trajectory, count or ignore."""

    name: str
    kind: str
    values: tuple[str, ...] = ()  # a class's values, or the words after `ignore`

    def unignored(self) -> "WagonField":
        """How to read this field if it is wanted after all: as the words after `ignore` say."""
        if self.kind != "ignore":
            return self
        if len(self.values) > 1:
            return self._replace(kind="class")
        return WagonField(self.name, "float" if self.values in (("float",), ("int",)) else "class")


def read_description(path: StrPath, *, keep_bytes: bool = False) -> list[WagonField]:
    text = lossless_text(read_plain(path, keep_bytes=keep_bytes))
    top = sexpr.parse(text, path)
    if len(top) != 1 or not isinstance(top[0], sexpr.Form) or not top[0]:
        cause = "a description is one list of fields, such as ((duration float) (name a b))"
        raise VoiceclustError(cause, path)
    fields = []
    for number, form in enumerate(top[0], 1):
        is_form = isinstance(form, sexpr.Form)
        if not is_form or len(form) < 2 or not all(isinstance(word, str) for word in form):
            cause = f'field {number} is not a name with a type or values; quote a value such as "("'
            raise VoiceclustError(cause, path, sexpr.line_of(form if is_form else top[0], text))
        name, first, *rest = map(str, form)
        if first in _OVERRIDING:
            fields.append(WagonField(name, first, tuple(dict.fromkeys(rest))))
        elif not rest and first.lower() in _KINDS:
            fields.append(WagonField(name, _KINDS[first.lower()]))
        else:
            fields.append(WagonField(name, "class", tuple(dict.fromkeys([first, *rest]))))
    return fields


def format_description(fields: Iterable[WagonField]) -> str:
    """One word a line, with `( name` unindented: Festvox's scripts edit this layout."""
    lines = ["("]
    for name, kind, values in fields:
        words = map(format_word, _listable(values)) if kind == "class" else [kind]
        lines += [f"( {format_word(name)}", *words, ")"]
    return "\n".join([*lines, ")\n"])


def format_word(word: str) -> str:
    """A name or a value, bare wherever Festival reads that back: scripts match the text that wagon writes."""
    return word if _BARE.fullmatch(word) else sexpr.atom(word)


def _listable(values: Sequence[str]) -> list[str]:
    """wagon takes a lone value, or a first one such as `ignore`, for a type."""
    listed = list(values)
    spare = (value for value in ("0", "1", "2") if value not in listed)
    while len(listed) < 2 or all(value in _OVERRIDING for value in listed):
        listed.append(next(spare))
    first = next(value for value in listed if value not in _OVERRIDING)
    return [first, *(value for value in listed if value != first)]
