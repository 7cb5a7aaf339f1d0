"""Small NumPy idioms for items that lie in runs, such as the rows of one node after another.

They call the methods of arrays, which start a microsecond sooner than NumPy's functions. A small tree spends
most of its time on such calls.
"""

from functools import cache

import numpy as np

TINY = np.finfo(float).tiny  # a floor for divisors that may be 0
_LARGE_BLOCK = 30 << 20  # in bytes; glibc does not adapt to blocks of 32 MB or more


@cache
def keep_freed_memory() -> None:
    """Free one large block. glibc then reuses smaller blocks, and does not ask the system for them each time."""
    np.empty(_LARGE_BLOCK, np.uint8)


def ceil_div(dividend: int, divisor: int) -> int:
    return -(-dividend // divisor)


def exclusive_cumsum(sizes: np.ndarray) -> np.ndarray:
    """Where each run starts, if runs of these sizes lie end to end.

    >>> exclusive_cumsum(np.array([2, 0, 3])).tolist()
    [0, 2, 2]
    """
    return sizes.cumsum() - sizes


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
    return begins_run(values).nonzero()[0]


def run_sizes(starts: np.ndarray, total: int) -> np.ndarray:
    """The inverse of `exclusive_cumsum`, for `total` items."""
    return np.concatenate([starts[1:], [total]]) - starts


def spans(starts: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The ranges start..start+count, end to end.

    >>> spans(np.array([10, 3]), np.array([2, 3])).tolist()
    [10, 11, 3, 4, 5]
    """
    return (starts - exclusive_cumsum(counts)).repeat(counts) + np.arange(counts.sum())


def stable_order(keys: np.ndarray, bound: int) -> np.ndarray:
    """A stable argsort of integers from 0 to `bound`.

    NumPy sorts integers of up to 16 bits by radix, several times faster than wider ones.
    """
    return keys.astype(np.min_scalar_type(bound)).argsort(kind="stable")


def sum_by(group: np.ndarray, rows: np.ndarray, groups: int) -> np.ndarray:
    """The sum of each group's rows. `group` is (rows,), `rows` (rows, width), and the result (groups, width)."""
    return np.column_stack([np.bincount(group, column, groups) for column in rows.T])


def sort_with_order(keys: np.ndarray, bound: int) -> tuple[np.ndarray, np.ndarray]:
    """Integers from 0 to `bound`, sorted, and the stable order that sorts them.

    Sorting them with their places in the low bits is several times faster than argsort.
    """
    bits = len(keys).bit_length()
    if int(bound).bit_length() + bits > 63:
        order = np.argsort(keys, kind="stable")
        return keys[order], order
    packed = np.left_shift(keys, bits, dtype=np.int64)
    packed |= np.arange(len(keys))
    packed.sort()
    order = packed & ((1 << bits) - 1)
    packed >>= bits
    return packed, order


def take_like(rows: np.ndarray, chosen: np.ndarray, like: np.ndarray) -> np.ndarray:
    """`rows[chosen]`, laid out in memory as `like` is: by row or by column. Arithmetic on mixed layouts is slow."""
    return rows.take(chosen, axis=0) if like.flags.c_contiguous else rows.T.take(chosen, axis=1).T
