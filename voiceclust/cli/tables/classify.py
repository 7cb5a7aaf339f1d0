"""`voiceclust classify`"""

import sys
from collections.abc import Sequence

from voiceclust.cli.parser import command_parser


def main(arguments: Sequence[str]) -> None:
    parser = command_parser(
        "classify",
        "Predict each case with a tree that `c45` or `cart` saved, and write the predictions as CSV.",
        "voiceclust classify vote.c45 vote.test -o predictions.csv",
    )
    add = parser.add_argument
    add("model", metavar="MODEL")
    add("cases", metavar="CASES", help="CSV or TSV with a header, or laid out as the training data")
    add("--desc", metavar="FILE", help="a wagon description or a .names file for another layout")
    add("--probabilities", action="store_true", help="add a column for each class")
    add("-o", "--output", metavar="FILE", help="default: standard output")
    options = parser.parse_args(arguments)

    from voiceclust.tabular.model import classify_cases

    predictions = classify_cases(**vars(options))
    if not options.output:
        print(predictions.as_csv(), end="")
    if summary := predictions.summary():
        print(summary, file=sys.stderr)
