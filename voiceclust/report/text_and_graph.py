"""Trees as indented text and as Graphviz."""

import textwrap
from collections.abc import Iterator
from typing import Any, NamedTuple

from voiceclust.errors import VoiceclustError
from voiceclust.report.opening import as_outlined
from voiceclust.report.outline import Outline, QuestionText, quantity

_DEEPEST_INDENT = 60  # beyond it, a chain's text would grow with the square of its length
_BOX_WIDTH, _BOX_LINES = 32, 8


def check_depth(depth: int | None) -> None:
    if depth is not None and depth < 1:
        raise VoiceclustError(f"the depth must be at least 1, not {depth}")


def _printable(text: str) -> str:
    """A line break or a terminal's escape in a label is shown, not obeyed."""
    return text if text.isprintable() else "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def tree_text(model: Any, *, tree: str | None = None, depth: int | None = None, raw: bool = False) -> str:
    """A model's trees as indented text, with a line for each node.

    Args:
        model: a model's file, a voice, a duration model, a tied voice, a `Tree`, or a fitted estimator.
        tree: the name of one tree of many, such as a phone's.
        depth: how many questions deep to go. By default, to the leaves.
        raw: give questions in Festival's or HTS's form.
    """
    check_depth(depth)
    return "\n".join(outline_text(outline, depth, raw) for outline in as_outlined(model).pick(tree))


class _Line(NamedTuple):
    node: int
    depth: int
    branch: str  # the answer that leads here
    words: str


def _lines(outline: Outline, depth: int | None, raw: bool) -> Iterator[_Line]:
    below = None if depth is None else outline.leaves_below()
    for node, level, branch in outline.rows(depth, raw):
        words = (entry := outline.nodes[node]).words
        if isinstance(entry, QuestionText) and below is not None and level == depth:
            words = f"... {quantity(below[node], 'leaf')}"
        elif isinstance(entry, QuestionText) and raw:
            words = entry.source
        yield _Line(node, level, _printable(branch), _printable(words))


def outline_text(outline: Outline, depth: int | None, raw: bool) -> str:
    lines = [_printable(outline.heading)]
    for node, level, branch, words in _lines(outline, depth, raw):
        line = "|  " * min(level, _DEEPEST_INDENT)
        if level > _DEEPEST_INDENT:
            line += f"[{level}] "
        line += f"{branch}: {words}" if level else words
        if size := outline.size(node):
            line += f"  [{size}]"
        lines.append(line)
    return "\n".join(lines) + "\n"


def _quoted(*paragraphs: str) -> str:
    lines = [line for text in paragraphs for line in textwrap.wrap(text, _BOX_WIDTH, max_lines=_BOX_LINES)]
    # dot reads backslashes and HTML's entities even in a plain label.
    escaped = (line.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;") for line in lines)
    return '"' + "\\n".join(escaped) + '"'


def tree_graphviz(model: Any, *, tree: str | None = None, depth: int | None = None, raw: bool = False) -> str:
    """One tree in Graphviz's language.

    Args:
        model: a model's file, a voice, a duration model, a tied voice, a `Tree`, or a fitted estimator.
        tree: its name, if the model has many.
        depth: how many questions deep to go. By default, to the leaves.
        raw: give questions in Festival's or HTS's form.
    """
    check_depth(depth)
    outlined = as_outlined(model)
    outline, *others = outlined.pick(tree)
    if others:
        raise VoiceclustError(f"a graph shows one tree: name it with --tree; {outlined.choices()}")
    lines = [
        "digraph tree {",
        f'  graph [label={_quoted(_printable(outline.heading))}, labelloc=t, fontname="Helvetica", ordering=out];',
        '  node [shape=box, style="rounded,filled", color="#b8c2cc", fillcolor="#ffffff", fontname="Helvetica"];',
        '  edge [color="#66727f", fontname="Helvetica"];',
    ]
    for node, level, branch, words in _lines(outline, depth, raw):
        fill = ', fillcolor="#e3f1ee"' if outline.tree.is_leaf[node] else ""
        lines.append(f"  {node} [label={_quoted(words, outline.size(node))}{fill}];")
        if level:
            lines.append(f"  {outline.tree.parent[node]} -> {node} [label={_quoted(branch)}];")
    return "\n".join([*lines, "}\n"])
