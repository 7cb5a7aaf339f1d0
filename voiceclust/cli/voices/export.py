from voiceclust.cli.parser import command_parser, keywords, positive
from voiceclust.executor import Executor
from voiceclust.models import ENGINES, TARGETS, export


def main(arguments: list[str]) -> None:
    parser = command_parser(
        "export",
        "Write a voice, an .htsvoice, a duration model or a classification tree for Festival, or a voice for Flite.",
        "voiceclust export festival demo.voice --engine voiceclust -o demo-festival",
    )
    add = parser.add_argument
    add("target", choices=TARGETS)
    add("model", metavar="MODEL")
    add("-o", "--output", required=True, metavar="DIR")
    add("--name", help="what the files are called (default: as the model's file)")
    add(
        "--engine",
        choices=ENGINES,
        help="what makes a voice's sound in Festival: its own clunits (default), or voiceclust, as in `speak`",
    )
    add(
        "--front-end",
        metavar="VOICE",
        help="with --engine voiceclust, the Festival voice that analyses the text: its name or its .scm file",
    )
    add("--audio", metavar="DIR", help="the folder of a voice's corpus, if it has moved")
    add("--workers", type=positive, metavar="N", help="local processes (default: one a core)")
    for path in export(**keywords(parser.parse_args(arguments)), executor=Executor(progress=True)):
        print(f"wrote {path}")
