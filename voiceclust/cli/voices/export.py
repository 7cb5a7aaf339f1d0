from voiceclust.cli.parser import command_parser, keywords, positive
from voiceclust.executor import Executor
from voiceclust.models import ENGINES, TARGETS, export


def main(arguments: list[str]) -> None:
    parser = command_parser(
        "export",
        "Write a voice, an .htsvoice, a duration model or a classification tree for Festival, or a voice for Flite.",
        "voiceclust export festival demo.voice --engine voiceclust -o demo-festival",
    )
    parser.add_argument("target", choices=TARGETS)
    parser.add_argument("model", metavar="MODEL")
    parser.add_argument("-o", "--output", required=True, metavar="DIR")
    parser.add_argument("--name", help="what the files are called (default: as the model's file)")
    parser.add_argument(
        "--engine",
        choices=ENGINES,
        default="festival",
        help="what makes a voice's sound in Festival: its own clunits (default), or voiceclust, as in `speak`",
    )
    parser.add_argument(
        "--front-end",
        metavar="VOICE",
        help="with --engine voiceclust, the Festival voice that analyses the text: its name or its .scm file",
    )
    parser.add_argument("--audio", metavar="DIR", help="the folder of a voice's corpus, if it has moved")
    parser.add_argument("--workers", type=positive, metavar="N", help="local processes (default: one a core)")
    for path in export(**keywords(parser.parse_args(arguments)), executor=Executor(progress=True)):
        print(f"wrote {path}")
