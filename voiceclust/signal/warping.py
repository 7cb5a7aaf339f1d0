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


@numba.njit(cache=True, fastmath=True, inline="always")
def _next_row(
    costs: np.ndarray, frames: np.ndarray, row: int, first_column: int, diagonal_weight: int
) -> None:
    """Dynamic time warping: turn the costs of the cheapest paths to one row of frames into those to the next.

    `costs` is overwritten from left to right. Its first entry lies outside the table, and is 0 before the first row.
    """
    diagonal, costs[0] = costs[0], _UNREACHABLE
    for column in range(len(costs) - 1):
        step, above = np.sqrt(_squared(frames, row, first_column + column)), costs[column + 1]
        costs[column + 1] = min(diagonal + diagonal_weight * step, min(above, costs[column]) + step)
        diagonal = above


@numba.njit(cache=True, fastmath=True, nogil=True)
def warped(frames: np.ndarray, edges: np.ndarray, ones: np.ndarray, others: np.ndarray) -> np.ndarray:
    """For each pair, the mean frame distance along the best warping path. A diagonal step counts twice."""
    distances = np.empty(len(ones), np.float32)
    room = np.empty(np.max(edges[1:] - edges[:-1]) + 1)
    for pair in range(len(ones)):
        a, b = edges[ones[pair]], edges[others[pair]]
        rows, columns = edges[ones[pair] + 1] - a, edges[others[pair] + 1] - b
        costs = room[: columns + 1]
        costs[0], costs[1:] = 0, _UNREACHABLE
        for row in range(a, a + rows):
            _next_row(costs, frames, row, b, 2)
        distances[pair] = costs[columns] / (rows + columns)
    return distances


@numba.njit(cache=True, fastmath=True)
def warping_path(frames: np.ndarray, rows: int) -> np.ndarray:
    """For each of the first `rows` frames, the middle one of those that it meets among the rest, counted from 0."""
    costs = np.full((rows + 1, len(frames) - rows + 1), _UNREACHABLE)
    costs[0, 0] = 0
    for row in range(rows):
        costs[row + 1] = costs[row]
        _next_row(costs[row + 1], frames, row, rows, 1)
    middles, column = np.empty(rows, np.intp), len(frames) - rows
    for row in range(rows, 0, -1):
        last = column
        while costs[row, column - 1] < min(costs[row - 1, column - 1], costs[row - 1, column]):
            column -= 1
        middles[row - 1] = (column + last) // 2 - 1
        if costs[row - 1, column - 1] <= costs[row - 1, column]:
            column -= 1
    return middles
