"""What selection weighs: how well a piece of a unit fits its slot, and how well two pieces meet.

The weights were chosen on held-out training sentences of two corpora, one of 80 minutes and one of 7.
"""

from dataclasses import dataclass

import numpy as np

from voiceclust.signal.embedding import JOIN_ORDER, duration_term
from voiceclust.units.arrays import EDGE, GAP
from voiceclust.units.inventory import PARTS
from voiceclust.units.voice import Voice, pause_types

# Target costs are squared distances, in units of the speaker's usual misfit, so these suit any corpus.
OTHER_NEIGHBOUR = 0.35  # for a piece that was recorded beside another phone than it will stand beside
OTHER_OWN_VALUE = 6.0  # for one that differs in all the user's own named features, such as tone
GUIDED_LENGTH, GIVEN_LENGTH = (
    14.0,
    150.0,
)  # times the squared error in `duration_term`: a model's, and the user's own
JOIN_PENALTY = 0.4  # for any two pieces that were not neighbours
JOIN_WEIGHT = 0.8  # times the distance between the frames that meet
PHONE_EDGE = 2.2  # the sound changes fastest between phones, so joins there cost this much more

_POWER_AT_JOIN, _PITCH_AT_JOIN = 2.5, 2.2  # beside their weights in the stored frames
_IN_QUIET, _IN_LOUD = 0.6, 2.5  # what a jump counts for

_WIDTH = JOIN_ORDER + 2
# For rows (x, |x|², 1), `a @ _TO_DISTANCES @ b.T` is |a - b|². Scaling a row scales its distances.
_TO_DISTANCES = np.diag([*[-2] * _WIDTH, 0, 0]).astype(np.float32)
_TO_DISTANCES[_WIDTH, _WIDTH + 1] = _TO_DISTANCES[_WIDTH + 1, _WIDTH] = 1


@dataclass(frozen=True, eq=False)
class TypeTable:
    """The kept units of one type, in the forms that make their costs one product each."""

    units: np.ndarray  # (units,), rising
    starts_phone: bool
    ends_phone: bool
    axes: (
        np.ndarray
    )  # (parts, dimensions, part dimensions + 1): from a centre to -2 times each part's, and a 0
    parts: np.ndarray  # (parts, units, part dimensions + 1): each part's point, then its squared length
    cuts: np.ndarray  # (cuts, units, _WIDTH + 2): the frames at which they may be joined
    neighbours: (
        np.ndarray
    )  # (2, units): the types recorded before and after; `Costs.silence` for a pause or none
    lengths: np.ndarray  # (units,): `duration_term`


class Costs:
    """Each type's table is made when it is first spoken."""

    def __init__(self, voice: Voice):
        self._voice, units = voice, voice.units
        self._tables: dict[int, TypeTable] = {}
        self.place = np.zeros(len(units), np.int32)  # of each unit, in its type's table
        self.silence = len(voice.types)
        # All kinds of pause are one neighbour, and so is an utterance's edge. The last two places serve GAP and EDGE.
        self.as_neighbour = np.arange(self.silence + 2, dtype=np.int32)
        self.as_neighbour[np.flatnonzero(pause_types(voice.types, voice.phoneset))] = self.silence
        self.as_neighbour[[GAP, EDGE]] = GAP, self.silence
        self.successor = np.where(np.append(units.follows[1:], False), np.arange(1, len(units) + 1), -1)

    def table(self, type_: int) -> TypeTable:
        return self._tables.get(type_) or self._tables.setdefault(type_, self._make_table(type_))

    def _make_table(self, type_: int) -> TypeTable:
        voice, units, kind = self._voice, self._voice.units, self._voice.types[type_]
        own = np.flatnonzero((units.type == type_) & units.kept)
        self.place[own] = np.arange(len(own))
        points = units.points[own].astype(np.float32)
        axes = (
            voice.arrays["half_axes"][type_] if "half_axes" in voice.arrays else np.eye(points.shape[1])[None]
        )
        axes = axes.astype(np.float32) / np.float32(np.sqrt(max(voice.scales.misfit, 1e-3)))
        parts = points @ axes
        return TypeTable(
            units=own,
            starts_phone=kind.part <= 1 and not kind.following,
            ends_phone=kind.part in (0, PARTS[voice.unit]) and not kind.following,
            axes=np.pad(-2 * axes, ((0, 0), (0, 0), (0, 1))),
            parts=np.concatenate([parts, np.einsum("pij,pij->pi", parts, parts)[..., None]], axis=2),
            cuts=self._cut_rows(units.joins[own].astype(np.float32).swapaxes(0, 1)),
            neighbours=self.as_neighbour[units.neighbours[:, own]],
            lengths=duration_term(units.end[own] - units.start[own]),
        )

    def _cut_rows(self, frames: np.ndarray) -> np.ndarray:
        scales = self._voice.scales
        loudness = np.clip((frames[..., -2] - scales.quiet) / (scales.loud - scales.quiet), 0, 1)
        # Centred, their squares stay small, and float32 is precise enough for the differences.
        frames[..., -2:] = (frames[..., -2:] - [scales.loud, scales.pitch]) * [_POWER_AT_JOIN, _PITCH_AT_JOIN]
        rows = np.ones((*frames.shape[:2], _WIDTH + 2), np.float32)
        rows[..., :_WIDTH], rows[..., _WIDTH] = frames, np.einsum("cij,cij->ci", frames, frames)
        return rows * (_IN_QUIET + (_IN_LOUD - _IN_QUIET) * loudness)[..., None]


def join_distances(ends: np.ndarray, starts: np.ndarray, weight: float) -> np.ndarray:
    """(starts, ends): `weight` times the distance between rows of `TypeTable.cuts`, more if they are loud."""
    squares = starts @ ((weight * weight * _TO_DISTANCES) @ ends.T)
    return np.sqrt(np.abs(squares, out=squares), out=squares)  # rounding may leave a zero just below 0
