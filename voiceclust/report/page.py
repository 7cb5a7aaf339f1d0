"""One page that needs no other file: the trees, and the sections of the model's kind."""

import base64
import json
import zlib
from collections.abc import Mapping
from typing import Any

import numpy as np

from voiceclust.durations.model import DurationModel
from voiceclust.formats.files import StrPath
from voiceclust.report import sections
from voiceclust.report.outline import Subject
from voiceclust.report.sound import Sound, pack_sound
from voiceclust.report.templates import render
from voiceclust.report.voice_data import VoiceData
from voiceclust.tabular.model import TableModel
from voiceclust.units.voice import Voice

PAGE_BYTES = 24_000_000  # sound fills a page up to this
_LEAST_SOUND_BYTES = 8_000_000  # even if the trees alone fill it
_FRAME_BYTES = 400_000  # the markup, the scripts and the plots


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
        blocks.append(value.astype(value.dtype.newbyteorder("<")).tobytes())
        header["arrays"][name] = value.dtype.name, len(blocks[-1])
    text = json.dumps(header).encode()
    whole = b"".join([len(text).to_bytes(4, "little"), text, *blocks])
    return base64.b64encode(zlib.compress(whole, 1)).decode()


def _tree_data(subject: Subject) -> dict[str, Any]:
    """All trees' nodes in one numbering. A node's `entry` is its question or its leaf, each listed once."""
    outlines, entries = subject.outlines, dict[Any, int]()
    lengths = np.array([len(outline.tree) for outline in outlines])
    roots = np.cumsum(lengths) - lengths
    entry = [entries.setdefault(node, len(entries)) for outline in outlines for node in outline.nodes]
    sizes = [outline.sizes for outline in outlines if outline.sizes is not None]
    counts = np.concatenate([outline.tree.child_count for outline in outlines])
    firsts = np.concatenate([outline.tree.first_child for outline in outlines]) + np.repeat(roots, lengths)
    return {
        "names": [outline.name for outline in outlines],
        "nouns": [outline.noun for outline in outlines],
        "entries": [one._asdict() for one in entries],
        "roots": roots,
        "entry": np.array(entry),
        "firstChild": firsts * (counts > 0),
        "childCount": counts,
        "sizes": np.concatenate(sizes).astype(np.float64) if sizes else None,
    }


def page(
    subject: Subject, title: str, *, tree: str | None, raw: bool, audio: StrPath | None, sound: bool
) -> tuple[str, tuple[str, ...]]:
    """The page, and warnings for whoever asked for it."""
    model, outlines = subject.model, subject.outlines
    pauses = model.phoneset.silences if isinstance(model, Voice) else ()
    opened = max(subject.pick(tree), key=lambda one: (one.name.split("/")[0] not in pauses, one.leaves))
    data, clips = _tree_data(subject), Sound()
    values: dict[str, Any] = {"voice": None, "durations": None, "confusion": None}
    if isinstance(model, Voice):
        voice = VoiceData(model)
        blobs = [_packed(data | voice.for_page())]
        if sound:
            room = PAGE_BYTES - _FRAME_BYTES - len(blobs[0]) - 300 * len(outlines)
            recordings = model.recordings.moved_to(audio)
            clips = pack_sound(model, recordings, voice.by_need(), max(room, _LEAST_SOUND_BYTES))
        blobs.append(_packed(clips.for_page()))
        values["voice"] = sections.voice_section(voice, clips, sound)
    else:
        blobs = [_packed(data)]
    if isinstance(model, DurationModel):
        values["durations"] = sections.duration_section(model)
    if isinstance(model, TableModel):
        values["confusion"] = sections.confusion_section(model)
    facts = {"trees": f"{len(outlines):,}"} if len(outlines) > 1 else {}
    facts["leaves"] = f"{sum(outline.leaves for outline in outlines):,}"
    text = render(
        "page.html", title=title, subject=subject, facts=facts | subject.facts, opened=opened, raw=raw,
        importance=sections.importance_section(subject), leaves=sections.leaf_section(subject),
        blobs=blobs, reels=clips.reels, **values,
    )  # fmt: skip
    return text, clips.warnings
