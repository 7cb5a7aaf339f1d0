"""Thresholds at equal steps across each node's range, as wagon's -frs sets them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from voiceclust.trees.criteria.criterion import Criterion
from voiceclust.trees.frontier import Frontier
from voiceclust.trees.search.listed import ListedQuestions
from voiceclust.trees.table import Table


@dataclass(frozen=True)
class Steps:
    """Thresholds at `count` equal steps across a range.

    `summed` finds them as wagon does, by adding one step again and again, up to and including the top.
    """

    count: int
    summed: bool = False

    def __len__(self) -> int:
        return self.count - (not self.summed)

    def thresholds(self, low: np.ndarray, high: np.ndarray) -> np.ndarray:
        """Along a new last axis, in the precision of `low`."""
        if not self.summed:
            fractions = np.arange(1, self.count) / self.count
            reach = high.astype(np.float64) - low
            return (low[..., None] + reach[..., None] * fractions).astype(low.dtype)
        step = ((high.astype(np.float64) - low) / self.count).astype(low.dtype)
        thresholds = np.empty((*low.shape, self.count), low.dtype)
        for place in range(self.count):  # the cap keeps the last sum from overflowing
            thresholds[..., place] = low = np.minimum(low, np.finfo(low.dtype).max / 1.0001 - step) + step
        return thresholds

    def reach_every_gap(self, levels: np.ndarray) -> bool:
        """Whether, in any node, a threshold falls between each two neighbours among these values."""
        gaps = np.diff(levels.astype(np.float64))
        return bool((gaps * self.count > gaps.sum() * 1.001).all())


class SteppedQuestions:
    """Thresholds at equal steps across each node's own range, in columns with no unknown values."""

    def __init__(self, table: Table, columns: Sequence[int], steps: Steps):
        self._numbers = np.stack([table.columns[number].data for number in columns])
        self._numbers = self._numbers.astype(np.result_type(self._numbers.dtype, np.float32), copy=False)
        self._steps = steps
        self.column = np.repeat(np.array(columns, np.int32), len(steps))

    def place(self, frontier: Frontier) -> tuple[np.ndarray, np.ndarray]:
        """The numbers, (columns, entries), and the thresholds, (nodes, columns, steps)."""
        numbers = self._numbers.take(frontier.rows, axis=1)
        low = np.minimum.reduceat(numbers, frontier.starts, axis=1).T
        high = np.maximum.reduceat(numbers, frontier.starts, axis=1).T
        return numbers, self._steps.thresholds(low, high)

    def tally(self, frontier: Frontier, criterion: Criterion, workers: int) -> tuple[np.ndarray, np.ndarray]:
        """The sums of each yes side, (nodes, questions, width), and the thresholds, (nodes, questions)."""
        numbers, thresholds = self.place(frontier)

        def answers(entries: np.ndarray) -> np.ndarray:
            # The entries along the last axis belong to one node. Comparing along that axis is the fast way.
            limits = thresholds[frontier.node[entries[..., 0]]][..., None]
            if entries.ndim == 1:
                return (
                    (numbers[:, None, entries[0] : entries[-1] + 1] < limits).reshape(len(self.column), -1).T
                )
            yes = numbers.take(entries, axis=1).swapaxes(0, 1)[:, :, None] < limits
            return yes.reshape(len(entries), len(self.column), -1).swapaxes(1, 2)

        sums = criterion.tally(frontier, answers, len(self.column), workers)
        return sums, thresholds.reshape(len(frontier), -1)


class ReachedQuestions:
    """Which listed thresholds of some narrow columns the steps reach, node by node."""

    def __init__(self, table: Table, columns: Sequence[int], steps: Steps, listed: ListedQuestions):
        self._stepped, self._count = SteppedQuestions(table, columns, steps), len(listed.column)
        self._runs = [np.flatnonzero(listed.column == number) for number in columns]
        self._operands = [listed.operand[run] for run in self._runs]

    def mask(self, frontier: Frontier) -> np.ndarray:
        """(nodes, listed questions); true for all questions of other columns."""
        thresholds, nodes = self._stepped.place(frontier)[1], np.arange(len(frontier))[:, None]
        # The spare last column takes the steps that lie past every listed threshold.
        mask = np.ones((len(frontier), self._count + 1), bool)
        mask[:, np.concatenate(self._runs)] = False
        for place, (run, operands) in enumerate(zip(self._runs, self._operands, strict=True)):
            mask[nodes, np.append(run, -1)[operands.searchsorted(thresholds[:, place])]] = True
        return mask[:, :-1]
