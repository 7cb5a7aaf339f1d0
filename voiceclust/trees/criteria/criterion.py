"""What a split is scored by. To add a criterion, subclass `Criterion`; gaussian.py has that of state tying."""

import numpy as np

from voiceclust.trees.arrays import take_like
from voiceclust.trees.frontier import Frontier
from voiceclust.trees.tally import Answers, node_sums, yes_sums


class Criterion:
    """A subclass passes its statistics to this constructor and defines `cost`. The rest has defaults.

    `statistics` is (table rows, statistics), and its first column is the row's weight. In the methods, `sums`
    has one row for each set of table rows: the sum of their statistics.
    """

    additive = True  # whether a sibling's sums are its parent's minus its own

    def __init__(self, statistics: np.ndarray, searched: int | None = None):
        """Only the first `searched` statistics, if given, are needed to score a question."""
        # `take` copies a whole array that is not in row order, as a data frame's is not, at every call.
        self.statistics = np.ascontiguousarray(statistics)
        self.searched = np.ascontiguousarray(statistics[:, :searched])
        self.width = self.searched.shape[1]

    def cost(self, sums: np.ndarray) -> np.ndarray:
        """Each set's impurity times its weight: (sets,)."""
        raise NotImplementedError

    def value(self, sums: np.ndarray) -> np.ndarray:
        """What a leaf with each set would predict: (sets, any width)."""
        return sums[:, 1:]

    def gain(self, yes: np.ndarray, wholes: np.ndarray, whole: np.ndarray) -> np.ndarray:
        """(questions,): the fall in cost when each row of `yes` is split off from `wholes[whole]`.

        `yes` is (questions, width), `wholes` (nodes, width) and `whole` (questions,).
        """
        return self.cost(wholes)[whole] - self.cost(yes) - self.cost(take_like(wholes, whole, yes) - yes)

    def noise(self, sums: np.ndarray) -> np.ndarray:
        """The gain that rounding errors alone could give in each set: (sets,)."""
        return 1e-10 * np.abs(self.cost(sums))

    def is_pure(self, sums: np.ndarray) -> np.ndarray:
        """Whether it is plain that no question can gain anything in each set: (sets,)."""
        return np.zeros(len(sums), bool)

    # Only a criterion that is not `additive` has to replace the three ways of summing.

    def totals(self, frontier: Frontier) -> np.ndarray:
        """(nodes, statistics): the sums of each node."""
        return node_sums(frontier, self.statistics)

    def tally(self, frontier: Frontier, answers: Answers, questions: int, workers: int = 1) -> np.ndarray:
        """(nodes, questions, width): the sums of each question's yes side at each node."""
        return yes_sums(frontier, self.searched, answers, questions, workers)

    def in_order(self, frontier: Frontier, order: np.ndarray, groups: np.ndarray) -> np.ndarray:
        """Terms for the entries in `order`: (entries, width). Their running sums in a group are a yes side's sums."""
        return frontier.weighted(self.searched, order)
