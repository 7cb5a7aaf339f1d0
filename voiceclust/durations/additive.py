"""A sum of small effects, one for each value of a feature or combination of values.

A tree divides its examples at every question, so it learns slowly what adds up. This model learns just that.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from voiceclust.speech.context import IN_SYLLABLE
from voiceclust.trees.table import Table

_BREAK = IN_SYLLABLE + "syl_break"
# An effect is half trusted once it has so many examples.
_SINGLE = 40
_SEQUENCES = {
    ("name", "n.name"): 5,
    ("name", "p.name"): 5,
    ("name", "n.name", "p.name"): 10,
    ("name", "n.name", "syl_final", _BREAK): 10,
    ("name", "p.name", "syl_initial", "p." + _BREAK): 10,
    ("name", "n.name", "nn.name"): 20,
    ("name", "p.name", "pp.name"): 20,
}
_SWEEPS = 4


@dataclass(eq=False)
class Term:
    """`cells` numbers each row's combination of the features' values, and `effects` has one entry a cell."""

    features: tuple[str, ...]
    cells: np.ndarray
    counts: np.ndarray
    effects: np.ndarray
    damping: float


def fit_terms(table: Table, targets: np.ndarray) -> tuple[list[Term], np.ndarray]:
    """Ridge regression by backfitting: the terms, and their sum for each row."""
    dampings: dict[tuple[str, ...], float] = {(name,): _SINGLE for name in table.names}
    dampings |= {names: damping for names, damping in _SEQUENCES.items() if set(names) <= {*table.names}}
    terms = []
    for features, damping in dampings.items():
        cells = _cells(table, features)
        counts = np.bincount(cells)
        compact = cells.astype(np.min_scalar_type(len(counts)))
        terms.append(Term(features, compact, counts, np.zeros(len(counts)), damping))
    residuals = targets.copy()
    for _ in range(_SWEEPS):
        for term in terms:
            cells = term.cells.astype(np.intp)
            step = (np.bincount(cells, residuals) - term.damping * term.effects) / (
                term.counts + term.damping
            )
            term.effects += step
            residuals -= step.take(cells)
    return terms, targets - residuals


def _cells(table: Table, features: Sequence[str]) -> np.ndarray:
    cells = np.zeros(len(table), np.intp)
    for name in features:
        codes = table[name].data
        cells *= int(codes.max()) + 1
        cells += codes
        if cells.max() > len(cells):
            cells = np.unique(cells, return_inverse=True)[1]
    return cells
