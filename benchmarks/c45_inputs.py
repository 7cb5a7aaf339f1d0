"""Writing a table as C4.5's files."""

import re
from pathlib import Path

import numpy as np


def _escaped(text):
    return re.sub(r"[,:.|?\\]", r"\\\g<0>", text)


def write_c45(table, target, stem):
    """Write STEM.names and STEM.data. The column `target` holds the classes."""
    columns = [*(column for column in table.columns if column.field.name != target), table[target]]
    attributes, cells = [], []
    for column in columns:
        if column.field.values is None:
            levels, places = column.ranks
            words, kind = [repr(level).removesuffix(".0") for level in levels.tolist()], "continuous"
        else:
            words, places = list(map(_escaped, column.field.values)), column.data
            kind = ", ".join(words) if len(words) > 1 else "discrete 1"
        attributes.append(f"{_escaped(column.field.name)}: {kind}")
        cells.append(np.array([*words, "?"], object)[places].tolist())
    classes = ", ".join(map(_escaped, table[target].field.values))
    Path(stem).parent.mkdir(parents=True, exist_ok=True)
    Path(f"{stem}.names").write_text(".\n".join([classes, *attributes[:-1], ""]), "utf-8")
    Path(f"{stem}.data").write_text(
        "".join(",".join(row) + "\n" for row in zip(*cells, strict=True)), "utf-8"
    )
