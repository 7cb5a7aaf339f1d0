"""Choosing a unit for each slot of a phrase, by a Viterbi search over target and join costs."""

from typing import NamedTuple

import numpy as np

from voiceclust.signal.embedding import duration_term
from voiceclust.synthesis.concatenation import costs as weights
from voiceclust.synthesis.concatenation.costs import Costs, TypeTable, join_distances
from voiceclust.synthesis.concatenation.targets import Slot, Targets
from voiceclust.synthesis.speech import Manner
from voiceclust.units.voice import Voice

BEAM = 100  # candidates a slot
_NEIGHBOUR_FIRST = 1.0  # how far the right neighbour moves a piece up in the queue for those places
_USUAL_JOIN = 1.5  # what continuing a candidate of the slot before may be expected to save
_LAST_RESORT = 100
_ROWS = np.arange(BEAM)


class _Column(NamedTuple):
    """One slot's candidates, each with the cheapest path that ends in it."""

    units: np.ndarray  # rising
    ends: np.ndarray  # their rows of `TypeTable.cuts`, where the slot ends
    totals: np.ndarray
    previous: np.ndarray  # each path's place in the column before


class Selection:
    """Selects for the phrases of one utterance.

    Args:
        voice: whose units are chosen.
        targets: the utterance's.
        manner: its join weight counts, and whether times are to be followed.
        seconds: (targets,): the lengths to prefer, beside those that the trees expect.
        barred_recording: one whose units are only a last resort.
    """

    def __init__(
        self,
        voice: Voice,
        targets: Targets,
        manner: Manner,
        seconds: np.ndarray | None = None,
        barred_recording: int | None = None,
    ):
        self._voice, self._targets, self._join_weight = voice, targets, manner.join_weight
        self._length_weight = weights.GIVEN_LENGTH if manner.follow_times else weights.GUIDED_LENGTH
        self._costs: Costs = voice.helpers.get(Costs) or voice.helpers.setdefault(Costs, Costs(voice))
        self._lengths = None if seconds is None else duration_term(np.maximum(seconds, 0))
        silence = self._costs.silence
        self._as_neighbours = [silence, *self._costs.as_neighbour[targets.types].tolist(), silence]
        for target in targets.unrecorded:
            self._as_neighbours[target + 1] = silence
        self._own_columns = [
            column
            for column, field in enumerate(voice.tree.fields)
            if field.name in voice.own_features and field.values is not None
        ]
        self._barred = barred_recording

    def choose(self, slots: list[Slot]) -> list[int]:
        """The unit of each slot."""
        columns: list[_Column] = []
        for slot in slots:
            if slot.part == 0 or not columns:
                listed = self._targets.offer(self._voice, slot.target).units
                centre = self._targets.centre(self._voice, slot.target)
            columns.append(self._advance(columns[-1] if columns else None, slot, listed, centre))
        place, chosen = int(columns[-1].totals.argmin()), []
        for column in reversed(columns):
            chosen.append(column.units.item(place))
            place = column.previous.item(place)
        return chosen[::-1]

    def _advance(self, before: _Column | None, slot: Slot, listed: np.ndarray, centre: np.ndarray) -> _Column:
        table = self._costs.table(self._targets.types[slot.target])
        starts_phone = table.starts_phone and slot.part == 0
        ends_phone = table.ends_phone and slot.part == self._targets.parts - 1
        scale = self._join_weight * (weights.PHONE_EDGE if starts_phone else 1)
        same = self._same_neighbours(table, slot.target, starts_phone, ends_phone)
        in_pool = np.zeros(len(same), bool) if self._voice.is_partition else same.astype(bool)
        in_pool[self._costs.place.take(listed)] = True
        unjoined = np.full(len(same), np.inf, np.float32)  # each one's total if its recording just goes on
        if before is not None:
            continued, continuing = self._continuations(before, table, slot)
            unjoined[continuing] = before.totals.take(continued)
            if not self._voice.is_partition:
                in_pool[continuing] = True
        pool = in_pool.nonzero()[0]

        same, unjoined = same.take(pool).astype(np.float32), unjoined.take(pool)
        costs = self._target_costs(table, pool, slot, centre) - weights.OTHER_NEIGHBOUR * same
        if len(pool) > BEAM:
            promise = costs - _NEIGHBOUR_FIRST * same + np.minimum(unjoined, scale * _USUAL_JOIN)
            best = promise.argpartition(BEAM)[:BEAM]
            best.sort()
            pool, costs, unjoined = pool.take(best), costs.take(best), unjoined.take(best)

        if before is None:
            previous = np.zeros(len(pool), np.intp)
        else:
            starts = table.cuts[slot.part].take(pool, axis=0)
            totals = join_distances(before.ends, starts, scale * weights.JOIN_WEIGHT)
            totals += before.totals
            previous = totals.argmin(axis=1)
            joined = totals[_ROWS[: len(pool)], previous] + scale * weights.JOIN_PENALTY
            goes_on = (unjoined <= joined).nonzero()[0]
            previous[goes_on] = continued.take(continuing.searchsorted(pool.take(goes_on)))
            costs += np.minimum(joined, unjoined)
        costs -= costs[costs.argmin()]  # so that totals say how far each path is behind
        return _Column(table.units.take(pool), table.cuts[slot.part + 1].take(pool, axis=0), costs, previous)

    def _same_neighbours(self, table: TypeTable, target: int, at_start: bool, at_end: bool) -> np.ndarray:
        """(units,): at how many of these ends each was recorded beside the phone that the target has there."""
        same = np.zeros(len(table.units), np.int8)
        if at_start:
            same += (table.neighbours[0] == self._as_neighbours[target]).view(np.int8)
        if at_end:
            same += (table.neighbours[1] == self._as_neighbours[target + 2]).view(np.int8)
        return same

    def _continuations(self, before: _Column, table: TypeTable, slot: Slot) -> tuple[np.ndarray, np.ndarray]:
        """The places in `before` of the pieces whose recordings go on as this slot needs, and where in `table`."""
        wanted = before.units if slot.part else self._costs.successor.take(before.units)
        places = self._costs.place.take(wanted)
        continued = (table.units.take(places, mode="clip") == wanted).nonzero()[0]
        return continued, places.take(continued)

    def _target_costs(self, table: TypeTable, pool: np.ndarray, slot: Slot, centre: np.ndarray) -> np.ndarray:
        """But for a constant, which changes no choice."""
        toward = centre @ table.axes[slot.part]
        toward[-1] = 1
        costs = table.parts[slot.part].take(pool, axis=0) @ toward
        share = 1 / self._targets.parts
        if self._lengths is not None and not self._targets.is_pause[slot.target]:
            costs += (
                share * self._length_weight * (table.lengths.take(pool) - self._lengths[slot.target]) ** 2
            )
        for column in self._own_columns:
            if (wanted := self._targets.table.columns[column].data[slot.target]) >= 0:
                differs = self._voice.units.features[column].take(table.units.take(pool)) != wanted
                costs += share * weights.OTHER_OWN_VALUE / len(self._own_columns) * differs
        if self._barred is not None:
            costs[self._voice.units.utterance.take(table.units.take(pool)) == self._barred] += _LAST_RESORT
        return costs
