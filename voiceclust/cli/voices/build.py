import time

from voiceclust.cli.corpora.corpus_options import add_corpus_arguments, corpus_from, executor_from
from voiceclust.cli.parser import command_parser, positive
from voiceclust.cli.voices.unit_options import add_unit_arguments
from voiceclust.formats.files import check_writable
from voiceclust.formats.model_file import model_kind
from voiceclust.units.building.build import CANDIDATES, MIN_LEAF, PARTITION_MIN_LEAF, build
from voiceclust.units.voice import KIND


def main(arguments: list[str]) -> None:
    parser = command_parser(
        "build",
        "Build a voice from recordings, with labels or with transcripts.",
        "voiceclust build data/demo -o demo.voice",
    )
    parser.add_argument("-o", "--output", required=True, metavar="VOICE", help="the file to write")
    add_corpus_arguments(parser)
    add_unit_arguments(parser)
    parser.add_argument("--ban", metavar="FILE", help="units to leave out, by recording and time")
    group = parser.add_argument_group("trees")
    group.add_argument("--matrices", metavar="DIR", help="your own distance matrix for each unit type")
    group.add_argument(
        "--partition", action="store_true", help="leaves list their own units only, as wagon's do"
    )
    group.add_argument(
        "--min-leaf",
        type=positive,
        metavar="N",
        help=f"default: {MIN_LEAF}, or {PARTITION_MIN_LEAF} with --partition",
    )
    group.add_argument(
        "--balance", type=float, default=0, metavar="B", help="each side gets 1/B of a node or more"
    )
    group.add_argument(
        "--min-gain", type=float, default=0, metavar="G", help="the least fall in impurity for a split"
    )
    group.add_argument(
        "--candidates",
        type=positive,
        default=CANDIDATES,
        metavar="N",
        help="units a leaf lists (default: %(default)s)",
    )
    group.add_argument(
        "--prune", type=float, default=0, metavar="SHARE", help="leave out the least useful, e.g. 0.5"
    )
    group.add_argument(
        "--keep-outliers", action="store_true", help="keep units that are far from their prediction"
    )
    options = parser.parse_args(arguments)

    started = time.perf_counter()
    check_writable(options.output, model_kind(KIND))
    passed = ["unit", "distance", "frames", "matrices", "partition", "min_leaf", "balance", "min_gain"]
    passed += ["candidates", "prune", "keep_outliers", "ban"]
    voice = build(
        corpus_from(options),
        options.output,
        executor=executor_from(options),
        **{name: getattr(options, name) for name in passed},
    )
    print(f"{voice.summary()}\nwrote {options.output} in {time.perf_counter() - started:.1f} s")
