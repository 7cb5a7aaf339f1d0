"""The whole of `voiceclust cart`: read, grow, prune, save and report."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from voiceclust.formats.files import StrPath, check_writable
from voiceclust.formats.model_file import model_kind
from voiceclust.tabular.cart.learner import CartResult, fit_cart
from voiceclust.tabular.model import TableModel
from voiceclust.tabular.reading import read_dataset, read_test
from voiceclust.tabular.table_file import data_path
from voiceclust.trees.tree import LESS

_PRINTED_SUBTREES = 15
_PRINTED_LEAVES = 100


@dataclass(frozen=True, eq=False)
class CartRun:
    model: TableModel
    result: CartResult
    report: str
    path: Path  # of the saved model
    warnings: tuple[str, ...]


def run_cart(
    table: StrPath,
    *,
    test: StrPath | None = None,
    output: StrPath | None = None,
    impurity: str | None = None,
    min_leaf: float = 5,
    max_depth: int | None = None,
    prune: str | float = "1se",
    folds: int = 10,
    seed: int = 0,
    workers: int | None = None,
    desc: StrPath | None = None,
    target: str | None = None,
    ignore: Collection[str] = (),
    categorical: Collection[str] = (),
    group: str | None = None,
    unknown: Collection[str] | None = None,
) -> CartRun:
    """Learn classes or numbers from a table, save the tree, and return it with its report.

    Args:
        table: CSV or TSV with a header, C4.5's files or a wagon table: a file, or the stem of one.
        test: A file of held-out cases to evaluate on.
        output: Where to save the tree. By default STEM.cart, beside the table.
        impurity: For classes: gini (the default), entropy or misclassification.
        min_leaf: The least weight of a leaf.
        max_depth: The most questions on a path.
        prune: "1se" for the smallest subtree whose cross-validated error is within one standard error of the
            lowest, "min" for the lowest, "none", or an alpha.
        folds: The number of folds in that cross-validation.
        seed: For dealing the folds.
        workers: The number of threads; by default, one a core. It never changes the result.
        desc: A wagon description or a .names file, if there is none beside the table.
        target: The column to predict; by default C4.5's class, wagon's first field or a sheet's last column.
        ignore: Columns not to ask about.
        categorical: Columns whose numbers are only names.
        group: A column, such as the utterance, whose rows stay in one fold.
        unknown: What a sheet has for unknown, beside nothing. By default ?, except among punctuation or SAMPA.
    """
    path = data_path(table)
    output = path.with_suffix(".cart") if output is None else Path(output)
    test = None if test is None else data_path(test, ".test")
    check_writable(output, model_kind("cart"))
    training = read_dataset(
        path, desc=desc, target=target, ignore=ignore, categorical=categorical, group=group, unknown=unknown,
        needs_classes=impurity is not None,
    )  # fmt: skip
    held_out = None if test is None else read_test(test, training)
    result = fit_cart(
        training, impurity=impurity, min_leaf=min_leaf, max_depth=max_depth, prune=prune, folds=folds,
        seed=seed, workers=workers,
    )  # fmt: skip
    model = TableModel.of("cart", result.tree, training).evaluated(training, "training")
    lines = [
        f"Read {path}: {training.summary()}",
        "",
        *_path_lines(result, training.kind),
        *_tree_lines(model),
    ]
    lines += ["", _score(model)]
    if held_out is not None:
        model = model.evaluated(held_out, "test")
        lines.append(_score(model))
    if model.confusion is not None:
        lines.append("\n" + model.confusion_text(training if held_out is None else held_out))
    model.save(output)
    return CartRun(model, result, "\n".join([*lines, f"Saved {output}", ""]), output, training.warnings)


def _path_lines(result: CartResult, kind: str) -> Iterator[str]:
    path = result.path
    if path is None or result.errors is None or result.standard_errors is None:
        return
    chosen = int(np.searchsorted(path.alphas, result.alpha))
    spaced = np.searchsorted(-path.leaves, -np.geomspace(path.leaves[0], 1, _PRINTED_SUBTREES).round())
    yield f"{'leaves':>7}{'alpha':>12}   cross-validated {'error' if kind == 'class' else 'RMSE'}"
    for step in sorted({chosen, int(result.errors.argmin()), *spaced.tolist()}, reverse=True):
        error, spread = result.errors[step], result.standard_errors[step]
        if kind == "class":
            figures = f"{100 * error:.2f}% +- {100 * spread:.2f}"
        else:
            root = max(error, 0) ** 0.5
            figures = f"{root:.4g} +- {(root**2 + spread) ** 0.5 - root:.2g}"
        if step == chosen:
            figures += "   <<"
        yield f"{path.leaves[step]:7d}{path.alphas[step]:12.4g}   {figures}"
    yield ""


def _tree_lines(model: TableModel) -> Iterator[str]:
    tree = model.tree
    leaves = int(tree.is_leaf.sum())
    if leaves > _PRINTED_LEAVES:
        yield f"The tree has {leaves:,} leaves; `voiceclust report` shows it."
        return
    for node, depth in tree.preorder():
        text = "|   " * (depth - 1)
        if node:
            parent = tree.parent[node]
            name, is_yes = tree.fields[tree.column[parent]].name, node == tree.first_child[parent]
            if tree.kind[parent] == LESS:
                text += f"{name} {'<' if is_yes else '>='} {tree.operand[parent]:.12g}: "
            else:
                text += f"{name} {'is' if is_yes else 'is not'} {tree.branch_values(parent)[0]}: "
        if tree.is_leaf[node]:
            value, weight = tree.value[node], round(tree.weight[node], 1)
            if model.classes is None:
                text += f"{value[0]:.4g} ({weight:.10g} cases)"
            else:
                text += f"{model.classes[value.argmax()]} ({value.max() / value.sum():.0%} of {weight:.10g})"
        if text:
            yield text.rstrip()


def _score(model: TableModel) -> str:
    errors, cases = model.errors, model.cases
    if errors is None or cases is None:
        return f"RMSE on {model.evaluated_on} data: {model.rmse:.4g}"
    return f"Errors on {model.evaluated_on} data: {errors} of {cases} ({errors / max(cases, 1):.2%})"
