"""The user's tables of features: one with a row an utterance, and one of phone classes."""

import os
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from voiceclust.corpus.faults import some_of
from voiceclust.corpus.features.user_values import Value, check_feature_name
from voiceclust.corpus.utterance_lists import MAX_LIST_BYTES, NAME_HEADING, spellings
from voiceclust.errors import VoiceclustError
from voiceclust.formats.files import StrPath, read_text
from voiceclust.formats.tables.delimited import read_delimited
from voiceclust.speech.phoneset import UNALIGNED, PhoneSet
from voiceclust.speech.phoneset.choice import LEARNED, UNKNOWN

_UNKNOWN_CELLS = ("", "?", "na", "n/a", "nan", "null")
_NUMBER = re.compile(r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")
_CLASS_ROW = re.compile(r"([^\s:=,;]+)\s*[:=]?(.*)")

PhoneClasses = Mapping[str, str | Iterable[str]]


def read_utterance_features(path: StrPath, names: Sequence[str]) -> dict[str, dict[str, Value]]:
    """Each column's values by utterance. Rows for other utterances than `names` are passed over."""
    sheet, known = read_delimited(path, pad_short_rows=True), set(names)
    rows = sheet.rows

    def utterance_in(cell: str) -> str | None:
        options = (option.replace("/", "_") for option in spellings(cell))
        return next((option for option in options if option in known), None)

    def likeness(column: int) -> tuple[int, bool]:
        named = {utterance_in(row[column]) for row in rows} - {None}
        return len(named), bool(NAME_HEADING.fullmatch(sheet.header[column]))

    name_column = max(range(len(sheet.header)), key=likeness)
    if utterance_in(sheet.header[name_column]):
        raise VoiceclustError("needs a header that names its columns", path, sheet.header_line)
    if not likeness(name_column)[0]:
        raise VoiceclustError(f"has no column of utterances' names, such as {some_of(names, 2)}", path)
    row_of: dict[str, list[str]] = {}
    for line, row in zip(sheet.lines, rows, strict=True):
        if (name := utterance_in(row[name_column])) and row_of.setdefault(name, row) != row:
            raise VoiceclustError(f"{name!r} has an earlier row with other values", path, line)
    features = {}
    for column, heading in enumerate(sheet.header):
        if column != name_column and heading:
            values = _values([row[column] for row in row_of.values()])
            features[_feature_name(heading, path, sheet.header_line)] = {
                name: values[row[column]] for name, row in row_of.items()
            }
    if not features:
        raise VoiceclustError("has no column besides the names", path)
    return features


def _feature_name(heading: str, path: StrPath, line: int) -> str:
    name = re.sub(r"[^\w-]+", "_", heading).strip("_").lower()
    try:
        check_feature_name(name)
    except VoiceclustError as error:
        raise VoiceclustError(str(error), path, line) from None
    return name


def _values(cells: list[str]) -> dict[str, Value]:
    """What each cell means: a number, if all known cells are numbers."""
    known = {cell for cell in cells if cell.lower() not in _UNKNOWN_CELLS}
    meanings: dict[str, Value] = dict.fromkeys(cells)
    numbers = {cell: unicodedata.normalize("NFKC", cell).replace(",", ".") for cell in known}
    if all(map(_NUMBER.fullmatch, numbers.values())):
        return meanings | {cell: float(number) for cell, number in numbers.items()}
    return meanings | {cell: cell for cell in known}


def with_phone_classes(phoneset: PhoneSet, classes: PhoneClasses | StrPath, spoken: set[str]) -> PhoneSet:
    """The set with a feature, + or -, for each class.

    Args:
        phoneset: the corpus's.
        classes: each class's phones, or a file with a row such as `sibilant: s z sh zh` for each.
        spoken: the corpus's phones, some of which `phoneset` may not list.
    """
    path = classes if isinstance(classes, str | os.PathLike) else None
    members_of = _read_classes(classes) if isinstance(classes, str | os.PathLike) else classes
    phones = dict.fromkeys([*phoneset.phones, *sorted(spoken - {UNALIGNED})])
    rows = {phone: [phoneset.value(phone, feature) for feature in phoneset.features] for phone in phones}
    lists_all_phones = phoneset.name not in (LEARNED, UNKNOWN.name)  # else only those that were heard
    for name, labels in members_of.items():
        if not re.fullmatch(r"\w+", name) or name in phoneset.features:
            cause = (
                f"a class needs a name of letters and digits that the phone set does not use, unlike {name!r}"
            )
            raise VoiceclustError(cause, path)
        members = {
            phoneset.read(label)[0] for label in (labels.split() if isinstance(labels, str) else labels)
        }
        strange = sorted(phone for phone in members if phone not in rows and not phoneset.describes(phone))
        if strange and (lists_all_phones or len(strange) == len(members)):
            raise VoiceclustError(f"the class {name!r} has phones that are unknown: {some_of(strange)}", path)
        if not members:
            raise VoiceclustError(f"the class {name!r} has no phones", path)
        for phone, row in rows.items():
            row.append("+" if phone in members else "-")
    return replace(
        phoneset,
        features=(*phoneset.features, *members_of),
        phones={phone: tuple(row) for phone, row in rows.items()},
        in_festival=False,
    )


def _read_classes(path: StrPath) -> dict[str, list[str]]:
    classes: dict[str, list[str]] = {}
    for line in read_text(path, limit=MAX_LIST_BYTES).split("\n"):
        if not line.lstrip().startswith("#") and (row := _CLASS_ROW.fullmatch(line.strip())):
            classes.setdefault(row[1], []).extend(re.findall(r"[^\s,;]+", row[2]))
    if not classes:
        raise VoiceclustError("lists no classes; each row is a name and its phones", path)
    return classes
