"""A voice's units, laid out so that selection can weigh all the candidates of a phrase at once."""

import numpy as np

from voiceclust.signal.acoustics import ORDER
from voiceclust.signal.embedding import DIMENSIONS, JOIN_LOG_F0, duration_term
from voiceclust.synthesis.intonation import SEMITONE
from voiceclust.units.arrays import EDGE, GAP
from voiceclust.units.inventory import PARTS
from voiceclust.units.voice import Voice, pause_types

# How much power and pitch count at a join, beside their weights in the stored frames.
_POWER_AT_JOIN, _PITCH_AT_JOIN = 5.5, 3.0
# A jump counts this many times in quiet sound, and in loud sound.
_IN_QUIET, _IN_LOUD = 1.3, 2.5
_MOST_ALIKE = (
    1000  # Of the units that share a type and a neighbour, no more are offered. This bounds the memory.
)
_HALVES = (
    slice(0, 3 * (ORDER + 2)),
    slice(2 * (ORDER + 2), -1),
)  # Each has three of an embedding's five parts.


class UnitTables:
    """A part is a half of a phone, or else a whole unit. The tables are kept for as long as the voice is open.

    The large ones are filled for each type when it is first spoken, so that a large voice starts as fast as a small.
    """

    def __init__(self, voice: Voice):
        units, types = voice.units, voice.types
        count, cuts, channels = units.joins.shape
        self.is_vowel = np.array([voice.phoneset.is_vowel(one.phone) for one in types])
        self.starts_phone = np.array([one.part <= 1 and not one.following for one in types])
        self.ends_phone = np.array(
            [one.part in (0, PARTS[voice.unit]) and not one.following for one in types]
        )
        self.silence = len(types)
        # All kinds of pause are one neighbour, and so is an utterance's edge. The last two places serve GAP and EDGE.
        self.as_neighbour = np.arange(self.silence + 2, dtype=np.int32)
        self.as_neighbour[np.flatnonzero(pause_types(types, voice.phoneset))] = self.silence
        self.as_neighbour[[GAP, EDGE]] = GAP, self.silence
        # (2, units): the types that were recorded before and after each, as `as_neighbour` has them.
        self.neighbours = self.as_neighbour[units.neighbours]
        # (units,): the unit that follows each in its recording, or -1.
        self.successor = np.where(
            np.append(units.follows[1:] & units.kept[1:], False), np.arange(1, count + 1), -1
        )
        self.lengths = duration_term(units.end - units.start)

        # Distances are measured against the speaker's usual one, so that the same weights suit any corpus.
        self._scale = np.float32(1 / np.sqrt(max(voice.scales.misfit, 1e-3)))
        self._half_axes = (
            voice.arrays["half_axes"].astype(np.float32) if "half_axes" in voice.arrays else None
        )
        dimensions = units.points.shape[1] if self._half_axes is None else self._half_axes.shape[-1]
        self.points = np.empty((count, cuts - 1, dimensions), np.float32)  # Of each part.
        self.cuts = np.empty((count, cuts, channels + 2), np.float32)  # As `_cut_rows` lays them out.
        self.semitones = np.empty(
            (count, cuts), np.float32
        )  # The pitch at the cuts, from the speaker's median.
        # For mending, the parts of an embedding that lie in one half are `point @ to_frames + mean_frames`.
        mended_types, width = len(types) if voice.pooled_model else 0, _HALVES[0].stop
        self.to_frames = np.zeros((mended_types, 2, DIMENSIONS, width), np.float32)
        self.mean_frames = np.empty((mended_types, 2, width), np.float32)
        self._members: dict[int, np.ndarray] = {}
        self._beside: dict[tuple[int, int, int], np.ndarray] = {}

    def fill(self, voice: Voice, type_: int) -> None:
        if type_ in self._members:
            return
        units = voice.units
        own = np.flatnonzero((units.type == type_) & units.kept)
        points = units.points[own].astype(np.float32) * self._scale
        self.points[own] = (
            points[:, None] if self._half_axes is None else (points @ self._half_axes[type_]).swapaxes(0, 1)
        )
        frames = units.joins[own].astype(np.float32)
        self.semitones[own] = (frames[..., -1] - voice.scales.pitch) / (JOIN_LOG_F0 * SEMITONE)
        self.cuts[own] = _cut_rows(voice, frames)
        if voice.pooled_model:
            mean, axes = voice.projections.of_type(type_)
            self.to_frames[type_, :, : len(axes)] = [axes[:, half] for half in _HALVES]
            self.mean_frames[type_] = [mean[half] for half in _HALVES]
        self._members[type_] = own  # This comes last, because another thread may be speaking.

    def of_parts(self, points: np.ndarray, types: np.ndarray, parts: np.ndarray) -> np.ndarray:
        """From some points of whole units to those of one part of each, as `points` has them."""
        points = points * self._scale
        return points if self._half_axes is None else (points[:, None] @ self._half_axes[types, parts])[:, 0]

    def beside(self, type_: int, side: int, neighbour: int) -> np.ndarray:
        """The kept units of a filled type that were recorded after (side 0) or before (side 1) a neighbour."""
        if (key := (type_, side, neighbour)) not in self._beside:
            own = self._members[type_]
            found = own[self.neighbours[side, own] == neighbour]
            self._beside[key] = found[:: len(found) // _MOST_ALIKE + 1]
        return self._beside[key]


def _cut_rows(voice: Voice, frames: np.ndarray) -> np.ndarray:
    """Each frame x as the row (x, |x|², 1), times how much a jump counts at its loudness."""
    scales = voice.scales
    loudness = np.clip((frames[..., -2] - scales.quiet) / (scales.loud - scales.quiet), 0, 1)
    # Once they are centred, the squares stay small, and float32 is precise enough for their differences.
    frames[..., -2:] = (frames[..., -2:] - [scales.loud, scales.pitch]) * [_POWER_AT_JOIN, _PITCH_AT_JOIN]
    squares = np.einsum("cij,cij->ci", frames, frames)[..., None]
    rows = np.concatenate([frames, squares, np.ones_like(squares)], axis=2)
    return rows * (_IN_QUIET + (_IN_LOUD - _IN_QUIET) * loudness)[..., None]
