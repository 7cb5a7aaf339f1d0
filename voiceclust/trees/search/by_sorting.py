"""Columns with many values, which are tallied by sorting each node's rows."""

from dataclasses import dataclass

import numpy as np

from voiceclust.trees.criteria.criterion import Criterion
from voiceclust.trees.frontier import Frontier
from voiceclust.trees.table import UNKNOWN, Column


@dataclass(frozen=True)
class ValueSums:
    """One entry for each known value that a column takes in each node, in order of node and value."""

    node: np.ndarray
    rank: np.ndarray  # into the column's distinct values
    sums: np.ndarray  # of the rows with this value or, for numbers, with this value or less
    known: np.ndarray  # one row a node: the sums of all its rows with a known value


def tally_by_sorting(column: Column, frontier: Frontier, criterion: Criterion) -> ValueSums:
    """Tally a column by sorting, so that the cost follows the rows and not nodes times distinct values."""
    levels, ranks = column.ranks
    rank_bits, keys = (len(levels) + 1).bit_length(), ranks.take(frontier.rows).astype(np.intp) - UNKNOWN
    # NumPy sorts integers of up to 16 bits by radix, several times faster than anything wider.
    order = np.argsort(keys.astype(np.uint8 if rank_bits <= 8 else np.uint16), kind="stable")
    for digits, count in ((keys >> 16, len(levels) >> 16), (frontier.node, len(frontier) - 1)):
        if count:
            order = order.take(
                np.argsort(digits.astype(np.min_scalar_type(count)).take(order), kind="stable")
            )
    cell = frontier.node << rank_bits | keys.take(order)
    is_ordered = column.field.values is None
    running = np.zeros((len(keys) + 1, criterion.width))
    running[1:] = criterion.in_order(frontier, order, frontier.node if is_ordered else cell)
    lanes = running if criterion.width % 2 else running.view(np.complex128)  # two sums in the time of one
    np.cumsum(lanes, axis=0, out=lanes)

    ends = np.flatnonzero(np.append(cell[1:] != cell[:-1], True)) + 1
    cell = cell[ends - 1]
    node, rank = cell >> rank_bits, (cell & ((1 << rank_bits) - 1)) + UNKNOWN
    begins, known_from = np.append(0, ends[:-1]), frontier.starts
    if (unknown := rank == UNKNOWN).any():
        known_from = known_from.copy()
        known_from[node[unknown]] = ends[unknown]
        node, rank, begins, ends = (array[~unknown] for array in (node, rank, begins, ends))
    sums = running.take(ends, axis=0)
    sums -= running.take(known_from[node] if is_ordered else begins, axis=0)
    return ValueSums(node, rank, sums, running[frontier.starts + frontier.sizes] - running[known_from])
