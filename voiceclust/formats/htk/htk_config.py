"""HTK's configuration files, as far as they bear on what HHEd's clustering gives."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from voiceclust.errors import VoiceclustError
from voiceclust.formats.files import StrPath, read_text
from voiceclust.formats.htk import NeedsRealHhed
from voiceclust.formats.htk.htk_text import WORD, unquote

_MOST_NESTED_INCLUDES = 15
_INCLUDE = re.compile(rf"\s*#\s*include\s+({WORD.pattern})")
_SETTING = re.compile(rf"\s*+(?:(\w++)\s*+:\s*+)?(\w++)\s*+=\s*+({WORD.pattern}|)")
_NUMBER = re.compile(r"\+?([0-9]{1,12}\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]{1,2})?")
_TRUTHS = {"T": True, "TRUE": True, "F": False, "FALSE": False}


@dataclass(frozen=True)
class HhedConfig:
    """The settings that are obeyed, with HHEd's defaults. `_OBEYED` has their names in HTK."""

    apply_mdl: bool = False
    mdl_factor: float = 1.0
    merge_leaves: bool = True
    min_leaf_occupancy: float = 0.0
    apply_variance_floors: bool = True
    min_variance: float = 1e-6  # the floor of a stream that has no varFloor macro
    ignore_stream_weights: bool = False
    name_trees_by_pattern: bool = False
    single_tree: bool = False  # a tree serves the models of all phones
    allow_unlisted_models: bool = True
    save_binary: bool = False
    natural_write_order: bool = False


# Each key is the module of HTK that reads a setting, and the setting's name there.
_OBEYED = {
    ("HHED", "APPLYMDL"): "apply_mdl",
    ("HHED", "MDLFACTOR"): "mdl_factor",
    ("HHED", "TREEMERGE"): "merge_leaves",
    ("HHED", "MINLEAFOCC"): "min_leaf_occupancy",
    ("HHED", "APPLYVFLOOR"): "apply_variance_floors",
    ("HHED", "MINVAR"): "min_variance",
    ("HHED", "IGNORESTRW"): "ignore_stream_weights",
    ("HHED", "USEPATTERN"): "name_trees_by_pattern",
    ("HHED", "SINGLETREE"): "single_tree",
    ("HMODEL", "ALLOWOTHERHMMS"): "allow_unlisted_models",
    ("HMODEL", "SAVEBINARY"): "save_binary",
    ("HSHELL", "NATURALWRITEORDER"): "natural_write_order",
}
# These would change the result too. Each is refused unless it has this value, which is HHEd's default.
_REFUSED = {
    ("HHED", "USELEAFSTATS"): True,
    ("HHED", "USEMODELNAME"): True,
    ("HMODEL", "REORDERCOMPS"): False,
    ("HMODEL", "HMMSETKIND"): None,
    ("HSHELL", "HMMDEFFILTER"): None,
    ("HSHELL", "HMMDEFOFILTER"): None,
    ("HSHELL", "HMMLISTFILTER"): None,
    ("HSHELL", "HMMLISTOFILTER"): None,
}


class _Setting(NamedTuple):
    module: str  # "" for all of them
    name: str
    value: str
    path: StrPath
    line: int


def read_hhed_config(paths: Sequence[StrPath]) -> HhedConfig:
    """The settings of the file that $HCONFIG names, and then of `paths`.

    As in HTK, a later value wins, but one for a named module wins over one for all.
    """
    if default := os.environ.get("HCONFIG"):
        paths = [default, *paths]
    last = {(each.module, each.name): each for path in paths for each in _settings(path)}
    for (module, name), usual in _REFUSED.items():
        setting = last.get((module, name)) or last.get(("", name))
        if setting and (usual is None or _truth(setting) != usual):
            raise NeedsRealHhed(f"{name} = {setting.value} is not supported", setting.path, setting.line)
    values: dict[str, Any] = {}
    for (module, name), attribute in _OBEYED.items():
        if setting := last.get((module, name)) or last.get(("", name)):
            is_switch = isinstance(getattr(HhedConfig, attribute), bool)
            values[attribute] = _truth(setting) if is_switch else _number(setting)
    return HhedConfig(**values)


def _settings(path: StrPath, depth: int = 0) -> Iterator[_Setting]:
    for line, text in enumerate(read_text(path, errors="replace").split("\n"), 1):
        if include := _INCLUDE.match(text):
            if depth == _MOST_NESTED_INCLUDES:
                raise VoiceclustError("#include is nested too deep; does a file include itself?", path, line)
            name = unquote(include[1])
            # HTK looks beside the including file only for a name without a folder.
            yield from _settings(name if "/" in name else Path(path).parent / name, depth + 1)
        elif (text := text.partition("#")[0]).strip():
            if not (match := _SETTING.match(text)):
                raise VoiceclustError("expected NAME = VALUE", path, line)
            module, name, value = match.groups("")
            yield _Setting(module.upper(), name.upper(), unquote(value), path, line)
            if _SETTING.match(text, match.end()):
                raise VoiceclustError("has two settings; give each a line", path, line)


def _truth(setting: _Setting) -> bool:
    if setting.value.upper() not in _TRUTHS:
        raise VoiceclustError(f"{setting.name} is T or F, not {setting.value!r}", setting.path, setting.line)
    return _TRUTHS[setting.value.upper()]


def _number(setting: _Setting) -> float:
    if not _NUMBER.fullmatch(setting.value):
        cause = f"{setting.name} is a number from 0 up, not {setting.value!r}"
        raise VoiceclustError(cause, setting.path, setting.line)
    return float(setting.value)
