"""`voiceclust xval`"""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from voiceclust.cli.parser import command_parser, positive
from voiceclust.cli.tables.table_options import (
    TABLE_HELP,
    add_c45_options,
    add_cart_options,
    add_table_options,
    given,
    warn,
)

if TYPE_CHECKING:
    from voiceclust.trees.folds import CrossValidation

_READING = ("table", "desc", "target", "ignore", "categorical", "group", "unknown", "track", "distances")
_C45 = ("subsets", "use_gain", "min_cases", "confidence", "trials", "window", "increment")


def main(arguments: Sequence[str]) -> None:
    parser = command_parser(
        "xval",
        "Estimate a tree's error on new cases by k-fold cross-validation.",
        "voiceclust xval breaks.csv --method c45 --group utterance\n"
        "  voiceclust xval aa.feats --desc all.desc --distances aa.disttab --min-leaf 20",
    )
    parser.add_argument("table", metavar="TABLE", help=TABLE_HELP)
    parser.add_argument(
        "--method", choices=["cart", "c45"], help="default: cart, unless an option of C4.5's is given"
    )
    parser.add_argument("-k", "--folds", type=positive, metavar="K", help="default: 10")
    parser.add_argument(
        "--group", metavar="NAME", help="a column, such as the utterance, whose rows share a fold"
    )
    parser.add_argument("--json", action="store_true", help="print the results as JSON")
    table = add_table_options(parser, vectors=True)
    table.add_argument(
        "--track", metavar="FILE", help="cluster vectors: the target numbers this track's frames"
    )
    table.add_argument(
        "--distances", metavar="FILE", help="cluster units: the target numbers this matrix's rows"
    )
    add_cart_options(parser.add_argument_group("CART and cluster trees"))
    add_c45_options(parser.add_argument_group("C4.5"))
    options = given(parser.parse_args(arguments))
    as_json = options.pop("json")
    options.setdefault("method", "c45" if any(name in options for name in _C45) else "cart")

    from voiceclust.tabular.cross_validation import cross_validate
    from voiceclust.tabular.reading import read_dataset

    reading = {name: options.pop(name) for name in _READING if name in options}
    dataset = read_dataset(**reading, needs_classes=options["method"] == "c45" or "impurity" in options)
    warn("xval", dataset.warnings)
    result = cross_validate(dataset, **options)
    print(_json(result) if as_json else f"{options['method']} on {dataset.summary()}\n\n{_text(result)}")


def _json(result: "CrossValidation") -> str:
    import json

    totals = {name: getattr(result, name) for name in ("mean", "deviation", "standard_error")}
    return json.dumps(vars(result) | totals)


def _text(result: "CrossValidation") -> str:
    def figure(error: float) -> str:
        return f"{error:.2%}" if result.measure == "error rate" else f"{error:.4g}"

    folds = enumerate(zip(result.rows, result.leaves, result.errors, strict=True), 1)
    return "\n".join(
        [
            f"fold    cases  leaves  {result.measure}",
            *(f"{fold:4d} {rows:8d} {leaves:7d}  {figure(error)}" for fold, (rows, leaves, error) in folds),
            "",
            f"{result.measure} {figure(result.mean)}, standard deviation {figure(result.deviation)}, "
            f"standard error {figure(result.standard_error)}",
            f"without a tree: {figure(sum(result.baselines) / len(result.baselines))}",
        ]
    )
