"""Selecting the units of a phrase: which candidates each slot is offered, and the search among them."""

from collections.abc import Mapping
from functools import reduce
from typing import NamedTuple

import numpy as np

from voiceclust.synthesis.concatenation.costs import (
    TARGET_COSTS,
    Candidates,
    TargetCost,
    join_cost,
    join_scales,
)
from voiceclust.synthesis.concatenation.search import Lattice, cheapest_path
from voiceclust.synthesis.concatenation.targets import ANY, Slots, Targets
from voiceclust.units.inventory import PARTS

_USUAL_JOIN = 0.7  # Before the search, a join is taken to cost this much.
_FEW_LISTED = 20  # Where some units have the right neighbour, the leaf's list offers only so many.


class Selection(NamedTuple):
    units: np.ndarray  # (slots,): their numbers in the voice.
    costs: dict[str, np.ndarray]  # (slots,) for each term, and for the "join" before each slot.


def select(
    targets: Targets, slots: Slots, join_weight: float, more_costs: Mapping[str, TargetCost] = {}
) -> Selection:
    keys = _offered(targets, slots)
    slot, unit = np.divmod(keys, len(targets.voice.units))
    candidates, following = Candidates(slot, slots.target[slot], unit), _following(targets, slots, keys)
    places = keys.searchsorted(following)
    terms = {name: term(targets, slots, candidates) for name, term in {**TARGET_COSTS, **more_costs}.items()}
    costs = {name: cost for name, cost in terms.items() if cost is not None}
    lattice = Lattice(
        slots=slot,
        costs=reduce(np.add, costs.values()).astype(np.float32),
        continuations=np.where(keys.take(places, mode="clip") == following, places, -1),
        usual_joins=join_scales(slots, join_weight) * _USUAL_JOIN,
    )
    path, joins = cheapest_path(lattice, lambda kept: join_cost(targets, slots, unit[kept], join_weight))
    return Selection(unit[path], {name: cost[path] for name, cost in costs.items()} | {"join": joins})


def _offered(targets: Targets, slots: Slots) -> np.ndarray:
    """The candidates, each as the key `slot * units + unit`, in rising order.

    A slot is offered the units that its leaf lists and, unless that is a partition, those with a right neighbour.
    """
    voice, offers, sizes = targets.voice, [], []
    listed = {target: targets.listed(target) for target in set(slots.target.tolist())}
    for target, type_, neighbours in zip(
        slots.target.tolist(), slots.type.tolist(), slots.neighbours.T.tolist(), strict=True
    ):
        sides = [] if voice.is_partition else [side for side in (0, 1) if neighbours[side] != ANY]
        own = [targets.tables.beside(type_, side, neighbours[side]) for side in sides]
        own.append(listed[target][:_FEW_LISTED] if any(map(len, own)) else listed[target])
        offers += own
        sizes.append(sum(map(len, own)))
    keys = _distinct(np.concatenate(offers) + np.repeat(np.arange(len(sizes)) * len(voice.units), sizes))
    if voice.unit != "phone" and not voice.is_partition:
        # Inside a phone there is no neighbour to go by, so what follows the candidates before is offered too.
        for _ in range(max(PARTS[voice.unit] - 1, 1)):
            following = _following(targets, slots, keys)
            keys = _distinct(np.append(keys, following[following >= 0]))
    return keys


def _distinct(keys: np.ndarray) -> np.ndarray:
    """The same as `np.unique`, which takes several times as long on integers."""
    keys = np.sort(keys)
    return keys[np.append(True, keys[1:] != keys[:-1])]


def _following(targets: Targets, slots: Slots, keys: np.ndarray) -> np.ndarray:
    """For some candidates, the key of what follows each in its recording, or -1 if that cannot fill the next slot."""
    units = targets.voice.units
    slot, unit = np.divmod(keys, len(units))
    unit = np.where(np.append(slots.part[1:] > 0, False)[slot], unit, targets.tables.successor[unit])
    fits = (unit >= 0) & (units.type[unit] == np.append(slots.type[1:], -1)[slot])
    return np.where(fits, (slot + 1) * len(units) + unit, -1)
