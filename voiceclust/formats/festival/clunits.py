"""The files of Festival's clunits module: selection trees, catalogue and settings."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from voiceclust.formats.festival import sexpr


class CatalogueEntry(NamedTuple):
    """Festival takes adjacent entries for neighbours if they share their file and a boundary."""

    name: str  # type_number
    file: str
    start: float  # seconds
    end: float


def format_catalogue(name: str, entries: Sequence[CatalogueEntry]) -> str:
    header = f"EST_File index\nDataType ascii\nNumEntries {len(entries)}\nIndexName {name}\nEST_Header_End\n"
    return header + "".join(
        f"{unit} {file} {start:.6f} {(start + end) / 2:.6f} {end:.6f}\n" for unit, file, start, end in entries
    )


def format_leaf(numbers: Iterable[int], costs: Iterable[float]) -> str:
    """Festival squares each member's difference from the leaf's own number, which is 0 here."""
    members = " ".join(f"({number} {cost**0.5:.3g})" for number, cost in zip(numbers, costs, strict=True))
    return f"(({members}) 0)"


def format_params(params: Mapping[str, object]) -> str:
    return "".join(f"({name} {value})\n" for name, value in params.items())


def index_texts(name: str, trees: Mapping[str, str], entries: Sequence[CatalogueEntry]) -> dict[str, str]:
    """The trees and the catalogue, by their paths in a Festvox folder."""
    body = "".join(f"({sexpr.atom(type_)}\n{tree})\n" for type_, tree in trees.items())
    return {
        f"festival/trees/{name}.tree": f"(set! clunits_selection_trees '(\n{body}))\n",
        f"festival/clunits/{name}.catalogue": format_catalogue(name, entries),
    }
