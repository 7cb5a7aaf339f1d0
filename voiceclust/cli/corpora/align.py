from voiceclust.cli.corpora.corpus_options import add_corpus_arguments
from voiceclust.cli.parser import command_parser, keywords
from voiceclust.corpus.aligning.textgrids import align


def main(arguments: list[str]) -> None:
    parser = command_parser(
        "align",
        "Find the times of the words and phones in recordings with transcripts, and write them as TextGrids.",
        "voiceclust align recordings --language es -o aligned",
    )
    add_corpus_arguments(parser)
    parser.add_argument("-o", "--output", required=True, metavar="DIR", help="the folder for the TextGrids")
    parser.add_argument(
        "--clips", action="store_true", help="also write each sentence as a sound file, with a metadata.csv"
    )
    print(align(**keywords(parser.parse_args(arguments))).summary())
