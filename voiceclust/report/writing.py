"""Writing a model's page, text or graph."""

from pathlib import Path
from typing import Any, NamedTuple

from voiceclust.errors import VoiceclustError
from voiceclust.formats.files import StrPath, atomic_output, check_writable
from voiceclust.report.opening import as_subject, is_path
from voiceclust.report.text import tree_graphviz, tree_text

_PAGES = (".html", ".htm")
_TEXTS = {".txt": tree_text, ".dot": tree_graphviz, ".gv": tree_graphviz}


class Written(NamedTuple):
    path: Path
    warnings: tuple[str, ...] = ()


def write_report(
    model: Any,
    output: StrPath,
    *,
    audio: StrPath | None = None,
    sound: bool = True,
    tree: str | None = None,
    depth: int | None = None,
    raw: bool = False,
) -> Written:
    """Write a page (.html), indented text (.txt) or Graphviz (.dot or .gv), as `output` ends.

    `model` is a file or anything that `show` takes. A voice's page holds some of its recordings, unless
    `sound` is false; `audio` is its corpus's folder, if that has moved. A page has every tree, and opens
    at `tree`. The other options are as for `tree_text`.
    """
    suffix = Path(output).suffix.lower()
    check_writable(output, [model] if is_path(model) else [])
    warnings: tuple[str, ...] = ()
    if suffix in _TEXTS:
        text = _TEXTS[suffix](model, tree=tree, depth=depth, raw=raw)
    elif suffix not in _PAGES:
        raise VoiceclustError(
            "must end in .html for a page, .txt for text, or .dot or .gv for Graphviz", output
        )
    elif depth is not None:
        raise VoiceclustError("a page holds whole trees; a depth is for text and Graphviz")
    else:
        from voiceclust.report.page import page

        subject = as_subject(model)
        title = Path(model).name if is_path(model) else Path(output).stem
        text, warnings = page(subject, title, tree=tree, raw=raw, audio=audio, sound=sound)
    with atomic_output(output) as stream:
        stream.write(text.encode(errors="replace"))  # a file's name need not be text
    return Written(Path(output), warnings)
