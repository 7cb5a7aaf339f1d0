from voiceclust.cli.parser import command_parser
from voiceclust.executor import Executor
from voiceclust.models import export


def main(arguments: list[str]) -> None:
    parser = command_parser(
        "export",
        "Write a voice, a duration model or a classification tree for Festival, or a voice's trees for Flite.",
        "voiceclust export festival demo.voice -o demo-festival",
    )
    parser.add_argument("target", choices=["festival", "flite"])
    parser.add_argument("model", metavar="MODEL")
    parser.add_argument("-o", "--output", required=True, metavar="DIR")
    parser.add_argument("--name", help="what the files are called (default: as the model's file)")
    parser.add_argument("--audio", metavar="DIR", help="the folder of a voice's corpus, if it has moved")
    options = parser.parse_args(arguments)

    executor = Executor(progress=True)
    for path in export(
        options.target,
        options.model,
        options.output,
        name=options.name,
        audio=options.audio,
        executor=executor,
    ):
        print(f"wrote {path}")
