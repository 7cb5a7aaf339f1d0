"""One page that needs no other file: the trees, and the sections of the model's kind."""

import base64
import json
import re
import zlib
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from voiceclust.durations.model import DurationModel
from voiceclust.formats.files import StrPath
from voiceclust.report.outline import Outline, OutlinedModel
from voiceclust.report.page import sections
from voiceclust.report.page.clips import Clips, make_clips
from voiceclust.report.page.duration_data import duration_data
from voiceclust.report.page.voice_data import VoiceData
from voiceclust.report.templates import render
from voiceclust.tabular.model import TableModel
from voiceclust.units.voice import Voice

PAGE_BYTES = 24_000_000  # sound fills a page up to this
_LEAST_SOUND_BYTES = 8_000_000  # even if the trees alone fill it
_FRAME_BYTES = 400_000  # the markup, the scripts and the plots
_BYTES_A_TREE = 300  # its entries in the pickers and the coverage


def _packed(values: Mapping[str, Any]) -> str:
    """What loadData in data.js reads: the length of a JSON header, the header, and the arrays' bytes."""
    header: dict[str, Any] = {"values": {}, "arrays": {}}
    blocks = []
    for name, value in values.items():
        if not isinstance(value, np.ndarray):
            header["values"][name] = value
            continue
        if value.dtype.kind != "f":
            value = value.astype(np.min_scalar_type(int(value.max(initial=0))))
        value = value.astype(value.dtype.newbyteorder("<")).ravel()
        if value.dtype == np.float16:  # all low bytes and then all high ones, which compress better apart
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
    """The page, and warnings for whoever asked for it."""
    model, outlines = outlined.model, outlined.outlines
    pauses = model.phoneset.silences if isinstance(model, Voice) else ()
    opened = max(outlined.pick(tree), key=lambda one: (one.name.split("/")[0] not in pauses, one.leaves))
    data, clips = _tree_data(outlined), Clips()
    scripts = ["data.js", "address.js", "tree.js"]
    values: dict[str, Any] = {"voice": None, "durations": None, "confusion": None}
    if isinstance(model, Voice):
        voice = VoiceData(model)
        blobs = [_packed(data | voice.for_page())]
        if sound:
            room = PAGE_BYTES - _FRAME_BYTES - len(blobs[0]) - _BYTES_A_TREE * len(outlines)
            recordings = model.recordings.moved_to(audio)
            clips = make_clips(model.units, recordings, voice.by_need(), max(room, _LEAST_SOUND_BYTES))
        blobs.append(_packed(clips.for_page()))
        values["voice"] = sections.voice_section(voice, clips, sound)
        scripts += ["sound.js", "map.js", "units.js", "suspects.js", "descent.js", "lookup.js"]
    elif isinstance(model, DurationModel):
        blobs = [_packed(data | duration_data(model))]
        values["durations"] = sections.duration_section(model)
        scripts.append("durations.js")
    else:
        blobs = [_packed(data)]
    if isinstance(model, TableModel):
        values["confusion"] = sections.confusion_section(model)
    facts = {"trees": f"{len(outlines):,}"} if len(outlines) > 1 else {}
    facts["leaves"] = f"{sum(outline.leaves for outline in outlines):,}"
    text = render(
        "page.html", title=title, outlined=outlined, facts=facts | outlined.facts, opened=opened, raw=raw,
        importance=sections.importance_section(outlined), leaves=sections.leaf_section(outlined),
        by_name=_by_name(outlines), scripts=scripts, blobs=blobs, reels=clips.reels, **values,
    )  # fmt: skip
    return text, clips.warnings
