"""The whole of `voiceclust c45`: read, grow, prune, save and report."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from voiceclust.errors import VoiceclustError
from voiceclust.formats.files import StrPath, check_writable
from voiceclust.formats.model_file import model_kind
from voiceclust.tabular.c45.learner import C45Result, fit_c45
from voiceclust.tabular.c45.report import banner, cycles_text, evaluation_text, trace_text
from voiceclust.tabular.c45.soft_thresholds import soft_bounds
from voiceclust.tabular.c45.tree_text import TreePrinter
from voiceclust.tabular.dataset import Dataset
from voiceclust.tabular.model import TableModel
from voiceclust.tabular.reading import read_dataset, read_test
from voiceclust.tabular.table_file import data_path


@dataclass(frozen=True, eq=False)
class C45Run:
    model: TableModel
    result: C45Result
    report: str
    path: Path  # of the saved model
    warnings: tuple[str, ...]


def run_c45(
    stem: StrPath = "DF",
    *,
    unseen: bool = False,
    test: StrPath | None = None,
    output: StrPath | None = None,
    min_cases: float = 2,
    confidence: float = 0.25,
    subsets: bool = False,
    use_gain: bool = False,
    trials: int | None = None,
    window: int | None = None,
    increment: int | None = None,
    soft_thresholds: bool = False,
    verbosity: int = 0,
    seed: int = 0,
    workers: int | None = None,
    desc: StrPath | None = None,
    target: str | None = None,
    ignore: Collection[str] = (),
    categorical: Collection[str] = (),
    unknown: Collection[str] | None = None,
) -> C45Run:
    """Learn a tree as C4.5 Release 8 does, save it, and return it with its report. The flags are in brackets.

    Args:
        stem: That of STEM.names and STEM.data (-f); or a wagon table, or CSV or TSV with a header.
        unseen: Also evaluate on STEM.test (-u).
        test: Another file of cases to evaluate on.
        output: Where to save the pruned tree. By default STEM.c45.
        min_cases: The weight that two branches of a test must each have (-m).
        confidence: The pruning confidence, as a fraction; a lower one prunes more (-c).
        subsets: Group the values of a discrete attribute into branches (-s).
        use_gain: Choose tests by gain, not by gain ratio (-g).
        trials: How many trees to try (-t). This and the next two turn windowing on.
        window: The cases in the first window (-w).
        increment: The cases added in a cycle (-i).
        soft_thresholds: Print bounds for each threshold (-p).
        verbosity: 1 traces the tests and the pruning, and 2 adds each test's rivals (-v).
        seed: For drawing the windows.
        workers: The number of threads; by default, one a core. It never changes the result.
        desc: A wagon description or a .names file, if there is none beside the table.
        target: The column to predict; by default C4.5's class, wagon's first field or a sheet's last column.
        ignore: Columns not to ask about.
        categorical: Columns whose numbers are only names.
        unknown: What a sheet has for unknown, beside nothing. By default ?, except among punctuation or SAMPA.
    """
    path = data_path(stem)
    output = path.with_suffix(".c45") if output is None else Path(output)
    if unseen and test is None and not (test := path.with_suffix(".test")).exists():
        raise VoiceclustError("is not there for -u; name the test cases with --test", test)
    test = None if test is None else data_path(test, ".test")
    check_writable(output, model_kind("c45"))
    training = read_dataset(
        path,
        desc=desc,
        target=target,
        ignore=ignore,
        categorical=categorical,
        unknown=unknown,
        needs_classes=True,
    )
    held_out = None if test is None else read_test(test, training)
    result = fit_c45(
        training, min_cases=min_cases, confidence=confidence, subsets=subsets, use_gain=use_gain,
        trials=trials, window=window, increment=increment, seed=seed, workers=workers,
    )  # fmt: skip
    model = TableModel.of("c45", result.tree, training)
    model = model.evaluated(training, "training") if held_out is None else model.evaluated(held_out, "test")
    model.save(output)

    options = {
        "stem": stem, "unseen": held_out is not None, "soft_thresholds": soft_thresholds,
        "verbosity": verbosity, "trials": trials, "window": window, "increment": increment,
        "use_gain": use_gain, "subsets": subsets,
        "min_cases": None if min_cases == 2 else min_cases,
        "confidence": None if confidence == 0.25 else 100 * confidence,
    }  # fmt: skip
    attributes = len(training.layout.get("attributes", training.features.columns))
    report = banner(options) + f"\nRead {len(training)} cases ({attributes} attributes) from {path}\n\n"
    if training.layout["format"] != "c45" or target is not None:
        report += f"Understood as {training.summary()}\n\n"
    report += _trees_text(result, training.without_weightless(), soft_thresholds, verbosity)
    report += evaluation_text(result, training, "training", model.errors if held_out is None else None)
    if held_out is not None:
        report += evaluation_text(result, held_out, "test", model.errors)
        if matrix := model.confusion_text(held_out):
            report += f"\n\n{matrix}\n"
    return C45Run(model, result, report, output, training.warnings)


def _trees_text(result: C45Result, training: Dataset, soft_thresholds: bool, verbosity: int) -> str:
    text, classes = "", training.classes or ()
    for number, trial in enumerate(result.trials):
        if trial.cycles:
            text += f"\n--------\nTrial {number}\n--------\n\n{cycles_text(trial.cycles)}"
        if verbosity:
            text += trace_text(trial, result.search, training, verbosity)
        text += TreePrinter(trial.unpruned, classes).text()
        if trial.is_simplified:
            text += "\nSimplified " + TreePrinter(trial.pruned, classes).text()
    if soft_thresholds:
        bounds = soft_bounds(result.tree, training)
        text += "\nSoftening thresholds\n\n" + TreePrinter(result.best.pruned, classes, bounds).text()
    if len(result.trials) > 1:
        return text + f"\nBest tree from trial {result.trials.index(result.best)} saved\n\n"
    return text + "\nTree saved\n\n"
