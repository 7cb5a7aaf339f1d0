"""The numbers behind each section of a page."""

from typing import Any

import numpy as np

from voiceclust.durations.model import DurationModel
from voiceclust.durations.scores import Score
from voiceclust.report.outline import OutlinedModel
from voiceclust.report.page import plots
from voiceclust.report.page.clips import CLIP_RATE, CONTEXT_SECONDS, LONGEST_SECONDS, Clips
from voiceclust.report.page.voice_data import VoiceData
from voiceclust.tabular.model import TableModel
from voiceclust.units.building.bans import BAN_FILE
from voiceclust.units.packed_recordings import PackedRecordings

_FEW_UNITS = 20
_MOST_FEATURES, _MOST_CLASSES = 200, 60


def importance_section(outlined: OutlinedModel) -> dict[str, Any]:
    shares = outlined.importance or outlined.question_shares()
    return {"is_gain": bool(outlined.importance), "shares": list(shares.items())[:_MOST_FEATURES]}


def leaf_section(outlined: OutlinedModel) -> dict[str, Any]:
    outlines = outlined.outlines
    nouns = [one.noun for one in outlines if one.sizes is not None]
    noun = nouns[-1] if nouns else None  # a tied voice's frames and phones do not mix
    sizes = [one.sizes[one.tree.is_leaf] for one in outlines if one.sizes is not None and one.noun == noun]
    depths = np.concatenate([
        np.full(one.tree.is_leaf[nodes].sum(), depth)
        for one in outlines
        for depth, nodes in enumerate(one.tree.levels())
    ])  # fmt: skip
    values = np.concatenate(sizes) if sizes else depths
    across = f"{noun}s in a leaf" if sizes else "questions above a leaf"
    return {
        "has_sizes": bool(sizes),
        "across": across,
        "range": [f"{number:,.1f}".removesuffix(".0") for number in np.percentile(values, [0, 50, 100])],
        "deepest": int(depths.max()),
        "plot": plots.leaf_histogram(values, across),
    }


def voice_section(data: VoiceData, clips: Clips, wants_sound: bool) -> dict[str, Any]:
    voice, kept = data.voice, data.voice.units.kept
    types, count = voice.units.type[kept], len(voice.types)
    units = np.bincount(types, minlength=count)
    seconds = np.bincount(types, (voice.units.end - voice.units.start)[kept], count)
    playable = np.isin(data.candidates[voice.tree.is_leaf], clips.units).sum(axis=1) > 0
    return {
        "what": "diphone" if voice.unit == "diphone" else "phone",
        "coverage": [
            {"tree": tree, "name": voice.types[tree].name, "units": units[tree], "seconds": seconds[tree]}
            for tree in np.argsort(-units, kind="stable").tolist()
        ],
        "few": _FEW_UNITS,
        "absent": list(data.absent_types()),
        "count": data.count,
        "units": len(kept),
        "wants_sound": wants_sound,
        "clips": len(clips.units),
        "missing": clips.missing,
        "leaves": len(playable),
        "playable_leaves": int(playable.sum()),
        "kilohertz": CLIP_RATE // 1000,
        "is_packed": isinstance(voice.recordings, PackedRecordings),
        "context": CONTEXT_SECONDS,
        "ban_file": BAN_FILE,
        "longest": LONGEST_SECONDS,
    }


def duration_section(model: DurationModel) -> dict[str, Any] | None:
    sample = model.held_out
    if not len(sample.phones):
        return None
    rows = []
    for phone in np.unique(sample.phones).tolist():
        predicted, actual = sample.predicted[sample.phones == phone], sample.actual[sample.phones == phone]
        score = Score.of(predicted, actual)
        bias, mean = 1000 * (predicted - actual).mean(), 1000 * actual.mean()
        rows.append(
            {"phone": phone, "count": score.phones, "rmse": score.rmse_ms, "bias": bias, "mean": mean}
        )
    return {
        "count": len(sample.phones),
        "plot": plots.predicted_against_actual(sample.predicted, sample.actual),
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
