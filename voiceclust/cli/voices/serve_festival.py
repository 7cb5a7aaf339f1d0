import sys

from voiceclust.cli.parser import command_parser
from voiceclust.synthesis.festival.server import serve_festival


def main(arguments: list[str]) -> None:
    parser = command_parser(
        "serve_festival",
        "Make the sound for Festival. A voice from `export festival --engine voiceclust` starts this by itself.",
        "voiceclust serve_festival demo.voice shared-folder",
    )
    parser.add_argument("voice", metavar="VOICE")
    parser.add_argument("folder", metavar="DIR", help="where Festival leaves a sentence and finds its sound")
    options = parser.parse_args(arguments)

    for reply in serve_festival(options.voice, options.folder, sys.stdin):
        print(reply, flush=True)
