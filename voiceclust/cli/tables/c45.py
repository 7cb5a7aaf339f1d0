"""`voiceclust c45`"""

from collections.abc import Sequence

from voiceclust.cli.parser import command_parser
from voiceclust.cli.tables.table_options import add_c45_options, add_table_options, given


def main(arguments: Sequence[str]) -> None:
    parser = command_parser(
        "c45",
        "Grow and prune a C4.5 tree, print Release 8's report, and save the tree as STEM.c45.",
        "voiceclust c45 -f vote -u -s\n  voiceclust c45 -f breaks.csv --target break --test new.csv",
    )
    parser.add_argument(
        "-f",
        dest="stem",
        help="STEM.names and STEM.data, STEM.desc and STEM.data, or a CSV or TSV file (default: DF)",
    )
    parser.add_argument("-u", dest="unseen", action="store_true", help="also evaluate on STEM.test")
    add_c45_options(parser)
    parser.add_argument(
        "-p", dest="soft_thresholds", action="store_true", help="print bounds for the thresholds"
    )
    parser.add_argument(
        "-v", dest="verbosity", type=int, metavar="LEVEL", help="1: trace tests and pruning; 2: and rivals"
    )
    parser.add_argument("--test", metavar="FILE", help="also evaluate on these cases")
    parser.add_argument("-o", "--output", metavar="MODEL", help="where to save the tree")
    add_table_options(parser)
    options = given(parser.parse_args(arguments))

    from voiceclust.tabular.c45_run import run_c45

    print(run_c45(**options).report, end="")
