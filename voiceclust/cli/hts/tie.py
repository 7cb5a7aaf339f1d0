"""voiceclust tie"""

import sys
from collections.abc import Sequence

from voiceclust.cli.corpora.corpus_options import add_corpus_arguments, corpus_from, executor_from
from voiceclust.cli.hts.questions import add_classes_argument
from voiceclust.cli.parser import command_parser, positive
from voiceclust.corpus.preparing import ready_for_voice
from voiceclust.formats.files import check_writable
from voiceclust.formats.htsvoice import HTS_VOICE_FILE
from voiceclust.tying.clustering import CrossValidated, Leaves, Mdl, Stopping, Threshold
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
    asking = parser.add_mutually_exclusive_group()
    asking.add_argument(
        "--questions", metavar="FILE", help="your own questions, in HTS's or Merlin's dialect"
    )
    add_classes_argument(asking)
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
    stopping: Stopping = CrossValidated(options.folds)
    for kind, value in ((Mdl, options.mdl), (Threshold, options.threshold), (Leaves, options.leaves)):
        stopping = stopping if value is None else kind(value)
    check_writable(options.output, HTS_VOICE_FILE)
    executor = executor_from(options)
    corpus = ready_for_voice(corpus_from(options), executor)
    print(corpus.summary(), flush=True)
    tied = tie(
        corpus,
        options.output,
        questions=options.questions,
        classes=options.classes,
        stopping=stopping,
        min_occupancy=options.min_occupancy,
        executor=executor,
        warn=lambda message: print(f"voiceclust tie: {message}", file=sys.stderr),
    )
    print(f"{len(tied.questions):,} questions; {tied.summary()}\nwrote {options.output}")
