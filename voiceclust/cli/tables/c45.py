"""`voiceclust c45`"""

from collections.abc import Sequence

from voiceclust.cli.parser import command_parser, keywords
from voiceclust.cli.tables.table_options import add_c45_options, add_table_options


def main(arguments: Sequence[str]) -> None:
    parser = command_parser(
        "c45",
        "Grow and prune a C4.5 tree, print Release 8's report, and save the tree as STEM.c45.",
        "voiceclust c45 -f vote -u -s\n  voiceclust c45 -f breaks.csv --target break --test new.csv",
    )
    add = parser.add_argument
    add(
        "-f",
        dest="stem",
        help="STEM.names and STEM.data, STEM.desc and STEM.data, or a CSV or TSV file (default: DF)",
    )
    add("-u", dest="unseen", action="store_true", help="also evaluate on STEM.test")
    add_c45_options(parser)
    add("-p", dest="soft_thresholds", action="store_true", help="print bounds for the thresholds")
    add("-v", dest="verbosity", type=int, metavar="LEVEL", help="1: trace tests and pruning; 2: and rivals")
    add("--test", metavar="FILE", help="also evaluate on these cases")
    add("-o", "--output", metavar="MODEL", help="where to save the tree")
    add_table_options(parser)
    options = keywords(parser.parse_args(arguments))

    from voiceclust.tabular.c45_run import run_c45

    print(run_c45(**options).report, end="")
