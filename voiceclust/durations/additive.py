"""A sum of small effects, one for each value of a feature or combination of values.

A tree divides its examples at every question, so it learns slowly what adds up. This model learns just that.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from voiceclust.speech.context import IN_SYLLABLE
from voiceclust.trees.table import Table

_BREAK, _STRESS = IN_SYLLABLE + "syl_break", IN_SYLLABLE + "stress"
# An effect is half trusted once it has so many examples.
_SINGLE = 40
_SEQUENCES: dict[tuple[str, ...], float] = {
    ("name", "n.name"): 5,
    ("name", "p.name"): 5,
    ("name", "n.name", "p.name"): 10,
    ("name", "n.name", "syl_final", _BREAK): 10,
    ("name", "p.name", "syl_initial", "p." + _BREAK): 10,
    ("name", "n.name", "nn.name"): 20,
    ("name", "p.name", "pp.name"): 20,
    ("name", _STRESS, _BREAK, "seg_onsetcoda", IN_SYLLABLE + "position_type"): 15,
    ("name", "p.ph_vc", "n.ph_vc", "syl_initial", "syl_final", _STRESS): 15,
    # One phone beside the kind of another, for pairs that are too rare by name.
    **{
        (f"{named}name", *(f"{other}ph_{feature}" for feature in ("ctype", "cvox", "vlng"))): 10
        for named, other in (("n.", ""), ("p.", ""), ("", "n."), ("", "p."))
    },
}
_SWEEPS = 4
_BANDS = 16  # of a measured feature, such as a speaking rate, whose values seldom repeat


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
    for wanted, damping in _SEQUENCES.items():
        if len(present := tuple(name for name in wanted if name in table)) > 1:
            dampings.setdefault(present, damping)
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
    """For each row, a number that stands for its combination of values."""
    cells = np.zeros(len(table), np.intp)
    for name in features:
        codes = table[name].data
        if codes.dtype.kind == "f" or codes.min() < 0:
            codes = np.searchsorted(np.quantile(codes, np.arange(1, _BANDS) / _BANDS, method="lower"), codes)
        cells *= int(codes.max()) + 1
        cells += codes
        if cells.max() > len(cells):  # most combinations never occur, so number those that do
            cells = np.unique(cells, return_inverse=True)[1]
    return cells
