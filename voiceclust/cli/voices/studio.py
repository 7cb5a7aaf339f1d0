from voiceclust.cli.corpora.corpus_options import add_pronunciation_arguments
from voiceclust.cli.parser import command_parser, keywords
from voiceclust.studio.opening import PORT, open_studio


def main(arguments: list[str]) -> None:
    parser = command_parser(
        "studio",
        "Record a voice in your browser, hear it as it grows, and correct it. The folder keeps the options.",
        "voiceclust studio my-voice --language es --text book.txt",
    )
    add = parser.add_argument
    add("folder", metavar="FOLDER", help="a new folder, or a corpus to add to")
    add("--text", action="append", metavar="FILE", help="what to read (default: everyday English sentences)")
    add_pronunciation_arguments(parser)
    add("--port", type=int, metavar="N", help=f"0 takes any free port (default: {PORT})")

    with open_studio(**keywords(parser.parse_args(arguments))) as studio:
        studio.run()
