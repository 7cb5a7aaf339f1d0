"""A linear prediction of each unit's acoustics from its context.

The phone before shapes a unit's start and the phone after its end, largely apart. A sum of effects learns
that from far fewer units than a tree does, so the tree is grown on this model's answers.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import partial

import numpy as np

from voiceclust.trees.table import Table

_PENALTY = 4.0
_BEYOND_NEIGHBOURS = 0.35  # scales all features but the adjacent phones', which multiplies their penalty by 8
_THRESHOLDS = 7
_ROWS_AT_ONCE = 8192


def _design(table: Table, rows: slice) -> np.ndarray:
    """(effects, units): a row for each value, or low threshold, of each feature that varies."""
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


def predict_points(table: Table, points: np.ndarray, spans: list[slice]) -> np.ndarray:
    """Ridge regression's fit to `points`, (units, dimensions): one model for each span of them, which is centred."""
    if all(len(column.ranks[0]) < 2 for column in table.columns):
        return np.zeros_like(points)
    whole = _design(table, slice(None)) if len(table) <= _ROWS_AT_ONCE else None

    def blocks(span: slice) -> Iterator[np.ndarray]:
        for start in range(span.start, span.stop, _ROWS_AT_ONCE):
            rows = slice(start, min(start + _ROWS_AT_ONCE, span.stop))
            yield _design(table, rows) if whole is None else whole[:, rows]

    return np.concatenate([_fit(partial(blocks, span), points[span]) for span in spans])


def _fit(blocks: Callable[[], Iterable[np.ndarray]], points: np.ndarray) -> np.ndarray:
    """`blocks` gives the design afresh, a run of units at a time, so that a large one is never held whole."""
    products = moments = sums = np.zeros(())
    done = 0
    for design in blocks():
        if design.shape[1] == len(points) < len(design):
            return _fit_few(design, points)
        products, sums = products + design @ design.T, sums + design.sum(axis=1)
        moments = moments + design @ points[done : done + design.shape[1]]
        done += design.shape[1]
    means = sums / len(points)
    products = products - np.outer(sums, means) + _PENALTY * np.eye(len(sums))
    effects = np.linalg.solve(products, moments).astype(np.float32)
    return np.concatenate([design.T @ effects for design in blocks()]) - (means @ effects).astype(np.float32)


def _fit_few(design: np.ndarray, points: np.ndarray) -> np.ndarray:
    """The same fit in its dual form, which has one equation a unit in place of one an effect."""
    centred = design - design.mean(axis=1, keepdims=True)
    likeness = centred.T @ centred + _PENALTY * np.eye(len(points), dtype=np.float32)
    return points - _PENALTY * np.linalg.solve(likeness, points)
