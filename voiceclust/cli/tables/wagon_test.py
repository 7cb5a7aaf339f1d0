"""voiceclust wagon_test"""

from collections.abc import Sequence

from voiceclust.cli.tables.wagon import print_lossless, table_parser
from voiceclust.tabular.wagon.testing import wagon_test


def main(arguments: Sequence[str]) -> None:
    parser, flags = table_parser(
        "wagon_test",
        "Score a tree on a table, or print its predictions. The flags are the Speech Tools'.",
        "voiceclust wagon_test -desc dur.desc -data dur.test -tree dur.tree",
    )
    flags.add_argument("-tree", required=True, metavar="FILE", help="a tree or a decision list, by any tool")
    flags.add_argument("-predict", action="store_true", help="print each row's leaf")
    flags.add_argument("-predict_val", action="store_true", help="print the last element of each row's leaf")
    flags.add_argument("-predictee", metavar="FIELD", help="the predicted field (default: the first)")
    flags.add_argument("-track", metavar="FILE", help="frames, to score a `vector` tree")
    flags.add_argument("-heap", metavar="N", help="accepted, with no effect")
    options = vars(parser.parse_args(arguments))
    tested = wagon_test(**options)
    if "output" not in options:
        print_lossless(tested.text)
