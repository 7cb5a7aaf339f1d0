"""The units that a node offers, or a blend of several leaves."""

from collections.abc import Mapping
from functools import cached_property
from typing import NamedTuple

import numpy as np

from voiceclust.signal.embedding import squared_distances
from voiceclust.trees.routing import Members
from voiceclust.units.arrays import Units, read_only
from voiceclust.units.lookup.descent import Blend, Descent

_REMEMBERED_LISTS = 50_000


class CandidateList(NamedTuple):
    node: int  # This is an ancestor of the node that was asked, if that one had too few units.
    units: np.ndarray  # best first
    costs: np.ndarray  # their squared distances from the centre


class _TypePoints(NamedTuple):
    units: np.ndarray  # the kept ones
    points: np.ndarray  # (units, dimensions)
    squares: np.ndarray  # (units,): each point's squared length


class CandidateLists:
    """Node n lists `listed[edges[n]:edges[n + 1]]`, with their `costs`. All other lists are made when asked for.

    In a partition a node offers only its own members; otherwise it offers the nearest of all its type's units.
    """

    def __init__(self, arrays: Mapping[str, np.ndarray], descent: Descent, units: Units, is_partition: bool):
        self.edges, self.listed, self.costs = arrays["list_edges"], arrays["listed"], arrays["costs"]
        self._descent, self._units, self._is_partition = descent, units, is_partition
        self._made: dict[tuple[int, int], CandidateList] = {}
        self._points: dict[int, _TypePoints] = {}

    @cached_property
    def longest(self) -> int:
        return int(np.diff(self.edges).max())

    def stored(self, node: int) -> np.ndarray:
        """The units that the build listed at a leaf."""
        return self.listed[self.edges.item(node) : self.edges.item(node + 1)]

    def at(self, node: int, count: int | None = None) -> CandidateList:
        """The best `count` units at a node: by default, a whole list. The arrays are read-only."""
        first, last = self.edges.item(node), self.edges.item(node + 1)
        if count is None:
            count = last - first or self.longest
        if last - first >= count:
            return CandidateList(node, self.listed[first : first + count], self.costs[first : first + count])
        if (listed := self._made.get((node, count))) is None:
            if len(self._made) > _REMEMBERED_LISTS:
                self._made.clear()
            listed = self._made[node, count] = self._back_off(node, count)
        return listed

    def blended(self, node: int, blend: Blend, count: int) -> CandidateList:
        """The best `count` units for a context that goes both ways at `node`."""
        if not self._is_partition:
            return CandidateList(node, *self._nearest_of_type(node, blend.centre, count))
        members = self._members.at(blend.leaves).rows
        if len(members) < count:
            node = self._with_enough(node, count)
            members = self._members.of(node)
        return CandidateList(node, *self._nearest_among(self._kept[members], blend.centre, count))

    def members(self, node: int) -> np.ndarray:
        """The kept units whose own context leads through `node`."""
        return self._kept[self._members.of(node)]

    def _back_off(self, node: int, count: int) -> CandidateList:
        tree = self._descent.tree
        # In a voice of nearest units, any node can list as many as a leaf does.
        if self._is_partition or tree.is_leaf[node] or count > self.longest:
            node = self._with_enough(node, count)
        centre = tree.value[node].astype(np.float32)
        if self._is_partition:
            units, costs = self._nearest_among(self.members(node), centre, count)
        else:
            units, costs = self._nearest_of_type(node, centre, count)
        return CandidateList(node, read_only(units), read_only(costs))

    def _with_enough(self, node: int, count: int) -> int:
        """The nearest of a node and its ancestors that has `count` members, or else the root."""
        parent = self._descent.tree.parent
        while self._members.sizes[node] < count and parent[node] >= 0:
            node = int(parent[node])
        return node

    def _nearest_among(
        self, units: np.ndarray, centre: np.ndarray, count: int
    ) -> tuple[np.ndarray, np.ndarray]:
        return _best(units, squared_distances(centre[None], self._units.points[units])[0], count)

    def _nearest_of_type(self, node: int, centre: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
        if (type_ := self._descent.type_of(node)) not in self._points:
            units = np.flatnonzero((self._units.type == type_) & self._units.kept)
            points = self._units.points[units].astype(np.float32)
            self._points[type_] = _TypePoints(units, points, np.einsum("ij,ij->i", points, points))
        units, points, squares = self._points[type_]
        units, costs = _best(units, squares + points @ (-2 * centre), count)
        return units, np.maximum(costs + centre @ centre, 0)

    @cached_property
    def _kept(self) -> np.ndarray:
        return np.flatnonzero(self._units.kept)

    @cached_property
    def _members(self) -> Members:
        return Members(self._descent.tree, self._units.leaf[self._kept])


def _best(units: np.ndarray, costs: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The `count` cheapest, in order. Ties go to the earlier unit."""
    if len(units) > count:
        near = (costs <= np.partition(costs, count - 1)[count - 1]).nonzero()[0]
        units, costs = units[near], costs[near]
    order = costs.argsort(kind="stable")[:count]
    return units[order], costs[order]
