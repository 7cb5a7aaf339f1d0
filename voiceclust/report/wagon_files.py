"""Outlines of wagon's trees, whichever tool wrote them."""

import math
from collections.abc import Mapping
from functools import cache
from itertools import chain
from typing import Any

import numpy as np

from voiceclust.formats.festival.sexpr import written
from voiceclust.formats.festival.wagon_tree import SavedTree
from voiceclust.formats.tables.tokens import to_number
from voiceclust.report.outline import LeafText, Outline, OutlinedModel, QuestionText
from voiceclust.report.own_models import class_leaf, vector_words
from voiceclust.report.wording import PHONE, Wording, level_of

Pairs = list[list[str]]

_LONGEST_WORDS, _LONGEST_DETAIL = 80, 1500
_CLUSTER_NOTE = (
    "A cluster's score is the mean distance between two of its units: the lower, the more alike they are."
)
_VECTOR_NOTE = "A leaf gives each channel's mean and deviation, and last a score: the mean of the deviations."


def _pairs(form: Any) -> Pairs:
    """Return `form` if it is a list of (word number) pairs, and otherwise an empty list."""
    is_pairs = isinstance(form, list) and all(
        isinstance(pair, list)
        and len(pair) == 2
        and all(isinstance(word, str) for word in pair)
        and math.isfinite(to_number(pair[1]))
        for pair in form
    )
    return form if is_pairs else []


def _members(leaf: Any) -> Pairs:
    """The pairs of a cluster's or a vector's leaf, which look alike: (((a b) ...) score)."""
    is_scored = isinstance(leaf, list) and len(leaf) == 2 and isinstance(leaf[1], str)
    return _pairs(leaf[0]) if is_scored else []


def _are_units(members: Pairs) -> bool:
    """A cluster lists distinct whole numbers. A vector's means are unlikely to look like that in every leaf."""
    ids = [pair[0] for pair in members]
    return all(map(str.isdecimal, ids)) and len(set(ids)) == len(ids)


def _wagon_leaf(leaf: Any, members: Pairs, are_clusters: bool) -> LeafText:
    if members and are_clusters:
        return LeafText(f"cluster, score {leaf[1]}", _cut("Units: " + " ".join(pair[0] for pair in members)))
    if members:
        means = vector_words([to_number(pair[0]) for pair in members])
        return LeafText(f"means {means}", _cut(written(leaf)))
    if isinstance(leaf, list) and leaf and isinstance(leaf[-1], str):
        if shares := _pairs(leaf[:-1]):
            return class_leaf(str(leaf[-1]), {name: to_number(share) for name, share in shares})
        if len(leaf) == 2 and isinstance(leaf[0], str):
            deviation, mean = map(to_number, leaf)
            if math.isfinite(deviation) and math.isfinite(mean):
                return LeafText(f"{mean:.4g} ± {deviation:.3g}", f"Mean {leaf[1]}, deviation {leaf[0]}")
    text = written(leaf[0] if isinstance(leaf, list) and len(leaf) == 1 else leaf)
    return LeafText(_cut(text, _LONGEST_WORDS), _cut(text) if len(text) > _LONGEST_WORDS else "")


def _cut(text: str, length: int = _LONGEST_DETAIL) -> str:
    return text if len(text) <= length else text[:length] + "…"


def outline_wagon(trees: Mapping[str, SavedTree]) -> OutlinedModel:
    members = [[_members(one.leaves.get(node)) for node in range(len(one.tree))] for one in trees.values()]
    are_clusters = any(chain(*members)) and all(map(_are_units, chain(*members)))
    # Leaves that share units would count them twice, so their members are called candidates.
    noun = "unit" if all(_are_units(list(chain(*lists))) for lists in members) else "candidate"
    level = level_of(sorted({one.feature for saved in trees.values() for one in saved.questions.values()}))
    wording = Wording(PHONE if level is None and are_clusters else level)

    @cache
    def asked(question: Any) -> QuestionText:
        words, is_reversed = wording.question(*question)
        return QuestionText(words, f"({question})", wording.title(question.feature), is_reversed=is_reversed)

    outlines = []
    for (name, saved), lists in zip(trees.items(), members, strict=True):
        nodes = [
            _wagon_leaf(saved.leaves[node], own, are_clusters)
            if node in saved.leaves
            else asked(saved.questions[node])
            for node, own in enumerate(lists)
        ]
        sizes = saved.tree.sum_upward(np.array(list(map(len, lists)))) if are_clusters else None
        outlines.append(Outline(name, saved.tree, nodes, sizes, noun))
    note = ""
    if any(chain(*members)):
        note = _CLUSTER_NOTE if are_clusters else _VECTOR_NOTE
    return OutlinedModel("wagon trees" if len(trees) > 1 else "wagon tree", outlines, note=note)
