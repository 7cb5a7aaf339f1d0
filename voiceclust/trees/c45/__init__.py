"""C4.5's own rules for choosing tests and for pruning. This module has the measures that they share."""

from typing import Any

import numpy as np

EPSILON = 1e-3  # Release 8 takes gains and errors within this margin as equal
SLACK = 1e-6  # sums of fractional weights that differ by less are equal
TIE = 1e-8  # gains that differ by less are equal


def as_less_than(threshold: Any) -> Any:
    """C4.5 asks `cell <= threshold`, and a `Tree` asks `cell < operand`. This is that operand."""
    return np.nextafter(threshold, np.inf)


def as_at_most(operand: Any) -> Any:
    """The inverse of `as_less_than`."""
    return np.nextafter(operand, -np.inf)


def weighted_log(weights: np.ndarray) -> np.ndarray:
    return weights * np.log2(np.maximum(np.abs(weights), 1e-300))


def split_information(logs: np.ndarray, known: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """The entropy of a test's branches, with unknown values as one more. `logs` sums their `weighted_log`."""
    return (weighted_log(weight) - weighted_log(weight - known) - logs) / weight


def worth(
    gain: np.ndarray, information: np.ndarray, needed: np.ndarray | float, use_gain: bool
) -> np.ndarray:
    """What tests are ranked by: gain ratio, or gain with `use_gain`. One below the `needed` gain gets -EPSILON."""
    if use_gain:
        return np.where((information > 0) & (gain > -EPSILON), gain, -EPSILON)
    qualifies = (gain >= needed - EPSILON - TIE) & (information > EPSILON)
    return np.where(qualifies, gain / np.maximum(information, EPSILON), -EPSILON)
