from voiceclust.cli.corpora.corpus_options import add_corpus_arguments, corpus_from, executor_from
from voiceclust.cli.parser import command_parser
from voiceclust.corpus.aligning.textgrids import align, check_output_folder


def main(arguments: list[str]) -> int:
    parser = command_parser(
        "align",
        "Find the times of the words and phones in recordings with transcripts, and write them as TextGrids.",
        "voiceclust align recordings --language es -o aligned",
    )
    add_corpus_arguments(parser)
    parser.add_argument("-o", "--output", required=True, metavar="DIR", help="the folder for the TextGrids")
    options = parser.parse_args(arguments)
    check_output_folder(options.output)
    corpus = corpus_from(options, align=True)
    print(align(corpus, options.output, executor=executor_from(options)).summary())
    return 0
