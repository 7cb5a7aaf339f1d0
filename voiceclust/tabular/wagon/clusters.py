"""The predictee that points into a distance matrix: leaves list their units."""

from collections.abc import Iterator

import numpy as np

from voiceclust.formats.festival.est_matrix import read_matrix
from voiceclust.formats.files import StrPath
from voiceclust.tabular.wagon.inputs import WagonInput
from voiceclust.tabular.wagon.predictees import Predictee
from voiceclust.tabular.wagon.scores import Summary
from voiceclust.trees.criteria import Criterion, Pairwise
from voiceclust.trees.frontier import Frontier

_BLOCK_CELLS = 1 << 20


class UnitLists(Predictee):
    measures = ("distance",)

    def __init__(self, given: WagonInput, path: StrPath):
        self._distances = read_matrix(path)
        self._units = given.indices(len(self._distances), path)

    def criterion(self, rows: np.ndarray) -> Criterion:
        return Pairwise(self._distances, self._units[rows])

    def _by_leaf(self, frontier: Frontier) -> Iterator[np.ndarray]:
        units = self._units[frontier.rows]
        return (
            units[start : start + size] for start, size in zip(frontier.starts, frontier.sizes, strict=True)
        )

    def _mean_distances(self, units: np.ndarray, members: np.ndarray, power: int = 1) -> np.ndarray:
        """From each of `units` to the members other than itself."""
        means, step = np.zeros(len(units)), max(_BLOCK_CELLS // max(len(members), 1), 1)
        for start in range(0, len(units), step):
            some = units[start : start + step, None]
            sums = (self._distances[some, members].astype(np.float64) ** power).sum(axis=1)
            means[start : start + step] = sums / np.maximum((some != members).sum(axis=1), 1)
        return means

    def texts(self, leaves: Frontier) -> list[str]:
        texts = []
        for members in self._by_leaf(leaves):
            means = self._mean_distances(members, members)
            pairs = (
                f"({unit} {mean:g})" for unit, mean in zip(members.tolist(), means.tolist(), strict=True)
            )
            texts.append(f"(({' '.join(pairs)}) {means.mean():g})")
        return texts

    def losses(self, leaves: Frontier, tested: Frontier) -> np.ndarray:
        return np.concatenate(list(map(self._mean_distances, self._by_leaf(tested), self._by_leaf(leaves))))

    def score(self, leaves: Frontier, tested: Frontier, measure: str) -> float:
        return -float(np.average(self.losses(leaves, tested), weights=tested.weights))

    def summary(self, leaves: Frontier, tested: Frontier) -> Summary:
        """wagon's three figures, which compare each tested unit with its leaf's own members."""
        inside, ranks, deviations, distances = 0, 0, 0.0, 0.0
        for members, units in zip(self._by_leaf(leaves), self._by_leaf(tested), strict=True):
            if not len(units):
                continue
            own, means = self._mean_distances(members, members), self._mean_distances(units, members)
            pairs = len(members) * (len(members) - 1) / 2
            variance = max(self._mean_distances(members, members, 2).mean() - own.mean() ** 2, 0)
            spread = (variance * pairs / (pairs - 1)) ** 0.5 if pairs > 1 else 0
            offsets = np.abs(means - own.mean())
            inside += int((means < own.max()).sum())
            ranks += len(units) + int(
                np.searchsorted(np.sort(np.abs(own - own.mean())), offsets, "right").sum()
            )
            deviations += offsets.sum() / spread if spread else 0
            distances += means.sum()
        count = len(tested.rows)
        line = (
            f"Right cluster {inside} ({100 * inside // count}%) "
            f"mean ranking {ranks / count:g} mean distance {deviations / count:g}"
        )
        return Summary({"distance": float(distances / count), "right_cluster": inside / count}, line)
