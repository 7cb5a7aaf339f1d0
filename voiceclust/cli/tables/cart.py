"""`voiceclust cart`"""

from collections.abc import Sequence

from voiceclust.cli.parser import command_parser, keywords, positive
from voiceclust.cli.tables.table_options import TABLE_HELP, add_cart_options, add_table_options


def main(arguments: Sequence[str]) -> None:
    parser = command_parser(
        "cart",
        "Grow a tree of yes-or-no questions for classes or numbers, prune it to the size that\n"
        "cross-validation chooses, and save it as STEM.cart.",
        "voiceclust cart durations.csv --target duration --group utterance --test new.csv",
    )
    parser.add_argument("table", metavar="TABLE", help=TABLE_HELP)
    parser.add_argument("--test", metavar="FILE", help="also evaluate on these cases")
    parser.add_argument("-o", "--output", metavar="MODEL", help="where to save the tree")
    add_cart_options(parser)
    parser.add_argument("--folds", type=positive, metavar="K", help="for choosing the size (default: 10)")
    parser.add_argument(
        "--group", metavar="NAME", help="a column, such as the utterance, whose rows share a fold"
    )
    add_table_options(parser)
    options = keywords(parser.parse_args(arguments))

    from voiceclust.tabular.cart import run_cart

    print(run_cart(**options).report, end="")
