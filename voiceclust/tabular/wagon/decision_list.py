"""Decision lists: one-question rules, the surest first, and a default (Yarowsky, 1996)."""

import numpy as np

from voiceclust.formats.tables.wagon_description import format_word
from voiceclust.tabular.wagon.loading import WagonInput
from voiceclust.tabular.wagon.scores import Summary, class_summary

_SMOOTHING = 1e-4


def rule_chance(is_right: np.ndarray, share: np.ndarray, classes: int) -> np.ndarray:
    """The probability that a rule gives the true class. It knows only its own class's `share`."""
    return np.where(is_right, share, (1 - share) / max(classes - 1, 1))


def _majorities(groups: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Rows of (group, its commonest label, that label's weight, the group's weight)."""
    classes = int(labels.max()) + 1
    cells, places = np.unique(groups.astype(np.intp) * classes + labels, return_inverse=True)
    counts, (group, label) = np.bincount(places, weights), np.divmod(cells, classes)
    order = np.lexsort((-counts, group))
    first = order[np.diff(group[order], prepend=-1) > 0]
    return np.column_stack(
        [group[first], label[first], counts[first], np.bincount(group, counts)[group[first]]]
    )


def _sureness(rules: np.ndarray) -> np.ndarray:
    return np.log((rules[:, -2] + _SMOOTHING) / (rules[:, -1] - rules[:, -2] + _SMOOTHING))


def decision_list(given: WagonInput, stop: float, most: int | None) -> tuple[str, Summary]:
    """The list, as a tree in which every yes is a leaf, and its scores. A rule covers over `stop` rows."""
    names, labels, trained = given.data.classes or (), given.data.target, given.trained
    weights = np.ones(len(labels)) if given.data.weights is None else given.data.weights
    columns = [column for column in given.data.features.columns if column.field.values is not None]
    found = [np.zeros((0, 5))]
    for number, column in enumerate(columns):
        rules = _majorities(column.data[:trained], labels[:trained], weights[:trained])
        found.append(np.insert(rules[rules[:, -1] > stop], 0, number, axis=1))
    rules = np.concatenate(found)
    rules = rules[np.argsort(-_sureness(rules), kind="stable")][:most]

    first = np.full(len(labels), len(rules))
    for number, column in enumerate(columns):
        ranks, own = (
            np.full(len(column.field.values or ()), len(rules)),
            np.flatnonzero(rules[:, 0] == number),
        )
        ranks[rules[own, 1].astype(np.intp)] = own
        np.minimum(first, ranks[column.data], out=first)
    left = np.flatnonzero(first[:trained] == len(rules))
    left = left if len(left) else np.arange(trained)
    default = _majorities(np.zeros(len(left)), labels[left], weights[left])
    rules = np.concatenate([rules, np.insert(default, 0, 0, axis=1)])

    leaves = [
        f"(({sureness:g} {right:.9g} {size:.9g} {format_word(names[int(label)])}))"
        for (_, _, label, right, size), sureness in zip(rules.tolist(), _sureness(rules), strict=True)
    ]
    lines = []
    for (number, code), leaf in zip(rules[:-1, :2].astype(np.intp).tolist(), leaves, strict=False):
        field = columns[number].field
        lines.append(f"(({format_word(field.name)} is {format_word((field.values or ())[code])}) {leaf}")
    tested = slice(trained if trained < len(labels) else 0, None)
    predicted, right, size = rules[first[tested], 2:].T
    chance = rule_chance(predicted == labels[tested], right / size, len(names))
    summary = class_summary(names, predicted.astype(np.intp), labels[tested], chance, weights[tested])
    return "\n".join([*lines, leaves[-1] + ")" * len(lines)]), summary
