"""Trees in a notebook. They need no script, so they also show where a notebook is only viewed."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from voiceclust.report.opening import as_outlined
from voiceclust.report.outline import Outline, QuestionText, quantity
from voiceclust.report.templates import render
from voiceclust.report.text_and_graph import check_depth, outline_text

_MOST_NODES = 3000
_DEEPEST = 60  # browsers stop nesting elements at a few hundred


@dataclass(frozen=True, repr=False)
class FoldingTrees:
    outlines: Sequence[Outline]
    depth: int | None
    raw: bool

    def _depth(self, outline: Outline) -> int:
        """As asked or, by default, as deep as keeps the notebook small."""
        if self.depth is not None:
            return min(self.depth, _DEEPEST)
        nodes = np.cumsum([len(level) for level in outline.tree.levels()])
        return int(
            np.clip(np.searchsorted(nodes, _MOST_NODES / len(self.outlines), "right") - 1, 1, _DEEPEST)
        )

    def _rows(self, outline: Outline) -> list[dict[str, Any]]:
        depth, below = self._depth(outline), outline.leaves_below()
        rows, shown = list(outline.rows(depth, self.raw)), []
        for (node, level, branch), following in zip(rows, [*(row.depth for row in rows[1:]), 0], strict=True):
            entry, opens = outline.nodes[node], following > level
            words, hint = entry.words, entry.source if isinstance(entry, QuestionText) else entry.detail
            if isinstance(entry, QuestionText) and not opens:
                words, hint = f"… {quantity(below[node], 'leaf')}", "Use tree= and depth= to see more"
            elif isinstance(entry, QuestionText) and self.raw:
                words, hint = hint, words
            shown.append({
                "branch": branch, "words": words, "hint": hint, "size": outline.size(node), "depth": level,
                "opens": opens, "closes": max(level - following, 0),
            })  # fmt: skip
        return shown

    def _repr_html_(self) -> str:
        return render("notebook.html", trees=[(one.heading, self._rows(one)) for one in self.outlines])

    def __repr__(self) -> str:
        return "\n".join(outline_text(one, self._depth(one), self.raw) for one in self.outlines)


def show(model: Any, *, tree: str | None = None, depth: int | None = None, raw: bool = False) -> FoldingTrees:
    """A model as a tree that folds, for the last line of a notebook's cell.

    Args:
        model: a model's file, a voice, a duration model, a tied voice, a `Tree`, or a fitted estimator.
        tree: the name of one tree of many, such as a phone's.
        depth: how many questions deep to go. By default, as deep as keeps the notebook small.
        raw: give questions in Festival's or HTS's form.
    """
    check_depth(depth)
    return FoldingTrees(as_outlined(model).pick(tree), depth, raw)
