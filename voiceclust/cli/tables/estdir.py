"""voiceclust estdir"""

import shlex
import sys
from collections.abc import Sequence

from voiceclust.cli.parser import command_parser
from voiceclust.tabular.wagon.estdir import make_estdir


def main(arguments: Sequence[str]) -> None:
    parser = command_parser(
        "estdir",
        "Make a folder to use as ESTDIR. Its wagon, wagon_test and make_wagon_desc are voiceclust's. The\n"
        "rest leads to your Speech Tools and Festival. DIR is a link into DIR.d, which is made beside it.",
        'eval "$(voiceclust estdir ~/fast-estdir)"',
    )
    parser.add_argument("folder", metavar="DIR", help="a new folder, or one that this command made")
    parser.add_argument("--speech-tools", metavar="DIR", help="default: $ESTDIR, or else found on the PATH")
    parser.add_argument("--festival", metavar="DIR", help="default: beside the Speech Tools, or on the PATH")
    made = make_estdir(**vars(parser.parse_args(arguments)))
    for name, option, found in (
        ("the Speech Tools", "--speech-tools", made.speech_tools),
        ("Festival", "--festival", made.festival),
    ):
        line = f"Linked to {name} in {found}" if found else f"Did not find {name}; see {option}"
        print(line, file=sys.stderr)
    print(f"export ESTDIR={shlex.quote(str(made.folder))}")
