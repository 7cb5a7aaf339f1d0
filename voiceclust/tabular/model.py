"""A C4.5 or CART tree with all that is needed to save it, load it and use it on new cases."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from voiceclust.errors import VoiceclustError
from voiceclust.formats.files import StrPath
from voiceclust.formats.model_file import ModelFile, save_model
from voiceclust.formats.tables.delimited import format_delimited
from voiceclust.tabular.dataset import Dataset, TableLayout
from voiceclust.tabular.reading import read_new_cases
from voiceclust.trees.c45 import as_at_most
from voiceclust.trees.prediction import class_shares, classify, confusion_matrix, likeliest, predict
from voiceclust.trees.table import Field, Table
from voiceclust.trees.tree import LESS, Tree

KINDS = ("c45", "cart")


@dataclass(frozen=True, eq=False)
class TableModel:
    """The tree's nodes hold the weight of each of the `classes` or, if that is None, the mean.

    A C4.5 threshold t is kept as `cell < the next number after t`; see `threshold`.
    """

    kind: str  # one of KINDS
    tree: Tree
    target: str
    classes: tuple[str, ...] | None  # those of the training data
    layout: TableLayout = field(default_factory=TableLayout)
    confusion: np.ndarray | None = None  # (actual classes, predicted classes)
    rmse: float | None = None
    evaluated_on: str = "training"  # or "test": where `confusion`, `foreign_cases` and `rmse` are from
    too_fine: tuple[str, ...] = ()  # features with a threshold that single precision cannot keep
    foreign_cases: int = 0  # of classes that training lacks: errors that `confusion` has no row for

    @classmethod
    def of(cls, kind: str, tree: Tree, training: Dataset) -> "TableModel":
        model = cls(kind, tree, training.target_name, training.classes, training.layout)
        return replace(model, too_fine=model._too_fine(training.features))

    @property
    def cases(self) -> int | None:
        """How many cases a tree of classes was evaluated on."""
        return None if self.confusion is None else int(self.confusion.sum()) + self.foreign_cases

    @property
    def errors(self) -> int | None:
        """How many of those it got wrong."""
        if self.confusion is None:
            return None
        return int(self.confusion.sum() - self.confusion.trace()) + self.foreign_cases

    def threshold(self, node: Any) -> Any:
        """The number that a test is printed with: `<=` it for C4.5, and `<` it for CART."""
        operand = self.tree.operand[node]
        return as_at_most(operand) if self.kind == "c45" else operand

    def single_limit(self, node: Any) -> Any:
        """The test as `cell < limit` in single precision, which is what Festival computes in."""
        with np.errstate(over="ignore"):
            limit = np.float32(self.threshold(node))
            if self.kind != "c45":
                return limit
            return np.where(limit == 0, np.finfo(np.float32).tiny, np.nextafter(limit, np.float32("inf")))

    def _too_fine(self, table: Table) -> tuple[str, ...]:
        names, cuts = [], np.flatnonzero(self.tree.kind == LESS)
        for number in sorted(set(self.tree.column[cuts].tolist())):
            nodes, levels = cuts[self.tree.column[cuts] == number], table.columns[number].ranks[0]
            with np.errstate(over="ignore"):
                single = np.searchsorted(levels.astype(np.float32), limits := self.single_limit(nodes))
            if (single != np.searchsorted(levels, self.tree.operand[nodes])).any() or np.isinf(limits).any():
                names.append(table.names[number])
        return tuple(names)

    def probabilities(self, table: Table) -> np.ndarray:
        """Each row's probability of each class. An unknown or absent value follows every branch."""
        if self.classes is None:
            raise VoiceclustError("a regression tree has no classes to give probabilities for")
        return predict(self.tree, table, class_shares(self.tree))

    def predict(self, table: Table) -> np.ndarray:
        """Each row's class, by name, or its number."""
        if self.classes is None:
            return predict(self.tree, table)[:, 0]
        return np.array(self.classes, object)[classify(self.tree, table)]

    def read(self, path: StrPath, *, desc: StrPath | None = None) -> Table:
        """The features that the tree asks about, from a file of cases, and the target if it is there."""
        asked = [self.tree.fields[column] for column in self.tree.asked]
        return read_new_cases(path, asked, Field(self.target, self.classes), self.layout, desc=desc)

    def confusion_on(self, cases: Dataset) -> np.ndarray:
        """(actual, predicted), over the classes of `cases`, which may go on past the model's own."""
        predicted = classify(self.tree, cases.features)
        return confusion_matrix(cases.target, predicted, len(cases.classes or ()), cases.weights)

    def evaluated(self, cases: Dataset, name: str) -> "TableModel":
        """This model with its results on `cases`. Nothing that it predicts with changes."""
        if self.classes is None:
            squares = (self.predict(cases.features) - cases.target) ** 2
            rmse = float(np.average(squares, weights=cases.weights) ** 0.5)
            return replace(self, rmse=rmse, evaluated_on=name)
        confusion, own = self.confusion_on(cases), len(self.classes)
        foreign_cases = int(confusion[own:].sum())
        return replace(self, confusion=confusion[:own, :own], foreign_cases=foreign_cases, evaluated_on=name)

    def confusion_text(self, cases: Dataset) -> str:
        """The matrix of the `cases` that it was evaluated on, as C4.5 prints it, with any classes of their own."""
        confusion = self.confusion if cases.classes == self.classes else self.confusion_on(cases)
        return "" if confusion is None else confusion_text(confusion, cases.classes or ())

    def save(self, path: StrPath) -> None:
        names = ("target", "classes", "layout", "rmse", "evaluated_on", "too_fine", "foreign_cases")
        arrays = {} if self.confusion is None else {"confusion": self.confusion}
        header = {name: getattr(self, name) for name in names} | {"has_confusion": bool(arrays)}
        save_model(path, self.kind, header, arrays, self.tree)


def load_table_model(path: StrPath) -> TableModel:
    """A tree that `voiceclust c45` or `voiceclust cart` saved."""
    file = ModelFile(path, KINDS)
    with file.reading():
        header, tree = file.header, file.tree()
        classes = None if header["classes"] is None else tuple(header["classes"])
        if tree.value.shape[1] != (1 if classes is None else len(classes)):
            raise ValueError("its classes and its tree do not match")
        confusion = file.array("confusion") if header["has_confusion"] else None
        return TableModel(
            kind=file.kind,
            tree=tree,
            target=header["target"],
            classes=classes,
            layout=header["layout"],
            confusion=confusion,
            rmse=header["rmse"],
            evaluated_on=header["evaluated_on"],
            too_fine=tuple(header["too_fine"]),
            foreign_cases=int(header.get("foreign_cases", 0)),
        )


MAX_PRINTED_CLASSES = 21


def confusion_text(confusion: np.ndarray, classes: Sequence[str]) -> str:
    """Nothing, if there are too many classes for a page."""
    if len(classes) > MAX_PRINTED_CLASSES:
        return ""
    width = max(5, len(str(confusion.max())) + 1)
    letters = [f"({chr(ord('a') + number)})" for number in range(len(classes))]
    lines = [
        "".join(letter.rjust(width) for letter in letters) + "\t<-classified as",
        (" " + "-" * (width - 1)) * len(classes),
    ]
    for counts, letter, name in zip(confusion.tolist(), letters, classes, strict=True):
        lines.append("".join(str(count or "").rjust(width) for count in counts) + f"\t{letter}: class {name}")
    return "".join(f"\t{line}\n" for line in lines)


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
