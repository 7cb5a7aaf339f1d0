"""Outlines of voiceclust's own models and estimators."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from voiceclust.formats.festival.wagon_tree import format_number, format_question
from voiceclust.report.outline import LeafText, Outline, OutlinedModel, QuestionText
from voiceclust.report.wording import PHONE, Wording, alternatives, level_of
from voiceclust.tabular.c45_text import threshold_text
from voiceclust.trees.c45 import as_at_most
from voiceclust.trees.prediction import class_shares, likeliest
from voiceclust.trees.tree import IS, LESS, NODE_ARRAYS, Tree

if TYPE_CHECKING:
    from voiceclust.durations.model import DurationModel
    from voiceclust.tabular.model import TableModel
    from voiceclust.units.voice import Voice

_MOST_CLASSES, _MOST_NUMBERS = 12, 4
_LARGEST_SINGLE = 3e38  # Festival computes in single precision.


def phone_wording(model: "Voice | DurationModel") -> Wording:
    phoneset = model.phoneset
    steps = {phoneset.value(phone, scale) for phone in phoneset.phones for scale in ("vheight", "vfront")}
    return Wording(PHONE, three_step=steps <= set("0123-"), own=model.own_features)


def _number(number: float) -> str:
    is_single = abs(number) < 1e6 and float(np.float32(number)) == number
    return format_number(number) if is_single else threshold_text(number)


def _question_text(tree: Tree, node: int, wording: Wording, at_most: bool) -> QuestionText:
    field, kind, operand = tree.fields[tree.column[node]], tree.kind[node], tree.operand.item(node)
    name, about = field.name, wording.title(field.name)
    if field.values is None:
        if kind == IS:
            operator, number = "=", _number(operand)
        elif at_most:
            operator, number = "<=", _number(float(as_at_most(operand)))
        else:
            operator, number = "<", _number(operand)
        is_festival = kind == LESS and not at_most and abs(operand) < _LARGEST_SINGLE
        source = format_question(tree, node) if is_festival else f"({name} {operator} {number})"
        words, is_reversed = wording.question(name, operator, [number])
        return QuestionText(words, source, about, is_reversed=is_reversed)
    if tree.child_count[node] == 2 and not at_most:
        words, is_reversed = wording.question(name, "is", tree.branch_values(node))
        source = format_question(tree, node, portable=False)
        return QuestionText(words, source, about, is_reversed=is_reversed)
    members: list[list[str]] = [[] for _ in tree.children(node)]
    for value, branch in zip(field.values, tree.branches(node)[:-1].tolist(), strict=True):
        if branch >= 0:
            members[branch].append(value)
    branches = tuple(values[0] if len(values) == 1 else alternatives(values) for values in members)
    groups = " | ".join(" ".join(values) for values in members)
    return QuestionText(f"What is {wording.noun(name)}?", f"({name}: {groups})", about, branches)


def _nodes(
    tree: Tree, wording: Wording, leaf: Callable[[int], LeafText], *, at_most: bool = False
) -> list[QuestionText | LeafText]:
    """Every node in words. C4.5 needs `at_most`, because it asks `<=` and names each branch by its values."""
    known: dict[tuple, QuestionText] = {}
    nodes: list[QuestionText | LeafText] = []
    arrays = (tree.child_count, tree.kind, tree.column, tree.operand)
    for node, key in enumerate(zip(*(array.tolist() for array in arrays), strict=True)):
        if key[0] and key not in known:
            known[key] = _question_text(tree, node, wording, at_most)
        nodes.append(known[key] if key[0] else leaf(node))
    return nodes


def _titled(shares: Mapping[str, float], wording: Wording) -> dict[str, float]:
    titled: dict[str, float] = {}
    for name, share in shares.items():
        titled[wording.title(name)] = titled.get(wording.title(name), 0) + share
    return titled


def outline_voice(voice: "Voice") -> OutlinedModel:
    tree, wording, kept = voice.tree, phone_wording(voice), voice.units.kept
    edges = [*voice.roots.tolist(), len(tree)]
    numbers = np.cumsum(tree.is_leaf)  # Leaves are numbered from 1 in each type's tree.
    numbers -= np.repeat((numbers - tree.is_leaf)[voice.roots], np.diff(edges))
    nodes = _nodes(tree, wording, lambda node: LeafText(f"leaf {numbers[node]}"))
    sizes = np.array([len(voice.lists.members(node)) for node in range(len(tree))])
    outlines = []
    for type_, first, last in zip(voice.types, edges, edges[1:], strict=False):
        arrays = {name: getattr(tree, name)[first:last] for name in NODE_ARRAYS}
        part = replace(tree, **arrays | {"first_child": arrays["first_child"] - first})
        outlines.append(Outline(type_.name, part, nodes[first:last], sizes[first:last], "unit"))
    facts = {
        "recordings": f"{len(voice.recordings.names):,}",
        "minutes": f"{sum(voice.recordings.seconds) / 60:,.1f}",
        "units": f"{kept.sum():,}",
        "pruned": f"{(~kept).sum():,}",
    }
    note = "A leaf offers the units nearest its predicted sound, whether or not they are its own."
    if voice.is_partition:
        note = "A leaf's candidates are its own units."
    importance = _titled(tree.importance(), wording)
    return OutlinedModel("Unit-selection voice", outlines, voice, facts, note, importance)


def outline_durations(model: "DurationModel") -> OutlinedModel:
    tree, wording, score = model.tree, phone_wording(model), model.training["held_out"]

    def leaf(node: int) -> LeafText:
        z_score, deviation = tree.value[node]
        side = "longer" if z_score >= 0 else "shorter"
        detail = f"{abs(z_score):.2f} standard deviations {side} than the phone's mean duration."
        return LeafText(f"z = {z_score:+.2f} ± {deviation:.2f}", detail)

    facts = {
        "utterances": f"{model.training['utterances']:,}",
        "held-out RMSE": f"{score['rmse_ms']:.1f} ms",
        "correlation": "undefined" if score["correlation"] is None else f"{score['correlation']:.3f}",
    }
    note = "A leaf holds z: the duration is the phone's mean plus z of its standard deviations."
    if model.is_boosted:
        note += (
            f" This tree gives the pauses. Other phones get their durations from {len(model.roots) - 1:,} "
            "boosted trees, which the scores and the importance describe."
        )
    outline = Outline("durations", tree, _nodes(tree, wording, leaf), tree.weight, "phone")
    importance = _titled(model.importance(), wording)
    return OutlinedModel("Duration model", [outline], model, facts, note, importance)


def class_leaf(name: str, shares: Mapping[str, float]) -> LeafText:
    ranked = sorted((pair for pair in shares.items() if pair[1] > 0), key=lambda pair: -pair[1])
    parts = [f"{other} {share:.1%}" for other, share in ranked[:_MOST_CLASSES]]
    if len(ranked) > _MOST_CLASSES:
        parts.append(f"{len(ranked) - _MOST_CLASSES:,} more")
    return LeafText(f"{name} ({shares[name]:.0%})" if name in shares else name, " · ".join(parts))


def vector_words(numbers: Sequence[float]) -> str:
    shown = ", ".join(f"{number:.4g}" for number in numbers[:_MOST_NUMBERS])
    return f"{shown}, … ({len(numbers)} numbers)" if len(numbers) > _MOST_NUMBERS else shown


def outline_tree(
    tree: Tree,
    name: str,
    *,
    kind: str = "Tree",
    classes: Sequence[str] | None = None,
    at_most: bool = False,
    are_clusters: bool = False,
) -> OutlinedModel:
    """Outline a single tree. `classes` name the columns of its nodes' values, and `at_most` is for C4.5."""
    wording = Wording(level_of(field.name for field in tree.fields))
    numbers = np.cumsum(tree.is_leaf) - 1
    shares = None if classes is None else class_shares(tree)

    def leaf(node: int) -> LeafText:
        if classes is not None and shares is not None:
            best = classes[likeliest(shares[node : node + 1])[0]]
            codes = np.flatnonzero(shares[node]).tolist()
            present = {classes[code]: shares.item(node, code) for code in codes}
            return class_leaf(best, present if tree.weight[node] > 0 else {})
        if are_clusters or not tree.value.shape[1]:
            return LeafText(f"cluster {numbers[node]}")
        return LeafText(vector_words(tree.value[node].tolist()))

    sizes = tree.weight if tree.weight.any() else None
    outline = Outline(name, tree, _nodes(tree, wording, leaf, at_most=at_most), sizes)
    note = "" if classes is None else "A leaf gives its class, and that class's share of its training cases."
    importance = _titled(tree.importance(), wording)
    return OutlinedModel(kind, [outline], note=note, importance=importance, raw_form="Short form")


def outline_table_model(model: "TableModel") -> OutlinedModel:
    is_c45 = model.kind == "c45"
    kind = "C4.5 tree" if is_c45 else "CART tree"
    outlined = outline_tree(model.tree, model.target, kind=kind, classes=model.classes, at_most=is_c45)
    facts = {}
    if model.cases and model.errors is not None:
        facts[f"errors on {model.evaluated_on} data"] = f"{model.errors / model.cases:.1%}"
    if model.rmse is not None:
        facts[f"RMSE on {model.evaluated_on} data"] = f"{model.rmse:.4g}"
    return replace(outlined, model=model, facts=facts)


def outline_estimator(estimator: Any) -> OutlinedModel:
    """An estimator is recognised by its attributes, so that scikit-learn need not be installed."""
    name, classes = type(estimator).__name__, getattr(estimator, "classes_", None)
    return outline_tree(
        estimator.tree_,
        name,
        kind="Estimator",
        classes=None if classes is None else list(map(str, classes)),
        at_most=hasattr(estimator, "confidence"),
        are_clusters=hasattr(estimator, "n_clusters_"),
    )
