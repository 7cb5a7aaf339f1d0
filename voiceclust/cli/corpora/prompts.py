from voiceclust.cli.corpora.corpus_options import add_pronunciation_arguments
from voiceclust.cli.parser import command_parser, keywords
from voiceclust.prompts.choosing import choose_prompts


def main(arguments: list[str]) -> None:
    parser = command_parser(
        "prompts",
        "Choose sentences to record, as rows of name|text. The most useful come first, so you may stop early.",
        "voiceclust prompts book.txt --language es --minutes 20 -o prompts.csv",
    )
    add = parser.add_argument
    add("texts", nargs="*", metavar="TEXT", help="files of any text (default: everyday English sentences)")
    add("-o", "--output", required=True, metavar="FILE")
    add("--minutes", required=True, type=float, metavar="N", help="how long the speech should last")
    add("--have", metavar="CORPUS", help="choose what this corpus lacks")
    add_pronunciation_arguments(parser)
    options = parser.parse_intermixed_args(arguments)

    print(choose_prompts(**keywords(options)).summary())
    print(f"wrote {options.output}")
