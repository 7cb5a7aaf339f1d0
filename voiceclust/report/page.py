"""The HTML page of a model, which needs no other file. Its templates and scripts are in assets/."""

import base64
import io
import json
import re
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from voiceclust.durations.model import DurationModel
from voiceclust.durations.phone_lengths import SHORTEST
from voiceclust.durations.scores import Score
from voiceclust.formats.files import StrPath
from voiceclust.report.clips import Clips, make_clips
from voiceclust.report.outline import Outline, OutlinedModel
from voiceclust.report.tree_views import render
from voiceclust.report.voice_page import VoiceData, voice_section
from voiceclust.tabular.model import TableModel
from voiceclust.trees.tree import LESS
from voiceclust.units.voice import Voice

PAGE_BYTES = 24_000_000  # Sound is added until the page has this size.
_LEAST_SOUND_BYTES = 8_000_000  # Sound gets this much even if the trees alone fill the page.
_MARKUP_BYTES = 400_000  # This is an allowance for the markup, the scripts and the plots.
_BYTES_A_TREE = 300  # Each tree is also listed in the menus and in the coverage section.
_MOST_FEATURES, _MOST_CLASSES = 200, 60
_ACCENT, _MUTED = "#1f7a70", "#5b6773"
_BARS = 40
_STYLE: Any = {
    "svg.fonttype": "none", "svg.hashsalt": "voiceclust", "font.size": 9, "text.usetex": False,
    "axes.spines.top": False, "axes.spines.right": False, "axes.edgecolor": "#b8c2cc",
    "axes.labelcolor": _MUTED, "xtick.color": _MUTED, "ytick.color": _MUTED,
}  # fmt: skip


def _packed(values: Mapping[str, Any]) -> str:
    """Compress values for loadData in data.js: the length of a JSON header, the header, and the arrays' bytes."""
    header: dict[str, Any] = {"values": {}, "arrays": {}}
    blocks = []
    for name, value in values.items():
        if not isinstance(value, np.ndarray):
            header["values"][name] = value
            continue
        if value.dtype.kind != "f":
            value = value.astype(np.min_scalar_type(int(value.max(initial=0))))
        value = value.astype(value.dtype.newbyteorder("<")).ravel()
        if value.dtype == np.float16:  # The low and the high bytes compress better apart.
            blocks.append(value.view(np.uint8).reshape(-1, 2).T.tobytes())
        else:
            blocks.append(value.tobytes())
        header["arrays"][name] = value.dtype.name, len(blocks[-1])
    text = json.dumps(header).encode()
    whole = b"".join([len(text).to_bytes(4, "little"), text, *blocks])
    return base64.b64encode(zlib.compress(whole, 1)).decode()


def _tree_data(outlined: OutlinedModel) -> dict[str, Any]:
    """All trees' nodes in one numbering. A node's `entry` is its question or its leaf, each listed once."""
    outlines, entries = outlined.outlines, dict[Any, int]()
    lengths = np.array([len(outline.tree) for outline in outlines])
    roots = np.cumsum(lengths) - lengths
    entry = [entries.setdefault(node, len(entries)) for outline in outlines for node in outline.nodes]
    sizes = [np.zeros(len(one.tree)) if one.sizes is None else one.sizes for one in outlines]
    counts = np.concatenate([outline.tree.child_count for outline in outlines])
    firsts = np.concatenate([outline.tree.first_child for outline in outlines]) + np.repeat(roots, lengths)
    return {
        "names": [outline.name for outline in outlines],
        "nouns": [None if outline.sizes is None else outline.noun for outline in outlines],
        "entries": [one._asdict() for one in entries],
        "roots": roots,
        "entry": np.array(entry),
        "firstChild": firsts * (counts > 0),
        "childCount": counts,
        "sizes": np.concatenate(sizes).astype(np.float64),
    }


def _by_name(outlines: Sequence[Outline]) -> list[int]:
    """The trees' numbers in the order of their names, in which a10 follows a2."""

    def key(number: int) -> list[Any]:
        parts = re.split(r"([0-9]{1,18})", outlines[number].name.casefold())
        return [int(part) if place % 2 else part for place, part in enumerate(parts)]

    return sorted(range(len(outlines)), key=key)


def page_html(
    outlined: OutlinedModel, title: str, *, tree: str | None, raw: bool, audio: StrPath | None, sound: bool
) -> tuple[str, tuple[str, ...]]:
    """The whole page, and warnings about what it lacks. The options are those of `write_report`."""
    model, outlines = outlined.model, outlined.outlines
    pauses = model.phoneset.silences if isinstance(model, Voice) else ()
    opened = max(outlined.pick(tree), key=lambda one: (one.name.split("/")[0] not in pauses, one.leaves))
    data, clips = _tree_data(outlined), Clips()
    warnings: tuple[str, ...] = ()
    scripts = ["data.js", "address.js", "tree.js"]
    values: dict[str, Any] = {"voice": None, "durations": None, "confusion": None}
    if isinstance(model, Voice):
        recordings = model.recordings.moved_to(audio)
        voice = VoiceData(model, Path(recordings.folder) if recordings.folder else None)
        blobs = [_packed(data | voice.for_page())]
        if sound:
            room = PAGE_BYTES - _MARKUP_BYTES - len(blobs[0]) - _BYTES_A_TREE * len(outlines)
            room = max(room, _LEAST_SOUND_BYTES)
            clips = make_clips(model.units, recordings, voice.in_order_of_sound(), room)
        blobs.append(_packed(clips.for_page()))
        warnings = (*voice.warnings, *clips.warnings)
        values["voice"] = voice_section(voice, clips, sound)
        scripts += ["sound.js", "map.js", "ticks.js", "units.js", "suspects.js", "descent.js", "lookup.js"]
    elif isinstance(model, DurationModel):
        blobs = [_packed(data | duration_data(model))]
        values["durations"] = duration_section(model)
        scripts.append("durations.js")
    else:
        blobs = [_packed(data)]
    if isinstance(model, TableModel):
        values["confusion"] = confusion_section(model)
    facts = {"trees": f"{len(outlines):,}"} if len(outlines) > 1 else {}
    facts["leaves"] = f"{sum(outline.leaves for outline in outlines):,}"
    text = render(
        "page.html", title=title, outlined=outlined, facts=facts | outlined.facts, opened=opened, raw=raw,
        importance=importance_section(outlined), leaves=leaf_section(outlined),
        by_name=_by_name(outlines), scripts=scripts, blobs=blobs, chunks=clips.chunks, **values,
    )  # fmt: skip
    return text, warnings


def importance_section(outlined: OutlinedModel) -> dict[str, Any]:
    shares = outlined.importance or outlined.question_shares()
    return {"is_gain": bool(outlined.importance), "shares": list(shares.items())[:_MOST_FEATURES]}


def leaf_section(outlined: OutlinedModel) -> dict[str, Any]:
    outlines = outlined.outlines
    nouns = [one.noun for one in outlines if one.sizes is not None]
    noun = nouns[-1] if nouns else None  # A tied voice counts both frames and phones; show only one.
    sizes = [one.sizes[one.tree.is_leaf] for one in outlines if one.sizes is not None and one.noun == noun]
    depths = np.concatenate([
        np.full(one.tree.is_leaf[nodes].sum(), depth)
        for one in outlines
        for depth, nodes in enumerate(one.tree.levels())
    ])  # fmt: skip
    values = np.concatenate(sizes) if sizes else depths
    x_label = f"{noun}s in a leaf" if sizes else "questions above a leaf"
    return {
        "has_sizes": bool(sizes),
        "x_label": x_label,
        "range": [f"{number:,.1f}".removesuffix(".0") for number in np.percentile(values, [0, 50, 100])],
        "deepest": int(depths.max()),
        "plot": leaf_histogram(values, x_label),
    }


def duration_section(model: DurationModel) -> dict[str, Any] | None:
    sample = model.held_out
    if not len(sample.phones):
        return None
    rows = []
    for phone in np.unique(sample.phones).tolist():
        predicted, actual = sample.predicted[sample.phones == phone], sample.actual[sample.phones == phone]
        rmse = Score.of(predicted, actual).rmse_ms
        bias, mean = 1000 * (predicted - actual).mean(), 1000 * actual.mean()
        rows.append({"phone": phone, "count": len(actual), "rmse": rmse, "bias": bias, "mean": mean})
    return {
        "count": len(sample.phones),
        "plot": predicted_against_actual(sample.predicted, sample.actual),
        "rows": sorted(rows, key=lambda row: -row["rmse"]),
    }


def confusion_section(model: TableModel) -> dict[str, Any] | None:
    if (matrix := model.confusion) is None or model.classes is None:
        return None
    totals = matrix.sum(axis=1)
    shown = np.sort(np.argsort(-totals, kind="stable")[:_MOST_CLASSES])
    shares = matrix[np.ix_(shown, shown)] / np.maximum(totals[shown, None], 1e-300)
    rows = [
        {
            "name": model.classes[actual],
            "cells": list(zip(matrix[actual, shown].tolist(), row.tolist(), strict=True)),
            "total": float(totals[actual]),
        }
        for actual, row in zip(shown, shares, strict=True)
    ]
    return {"rows": rows, "data": model.evaluated_on, "classes": len(matrix), "foreign": model.foreign_cases}


def duration_data(model: DurationModel) -> dict[str, Any]:
    """What durations.js needs to turn the leaves' z-scores into milliseconds."""
    lengths, tree = model.lengths, model.tree
    is_pause = np.isin(lengths.phones, model.phoneset.silences)
    shown = np.flatnonzero((lengths.counts > 0) | is_pause)
    shown = shown[np.argsort(-lengths.counts[shown], kind="stable")]  # the commonest first
    phones = [lengths.phones[code] for code in shown]
    return {
        "phones": phones,
        "firstPhone": lengths.phones[np.argmax(lengths.counts * ~is_pause)],
        "means": 1000 * lengths.means[shown],
        "deviations": 1000 * lengths.deviations[shown],
        "shortest": 1000 * SHORTEST,
        "zScores": tree.value[:, 0].astype(np.float64),
        "zDeviations": tree.value[:, 1].astype(np.float64),
        "reaches": _reaches(model, phones),
    }


def _reaches(model: DurationModel, phones: list[str]) -> np.ndarray:
    """(nodes, phones): whether the questions about a phone's own name and features let it reach a node."""
    tree, phoneset = model.tree, model.phoneset
    of_phones = {f"ph_{name}": [phoneset.value(one, name) for one in phones] for name in phoneset.features}
    of_phones["name"] = phones
    reaches = np.ones((len(tree), len(phones)), bool)
    for node in np.flatnonzero(~tree.is_leaf).tolist():  # A node's children come after it.
        values = of_phones.get(tree.fields[tree.column[node]].name)
        yes, no = tree.children(node)
        reaches[yes] = reaches[no] = reaches[node]
        if values is not None and tree.kind[node] != LESS:
            says_yes = np.isin(values, tree.branch_values(node))
            reaches[yes] &= says_yes
            reaches[no] &= ~says_yes
    return reaches


@contextmanager
def _axes(height: float, x_label: str, y_label: str) -> Iterator[Any]:
    """Axes for a plot. Put no text of the user's in it, because Matplotlib would read that as markup."""
    with rc_context(_STYLE):
        figure = Figure((6, height))
        axes = figure.add_axes((0.11, 0.5 / height, 0.87, 1 - 0.6 / height))
        axes.set(xlabel=x_label, ylabel=y_label)
        yield axes


def _as_data_url(axes: Any) -> str:
    axes.figure.savefig(svg := io.BytesIO(), format="svg", dpi=150, transparent=True, metadata={"Date": None})
    return "data:image/svg+xml;base64," + base64.b64encode(svg.getbuffer()).decode()


def leaf_histogram(values: np.ndarray, x_label: str) -> str:
    """A histogram of the values, rounded to whole numbers. A long tail is gathered into the last bar."""
    values = np.rint(values)
    top = min(values.max(), max(2 * np.percentile(values, 90), 10))
    width = np.ceil((top - values.min() + 1) / _BARS)
    if top < values.max():
        x_label += f" (the last bar has all from {top:,.0f} up)"
    with _axes(2.6, x_label, "leaves") as axes:
        edges = np.arange(values.min() - 0.5, top + width, width)
        axes.hist(values.clip(max=top), edges, color=_ACCENT, rwidth=0.88)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))
        return _as_data_url(axes)


def predicted_against_actual(predicted: np.ndarray, actual: np.ndarray) -> str:
    """A scatter plot in milliseconds, of durations that are given in seconds."""
    with _axes(5.2, "actual duration, ms", "predicted duration, ms") as axes:
        top = 1030 * max(actual.max(), predicted.max())
        axes.plot([0, top], [0, top], color=_MUTED, linewidth=0.8, linestyle="--")
        axes.scatter(1000 * actual, 1000 * predicted, 9, _ACCENT, alpha=0.25, linewidths=0, rasterized=True)
        axes.set(xlim=(0, top), ylim=(0, top))
        return _as_data_url(axes)
