"""Bringing a voice of an earlier format version up to today's as it is opened, so that no other code need know."""

from functools import partial
from typing import Any

import numpy as np

from voiceclust.formats.digests import digest_of
from voiceclust.units.arrays import StoredArrays, Units
from voiceclust.units.projection import Projection, embed, projection_arrays
from voiceclust.units.recordings import Recordings
from voiceclust.units.scales import find_room_tone

_PROJECTION_ARRAYS = ("projection.means", "projection.axes", "projection.edges")


def stand_in_digest(name: str, seconds: float) -> str:
    """What identifies a recording in a voice of version 1, which kept no digests of the sound."""
    return digest_of([f"{name} {seconds!r}".encode(errors="replace")])


def upgraded_header(header: dict[str, Any]) -> dict[str, Any]:
    """A voice's header with every entry of today's format, except for the `scales` that version 1 lacks."""
    if header["version"] >= 3:
        return header
    recordings = dict(header["recordings"])
    recordings["sample_rate"], count = recordings.pop("rate"), len(recordings["names"])
    unchanged = {
        "digests": [],
        "spans": [],
        "gains": [1.0] * count,
        "offsets": [0.0] * count,
        "sound_options": {},
    }
    recordings |= {key: recordings.get(key) or value for key, value in unchanged.items()}
    if not recordings.get("sound_digests"):
        recordings["sound_digests"] = list(map(stand_in_digest, recordings["names"], recordings["seconds"]))
    absent: dict[str, Any] = {"own_features": [], "front_end": None, "durations": None, "bans": []}
    return {**absent, **header, "recordings": recordings}


def add_missing_arrays(arrays: StoredArrays, recordings: Recordings, is_pause: np.ndarray) -> None:
    """Supply the arrays that earlier versions did not save. `is_pause` has an entry for each type.

    Each is made when it is first used, because some need the recordings, and a lookup must work without those.
    """
    units = Units(arrays)
    arrays.supply("voiced", partial(_nothing_voiced, units))
    arrays.supply("room_tone", partial(find_room_tone, units, is_pause, recordings))
    measured: dict[str, np.ndarray] = {}
    for name in _PROJECTION_ARRAYS:
        arrays.supply(name, partial(_projection_array, name, measured, units, recordings))


def _nothing_voiced(units: Units) -> np.ndarray:
    return np.zeros(units.joins.shape[:2], bool)


def _projection_array(
    name: str, measured: dict[str, np.ndarray], units: Units, recordings: Recordings
) -> np.ndarray:
    """The three arrays are measured together, and wait in `measured`."""
    if not measured:
        measured.update(_measured_projections(units, recordings))
    return measured[name]


def _measured_projections(units: Units, recordings: Recordings) -> dict[str, np.ndarray]:
    by_recording = np.split(np.arange(len(units)), np.flatnonzero(np.diff(units.utterance)) + 1)
    embedding = np.concatenate([
        embed(recordings.frames(units.utterance.item(own[0])), units.start[own], units.end[own])
        for own in by_recording
    ])  # fmt: skip
    # A packed voice has no sound of its pruned units.
    members = [(units.type == type_) & units.kept for type_ in range(units.type.max() + 1)]
    points = units.points.astype(np.float32)
    projections = []
    for own in members:
        centre = points[own].mean(axis=0)
        mean, axes = Projection.fitted(points[own] - centre, embedding[own])
        projections.append(Projection(mean - centre[: len(axes)] @ axes, axes))
    return projection_arrays(projections)
