"""Selecting the units of a phrase: which candidates each slot is offered, and the search among them."""

from collections.abc import Mapping
from functools import partial

import numpy as np

from voiceclust.synthesis.concatenation.costs import TARGET_COSTS, join_cost, join_scale
from voiceclust.synthesis.concatenation.search import Candidates, Choice, Column, TargetCost, cheapest_path
from voiceclust.synthesis.concatenation.targets import Slot, Targets

# In the contest for a place in the beam, a candidate that follows none of the slot before is taken to need a join of
# this cost. One with another neighbour gets a further handicap, since its joins are likely to be worse too.
_USUAL_JOIN, _OTHER_NEIGHBOUR = 1.5, 1.0


def select(
    targets: Targets, slots: list[Slot], join_weight: float, more_costs: Mapping[str, TargetCost[Slot]] = {}
) -> list[Choice]:
    """The unit for each slot, by its number in the voice, with its costs."""
    costs = {name: cost for name, make in TARGET_COSTS.items() if (cost := make(targets)) is not None}
    path = cheapest_path(
        slots, partial(_candidates, targets, join_weight), {**costs, **more_costs}, join_cost(join_weight)
    )
    return [Choice(slot.table.units.item(row), costs) for slot, (row, costs) in zip(slots, path, strict=True)]


def _candidates(targets: Targets, join_weight: float, slot: Slot, before: Column[Slot] | None) -> Candidates:
    """The units that the slot's leaf lists, those with a right neighbour, and those that continue the slot before.

    In a partition there are only the first.
    """
    tables, units, is_partition = targets.tables, slot.table.units, targets.voice.is_partition
    is_offered = slot.other_neighbours < (0 if is_partition else slot.starts_phone + slot.ends_phone)
    is_offered[tables.row.take(slot.listed)] = True
    continues = np.full(len(units), -1, np.int32)
    arrivals = np.full(len(units), join_scale(slot, join_weight) * _USUAL_JOIN, np.float32)
    if before is not None:
        earlier = before.slot.table.units.take(before.numbers)
        following = earlier if slot.part else tables.successor.take(earlier)
        rows = tables.row.take(following)
        # A unit that follows in the recording may be of another type, and its row is then in another table.
        places = (units.take(rows, mode="clip") == following).nonzero()[0]
        rows = rows.take(places)
        continues[rows] = places
        arrivals[rows] = np.minimum(before.totals.take(places), arrivals[0])
        if not is_partition:
            is_offered[rows] = True
    offered = is_offered.nonzero()[0]
    handicaps = arrivals.take(offered) + slot.other_neighbours.take(offered) * np.float32(_OTHER_NEIGHBOUR)
    return Candidates(offered, handicaps, continues.take(offered))
