"""What selection weighs: how well a candidate fits its slot, and how well two candidates meet.

To add a target cost, write a function like those below and list it in `TARGET_COSTS`. It is given a sentence's targets,
and returns the cost as a function of a slot and its candidates' rows in `slot.table`, or None if it does not apply.

The weights were chosen on held-out training sentences of two corpora, one of 80 minutes and one of 11.
"""

from collections.abc import Callable
from functools import lru_cache

import numpy as np

from voiceclust.signal.embedding import JOIN_ORDER, duration_term
from voiceclust.synthesis.concatenation.search import Column, JoinCost, TargetCost
from voiceclust.synthesis.concatenation.tables import STRESS
from voiceclust.synthesis.concatenation.targets import Slot, Targets
from voiceclust.synthesis.intonation import UNBOUNDED

OTHER_NEIGHBOUR = 1.5
OTHER_OWN_VALUE = 6.0
PREDICTED_LENGTH, USERS_LENGTH = 14.0, 150.0
JOIN_PENALTY, JOIN_WEIGHT = 0.05, 0.27
DRAWL, OTHER_STRESS = 5.0, 0.6
OFF_TUNE, UNVOICED = 0.06, 2.0
PHONE_EDGE = 2.5  # The sound changes fastest between phones, so a join there costs this many times more.

_FAR_OFF_TUNE = (
    8  # A piece that is more semitones off costs no more, as its pitch may have been tracked wrongly.
)


def sound_cost(targets: Targets) -> TargetCost[Slot]:
    """The squared distance from the spectrum, loudness, pitch and length that are wanted in the slot."""

    def cost(slot: Slot, rows: np.ndarray) -> np.ndarray:
        table, wanted = slot.table, slot.centre @ slot.table.axes[slot.part]
        costs = table.points[slot.part].take(rows, axis=0) @ (-2 * wanted)
        costs += table.squares[slot.part].take(rows)
        costs += wanted @ wanted
        return costs

    return cost


def neighbour_cost(targets: Targets) -> TargetCost[Slot]:
    """A penalty for each end of a phone that was recorded beside another phone than it will stand beside."""
    return lambda slot, rows: slot.other_neighbours.take(rows) * np.float32(OTHER_NEIGHBOUR)


def length_cost(targets: Targets) -> TargetCost[Slot] | None:
    """The squared error in length, if the plan has lengths. Pauses are made to measure, so they cost nothing."""
    if targets.seconds is None:
        return None
    wanted = duration_term(np.maximum(targets.seconds, 0))
    weight = (USERS_LENGTH if targets.is_timed_by_user else PREDICTED_LENGTH) / targets.parts
    weights = np.where(targets.is_pause, 0, weight).astype(np.float32)
    return lambda slot, rows: (
        weights[slot.target] * (slot.table.lengths.take(rows) - wanted[slot.target]) ** 2
    )


def drawl_cost(targets: Targets) -> TargetCost[Slot] | None:
    """The squared amount by which a unit is longer than predicted.

    A unit that is too long often holds a part of another sound, while one that is too short can be stretched.
    """
    if targets.usual_seconds is None:
        return None
    longest = np.where(targets.is_pause, np.inf, duration_term(targets.usual_seconds)).tolist()
    return lambda slot, rows: DRAWL * np.maximum(slot.table.lengths.take(rows) - longest[slot.target], 0) ** 2


def stress_cost(targets: Targets) -> TargetCost[Slot] | None:
    """A penalty for a vowel that was recorded with another stress than it needs, if that is known."""
    if STRESS not in targets.features:
        return None
    wanted = targets.features[STRESS].data.tolist()

    def cost(slot: Slot, rows: np.ndarray) -> np.ndarray | None:
        if not slot.table.is_vowel or wanted[slot.target] < 0:
            return None
        return (slot.table.stresses.take(rows) != wanted[slot.target]) * np.float32(OTHER_STRESS)

    return cost


def own_feature_cost(targets: Targets) -> TargetCost[Slot] | None:
    """A penalty for differing in the user's own named features, such as tone or style. They share it equally."""
    voice = targets.voice
    columns = [
        column
        for column, field in enumerate(voice.tree.fields)
        if field.name in voice.own_features and field.values is not None
    ]

    def cost(slot: Slot, rows: np.ndarray) -> np.ndarray:
        units, differences = slot.table.units.take(rows), np.zeros(len(rows), np.float32)
        for column in columns:
            if (wanted := targets.features.columns[column].data[slot.target]) >= 0:
                differences += voice.units.features[column].take(units) != wanted
        return differences * np.float32(OTHER_OWN_VALUE / targets.parts / len(columns))

    return cost if columns else None


def tune_cost(targets: Targets) -> TargetCost[Slot] | None:
    """The squared semitones by which a piece ends outside the tune. A vowel there must be voiced, to carry it."""
    if targets.pitch_bounds is None:
        return None
    lowest, highest = targets.pitch_bounds.tolist()

    def cost(slot: Slot, rows: np.ndarray) -> np.ndarray | None:
        table, cut = slot.table, slot.part + 1
        low, high = lowest[slot.target][cut], highest[slot.target][cut]
        if high - low >= 2 * UNBOUNDED or targets.is_pause[slot.target]:
            return None
        pitch = table.semitones[cut].take(rows)
        costs = OFF_TUNE * np.minimum((pitch.clip(low, high) - pitch) ** 2, _FAR_OFF_TUNE**2)
        if table.is_vowel and low > -UNBOUNDED:
            costs += np.float32(UNVOICED) * table.is_unvoiced[cut].take(rows)
        return costs

    return cost


TARGET_COSTS: dict[str, Callable[[Targets], TargetCost[Slot] | None]] = {
    "sound": sound_cost,
    "neighbours": neighbour_cost,
    "length": length_cost,
    "drawl": drawl_cost,
    "stress": stress_cost,
    "features": own_feature_cost,
    "tune": tune_cost,
}


@lru_cache(maxsize=16)
def _to_distances(weight: float) -> np.ndarray:
    """For two rows (x, |x|², 1) of `TypeTable.cuts`, `a @ this @ b` is the square of their weighted distance."""
    matrix = np.diag([*[-2] * (JOIN_ORDER + 2), 0, 0]).astype(np.float32)
    matrix[-1, -2] = matrix[-2, -1] = 1
    return weight**2 * matrix


def join_scale(slot: Slot, join_weight: float) -> float:
    """How much a join before this slot counts."""
    return join_weight * (PHONE_EDGE if slot.starts_phone else 1)


def join_cost(join_weight: float) -> JoinCost[Slot]:
    """A penalty, plus the jump in spectrum, loudness and pitch between the frames that meet."""

    def cost(slot: Slot, rows: np.ndarray, before: Column[Slot]) -> np.ndarray:
        scale = join_scale(slot, join_weight)
        ends = before.slot.table.cuts[before.slot.part + 1].take(before.numbers, axis=0)
        starts = slot.table.cuts[slot.part].take(rows, axis=0)
        costs = starts @ (_to_distances(scale * JOIN_WEIGHT) @ ends.T)
        np.sqrt(np.abs(costs, out=costs), out=costs)  # Rounding may leave a square just below 0.
        costs += scale * JOIN_PENALTY
        return costs

    return cost
