"""Running a saved tree on a file of cases."""

from dataclasses import dataclass

import numpy as np

from voiceclust.formats.files import StrPath
from voiceclust.formats.tables.delimited import format_delimited
from voiceclust.tabular.model import TableModel, load_table_model
from voiceclust.trees.prediction import likeliest


@dataclass(frozen=True, eq=False)
class Predictions:
    """One entry a case. `actual` is there if the file gives any targets, with None or NaN for the rest."""

    predicted: np.ndarray
    actual: np.ndarray | None
    classes: tuple[str, ...] | None = None
    probabilities: np.ndarray | None = None

    def summary(self) -> str:
        """How good the predictions were, where the file tells."""
        if self.actual is None:
            return ""
        if self.classes is None:
            misses = (self.predicted - self.actual)[~np.isnan(self.actual)]
            return f"RMSE {np.sqrt(np.mean(misses**2)):.4g} on {len(misses)} cases"
        known = np.array([name is not None for name in self.actual])
        errors, cases = int((self.predicted != self.actual)[known].sum()), int(known.sum())
        return f"{errors} errors in {cases} cases ({errors / cases:.2%})"

    def as_csv(self, *, all_probabilities: bool = False) -> str:
        said = self.predicted.tolist()
        columns: list[tuple[str, list]] = [
            ("predicted", said if self.classes else [f"{x:.12g}" for x in said])
        ]
        if self.probabilities is not None:
            rounded = self.probabilities.round(4)
            columns.append(("probability", rounded.max(axis=1).tolist()))
            if all_probabilities:
                columns += zip((f"p({name})" for name in self.classes or ()), rounded.T.tolist(), strict=True)
        if self.actual is not None:
            columns.append(("actual", [cell if cell == cell else None for cell in self.actual.tolist()]))
        return format_delimited(
            [name for name, _ in columns], zip(*(cells for _, cells in columns), strict=True)
        )


def classify_cases(
    model: TableModel | StrPath, cases: StrPath, *, desc: StrPath | None = None
) -> Predictions:
    """Predict each case of a file.

    Args:
        model: What `run_c45` or `run_cart` made, or the file that it saved.
        cases: CSV or TSV with a header, or a file laid out as the training data was.
        desc: A wagon description or a .names file, for another layout.
    """
    model = model if isinstance(model, TableModel) else load_table_model(model)
    table = model.read(cases, desc=desc)
    actual = (
        table[model.target].decoded() if model.target in table and table[model.target].known.any() else None
    )
    if model.classes is None:
        return Predictions(model.predict(table), actual)
    probabilities = model.probabilities(table)
    return Predictions(
        np.array(model.classes, object)[likeliest(probabilities)], actual, model.classes, probabilities
    )
