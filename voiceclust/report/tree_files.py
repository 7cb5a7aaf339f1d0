"""Outlines of wagon's and HTS's files, whichever tool wrote them."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np

from voiceclust.formats.festival.sexpr import written
from voiceclust.formats.festival.wagon_tree import SavedTree
from voiceclust.formats.htk.hts_questions import Question
from voiceclust.formats.hts_trees import HtsTree
from voiceclust.formats.htsvoice import HtsVoice
from voiceclust.formats.tables.tokens import to_number
from voiceclust.report.hts_words import hts_question
from voiceclust.report.outline import Asked, Leaf, Outline, Subject, counted
from voiceclust.report.own_models import class_leaf, vector_words
from voiceclust.report.words import PHONE, Wording, level_of

if TYPE_CHECKING:
    from voiceclust.tying.tie import TrainedVoice

Pairs = list[list[str]]

_LONGEST_DETAIL = 1500


def _pairs(form: Any) -> Pairs:
    """`form`, if it is a list of (word number), or else none."""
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
    """Units are distinct whole numbers, as a vector's means are not in every leaf."""
    ids = [pair[0] for pair in members]
    return all(map(str.isdecimal, ids)) and len(set(ids)) == len(ids)


def _wagon_leaf(leaf: Any, members: Pairs, are_clusters: bool) -> Leaf:
    if members and are_clusters:
        return Leaf(f"cluster, score {leaf[1]}", _cut("Units: " + " ".join(pair[0] for pair in members)))
    if members:
        return Leaf("means " + vector_words([to_number(pair[0]) for pair in members]), _cut(written(leaf)))
    if isinstance(leaf, list) and leaf and isinstance(leaf[-1], str):
        if shares := _pairs(leaf[:-1]):
            return class_leaf(str(leaf[-1]), {name: to_number(share) for name, share in shares})
        if (
            len(leaf) == 2
            and isinstance(leaf[0], str)
            and all(math.isfinite(to_number(word)) for word in leaf)
        ):
            return Leaf(
                f"{to_number(leaf[1]):.4g} ± {to_number(leaf[0]):.3g}", f"Mean {leaf[1]}, deviation {leaf[0]}"
            )
    text = written(leaf[0] if isinstance(leaf, list) and len(leaf) == 1 else leaf)
    return Leaf(_cut(text, 80), _cut(text) * (len(text) > 80))


def _cut(text: str, length: int = _LONGEST_DETAIL) -> str:
    return text if len(text) <= length else text[:length] + "…"


def wagon_subject(trees: Mapping[str, SavedTree]) -> Subject:
    members = [[_members(one.leaves.get(node)) for node in range(len(one.tree))] for one in trees.values()]
    are_clusters = any(chain(*members)) and all(map(_are_units, chain(*members)))
    # Where leaves share units, their lists add up to more than there are.
    noun = "unit" if all(_are_units(list(chain(*lists))) for lists in members) else "candidate"
    level = level_of(sorted({one.feature for saved in trees.values() for one in saved.questions.values()}))
    wording = Wording(PHONE if level is None and are_clusters else level)

    @cache
    def asked(question: Any) -> Asked:
        return Asked(wording.question(*question), f"({question})", wording.title(question.feature))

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
    return Subject("wagon tree" + "s" * (len(trees) > 1), outlines)


def _hts_outlines(trees: Mapping[str, tuple[HtsTree, Any]]) -> list[Outline]:
    """With each tree comes what puts a leaf's distribution in words, or None."""
    asked, outlines = cache(hts_question), []
    for name, (named, describe) in trees.items():
        tree, nodes = named.tree, list[Asked | Leaf]()
        for node, (column, is_leaf) in enumerate(
            zip(tree.column.tolist(), tree.is_leaf.tolist(), strict=True)
        ):
            if is_leaf:
                words, detail = describe(tree.value[node].tolist()) if describe else ("", "")
                nodes.append(Leaf(": ".join(filter(None, [named.names[node], words])), detail))
            else:
                question = tree.fields[column]
                assert isinstance(question, Question)
                nodes.append(asked(question))
        outlines.append(Outline(name, tree, nodes))
    return outlines


def _named(stem: str, trees: Sequence[HtsTree]) -> dict[str, HtsTree]:
    named: dict[str, HtsTree] = {}
    for one in trees:
        owner = "" if one.patterns in ((), ("*",)) else one.patterns[0]
        name = (stem or owner or "state") + f"[{one.state}]" * (len(trees) > 1 or not stem)
        named[name if name not in named else f"{name} ({len(named) + 1})"] = one
    return named


def hts_trees_subject(trees: Sequence[HtsTree]) -> Subject:
    outlines = _hts_outlines({name: (one, None) for name, one in _named("", trees).items()})
    return Subject("HTS trees", outlines, note="A leaf is a tied state.", raw_form="HTS's form")


def htsvoice_subject(voice: HtsVoice) -> Subject:
    frame_ms = 1000 * voice.frame_period / voice.rate

    def duration(row: list[float]) -> tuple[str, str]:
        states = [frames * frame_ms for frames in row[: voice.states]]
        return f"{sum(states):.0f} ms", "Its states last " + ", ".join(f"{ms:.0f}" for ms in states) + " ms."

    def spectrum(row: list[float]) -> tuple[str, str]:
        return "", "Means: " + vector_words(row[: len(row) // 2])

    def pitch(row: list[float]) -> tuple[str, str]:
        voiced = f"{row[-1]:.0%} voiced"
        return f"{math.exp(row[0]):.0f} Hz, {voiced}" if 0 < row[0] < 10 and row[
            -1
        ] > 0.05 else voiced, spectrum(row)[1]

    describers = {"DURATION": duration} | {
        stream.name: pitch for stream in voice.streams if stream.multi_space and stream.name.upper() == "LF0"
    }
    trees = {
        name: (one, describers.get(stem, spectrum))
        for stem, model in voice.models().items()
        for name, one in _named(stem, model.trees).items()
    }
    facts = {"sampling rate": f"{voice.rate / 1000:g} kHz", "a phone": counted(voice.states, "state")}
    note = "A leaf is a tied state. The number in a tree's name is its state, counted from 2 as in HTK."
    return Subject("HTS voice", _hts_outlines(trees), facts=facts, note=note, raw_form="HTS's form")


def tied_subject(tied: "TrainedVoice") -> Subject:
    """Its file's trees, with the occupancies and gains that the file has no place for."""
    subject, hmms = htsvoice_subject(tied.voice), tied.hmms
    outlines, gains = [], Counter[str]()
    for outline, states in zip(
        subject.outlines, [tied.hmms.duration, *hmms.spectrum.trees, *hmms.pitch.trees], strict=False
    ):
        grown = np.empty(len(outline.tree), np.intp)  # the file numbers the nodes in its own way
        grown[[node for node, _ in outline.tree.preorder()]] = [node for node, _ in states.tree.preorder()]
        noun = "phone" if states is tied.hmms.duration else "frame"
        outlines.append(replace(outline, sizes=states.tree.weight[grown], noun=noun))
        for node, gain in zip(outline.nodes, states.tree.gain[grown].tolist(), strict=True):
            if isinstance(node, Asked):
                gains[node.about] += gain
    total = gains.total()
    shares = {about: gain / total for about, gain in gains.most_common() if gain > 0}
    return replace(subject, outlines=outlines, importance=shares)
