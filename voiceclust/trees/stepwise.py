"""Forward selection of columns."""

from collections.abc import Callable, Iterator

import numpy as np

from voiceclust.trees.arrays import ceil_div
from voiceclust.trees.criteria.criterion import Criterion
from voiceclust.trees.frontier import Frontier
from voiceclust.trees.grower import grow, grow_from
from voiceclust.trees.routing import Members, route
from voiceclust.trees.search.best_question import BestQuestion
from voiceclust.trees.search.rule import TIE
from voiceclust.trees.table import Column, Field, Table
from voiceclust.trees.tree import Tree

# A function of the chosen columns and the others. It tries each of the others beside the chosen ones, and yields
# that column with the leaves that the training rows and the test rows reach.
Trials = Callable[[list[int], list[int]], Iterator[tuple[int, np.ndarray, np.ndarray]]]

_ROUNDING = 1e-12  # scores that differ by a smaller share are equal
_STACKED_ROWS = 1 << 18  # the most rows that are grown again at once
_STACKED_CELLS = 1 << 23


def select_columns(
    count: int, trials: Trials, score: Callable[[np.ndarray, np.ndarray], float], *, limit: float = 0
) -> Iterator[tuple[int, float]]:
    """Each column that raises the score most, and that score, while the rise exceeds `limit` percent."""
    chosen: list[int] = []
    best = -np.inf
    while others := [column for column in range(count) if column not in chosen]:
        scores = {
            column: score(trained, tested) for column, trained, tested in trials(sorted(chosen), others)
        }
        top = max(scores.values())
        column = next(column for column in others if scores[column] >= top - _ROUNDING * abs(top))
        if top - abs(top) * (limit / 100 + _ROUNDING) <= best:
            return
        best = top
        chosen.append(column)
        yield column, top


class Regrowth:
    """`Trials` that grow only the parts of a tree which a further column changes.

    A tree with one more column is the tree without it, down to the nodes where that column wins. Only those
    are grown again, for many columns at once, on a table that stacks their rows.
    """

    def __init__(
        self,
        train: Table,
        test: Table,
        search: Callable[[Table], BestQuestion],
        criterion: Callable[[np.ndarray], Criterion],
        *,
        weights: np.ndarray | None = None,
        workers: int | None = None,
    ):
        """`criterion` is given the training rows that it is for. The two tables have the same fields."""
        self._train, self._test, self._search, self._criterion = train, test, search, criterion
        self._weights, self._workers = weights, workers
        self._every_column, self._every_row = search(train), criterion(np.arange(len(train)))

    def __call__(self, chosen: list[int], others: list[int]) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
        table = Table([self._train.columns[column] for column in chosen], len(self._train))
        tree = grow(self._search(table), self._every_row, weights=self._weights, workers=self._workers)
        leaves = route(tree, self._train), route(tree, self._test)
        members = Members(tree, leaves[0]), Members(tree, leaves[1])
        wins = self._first_wins(tree, members[0], others)
        for group in self._groups(others, members[0].sizes @ wins):
            starts = [np.flatnonzero(wins[:, column]) for column in group]
            trained, tested = ([side.at(nodes) for nodes in starts] for side in members)
            regrown = self._regrow(chosen, group, trained, tested) if any(map(len, starts)) else None
            for place, column in enumerate(group):
                train_leaves, test_leaves = leaves[0].copy(), leaves[1].copy()
                if regrown is not None and len(new := regrown[0][place]):
                    # Renumbered, so that a trial has about as many leaf numbers as one tree has nodes.
                    number = len(tree) + np.cumsum(np.bincount(new) > 0)
                    train_leaves[trained[place].rows] = number[new]
                    test_leaves[tested[place].rows] = number[regrown[1][place]]
                yield column, train_leaves, test_leaves

    def _first_wins(self, tree: Tree, members: Members, others: list[int]) -> np.ndarray:
        """Where each column beats the tree's question, having done so nowhere above: (nodes, columns)."""
        search = self._every_column
        search.columns[:] = False
        search.columns[others] = True
        parts = np.array_split(np.arange(len(tree)), min(1 + members.sizes.sum() // _STACKED_ROWS, len(tree)))
        gains = [search.column_gains(self._every_row, members.at(nodes, self._weights)) for nodes in parts]
        wins = np.concatenate(gains) * TIE > tree.gain[:, None]
        has_won = wins.copy()
        for nodes in tree.levels()[1:]:
            wins[nodes] &= ~has_won[tree.parent[nodes]]
            has_won[nodes] |= has_won[tree.parent[nodes]]
        return wins

    def _groups(self, columns: list[int], rows: np.ndarray) -> Iterator[list[int]]:
        """Columns that can share a stacked column, because they are of one type and of like width."""
        alike: dict[tuple, list[int]] = {}
        for number in columns:
            column = self._train.columns[number]
            # The widths are under 16 values, under 256 values, and so on.
            width = ceil_div(len(column.field.values or ()).bit_length(), 4)
            alike.setdefault((column.field.values is None, column.data.dtype, width), []).append(number)
        most = min(_STACKED_ROWS, _STACKED_CELLS // self._every_row.width)
        for numbers in alike.values():
            group: list[int] = []
            for number in numbers:
                if group and rows[group].sum() + rows[number] > most:
                    yield group
                    group = []
                group.append(number)
            yield group

    def _regrow(
        self, chosen: list[int], group: list[int], trained: list[Frontier], tested: list[Frontier]
    ) -> tuple[list[np.ndarray], list[np.ndarray]]:
        """The new leaves of the rows in `trained` and in `tested`, which have a frontier for each column."""
        table, roots = _stacked(self._train, chosen, group, trained)
        weights = None if self._weights is None else self._weights[roots.rows]
        forest = grow_from(
            self._search(table),
            self._criterion(roots.rows),
            Frontier(np.arange(len(table)), weights, roots.sizes),
            workers=1,  # these are many small nodes, on which threads only wait for each other
        )

        def reached(table: Table, roots: Frontier, parts: list[Frontier]) -> list[np.ndarray]:
            ends = np.cumsum([len(part.rows) for part in parts])
            return np.split(route(forest, table, roots=roots.node), ends[:-1])

        return reached(table, roots, trained), reached(*_stacked(self._test, chosen, group, tested), tested)


def _stacked(
    table: Table, chosen: list[int], group: list[int], parts: list[Frontier]
) -> tuple[Table, Frontier]:
    """The rows of all `parts`, with the chosen columns and one that holds each part's own column."""
    rows = np.concatenate([part.rows for part in parts])
    own = [table.columns[number] for number in group]
    count = max(len(column.field.values or ()) for column in own)
    field = Field(" candidate", tuple(map(str, range(count))) or None)
    cells = np.concatenate([column.data[part.rows] for column, part in zip(own, parts, strict=True)])
    columns = Table([table.columns[number] for number in chosen]).take(rows).columns if chosen else ()
    sizes = np.concatenate([part.sizes for part in parts])
    return Table([*columns, Column(field, cells)]), Frontier(rows, None, sizes)
