"""A voice's units, laid out so that each cost in a slot takes one matrix product."""

from dataclasses import dataclass

import numpy as np

from voiceclust.signal.acoustics import ORDER
from voiceclust.signal.embedding import DIMENSIONS, JOIN_LOG_F0, duration_term
from voiceclust.speech.context import IN_SYLLABLE
from voiceclust.synthesis.intonation import SEMITONE
from voiceclust.units.arrays import EDGE, GAP
from voiceclust.units.inventory import PARTS
from voiceclust.units.projection import Projection
from voiceclust.units.voice import Voice, pause_types

STRESS = IN_SYLLABLE + "stress"

# How much power and pitch count at a join, beside their weights in the stored frames.
_POWER_AT_JOIN, _PITCH_AT_JOIN = 3.5, 2.5
# A jump counts this many times in quiet sound, and in loud sound.
_IN_QUIET, _IN_LOUD = 1.3, 2.5


@dataclass(frozen=True, eq=False)
class TypeTable:
    """The kept units of one type. A candidate's number is its row here. A part is a half, or else the whole unit."""

    units: np.ndarray  # (units,): their numbers in the voice, rising.
    starts_phone: bool
    ends_phone: bool
    axes: np.ndarray  # (parts, dimensions, part dimensions): from a unit's point to that of each part.
    points: np.ndarray  # (parts, units, part dimensions)
    squares: np.ndarray  # (parts, units): the squared length of each of those points.
    cuts: (
        np.ndarray
    )  # (cuts, units, channels + 2): the frames where they may be joined, as `_cut_rows` lays them out.
    neighbours: (
        np.ndarray
    )  # (2, units): the types that were recorded before and after, as `as_neighbour` has them.
    lengths: np.ndarray  # (units,): the `duration_term` of each.
    semitones: np.ndarray  # (cuts, units): the pitch at the cuts, from the speaker's median.
    is_unvoiced: np.ndarray  # (cuts, units)
    is_vowel: bool
    stresses: np.ndarray  # (units,): the code of each one's stress, or nothing if the voice knows no stress.
    # The three parts of a point's embedding that lie in one half are `point @ to_frames[half] + mean_frames[half]`.
    # Only a voice with a pooled model has these.
    to_frames: np.ndarray
    mean_frames: np.ndarray


class UnitTables:
    """Each type's table is made when it is first spoken. They are kept for as long as the voice is open."""

    def __init__(self, voice: Voice):
        units = voice.units
        self._tables: dict[int, TypeTable] = {}
        self.row = np.zeros(len(units), np.int32)  # Each unit's row in its type's table.
        self.silence = len(voice.types)
        # All kinds of pause are one neighbour, and so is an utterance's edge. The last two places serve GAP and EDGE.
        self.as_neighbour = np.arange(self.silence + 2, dtype=np.int32)
        self.as_neighbour[np.flatnonzero(pause_types(voice.types, voice.phoneset))] = self.silence
        self.as_neighbour[[GAP, EDGE]] = GAP, self.silence
        self.successor = np.where(np.append(units.follows[1:], False), np.arange(1, len(units) + 1), -1)

    def of_type(self, voice: Voice, type_: int) -> TypeTable:
        return self._tables.get(type_) or self._tables.setdefault(type_, self._make_table(voice, type_))

    def _make_table(self, voice: Voice, type_: int) -> TypeTable:
        units, kind = voice.units, voice.types[type_]
        own = np.flatnonzero((units.type == type_) & units.kept)
        self.row[own] = np.arange(len(own))
        points = units.points[own].astype(np.float32)
        axes = (
            voice.arrays["half_axes"][type_] if "half_axes" in voice.arrays else np.eye(points.shape[1])[None]
        )
        # Distances are measured against the speaker's usual one, so that the same weights suit any corpus.
        axes = axes.astype(np.float32) / np.float32(np.sqrt(max(voice.scales.misfit, 1e-3)))
        of_parts = points @ axes
        names = [field.name for field in voice.tree.fields]
        cut_frames = units.joins[own].astype(np.float32).swapaxes(0, 1)
        to_frames, mean_frames = (
            _halves(voice.projections.of_type(type_)) if voice.pooled_model else 2 * [np.zeros(0)]
        )
        return TypeTable(
            units=own,
            starts_phone=kind.part <= 1 and not kind.following,
            ends_phone=kind.part in (0, PARTS[voice.unit]) and not kind.following,
            axes=axes,
            points=of_parts,
            squares=np.einsum("pij,pij->pi", of_parts, of_parts),
            semitones=(cut_frames[..., -1] - voice.scales.pitch) / np.float32(JOIN_LOG_F0 * SEMITONE),
            is_unvoiced=~units.is_voiced[own].T,
            is_vowel=voice.phoneset.is_vowel(kind.phone),
            stresses=units.features[names.index(STRESS)][own] if STRESS in names else np.zeros(0),
            to_frames=to_frames,
            mean_frames=mean_frames,
            cuts=_cut_rows(voice, cut_frames),
            neighbours=self.as_neighbour[units.neighbours[:, own]],
            lengths=duration_term(units.end[own] - units.start[own]),
        )


def _halves(projection: Projection) -> tuple[np.ndarray, np.ndarray]:
    axes = np.pad(projection.axes, ((0, DIMENSIONS - len(projection.axes)), (0, 0)))
    channels = ORDER + 2
    halves = slice(0, 3 * channels), slice(2 * channels, 5 * channels)
    return np.array([axes[:, half] for half in halves]), np.array([projection.mean[half] for half in halves])


def _cut_rows(voice: Voice, frames: np.ndarray) -> np.ndarray:
    """Each frame x as the row (x, |x|², 1), times how much a jump counts at its loudness."""
    scales = voice.scales
    loudness = np.clip((frames[..., -2] - scales.quiet) / (scales.loud - scales.quiet), 0, 1)
    # Once they are centred, the squares stay small, and float32 is precise enough for their differences.
    frames[..., -2:] = (frames[..., -2:] - [scales.loud, scales.pitch]) * [_POWER_AT_JOIN, _PITCH_AT_JOIN]
    squares = np.einsum("cij,cij->ci", frames, frames)[..., None]
    rows = np.concatenate([frames, squares, np.ones_like(squares)], axis=2)
    return np.ascontiguousarray(rows * (_IN_QUIET + (_IN_LOUD - _IN_QUIET) * loudness)[..., None])
