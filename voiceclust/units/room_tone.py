"""The sound of the room when the speaker is quiet. Pauses are filled with it, since dead silence stands out."""

import numpy as np

from voiceclust.units.arrays import Units
from voiceclust.units.recordings import Recordings

_SECONDS, _CLEARANCE, _SHORTEST = (
    0.2,
    0.03,
    0.04,
)  # the clearance keeps it away from the speech on either side
_PAUSES_TRIED = 16


def find_room_tone(units: Units, is_pause: np.ndarray, recordings: Recordings) -> np.ndarray:
    """Samples from the middle of a quiet pause; a single 0 if there is none. `is_pause` has an entry for each type."""
    pauses = np.flatnonzero(is_pause[units.type] & units.kept)
    room = (units.end - units.start)[pauses] - 2 * _CLEARANCE
    seconds = min(_SECONDS, np.percentile(room, 75)) if len(pauses) else 0
    if seconds < _SHORTEST:
        return np.zeros(1, np.float32)
    pauses, rate = pauses[room >= seconds], recordings.rate
    power = units.joins[pauses, units.joins.shape[1] // 2, -2]
    stretches = []
    for unit in pauses[np.argsort(power, kind="stable")[:_PAUSES_TRIED]].tolist():
        first = round((units.start[unit] + units.end[unit] - seconds) / 2 * rate)
        stretches.append(recordings.samples(units.utterance.item(unit), first, round(seconds * rate)))
    # Not the very quietest, which may have been gated or edited, and would stand out too.
    return sorted(stretches, key=lambda samples: np.abs(samples).max())[len(stretches) // 2]
