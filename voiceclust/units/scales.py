"""What selection and joining must know of a speaker, measured when the voice is built."""

from typing import NamedTuple

import numpy as np

from voiceclust.signal.embedding import JOIN_LOG_F0
from voiceclust.trees.tree import Tree
from voiceclust.units.arrays import Units
from voiceclust.units.recordings import Recordings

_MOST_UNITS = 10_000  # a sample of this size is enough
_USUAL_PAUSE, _SHORTEST_PAUSE, _LONGEST_PAUSE = 0.25, 0.12, 0.4
_USUAL_F0 = 150
_TONE_SECONDS, _SHORTEST_TONE = 0.2, 0.04
_TONE_CLEARANCE = 0.03  # The room tone is taken this many seconds away from the speech on either side.
_PAUSES_TRIED = 16


class Scales(NamedTuple):
    misfit: float  # the usual squared distance from a unit to its own leaf's centre
    quiet: float  # the power channel of the join frames in quiet sound
    loud: float  # the same in loud sound
    pitch: float  # the usual value of their pitch channel
    low_f0: float  # in Hz; few cuts lie below it
    pause_seconds: float  # within a sentence

    @classmethod
    def of(cls, units: Units, tree: Tree, is_pause: np.ndarray) -> "Scales":
        """`is_pause` has an entry for each type."""
        speech = np.flatnonzero(units.kept & ~is_pause[units.type])
        sample = speech[:: len(speech) // _MOST_UNITS + 1] if len(speech) else np.arange(len(units))
        errors = units.points[sample].astype(np.float32) - tree.value[units.leaf[sample]]
        frames = units.joins[sample].astype(np.float32)
        quiet, loud = np.percentile(frames[..., -2], [2, 90])
        f0 = np.exp(frames[..., -1][units.is_voiced[sample]] / JOIN_LOG_F0)
        measured = (
            np.median((errors**2).sum(axis=1)),
            quiet,
            max(loud, quiet + 0.01),
            np.median(frames[..., -1]),
            np.percentile(f0, 5) if len(f0) else _USUAL_F0 / 2,
            _pause_seconds(units, is_pause[units.type]),
        )
        return cls(*(round(float(number), 4) for number in measured))


def _pause_seconds(units: Units, is_pause: np.ndarray) -> float:
    """The median length of the runs of pause units that have speech on both sides."""
    continues = is_pause & units.follows & np.roll(is_pause, 1)
    firsts = np.flatnonzero(is_pause & ~continues)
    lasts = np.flatnonzero(is_pause & ~np.roll(continues, -1))
    is_inner = units.follows[firsts] & np.append(units.follows, False)[lasts + 1]
    seconds = (units.end[lasts] - units.start[firsts])[is_inner]
    return (
        float(np.clip(np.median(seconds), _SHORTEST_PAUSE, _LONGEST_PAUSE)) if len(seconds) else _USUAL_PAUSE
    )


def find_room_tone(units: Units, is_pause: np.ndarray, recordings: Recordings) -> np.ndarray:
    """Samples from the middle of a quiet pause, or a single 0 if there is none. `is_pause` has an entry for each type.

    Pauses are filled with this sound of the room, because dead silence stands out.
    """
    pauses = np.flatnonzero(is_pause[units.type] & units.kept)
    room = (units.end - units.start)[pauses] - 2 * _TONE_CLEARANCE
    seconds = min(_TONE_SECONDS, np.percentile(room, 75)) if len(pauses) else 0
    if seconds < _SHORTEST_TONE:
        return np.zeros(1, np.float32)
    pauses, sample_rate = pauses[room >= seconds], recordings.sample_rate
    power = units.joins[pauses, units.joins.shape[1] // 2, -2]
    stretches = []
    for unit in pauses[np.argsort(power, kind="stable")[:_PAUSES_TRIED]].tolist():
        first = round((units.start[unit] + units.end[unit] - seconds) / 2 * sample_rate)
        stretches.append(recordings.samples(units.utterance.item(unit), first, round(seconds * sample_rate)))
    # The very quietest is passed over, as it may have been gated or edited, and would stand out too.
    return sorted(stretches, key=lambda samples: np.abs(samples).max())[len(stretches) // 2]
