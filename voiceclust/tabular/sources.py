"""The three kinds of table file, behind one face: C4.5's, wagon's, and CSV or TSV with a header."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import numpy as np

from voiceclust.errors import VoiceclustError
from voiceclust.formats.files import StrPath
from voiceclust.formats.tables.c45_files import Attribute, Names, read_cases, read_names
from voiceclust.trees.table import Column, Table

SHEET_SUFFIXES = (".csv", ".tsv", ".tab")
_WORKBOOK_SUFFIXES = (".xlsx", ".xls", ".ods", ".numbers")

# For each wanted column: whether it must be numbers (True) or text (False), or None for as it is.
Wanted = Mapping[str, bool | None]
Purpose = Literal["training", "test", "new"]


@dataclass
class Source:
    """An open table. `kinds` has every column: feature, ignore, count, cluster, vector or trajectory."""

    path: Path
    kinds: dict[str, str]
    target: str  # unless the user names another
    layout: dict[str, Any]
    warnings: list[str] = field(default_factory=list)
    literal: Collection[str] = ()  # a sheet's columns in which ? is a value
    lines: Any = None  # of the rows, once they are read, if the format leaves checks to its reader's caller

    def read(self, wanted: Wanted, purpose: Purpose) -> Table:
        raise NotImplementedError


class _C45Source(Source):
    def __init__(self, path: Path, names: Names):
        kinds = {item.name: "ignore" if item.kind == "ignore" else "feature" for item in names.attributes}
        layout = {"format": "c45", "classes": names.classes, "attributes": names.attributes}
        super().__init__(path, kinds | {names.target: "feature"}, names.target, layout)
        self._names = names

    def read(self, wanted: Wanted, purpose: Purpose) -> Table:
        def as_wanted(item: Attribute) -> Attribute:
            if item.name not in wanted:
                return Attribute(item.name, "ignore")
            if item.kind == "ignore":
                return Attribute(item.name, "continuous" if wanted[item.name] else "discrete")
            return item if purpose == "training" else item._replace(limit=0)

        names = Names(self._names.classes, tuple(map(as_wanted, self._names.attributes)))
        return read_cases(self.path, names, needs_class=purpose != "new" and names.target in wanted)


class _WagonSource(Source):
    def __init__(self, path: Path, description: list[Any]):
        kinds: dict[str, str] = {}
        for name, kind, _ in description:
            if kinds.get(name, "ignore") == "ignore":
                kinds[name] = "feature" if kind in ("class", "float", "binary", "ols") else kind
        super().__init__(path, kinds, description[0][0], {"format": "wagon", "fields": description})
        self._description = description

    def read(self, wanted: Wanted, purpose: Purpose) -> Table:
        from voiceclust.formats.tables.wagon_description import Described
        from voiceclust.formats.tables.wagon_table import read_rows

        def as_wanted(name: str, kind: str, values: Collection[str]) -> Described:
            if name in wanted and self.kinds[name] == "ignore":
                is_float = wanted[name] or Described(name, kind, tuple(values)).unignored().kind == "float"
                return Described(name, "float" if is_float else "class")
            return Described(name, kind if name in wanted else "ignore", tuple(values))

        read = read_rows(self.path, [as_wanted(*item) for item in self._description])
        self.warnings, self.lines = read.warnings, read.lines
        return Table(map(_as_written, read.table.columns), len(read.table))


def _as_written(column: Column) -> Column:
    """wagon's single-precision 0.7 as the 0.7 of the other formats, so that one tree can read them all."""
    if column.data.dtype != np.float32:
        return column
    if np.array_equal(column.data, np.floor(column.data)):
        return Column(column.field, column.data.astype(np.float64))
    levels, places = column.ranks
    return Column(column.field, levels.astype(str).astype(np.float64)[places])


class _SheetSource(Source):
    def __init__(self, path: Path, unknown: Collection[str] | None):
        from voiceclust.formats.tables.delimited import read_delimited
        from voiceclust.formats.tables.sheet_columns import require_header, symbol_columns

        self._sheet = sheet = read_delimited(path)
        require_header(sheet, path)
        # A first column without a name numbers the rows.
        kinds = {name: "feature" if name not in ("", "Unnamed: 0") else "ignore" for name in sheet.header}
        layout = {"format": "sheet", "unknown": ["?"] if unknown is None else list(unknown)}
        super().__init__(path, kinds, sheet.header[-1], layout)
        self.lines, self.literal = sheet.lines, symbol_columns(sheet) if unknown is None else ()

    def read(self, wanted: Wanted, purpose: Purpose) -> Table:
        from voiceclust.formats.tables.sheet_columns import typed_columns

        table = typed_columns(
            self._sheet, self.path, wanted, unknown=self.layout["unknown"], literal=self.literal
        )
        return Table(table.columns, len(self.lines))


def data_path(table: StrPath, usual: str = ".data") -> Path:
    """The file that a user means by a file's name, or by a stem to which the suffix `usual` belongs."""
    path = Path(table)
    if path.suffix.lower() in _WORKBOOK_SUFFIXES:
        raise VoiceclustError("is a workbook; save the sheet as CSV", path)
    if path.suffix in (".names", ".desc") and path.is_file():
        return path.with_suffix(usual)
    if not path.is_file():
        for suffix in (usual, ".data", *SHEET_SUFFIXES):
            if (whole := Path(f"{path}{suffix}")).is_file():
                return whole
        if not path.exists() or path.is_dir():
            raise VoiceclustError(f"there is no such file, nor {path.name}{usual} or {path.name}.csv", path)
    return path


def table_files(*tables: StrPath | None) -> list[Path]:
    """Every file that reading these tables may open, so that no output takes the place of one."""
    paths = [data_path(table) for table in tables if table is not None]
    return [*paths, *(path.with_suffix(suffix) for path in paths for suffix in (".names", ".desc"))]


def open_source(
    path: Path,
    *,
    desc: StrPath | None = None,
    unknown: Collection[str] | None = None,
    layout: Mapping[str, Any] = {},
) -> Source:
    """`desc` is a .names file or a wagon description. Without one, the file is laid out as `layout` says, or
    as the .names or .desc file beside it does, or else it has a header."""
    if desc is None and path.suffix.lower() not in SHEET_SUFFIXES:
        if layout.get("format") == "c45":
            attributes = [Attribute(n, k, tuple(values), most) for n, k, values, most in layout["attributes"]]
            return _C45Source(path, Names(tuple(layout["classes"]), tuple(attributes)))
        if layout.get("format") == "wagon":
            return _WagonSource(path, layout["fields"])
        desc = next(filter(Path.is_file, (path.with_suffix(".names"), path.with_suffix(".desc"))), None)
        if desc is None and path.suffix in (".data", ".feats"):
            cause = (
                f"has no {path.stem}.names or {path.stem}.desc beside it; name its description with --desc"
            )
            raise VoiceclustError(cause + ", or call it .csv if it has a header", path)
    if desc is None:
        return _SheetSource(path, layout.get("unknown", unknown))
    if Path(desc).suffix.lower() == ".names":
        return _C45Source(path, read_names(desc))
    from voiceclust.formats.tables.wagon_description import read_description

    return _WagonSource(path, read_description(desc))
