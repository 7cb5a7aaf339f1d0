"""The training and test rows of a wagon run, in one table."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from voiceclust.errors import VoiceclustError, suggestion
from voiceclust.formats.festival import sexpr
from voiceclust.formats.files import StrPath
from voiceclust.formats.tables.tokens import as_text, read_plain
from voiceclust.formats.tables.wagon_description import Described, read_description
from voiceclust.formats.tables.wagon_table import WagonTable, read_rows
from voiceclust.trees.table import Column, Field, Table

# Festvox passes this name to -ignore whether or not the voice has such a field.
_IGNORED_BY_CLUSTERGEN = "R:mcep_link.parent.lisp_duration"


class Dataset(NamedTuple):
    """The first `trained` rows are for training; any others are for testing."""

    features: Table
    target: Column
    kind: str
    weights: np.ndarray | None
    trained: int
    sources: list[WagonTable]
    width: int  # the number of fields in the files

    def indices(self, count: int, path: StrPath) -> np.ndarray:
        """The target's numbers, each of which must name one of the `count` rows of the file `path`."""
        for source in self.sources:
            source.check_indices(self.target.field.name, count, path)
        return self.target.data.astype(np.intp)


def field_number(description: Sequence[Described], name: str, option: str, path: StrPath) -> int:
    names = [field.name for field in description]
    if name not in names:
        raise VoiceclustError(f"{option}: there is no field {name!r}{suggestion(name, names)}", path)
    return names.index(name)


def ignore_file(ignore: StrPath | Sequence[str]) -> str | None:
    """The file that -ignore names, unless it lists the fields itself."""
    text = "" if isinstance(ignore, list | tuple) else str(ignore).strip()
    return text if text and not text.startswith(("(", "'(")) else None


def ignored_names(ignore: StrPath | Sequence[str]) -> list[str]:
    """From a sequence of names, a bracketed list in a string, or a file of names with or without brackets."""
    if isinstance(ignore, list | tuple):
        return list(ignore)
    if (path := ignore_file(ignore)) is None:
        forms = sexpr.parse(str(ignore), "-ignore")
    elif Path(path).exists():
        forms = sexpr.parse(as_text(read_plain(path, keep_bytes=True)), path)
    else:
        raise VoiceclustError(
            f"-ignore takes a file or a list such as '(name ...)', and there is no file {path}"
        )
    names = [name for form in forms for name in (form if isinstance(form, list) else [form])]
    if not all(isinstance(name, str) for name in names):
        raise VoiceclustError("-ignore takes a list of names, not a list of lists")
    return [str(name) for name in names if name != "nil"]


def load_dataset(
    desc: StrPath,
    data: StrPath,
    test: StrPath | None,
    predictee: str | None,
    ignore: StrPath | Sequence[str],
    count_field: str | None,
) -> Dataset:
    description = _roles(read_description(desc, keep_bytes=True), desc, predictee, ignore, count_field)
    target = predictee or description[0].name
    sources = [read_rows(data, description, keep_bytes=True)]
    table, kinds = sources[0].table, sources[0].kinds
    trained, counts = len(table), sources[0].names("count")
    if test is not None:
        # The values that training added keep their codes.
        sources.append(read_rows(test, [_extended(field, table) for field in description], keep_bytes=True))
        table = Table(
            Column(late.field, np.concatenate([early.data, late.data]))
            for early, late in zip(table.columns, sources[1].table.columns, strict=True)
        )
    for source in sources if counts else ():
        if not source.table[counts[0]].data.any():
            raise VoiceclustError(f"field {counts[0]!r}: every count is 0", source.path)
    weights = None
    if counts:  # a row that counts for nothing is as good as absent
        counted = table[counts[0]].data > 0
        table, trained = table.take(counted), int(counted[:trained].sum())
        weights = table[counts[0]].data.astype(np.float64)
    features = [
        _as_class(column) if kinds[column.field.name] == "binary" else column
        for column in table.columns
        if column.field.name != target and kinds[column.field.name] in ("class", "float", "binary")
    ]
    features_table = Table(features, len(table))
    return Dataset(features_table, table[target], kinds[target], weights, trained, sources, len(description))


def _roles(
    description: list[Described],
    path: StrPath,
    predictee: str | None,
    ignore: StrPath | Sequence[str],
    count_field: str | None,
) -> list[Described]:
    """The description as the options change it."""
    ignored = ignored_names(ignore)
    for name in ignored:
        if name != _IGNORED_BY_CLUSTERGEN:
            field_number(description, name, "-ignore", path)
    target = field_number(description, predictee, "-predictee", path) if predictee else 0
    counts = [number for number, field in enumerate(description) if field.kind == "count"]
    if count_field:
        counts = [field_number(description, count_field, "-count_field", path)]
    if len(counts) > 1:
        raise VoiceclustError("several fields are of type count; choose one with -count_field", path)

    def kind(number: int, field: Described) -> str:
        if number in counts:
            return "count"
        is_copy = number != target and field.name == description[target].name
        return "ignore" if field.name in ignored or field.kind == "count" or is_copy else field.kind

    description = [field._replace(kind=kind(number, field)) for number, field in enumerate(description)]
    name, role, _ = description[target]
    if role in ("ignore", "count"):
        role = "ignored" if role == "ignore" else "the count"
        raise VoiceclustError(f"field {name!r} is to be predicted, but is {role}; see -predictee", path)
    return description


def _extended(field: Described, table: Table) -> Described:
    return (
        field._replace(values=table[field.name].field.values or field.values)
        if field.kind == "class"
        else field
    )


def _as_class(column: Column) -> Column:
    """A binary field is asked `is 1`, which every consumer can run."""
    return Column(Field(column.field.name, ("1", "0")), (column.data == 0).view(np.int8))
