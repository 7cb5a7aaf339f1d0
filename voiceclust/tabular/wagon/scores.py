"""The figures that wagon prints, in the words and places that Festvox's scripts look for."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

LEAST_PROBABILITY = 1e-6
MAX_CONFUSED_CLASSES = 1000  # with more, only the total is printed


class Summary(NamedTuple):
    scores: dict[str, float]
    line: str  # the line that follows the tree as a comment
    confusion: str = ""

    def __repr__(self) -> str:
        return f"<Summary: {self.line}>"


def _mean(values: np.ndarray, weights: np.ndarray | None) -> float:
    return float(values.sum() / len(values) if weights is None else values @ weights / weights.sum())


def correlation(predicted: np.ndarray, actual: np.ndarray, weights: np.ndarray | None) -> float:
    """Pearson's correlation, or 0 if either side is constant."""
    predicted, actual = predicted.astype(np.float64, copy=False), actual.astype(np.float64, copy=False)
    centres = _mean(predicted, weights), _mean(actual, weights)
    x, y = predicted - centres[0], actual - centres[1]
    xy, xx, yy = (_mean(product, weights) for product in (x * y, x * x, y * y))
    is_constant = xx <= 1e-24 * centres[0] ** 2 or yy <= 1e-24 * centres[1] ** 2
    return 0.0 if is_constant else xy / math.sqrt(xx) / math.sqrt(yy)


def number_summary(predicted: np.ndarray, actual: np.ndarray, weights: np.ndarray | None) -> Summary:
    """The scores of a tree of numbers. The channels of vectors are pooled."""
    weights = None if weights is None else np.repeat(weights, actual.size // len(actual))
    predicted, actual = predicted.ravel(), actual.astype(np.float64).ravel()
    errors, count = np.abs(predicted - actual), len(actual) if weights is None else weights.sum()
    mean, square = _mean(errors, weights), _mean(errors**2, weights)
    deviation = math.sqrt(max(square - mean**2, 0) * count / (count - 1)) if count > 1 else 0
    rmse, fit = math.sqrt(square), correlation(predicted, actual, weights)
    line = f"RMSE {rmse:.4f} Correlation is {fit:.4f} Mean (abs) Error {mean:.4f} ({deviation:.4f})"
    return Summary({"rmse": rmse, "correlation": fit, "mean_error": mean}, line)


class Outcomes(NamedTuple):
    """What a tree of classes did with each tested row. The arrays are (rows,)."""

    predicted: np.ndarray
    actual: np.ndarray
    probability: np.ndarray  # what the tree gave to the actual class
    weights: np.ndarray | None


def class_scores(names: Sequence[str], outcomes: Outcomes) -> dict[str, float]:
    """The scores by name. Entropy is in nats."""
    predicted, actual, probability, weights = outcomes
    entropy = 0.0 - float(_mean(np.log(np.where(probability > 0, probability, LEAST_PROBABILITY)), weights))
    correct = _mean(predicted == actual, weights)
    scores = {"correct": correct, "entropy": entropy, "perplexity": math.exp(entropy)}
    if "B" in names:
        said, was = predicted == names.index("B"), actual == names.index("B")
        both, says, holds = (_mean(mask, weights) for mask in (said & was, said, was))
        scores["B_NB_F1"] = 2 * both / (says + holds) if says + holds else 1.0
    return scores


def class_summary(names: Sequence[str], outcomes: Outcomes) -> Summary:
    scores = class_scores(names, outcomes)
    line = f"entropy {scores['entropy']:g} perplexity {scores['perplexity']:g}"
    return Summary(scores, line, _confusion(names, outcomes.predicted, outcomes.actual))


def _confusion(names: Sequence[str], predicted: np.ndarray, actual: np.ndarray) -> str:
    right = int((predicted == actual).sum())
    total = f"total {len(actual)} correct {right:.3f} {100 * right / len(actual):.3f}%\n"
    if len(names) > MAX_CONFUSED_CLASSES:
        return total
    cells = actual.astype(np.intp) * len(names) + predicted
    counts = np.bincount(cells, minlength=len(names) ** 2).reshape(len(names), -1)

    def row(numbers: np.ndarray) -> str:
        return "".join(f"{number:4} " for number in numbers.tolist())

    lines = [" " * 14 + "".join(f"{name[:3]}  " if len(name) > 2 else "  " for name in names)]
    for code, (name, size) in enumerate(zip(names, counts.sum(axis=1).tolist(), strict=True)):
        hits = counts[code, code]
        share = 100 * hits / size if size else 100
        lines.append(f"{name:>12}{row(counts[code])}{size:4}      [{hits}/{size}]{share:12.3f}")
    return "\n".join([*lines, " " * 12 + row(counts.sum(axis=0)), total])
