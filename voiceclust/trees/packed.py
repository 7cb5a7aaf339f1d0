"""A table for work that sends the same rows down trees again and again."""

import numpy as np

from voiceclust.trees.table import Table


class PackedTable(Table):
    """Keeps a second copy of its cells, row by row and all of one type, so that a gather is one look-up."""

    def __init__(self, table: Table):
        super().__init__(table.columns, len(table))
        with np.errstate(over="ignore"):
            fits_single = all(
                np.array_equal(column.ranks[0].astype(np.float32), column.ranks[0]) for column in self.columns
            )
        cells = np.empty((len(self.columns), len(table)), np.float32 if fits_single else np.float64)
        self.is_complete = np.ones(len(table), bool)  # for each row, whether all its values are known
        for own, column in zip(cells, self.columns, strict=True):
            own[:] = column.data
            own[~column.known] = np.nan
            self.is_complete &= column.known
        self._cells = cells.T.ravel()

    def gather(self, columns: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return self._cells.take(rows * len(self.columns) + columns).astype(np.float64, copy=False)
