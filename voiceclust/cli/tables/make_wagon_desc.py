"""voiceclust make_wagon_desc"""

from collections.abc import Sequence

from voiceclust.cli.parser import command_parser
from voiceclust.tabular.wagon.inputs import make_wagon_desc


def main(arguments: Sequence[str]) -> None:
    parser = command_parser(
        "make_wagon_desc",
        "Describe a table for wagon by listing each column's values.\nReplace a number's with `float`.",
        "voiceclust make_wagon_desc dur.train dur.names dur.desc",
    )
    parser.add_argument("data", metavar="DATA", help="the table, one row a line")
    parser.add_argument("names", metavar="NAMES", help="a file of the columns' names")
    parser.add_argument("output", metavar="DESC", help="the description to write")
    make_wagon_desc(**vars(parser.parse_args(arguments)))
