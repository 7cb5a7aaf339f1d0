"""What selection weighs: how well a candidate fits its slot, and how well two candidates meet.

To add a target cost, write a function like those below and list it in `TARGET_COSTS`. It is given a sentence's targets,
a phrase's slots, and all their candidates. It returns a cost for each candidate, or None if it does not apply.

The weights were chosen on held-out training sentences of two corpora, one of 80 minutes and one of 11.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from voiceclust.signal.embedding import JOIN_ORDER, duration_term
from voiceclust.speech.context import IN_SYLLABLE
from voiceclust.synthesis.concatenation.targets import ANY, Slots, Targets
from voiceclust.synthesis.intonation import UNBOUNDED

OTHER_NEIGHBOUR, OTHER_STRESS, OTHER_OWN_VALUE = 1.5, 1.1, 6.0
DRAWL, PREDICTED_LENGTH, USERS_LENGTH = 5.0, 14.0, 150.0
OFF_TUNE, UNVOICED = 0.06, 2.0
JOIN_PENALTY, JOIN_WEIGHT = 0.05, 0.27
PHONE_EDGE = 2.5  # The sound changes fastest between phones, so a join there costs this many times more.
_FAR_OFF_TUNE = (
    8  # A piece that is more semitones off costs no more, as its pitch may have been tracked wrongly.
)

# For two rows (x, |x|², 1) of `UnitTables.cuts`, `a @ _TO_DISTANCES @ b` is the squared distance between the frames.
_TO_DISTANCES = np.diag([*[-2] * (JOIN_ORDER + 2), 0, 0]).astype(np.float32)
_TO_DISTANCES[-1, -2] = _TO_DISTANCES[-2, -1] = 1


class Candidates(NamedTuple):
    """What may fill the slots of a phrase. The arrays are (candidates,)."""

    slot: np.ndarray  # Its place among the slots.
    target: np.ndarray  # Its slot's target.
    unit: np.ndarray  # Its number in the voice.


TargetCost = Callable[[Targets, Slots, Candidates], np.ndarray | None]


def sound_cost(targets: Targets, slots: Slots, candidates: Candidates) -> np.ndarray:
    """The squared distance from the spectrum, loudness, pitch and length that are wanted in the slot."""
    tables = targets.tables
    rows = candidates.unit * targets.parts + slots.part[candidates.slot]
    differences = tables.points.reshape(-1, tables.points.shape[2]).take(rows, axis=0)
    differences -= tables.of_parts(slots.centre, slots.type, slots.part).take(candidates.slot, axis=0)
    return np.einsum("ij,ij->i", differences, differences)


def neighbour_cost(targets: Targets, slots: Slots, candidates: Candidates) -> np.ndarray:
    """A penalty for each end of a phone that was recorded beside another phone than it will stand beside."""
    wanted = slots.neighbours.take(candidates.slot, axis=1)
    differs = (wanted != ANY) & (wanted != targets.tables.neighbours.take(candidates.unit, axis=1))
    return differs.sum(axis=0, dtype=np.float32) * OTHER_NEIGHBOUR


def length_cost(targets: Targets, slots: Slots, candidates: Candidates) -> np.ndarray | None:
    """The squared error in length, if the plan has lengths. Pauses are made to measure, so they cost nothing."""
    if targets.seconds is None:
        return None
    errors = (
        targets.tables.lengths[candidates.unit]
        - duration_term(np.maximum(targets.seconds, 0))[candidates.target]
    )
    weight = (USERS_LENGTH if targets.is_timed_by_user else PREDICTED_LENGTH) / targets.parts
    return weight * errors**2 * ~slots.is_pause[candidates.slot]


def drawl_cost(targets: Targets, slots: Slots, candidates: Candidates) -> np.ndarray | None:
    """The squared amount by which a unit is longer than predicted.

    A unit that is too long often holds a part of another sound, while one that is too short can be stretched.
    """
    if targets.usual_seconds is None:
        return None
    excess = targets.tables.lengths[candidates.unit] - duration_term(targets.usual_seconds)[candidates.target]
    return DRAWL * np.maximum(excess, 0) ** 2 * ~slots.is_pause[candidates.slot]


def stress_cost(targets: Targets, slots: Slots, candidates: Candidates) -> np.ndarray | None:
    """A penalty for a vowel that was recorded with another stress than it needs, if that is known."""
    names = [field.name for field in targets.features.fields]
    if (stress := IN_SYLLABLE + "stress") not in names:
        return None
    differs = _differs(targets, names.index(stress), candidates) & slots.is_vowel[candidates.slot]
    return differs * np.float32(OTHER_STRESS)


def own_feature_cost(targets: Targets, slots: Slots, candidates: Candidates) -> np.ndarray | None:
    """A penalty for differing in the user's own named features, such as tone or style. They share it equally."""
    differences = [
        _differs(targets, column, candidates)
        for column, field in enumerate(targets.features.fields)
        if field.name in targets.voice.own_features and field.values is not None
    ]
    return np.mean(differences, axis=0) * OTHER_OWN_VALUE / targets.parts if differences else None


def _differs(targets: Targets, column: int, candidates: Candidates) -> np.ndarray:
    wanted = targets.features.columns[column].data[candidates.target]
    return (wanted >= 0) & (wanted != targets.voice.units.features[column][candidates.unit])


def tune_cost(targets: Targets, slots: Slots, candidates: Candidates) -> np.ndarray | None:
    """The squared semitones by which a piece ends outside the tune. To keep the pitch up, a vowel must be voiced."""
    if targets.pitch_bounds is None:
        return None
    lowest, highest = targets.pitch_bounds[:, slots.target, slots.part + 1]
    bounded = np.flatnonzero(((highest - lowest < 2 * UNBOUNDED) & ~slots.is_pause)[candidates.slot])
    slot, unit = candidates.slot[bounded], candidates.unit[bounded]
    pitch, is_voiced = (
        one[unit, slots.part[slot] + 1] for one in (targets.tables.semitones, targets.voice.units.is_voiced)
    )
    costs = np.zeros(len(candidates.unit), np.float32)
    costs[bounded] = OFF_TUNE * np.minimum(
        (pitch.clip(lowest[slot], highest[slot]) - pitch) ** 2, _FAR_OFF_TUNE**2
    )
    costs[bounded] += UNVOICED * (~is_voiced & (slots.is_vowel & (lowest > -UNBOUNDED))[slot])
    return costs


TARGET_COSTS: dict[str, TargetCost] = {
    "sound": sound_cost,
    "neighbours": neighbour_cost,
    "length": length_cost,
    "drawl": drawl_cost,
    "stress": stress_cost,
    "features": own_feature_cost,
    "tune": tune_cost,
}


def join_scales(slots: Slots, join_weight: float) -> np.ndarray:
    """(slots - 1,): how much a join counts between each slot and the next."""
    return np.where(slots.neighbours[0, 1:] == ANY, join_weight, join_weight * PHONE_EDGE).astype(np.float32)


def join_cost(targets: Targets, slots: Slots, units: np.ndarray, join_weight: float) -> np.ndarray:
    """A penalty, plus the jump in spectrum, loudness and pitch between the frames that meet.

    `units` is (slots, width), and the result is (slots - 1, earlier, later).
    """
    cuts, scales = targets.tables.cuts, join_scales(slots, join_weight)[:, None, None]
    rows = units * cuts.shape[1] + slots.part[:, None]
    ends, starts = (cuts.reshape(-1, cuts.shape[2]).take(own, axis=0) for own in (rows[:-1] + 1, rows[1:]))
    costs = (ends @ _TO_DISTANCES * (scales * JOIN_WEIGHT) ** 2) @ starts.swapaxes(1, 2)
    np.sqrt(np.abs(costs, out=costs), out=costs)  # Rounding may leave a square just below 0.
    costs += scales * JOIN_PENALTY
    return costs
