"""A sum of small effects, one for each value of a feature or combination of values.

A tree divides its examples at every question, so it learns slowly what adds up. This model learns just that.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from voiceclust.speech.context import IN_SYLLABLE
from voiceclust.trees.table import Table

_BREAK, _STRESS = IN_SYLLABLE + "syl_break", IN_SYLLABLE + "stress"
# These are the ridge penalties: an effect with so many examples is shrunk by half.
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
    # These pair one phone with the class of another, for pairs that are too rare by name.
    **{
        (f"{named}name", *(f"{other}ph_{feature}" for feature in ("ctype", "cvox", "vlng"))): 10
        for named, other in (("n.", ""), ("p.", ""), ("", "n."), ("", "p."))
    },
}
_SWEEPS = 4
_QUANTILES = 16  # A measured feature's values seldom repeat, so they are cut into so many quantiles.


@dataclass(eq=False)
class Term:
    """`cells` numbers each row's combination of the features' values, and `effects` has one entry a cell."""

    features: tuple[str, ...]
    cells: np.ndarray
    counts: np.ndarray
    effects: np.ndarray
    penalty: float


def fit_terms(table: Table, targets: np.ndarray) -> tuple[list[Term], np.ndarray]:
    """Fit a ridge regression by backfitting. Returns the terms, and their sum for each row."""
    penalties: dict[tuple[str, ...], float] = {(name,): _SINGLE for name in table.names}
    for wanted, penalty in _SEQUENCES.items():
        if len(present := tuple(name for name in wanted if name in table)) > 1:
            penalties.setdefault(present, penalty)
    terms = []
    for features, penalty in penalties.items():
        cells = _cells(table, features)
        counts = np.bincount(cells)
        compact = cells.astype(np.min_scalar_type(len(counts)))
        terms.append(Term(features, compact, counts, np.zeros(len(counts)), penalty))
    residuals = targets.copy()
    for _ in range(_SWEEPS):
        for term in terms:
            cells = term.cells.astype(np.intp)
            gradient = np.bincount(cells, residuals) - term.penalty * term.effects
            step = gradient / (term.counts + term.penalty)
            term.effects += step
            residuals -= step.take(cells)
    return terms, targets - residuals


def _cells(table: Table, features: Sequence[str]) -> np.ndarray:
    """For each row, a number that stands for its combination of values."""
    cells = np.zeros(len(table), np.intp)
    for name in features:
        codes = table[name].data
        if codes.dtype.kind == "f" or codes.min() < 0:
            limits = np.quantile(codes, np.arange(1, _QUANTILES) / _QUANTILES, method="lower")
            codes = np.searchsorted(limits, codes)
        cells *= int(codes.max()) + 1
        cells += codes
        if cells.max() > len(cells):  # Most combinations never occur, so number only those that do.
            cells = np.unique(cells, return_inverse=True)[1]
    return cells
