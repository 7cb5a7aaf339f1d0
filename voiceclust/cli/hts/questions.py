import argparse
from collections.abc import Sequence

from voiceclust.cli.corpora.corpus_options import add_corpus_arguments, corpus_from
from voiceclust.cli.parser import command_parser
from voiceclust.tying.questions import make_questions


def add_classes_argument(parser: argparse._ActionsContainer) -> None:
    parser.add_argument(
        "--classes",
        choices=("auto", "features", "acoustics", "both"),
        default="auto",
        help="where phone classes come from (default: features, and acoustics if a phone has none)",
    )


def main(arguments: Sequence[str]) -> None:
    parser = command_parser(
        "questions",
        "Write an HTS question set for the labels of `voiceclust features --format hts`,\n"
        "or for the corpus's own labels if they are full-context.",
        "voiceclust questions data/demo -o demo.hed",
    )
    add_corpus_arguments(parser)
    parser.add_argument("-o", "--output", required=True, metavar="FILE.hed")
    add_classes_argument(parser)
    options = parser.parse_args(arguments)
    corpus = corpus_from(options)
    questions = make_questions(corpus, options.output, classes=options.classes)
    print(f"{corpus.aligned().summary()}\n{len(questions):,} questions in {options.output}")
