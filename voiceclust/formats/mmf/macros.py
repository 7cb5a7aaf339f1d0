"""The macros of a master macro file, as the reader and the writer both see them.

A recipe's file holds tens of thousands of macros that differ only in their names and numbers. What they have in
common is their layout, a list of tags. Macros of one layout are handled together, as the rows of arrays.
"""

import struct
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

# A binary tag is a colon and its place in this list.
TAGS = (
    "BEGINHMM", "USE", "ENDHMM", "NUMMIXES", "NUMSTATES", "STREAMINFO", "VECSIZE", "MSDINFO", "NULLD",
    "POISSOND", "GAMMAD", "RELD", "GEND", "DIAGC", "FULLC", "XFORMC", "STATE", "TMIX", "MIXTURE", "STREAM",
    "SWEIGHTS", "MEAN", "VARIANCE", "INVCOVAR", "XFORM", "GCONST", "DURATION", "INVDIAGC", "TRANSP",
)  # fmt: skip
VECTOR_TAGS = ("SWEIGHTS", "MEAN", "VARIANCE", "TRANSP")  # a size, then that many floats or rows of them
FLOAT_BYTES = 4


class Item(NamedTuple):
    """A tag with its integers and its count of floats, or a reference, whose tag is like "~t"."""

    tag: str
    integers: tuple[int, ...] = ()
    floats: int = 0

    @property
    def is_reference(self) -> bool:
        return self.tag.startswith("~")

    def in_binary(self, byte_order: str) -> bytes:
        """The tag and its integers, without its floats."""
        if self.tag not in TAGS or self.tag == "DIAGC":
            return f"<{self.tag}>".encode()
        form = f"{byte_order}{len(self.integers)}{'I' if self.tag == 'NUMMIXES' else 'H'}"
        return b":" + bytes([TAGS.index(self.tag)]) + struct.pack(form, *self.integers)


@dataclass(eq=False)
class Macros:
    """Definitions of one kind and one layout."""

    kind: str  # the letter after ~
    layout: tuple[Item, ...]
    names: Sequence[str]
    values: np.ndarray  # (macros, floats of the layout)
    references: Sequence[Sequence[str]] = ()  # for each reference of the layout, the name in each macro
    places: Sequence[int] = ()  # the byte at which each starts in its file
