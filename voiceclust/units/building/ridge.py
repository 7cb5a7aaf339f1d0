"""A linear prediction of each unit's acoustics from its context.

The phone before shapes a unit's start and the phone after its end, largely apart. A sum of effects learns
that from far fewer units than a tree does, so the tree is grown on this model's answers.
"""

import numpy as np

from voiceclust.trees.table import Table

_PENALTY = 4.0
_BEYOND_NEIGHBOURS = 0.35  # scales all features but the adjacent phones', which multiplies their penalty by 8
_THRESHOLDS = 7
_ROWS_AT_ONCE = 8192


def _design(table: Table, rows: slice) -> np.ndarray:
    """One column for each value, or low threshold, of each feature that varies."""
    answers, scales = [], []
    for column in table.columns:
        levels, ranks = column.ranks
        if len(levels) > 1:
            if column.field.values is None:
                asked = ranks[rows] > np.arange(min(len(levels) - 1, _THRESHOLDS), dtype=ranks.dtype)[:, None]
            else:
                asked = ranks[rows] == np.arange(len(levels), dtype=ranks.dtype)[:, None]
            is_adjacent = column.field.name.startswith(("p.ph_", "n.ph_", "p.name", "n.name"))
            answers.append(asked)
            scales += [1.0 if is_adjacent else _BEYOND_NEIGHBOURS] * len(asked)
    return np.concatenate(answers) * np.array(scales, np.float32)[:, None]


def predict_points(table: Table, points: np.ndarray) -> np.ndarray:
    """Ridge regression's fit to centred `points`."""
    if all(len(column.ranks[0]) < 2 for column in table.columns):
        return np.zeros_like(points)
    blocks = [slice(start, start + _ROWS_AT_ONCE) for start in range(0, len(table), _ROWS_AT_ONCE)]
    products = moments = sums = np.zeros(())
    for rows in blocks:
        design = _design(table, rows)
        products, moments, sums = (
            products + design @ design.T,
            moments + design @ points[rows],
            sums + design.sum(axis=1),
        )
    means = sums / len(table)
    products = products - np.outer(sums, means) + _PENALTY * np.eye(len(sums))
    effects = np.linalg.solve(products, moments).astype(np.float32)
    fitted = [(design if len(blocks) == 1 else _design(table, rows)).T @ effects for rows in blocks]
    return np.concatenate(fitted) - (means @ effects).astype(np.float32)
