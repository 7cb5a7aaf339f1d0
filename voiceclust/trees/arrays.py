"""Small NumPy idioms for items that lie in runs, such as the rows of one node after another."""

import numpy as np


def ceil_div(dividend: int, divisor: int) -> int:
    return -(-dividend // divisor)


def exclusive_cumsum(sizes: np.ndarray) -> np.ndarray:
    """Where each run starts, if runs of these sizes lie end to end.

    >>> exclusive_cumsum(np.array([2, 0, 3])).tolist()
    [0, 2, 2]
    """
    return np.cumsum(sizes) - sizes


def begins_run(values: np.ndarray) -> np.ndarray:
    """Whether each item differs from the one before it. The first does."""
    begins = np.ones(len(values), bool)
    np.not_equal(values[1:], values[:-1], out=begins[1:])
    return begins


def run_starts(values: np.ndarray) -> np.ndarray:
    """Where each run of equal values starts.

    >>> run_starts(np.array([7, 7, 4, 9, 9])).tolist()
    [0, 2, 3]
    """
    return np.flatnonzero(begins_run(values))


def spans(starts: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The ranges start..start+count, end to end.

    >>> spans(np.array([10, 3]), np.array([2, 3])).tolist()
    [10, 11, 3, 4, 5]
    """
    return np.repeat(starts - exclusive_cumsum(counts), counts) + np.arange(counts.sum())


def stable_order(keys: np.ndarray, bound: int) -> np.ndarray:
    """A stable argsort of integers from 0 to `bound`.

    NumPy sorts integers of up to 16 bits by radix, several times faster than wider ones.
    """
    return np.argsort(keys.astype(np.min_scalar_type(bound)), kind="stable")


def sum_by(group: np.ndarray, rows: np.ndarray, groups: int) -> np.ndarray:
    """The sum of each group's rows. `group` is (rows,), `rows` (rows, width), and the result (groups, width)."""
    return np.column_stack([np.bincount(group, column, groups) for column in rows.T])
