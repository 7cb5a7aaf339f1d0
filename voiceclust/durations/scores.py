"""How far predicted durations lie from the real ones."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from voiceclust.errors import counted

LEFT_OUT = {"unaligned": "unaligned word", "zero_length": "zero-length phone", "ignored": "ignored phone"}


@dataclass(frozen=True)
class Score:
    """The errors of some predictions. `correlation` is None if either side is constant."""

    phones: int
    rmse_ms: float
    correlation: float | None
    mae_ms: float

    @classmethod
    def of(cls, predicted: np.ndarray, actual: np.ndarray) -> "Score":
        errors = 1000 * (predicted - actual)
        varies = min(np.ptp(predicted), np.ptp(actual)) > 1e-9
        correlation = float(np.corrcoef(predicted, actual)[0, 1]) if varies else None
        return cls(len(errors), float(np.sqrt(np.mean(errors**2))), correlation, float(np.abs(errors).mean()))

    def __str__(self) -> str:
        correlation = "undefined" if self.correlation is None else f"{self.correlation:.3f}"
        return (
            f"RMSE {self.rmse_ms:.1f} ms, correlation {correlation}, mean absolute error {self.mae_ms:.1f} ms"
        )


@dataclass(frozen=True)
class Evaluation(Score):
    """The score of the phones that are not pauses, and beside it that of each phone and of the pauses."""

    per_phone: dict[str, Score]
    pauses: Score | None
    left_out: dict[str, int]
    unseen: list[str]  # Training never saw these phones.
    trained_on: int = 0  # So many of the utterances were in training, and are not scored.
    cross_validated: bool = False  # The corpus was the training corpus, so the scores come from its folds.

    def __repr__(self) -> str:
        return f"<Evaluation of {self.phones:,} phones: {self}>"

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    def summary(self) -> str:
        rows = [f"{'phone':<8}{'count':>8}{'RMSE, ms':>10}{'correlation':>13}{'MAE, ms':>9}"]
        for phone, score in self.per_phone.items():
            correlation = "" if score.correlation is None else f"{score.correlation:.3f}"
            rows.append(
                f"{phone:<8}{score.phones:>8,}{score.rmse_ms:>10.1f}{correlation:>13}{score.mae_ms:>9.1f}"
            )
        rows += ["", *describe_left_out(self.left_out)]
        if self.cross_validated:
            rows.append("the model was trained on these utterances, so these are its cross-validated scores")
        elif self.trained_on:
            rows.append(f"left out: {counted(self.trained_on, 'utterance')} that the model was trained on")
        if self.unseen:
            rows.append(f"never seen in training: {' '.join(self.unseen)}")
        if self.pauses:
            rows.append(f"{self.pauses.phones:,} pauses: {self.pauses}")
        return "\n".join([*rows, f"{self.phones:,} phones: {self}"])


def scores_by_phone(phones: np.ndarray, predicted: np.ndarray, actual: np.ndarray) -> dict[str, Score]:
    """Score each phone. All three arrays have an entry for each segment."""
    names, codes = np.unique(phones, return_inverse=True)
    return {
        str(name): Score.of(predicted[codes == code], actual[codes == code])
        for code, name in enumerate(names)
    }


def count_left_out(is_unaligned: np.ndarray, seconds: np.ndarray, usable: np.ndarray) -> dict[str, int]:
    aligned = ~usable & ~is_unaligned
    return {
        "unaligned": int(is_unaligned.sum()),
        "zero_length": int((aligned & (seconds <= 0)).sum()),
        "ignored": int((aligned & (seconds > 0)).sum()),
    }


def describe_left_out(counts: Mapping[str, int]) -> list[str]:
    """One line, or none if nothing was left out."""
    parts = [counted(counts[key], kind) for key, kind in LEFT_OUT.items() if counts[key]]
    return [f"left out: {', '.join(parts)}"] if parts else []
