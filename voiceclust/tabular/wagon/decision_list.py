"""Decision lists: one-question rules, the surest first, and a default (Yarowsky, 1996)."""

import math
from typing import NamedTuple

import numpy as np

from voiceclust.formats.tables.wagon_table import format_word
from voiceclust.tabular.wagon.inputs import WagonInput
from voiceclust.tabular.wagon.scores import Outcomes, Summary, class_summary
from voiceclust.trees.arrays import run_starts

_SMOOTHING = 1e-4


def rule_probability(is_right: np.ndarray, share: np.ndarray, classes: int) -> np.ndarray:
    """The probability that a rule gives the true class. It knows only its own class's `share`."""
    return np.where(is_right, share, (1 - share) / max(classes - 1, 1))


class _Rule(NamedTuple):
    """If the feature in `column` has the value `code`, the class is `label`. The default has neither."""

    column: int
    code: int
    label: int
    right: float  # the weight of the training rows that it covers and gets right
    size: float  # the weight of all that it covers

    @property
    def log_odds(self) -> float:
        return math.log((self.right + _SMOOTHING) / (self.size - self.right + _SMOOTHING))


def _rules(column: int, codes: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> list[_Rule]:
    """For each value among `codes`, the rule that gives its commonest label. The arrays are (rows,)."""
    classes = int(labels.max()) + 1
    cells, places = np.unique(codes.astype(np.intp) * classes + labels, return_inverse=True)
    counts, (code, label) = np.bincount(places, weights), np.divmod(cells, classes)
    order = np.lexsort((-counts, code))
    best = order[run_starts(code[order])]
    facts = code[best], label[best], counts[best], np.bincount(code, counts)[code[best]]
    return [_Rule(column, *fact) for fact in zip(*(fact.tolist() for fact in facts), strict=True)]


def decision_list(inputs: WagonInput, stop: float, most: int | None) -> tuple[str, Summary]:
    """The list, as a tree in which every yes is a leaf, and its scores. A rule needs over `stop` rows."""
    names, labels, trained = inputs.data.classes or (), inputs.data.target, inputs.trained
    weights = np.ones(len(labels)) if inputs.data.weights is None else inputs.data.weights
    columns = [column for column in inputs.data.features.columns if column.field.values is not None]
    rules = [
        rule
        for number, column in enumerate(columns)
        for rule in _rules(number, column.data[:trained], labels[:trained], weights[:trained])
        if rule.size > stop
    ]
    rules = sorted(rules, key=lambda rule: -rule.log_odds)[:most]

    # For each value of each column, the place of its rule in the list.
    places = [np.full(len(column.field.values or ()), len(rules)) for column in columns]
    for place, rule in enumerate(rules):
        places[rule.column][rule.code] = place
    first = np.full(len(labels), len(rules))  # the first rule that covers each row
    for column, by_value in zip(columns, places, strict=True):
        np.minimum(first, by_value[column.data], out=first)
    left = np.flatnonzero(first[:trained] == len(rules))
    left = left if len(left) else np.arange(trained)
    (default,) = _rules(0, np.zeros(len(left)), labels[left], weights[left])

    def leaf(rule: _Rule) -> str:
        return f"(({rule.log_odds:g} {rule.right:.9g} {rule.size:.9g} {format_word(names[rule.label])}))"

    lines = []
    for rule in rules:
        field = columns[rule.column].field
        value = (field.values or ())[rule.code]
        lines.append(f"(({format_word(field.name)} is {format_word(value)}) {leaf(rule)}")
    tested = slice(trained if trained < len(labels) else 0, None)
    predicted = np.array([rule.label for rule in [*rules, default]])[first[tested]]
    shares = np.array([rule.right / rule.size for rule in [*rules, default]])[first[tested]]
    probability = rule_probability(predicted == labels[tested], shares, len(names))
    summary = class_summary(names, Outcomes(predicted, labels[tested], probability, weights[tested]))
    return "\n".join([*lines, leaf(default) + ")" * len(lines)]), summary
