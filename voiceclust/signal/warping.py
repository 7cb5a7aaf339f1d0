"""Frame-by-frame comparisons of units. These loops do not vectorise, so Numba compiles them.

Unit i has `frames[edges[i]:edges[i + 1]]`. Pair k is of the units `ones[k]` and `others[k]`.
"""

import numba
import numpy as np

_UNREACHABLE = 1e30  # It is finite, because `fastmath` assumes that there are no infinities.


@numba.njit(cache=True, fastmath=True, inline="always")
def _squared(frames: np.ndarray, i: int, j: int) -> float:
    one, other, total = frames[i], frames[j], np.float32(0)
    for channel in range(len(one)):
        total += (one[channel] - other[channel]) ** 2
    return total  # type: ignore[return-value]


@numba.njit(cache=True, fastmath=True, nogil=True)
def stretched(frames: np.ndarray, edges: np.ndarray, ones: np.ndarray, others: np.ndarray) -> np.ndarray:
    """For each pair, the mean squared frame distance with the shorter unit stretched evenly over the longer."""
    distances = np.empty(len(ones), np.float32)
    for pair in range(len(ones)):
        a, b = edges[ones[pair]], edges[others[pair]]
        rows, columns = edges[ones[pair] + 1] - a, edges[others[pair] + 1] - b
        if rows < columns:
            a, b, rows, columns = b, a, columns, rows
        total = 0.0
        for i in range(rows):
            total += _squared(frames, a + i, b + (2 * i + 1) * columns // (2 * rows))
        distances[pair] = total / rows
    return distances


@numba.njit(cache=True, fastmath=True, nogil=True)
def warped(frames: np.ndarray, edges: np.ndarray, ones: np.ndarray, others: np.ndarray) -> np.ndarray:
    """For each pair, the mean frame distance along the best warping path. A diagonal step counts twice."""
    distances = np.empty(len(ones), np.float32)
    # One row of the table of path costs, overwritten from left to right. Its first entry lies outside the table.
    cost = np.empty(np.max(edges[1:] - edges[:-1]) + 1)
    for pair in range(len(ones)):
        a, b = edges[ones[pair]], edges[others[pair]]
        rows, columns = edges[ones[pair] + 1] - a, edges[others[pair] + 1] - b
        cost[: columns + 1] = _UNREACHABLE
        for i in range(rows):
            diagonal = 0.0 if i == 0 else _UNREACHABLE
            for j in range(columns):
                step = np.sqrt(_squared(frames, a + i, b + j))
                above = cost[j + 1]
                cost[j + 1] = min(diagonal + 2 * step, min(above, cost[j]) + step)
                diagonal = above
        distances[pair] = cost[columns] / (rows + columns)
    return distances
