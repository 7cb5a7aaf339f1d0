"""Trees as indented text and as Graphviz."""

import textwrap
from collections.abc import Iterator
from typing import Any

from voiceclust.errors import VoiceclustError
from voiceclust.report.opening import as_subject
from voiceclust.report.outline import Asked, Outline, counted

_DEEPEST_INDENT = 60  # beyond it, a chain's text would grow with the square of its length
_BOX_WIDTH, _BOX_LINES = 32, 8


def check_depth(depth: int | None) -> None:
    if depth is not None and depth < 1:
        raise VoiceclustError(f"the depth must be at least 1, not {depth}")


def _printable(text: str) -> str:
    """A line break or a terminal's escape in a label is shown, not obeyed."""
    return text if text.isprintable() else "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def tree_text(model: Any, *, tree: str | None = None, depth: int | None = None, raw: bool = False) -> str:
    """A model's trees, or the one named `tree`, with a line for each node down to `depth` questions.

    `model` is a file or anything that `show` takes. With `raw`, questions are in Festival's or HTS's form.
    """
    check_depth(depth)
    return "\n".join(outline_text(outline, depth, raw) for outline in as_subject(model).pick(tree))


def _labels(outline: Outline, depth: int | None, raw: bool) -> Iterator[tuple[int, int, str, str]]:
    """(node, depth, the answer that leads to it, its words)."""
    below = None if depth is None else outline.leaves_below()
    for node, level, branch in outline.rows(depth):
        words = (entry := outline.nodes[node]).words
        if isinstance(entry, Asked) and below is not None and level == depth:
            words = f"... {counted(below[node], 'leaf')}"
        elif isinstance(entry, Asked) and raw:
            words = entry.source
        yield node, level, _printable(branch), _printable(words)


def outline_text(outline: Outline, depth: int | None, raw: bool) -> str:
    lines = [_printable(outline.heading)]
    for node, level, branch, words in _labels(outline, depth, raw):
        indent = "|  " * min(level, _DEEPEST_INDENT) + f"[{level}] " * (level > _DEEPEST_INDENT)
        size = outline.size(node)
        lines.append(indent + f"{branch}: " * bool(level) + words + f"  [{size}]" * bool(size))
    return "\n".join(lines) + "\n"


def _quoted(*paragraphs: str) -> str:
    lines = [line for text in paragraphs for line in textwrap.wrap(text, _BOX_WIDTH, max_lines=_BOX_LINES)]
    # dot reads backslashes and HTML's entities even in a plain label.
    escaped = (line.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;") for line in lines)
    return '"' + "\\n".join(escaped) + '"'


def tree_graphviz(model: Any, *, tree: str | None = None, depth: int | None = None, raw: bool = False) -> str:
    """One tree in Graphviz's language. The options are those of `tree_text`; of many trees, name one."""
    check_depth(depth)
    subject = as_subject(model)
    outline, *others = subject.pick(tree)
    if others:
        raise VoiceclustError(f"a graph shows one tree: name it with --tree; {subject.choices()}")
    lines = [
        "digraph tree {",
        f'  graph [label={_quoted(_printable(outline.heading))}, labelloc=t, fontname="Helvetica", ordering=out];',
        '  node [shape=box, style="rounded,filled", color="#b8c2cc", fillcolor="#ffffff", fontname="Helvetica"];',
        '  edge [color="#66727f", fontname="Helvetica"];',
    ]
    for node, level, branch, words in _labels(outline, depth, raw):
        fill = ', fillcolor="#e3f1ee"' * bool(outline.tree.is_leaf[node])
        lines.append(f"  {node} [label={_quoted(words, outline.size(node))}{fill}];")
        if level:
            lines.append(f"  {outline.tree.parent[node]} -> {node} [label={_quoted(branch)}];")
    return "\n".join([*lines, "}\n"])
