"""What selection and joining must know of a speaker, measured when the voice is built."""

from typing import NamedTuple

import numpy as np

from voiceclust.signal.embedding import JOIN_LOG_F0
from voiceclust.trees.tree import Tree
from voiceclust.units.arrays import Units

_MOST_UNITS = 10_000  # a sample of this size is enough
_USUAL_PAUSE, _SHORTEST_PAUSE, _LONGEST_PAUSE = 0.25, 0.12, 0.4
_USUAL_F0 = 150


class Scales(NamedTuple):
    misfit: float  # the usual squared distance from a unit to its own leaf's centre
    quiet: float  # the power channel of the join frames in quiet sound
    loud: float  # and in loud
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
