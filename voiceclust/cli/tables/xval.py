"""`voiceclust xval`"""

from collections.abc import Sequence

from voiceclust.cli.parser import command_parser, keywords, positive
from voiceclust.cli.tables.table_options import (
    TABLE_HELP,
    add_c45_options,
    add_cart_options,
    add_table_options,
)


def main(arguments: Sequence[str]) -> None:
    parser = command_parser(
        "xval",
        "Estimate a tree's error on new cases by k-fold cross-validation.",
        "voiceclust xval breaks.csv --method c45 --group utterance\n"
        "  voiceclust xval aa.feats --desc all.desc --distances aa.disttab --min-leaf 20",
    )
    parser.add_argument("dataset", metavar="TABLE", help=TABLE_HELP)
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
    options = keywords(parser.parse_args(arguments))
    as_json = options.pop("json")

    from voiceclust.tabular.cross_validation import cross_validate

    result = cross_validate(**options)
    print(result.as_json() if as_json else result.as_text())
