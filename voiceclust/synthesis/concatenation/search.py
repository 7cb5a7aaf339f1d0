"""The Viterbi search for the cheapest candidate in each slot of a phrase. It knows nothing of what the costs mean.

All slots are handled together wherever they can be, because a NumPy call for each would take most of the time.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

BEAM = 32  # The most candidates that a slot keeps.
_LOOK_AHEAD = 3  # In choosing those, a candidate's recording is followed for so many slots in each direction.


class Lattice(NamedTuple):
    """The candidates of all slots, one slot's after another's. Every slot has at least one."""

    slots: np.ndarray  # (candidates,): the number of each one's slot.
    costs: np.ndarray  # (candidates,)
    # (candidates,): the candidate of the next slot that follows each in its recording, and so joins at no cost; or -1.
    continuations: np.ndarray
    usual_joins: np.ndarray  # (slots - 1,): about what a join costs between each slot and the next.


def cheapest_path(
    lattice: Lattice, join_costs: Callable[[np.ndarray], np.ndarray]
) -> tuple[np.ndarray, np.ndarray]:
    """The candidate for each slot, and the cost of the join before it.

    `join_costs` takes some candidates, (slots, width), and gives a new array of (slots - 1, earlier, later).
    """
    kept = _most_promising(lattice)
    joins = join_costs(kept)
    joins *= lattice.continuations[kept[:-1, :, None]] != kept[1:, None, :]
    totals = lattice.costs[kept]
    for before, own, between in zip(totals, totals[1:], joins, strict=False):
        own += np.minimum.reduce(between + before[:, None])

    places = [int(totals[-1].argmin())]
    for before, between in zip(totals[-2::-1], joins[::-1], strict=True):
        places.append(int((before + between[:, places[-1]]).argmin()))
    path, slots = np.array(places[::-1]), np.arange(len(kept))
    return kept[slots, path], np.append(0, joins[slots[:-1], path[:-1], path[1:]])


def _most_promising(lattice: Lattice) -> np.ndarray:
    """(slots, width): the candidates that stay in the beam. A slot with too few repeats its last.

    A candidate is worth keeping if it is cheap, or if its neighbours in the recording are, since they need no join.
    """
    slots, continuations, sizes = lattice.slots, lattice.continuations, np.bincount(lattice.slots)
    firsts = sizes.cumsum() - sizes
    excess = lattice.costs - np.minimum.reduceat(lattice.costs, firsts)[slots]
    earlier = np.flatnonzero(continuations >= 0)
    later = continuations[earlier]
    scores = excess.astype(np.float64)
    for joins, own, other in (
        (np.append(lattice.usual_joins, 0), earlier, later),
        (np.append(0, lattice.usual_joins), later, earlier),
    ):
        beyond = joins[slots]  # What it costs to go on from each candidate, in this direction.
        for _ in range(_LOOK_AHEAD):
            beyond[own] = np.minimum(beyond[own], excess[other] + beyond[other])
        scores += beyond
    # One sort orders all slots, since each slot's scores are lifted above those of the slot before.
    order = np.argsort(scores + slots * (scores.max() + 1))
    return order[firsts[:, None] + np.minimum(np.arange(min(BEAM, sizes.max())), sizes[:, None] - 1)]
