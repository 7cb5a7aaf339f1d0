"""The Viterbi search for the cheapest candidate in each slot of a phrase. It knows nothing of what the costs mean."""

from collections.abc import Callable, Mapping, Sequence
from functools import reduce
from typing import Generic, NamedTuple, TypeVar

import numpy as np

BEAM = 40  # The most candidates that a slot keeps.

Slot = TypeVar("Slot")


class Candidates(NamedTuple):
    """What may fill a slot. The arrays are (candidates,)."""

    numbers: np.ndarray
    # This is added to the target cost to decide which candidates stay in the beam, and counts for nothing else.
    handicaps: np.ndarray
    # The candidate of the slot before that each one follows in its recording, and so joins at no cost; or -1.
    continues: np.ndarray


class Column(NamedTuple, Generic[Slot]):
    """A slot's candidates within the beam, each with the cheapest path that ends in it."""

    slot: Slot
    numbers: np.ndarray
    totals: np.ndarray  # How far each path is behind the best one.
    previous: np.ndarray  # Each path's place in the column before.
    costs: dict[str, np.ndarray]  # Each term's cost in this slot.


class Choice(NamedTuple):
    number: int
    costs: dict[str, float]


# From a slot and some candidates' numbers to their costs, or to None if the term does not apply in that slot.
TargetCost = Callable[[Slot, np.ndarray], np.ndarray | None]
# From a slot, its candidates' numbers and the column before to a new matrix of costs, (candidates, earlier ones).
JoinCost = Callable[[Slot, np.ndarray, Column[Slot]], np.ndarray]


def cheapest_path(
    slots: Sequence[Slot],
    candidates_for: Callable[[Slot, Column[Slot] | None], Candidates],
    target_costs: Mapping[str, TargetCost[Slot]],
    join_cost: JoinCost[Slot],
) -> list[Choice]:
    """The candidate for each slot, with its cost under each term's name, and that of the join before it as "join"."""
    columns: list[Column[Slot]] = []
    for slot in slots:
        before = columns[-1] if columns else None
        numbers, handicaps, continues = candidates_for(slot, before)
        costs = {name: own for name, cost in target_costs.items() if (own := cost(slot, numbers)) is not None}
        totals = reduce(np.add, costs.values())
        if len(numbers) > BEAM:
            kept = (totals + handicaps).argpartition(BEAM)[:BEAM]
            kept.sort()
            numbers, continues, totals = numbers.take(kept), continues.take(kept), totals.take(kept)
            costs = {name: cost.take(kept) for name, cost in costs.items()}

        if before is None:
            previous, costs["join"] = np.zeros(len(numbers), np.intp), np.zeros(len(numbers))
        else:
            paths = join_cost(slot, numbers, before)
            unjoined = (continues >= 0).nonzero()[0]
            paths[unjoined, continues.take(unjoined)] = 0
            paths += before.totals
            previous = paths.argmin(axis=1)
            best = paths[np.arange(len(numbers)), previous]
            costs["join"] = best - before.totals.take(previous)
            totals = totals + best
        totals = totals - totals[totals.argmin()]
        columns.append(Column(slot, numbers, totals, previous, costs))

    place, path = int(columns[-1].totals.argmin()), []
    for column in reversed(columns):
        path.append(
            Choice(
                column.numbers.item(place), {name: cost.item(place) for name, cost in column.costs.items()}
            )
        )
        place = column.previous.item(place)
    return path[::-1]
