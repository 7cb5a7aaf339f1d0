"""Macros to the bytes of a master macro file, text or binary."""

from collections.abc import Iterator
from itertools import repeat

import numpy as np

from voiceclust.formats.htk.htk_text import quote
from voiceclust.formats.mmf.macros import FLOAT_BYTES, VECTOR_TAGS, Item, Macros


def format_macros(macros: Macros, byte_order: str | None) -> Iterator[bytes]:
    """Each definition, as text or, given a `byte_order` of "<" or ">", in binary."""
    line_end = b"" if byte_order else b"\n"
    # One form serves all the macros. It has a %s for each of `columns`, which have an entry a macro.
    columns: list[list[bytes]] = []
    if macros.kind == "o":
        form = b"~o\n"
    else:
        form = f"~{macros.kind} %s".encode() + line_end
        columns.append([quote(name).encode() for name in macros.names])
    references, first_float = iter(macros.references), 0
    for item in macros.layout:
        if item.is_reference:
            names = next(references)
            quoted = {name: quote(name).encode() for name in set(names)}
            form += f"{item.tag} %s".encode() + line_end
            columns.append([quoted[name] for name in names])
            continue
        form += item.in_binary(byte_order).replace(b"%", b"%%") if byte_order else _text_tag(item)
        if item.floats:
            values = macros.values[:, first_float : first_float + item.floats]
            first_float += item.floats
            form += b"%s"
            columns.append(_binary_floats(values, byte_order) if byte_order else _text_floats(values, item))
    rows = zip(*columns, strict=True) if columns else repeat((), len(macros.names))
    return (form % row for row in rows)


def _text_tag(item: Item) -> bytes:
    tag = " ".join([f"<{item.tag}>", *map(str, item.integers)]).encode()
    has_float_beside_it = item.floats and item.tag not in VECTOR_TAGS
    return tag if has_float_beside_it else tag + b"\n"


def _text_floats(values: np.ndarray, item: Item) -> list[bytes]:
    per_line = item.integers[0] if item.tag in VECTOR_TAGS else 1
    form = (b" %e" * per_line + b"\n") * (item.floats // per_line)
    return [form % tuple(row) for row in values.astype(np.float32).tolist()]


def _binary_floats(values: np.ndarray, byte_order: str) -> list[bytes]:
    packed = np.ascontiguousarray(values, f"{byte_order}f4")
    return packed.view(f"V{FLOAT_BYTES * values.shape[1]}").ravel().tolist()  # a row as one run of bytes
