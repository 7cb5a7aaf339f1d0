"""The options that `c45`, `cart` and `xval` share."""

import argparse
from typing import Any

from voiceclust.cli.parser import positive

TABLE_HELP = "CSV or TSV with a header; a C4.5 stem or .data file; or a wagon table"
_NAMES: dict[str, Any] = {
    "metavar": "NAMES",
    "type": lambda text: [n.strip() for n in text.split(",")],
    "action": "extend",
}


def add_table_options(parser: argparse.ArgumentParser, *, vectors: bool = False) -> Any:
    table = parser.add_argument_group("reading the table")
    table.add_argument(
        "--desc", metavar="FILE", help="a wagon description or a .names file, if not beside the table"
    )
    about = "what to predict (default: C4.5's class, wagon's first field, a sheet's last column)"
    if vectors:
        table.add_argument("--target", **_NAMES, help=f"{about}; several columns of numbers make a vector")
    else:
        table.add_argument("--target", metavar="NAME", help=about)
    table.add_argument("--ignore", **_NAMES, help="columns not to ask about, separated by commas")
    table.add_argument("--categorical", **_NAMES, help="columns whose numbers are only names")
    table.add_argument(
        "--unknown",
        metavar="TEXT",
        action="append",
        help="a text that means unknown, as an empty cell does (default: ?, except among punctuation or SAMPA)",
    )
    parser.add_argument("--seed", type=int, help="for the random choices (default: 0)")
    parser.add_argument("--workers", type=positive, metavar="N", help="default: one a core")
    return table


def add_c45_options(parser: Any) -> None:
    switch = {"action": "store_true", "default": None}
    add = parser.add_argument
    add("-s", dest="subsets", **switch, help="group the values of discrete attributes")
    add("-g", dest="use_gain", **switch, help="choose tests by gain, not gain ratio")
    add("-m", dest="min_cases", type=float, metavar="CASES", help="least in two branches (default: 2)")
    add("-c", dest="confidence", type=percent, metavar="PERCENT", help="lower prunes more (default: 25)")
    add("-t", dest="trials", type=positive, help="windowing: trees to try (default: 10)")
    add("-w", dest="window", type=positive, help="windowing: cases in the first window")
    add("-i", dest="increment", type=positive, help="windowing: cases added in a cycle")
    add("-b", action=_NoWindowing, nargs=0, default=argparse.SUPPRESS, help="no windowing (the default)")


class _NoWindowing(argparse.Action):
    def __call__(self, parser: Any, namespace: argparse.Namespace, *_: Any) -> None:
        namespace.trials = namespace.window = namespace.increment = None


def add_cart_options(parser: Any) -> None:
    parser.add_argument(
        "--impurity", choices=["gini", "entropy", "misclassification"], help="for classes (default: gini)"
    )
    parser.add_argument("--min-leaf", type=float, metavar="CASES", help="least in a leaf (default: 5)")
    parser.add_argument("--max-depth", type=positive, metavar="N")
    parser.add_argument(
        "--prune",
        type=pruning,
        metavar="RULE",
        help="1se (default: the smallest tree within a standard error of the best), min, none or an alpha",
    )


def percent(text: str) -> float:
    return float(text.removesuffix("%")) / 100


def pruning(text: str) -> str | float:
    return text.lower() if text.lower() in ("1se", "min", "none") else float(text)
