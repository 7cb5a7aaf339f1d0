"""The parts of Release 8's report, and the trace that -v adds."""

import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from voiceclust.tabular.c45.learner import C45Result, Cycle, Trial
from voiceclust.tabular.dataset import Dataset
from voiceclust.trees.c45.gain_ratio import GainRatio
from voiceclust.trees.criteria import Entropy
from voiceclust.trees.frontier import Frontier
from voiceclust.trees.prediction import classify
from voiceclust.trees.routing import descend
from voiceclust.trees.search import Batch
from voiceclust.trees.tree import Tree

_OPTION_LINES = {
    "stem": "File stem <{}>",
    "unseen": "Trees evaluated on unseen cases",
    "soft_thresholds": "Probability thresholds used",
    "verbosity": "Verbosity level {}",
    "trials": "Windowing enabled with {} trials",
    "window": "Initial window size of {} items",
    "increment": "Maximum window increment of {} items",
    "use_gain": "Gain criterion used",
    "subsets": "Tests on discrete attribute groups",
    "min_cases": "Sensible test requires 2 branches with >={:g} cases",
    "confidence": "Pruning confidence level {:g}%",
}


def banner(options: Mapping[str, Any]) -> str:
    """The title, and a line for each option that is set."""
    title = "C4.5 [release 8] decision tree generator"
    lines = [line.format(options[name]) for name, line in _OPTION_LINES.items() if options.get(name)]
    return f"\n{title}\t{time.asctime()}\n{'-' * len(title)}\n\n    Options:\n" + "".join(
        f"\t{line}\n" for line in lines
    )


def _percent(part: float, whole: float) -> float:
    return 100 * part / whole if whole else 0


def cycles_text(cycles: Iterable[Cycle]) -> str:
    lines = [
        "Cycle   Tree    -----Cases-----    -----------------Errors-----------------",
        "        size    window    other    window  rate   other  rate   total  rate",
        "-----   ----    ------   ------    ------  ----  ------  ----  ------  ----",
    ]
    for number, (size, window, others, inside, outside) in enumerate(cycles, 1):
        counts = (inside, window), (outside, others), (inside + outside, window + others)
        rates = "".join(f"{errors:8d}{_percent(errors, cases):5.1f}%" for errors, cases in counts)
        lines.append(f"{number:3d}  {size:7d}  {window:8d} {others:8d}  {rates}")
    return "\n".join(lines) + "\n\n"


def evaluation_text(result: C45Result, cases: Dataset, name: str, best_errors: int | None = None) -> str:
    """`best_errors` are those of the best pruned tree, if they have been counted."""

    def size_and_errors(tree: Tree) -> str:
        errors = best_errors
        if errors is None or tree is not result.tree:
            is_wrong = classify(tree, cases.features) != cases.target
            errors = round(is_wrong.sum() if cases.weights is None else cases.weights[is_wrong].sum())
        return f"{len(tree):4d}  {errors:3d}({_percent(errors, cases.cases):4.1f}%)"

    is_windowed = len(result.trials) > 1
    title, rule = ("Trial", "-----") if is_windowed else ("", "")
    lines = [
        f"\nEvaluation on {name} data ({round(cases.cases)} items):\n",
        f"{title}\t Before Pruning           After Pruning",
        f"{rule}\t----------------   ---------------------------",
        "\tSize      Errors   Size      Errors   Estimate\n",
    ]
    for number, trial in enumerate(result.trials):
        estimate = _percent(trial.pruned.errors[0], trial.pruned.tree.weight[0])
        label, mark = f"{number:4d}" if is_windowed else "", "   <<" if trial is result.best else ""
        before, after = size_and_errors(trial.unpruned.tree), size_and_errors(trial.pruned.tree)
        lines.append(f"{label}\t{before}   {after}    ({estimate:4.1f}%){mark}")
    return "\n".join(lines) + "\n"


def trace_text(trial: Trial, search: GainRatio, data: Dataset, verbosity: int) -> str:
    """Level 1 shows each test and each pruning decision; level 2 adds the rival attributes at each test."""
    names = data.features.names
    lines = ["Tests, level by level:", *_tests(trial.unpruned.tree, search, data, names, verbosity)]
    lines += ["", "Pruning, from the leaves up (estimated errors):"]
    lines += [
        f"\t{names[step.column]} ({step.weight:.1f} cases): as a tree {step.as_tree:.2f}, "
        f"as a leaf {step.as_leaf:.2f}, as its heaviest branch {step.as_branch:.2f}: {step.outcome}"
        for step in trial.decisions
    ]
    return "\n".join(lines) + "\n\n"


def _tests(
    tree: Tree, search: GainRatio, data: Dataset, names: Sequence[str], verbosity: int
) -> Iterator[str]:
    criterion = Entropy(data.target, tree.value.shape[1])
    # A window's tree was chosen on other cases than these, so its rivals' scores would mislead.
    shows_rivals = verbosity > 1 and np.isclose(tree.weight[0], data.cases)
    everything = Frontier.of_root(np.arange(len(data)), data.weights)
    for depth, (nodes, frontier) in enumerate(descend(tree, data.features, np.array([0]), everything)):
        for place in np.flatnonzero(~tree.is_leaf[nodes]):
            node = nodes[place]
            gain, name = tree.gain[node] / tree.weight[node], names[tree.column[node]]
            yield f"\tdepth {depth}, {tree.weight[node]:.1f} cases: best attribute {name}, gain {gain:.3f}"
            if shows_rivals:
                own = frontier.take(np.array([place]))
                scores = search.scores(criterion, Batch(own, criterion.totals(own), depth, None))
                for column in np.flatnonzero(np.isfinite(scores.gain[0])).tolist():
                    gain, information = scores.gain[0, column], scores.information[0, column]
                    yield f"\t\t{names[column]}: gain {gain:.3f}, split information {information:.3f}"
