from collections.abc import Sequence

from voiceclust.cli.corpora.corpus_options import add_corpus_arguments
from voiceclust.cli.hts.questions import add_classes_argument
from voiceclust.cli.parser import command_parser, keywords, positive
from voiceclust.tying.tie import tie


def main(arguments: Sequence[str]) -> None:
    parser = command_parser(
        "tie",
        "Tie HMM states with decision trees, into a voice for `speak`, hts_engine, Open JTalk and Festival.",
        "voiceclust tie data/demo -o demo.htsvoice",
    )
    add_corpus_arguments(parser)
    add = parser.add_argument
    add("-o", "--output", required=True, metavar="NAME.htsvoice")
    add("--ban", metavar="FILE", help="phones to leave out, by recording and time")
    questions = parser.add_mutually_exclusive_group()
    questions.add_argument(
        "--questions", metavar="FILE", help="your own questions, in HTS's or Merlin's dialect"
    )
    add_classes_argument(questions)
    add("--min-occupancy", type=float, metavar="F", help="least frames in a tied state (default: 10 or more)")
    rule = parser.add_argument_group("when trees stop (one of)").add_mutually_exclusive_group().add_argument
    rule(
        "--folds",
        type=positive,
        metavar="K",
        help="by cross-validation (the default, with as few as the corpus needs)",
    )
    rule("--mdl", type=float, metavar="FACTOR", help="by minimum description length, as HTS recipes do")
    rule("--threshold", type=float, metavar="GAIN", help="by a gain in log likelihood, then merge leaves")
    rule("--leaves", type=positive, metavar="N", help="at this many leaves a tree")
    options = parser.parse_args(arguments)
    tied = tie(**keywords(options))
    print(f"{tied.summary()}\nwrote {options.output}")
