import time

from voiceclust.cli.corpora.corpus_options import add_corpus_arguments
from voiceclust.cli.parser import command_parser, keywords, positive
from voiceclust.cli.voices.unit_options import add_unit_arguments
from voiceclust.units.building.build import CANDIDATES, MIN_LEAF, PARTITION_MIN_LEAF, build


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
    add = parser.add_argument_group("trees").add_argument
    add("--matrices", metavar="DIR", help="your own distance matrix for each unit type")
    add("--partition", action="store_true", help="leaves list their own units only, as wagon's do")
    add(
        "--min-leaf",
        type=positive,
        metavar="N",
        help=f"default: {MIN_LEAF}, or {PARTITION_MIN_LEAF} with --partition",
    )
    add("--balance", type=float, metavar="B", help="each side gets 1/B of a node or more")
    add("--min-gain", type=float, metavar="G", help="the least fall in impurity for a split")
    add("--candidates", type=positive, metavar="N", help=f"units a leaf lists (default: {CANDIDATES})")
    add("--prune", type=float, metavar="SHARE", help="leave out the least useful, e.g. 0.5")
    add("--keep-outliers", action="store_true", help="keep units that are far from their prediction")
    options = parser.parse_args(arguments)

    started = time.perf_counter()
    voice = build(**keywords(options))
    print(f"{voice.summary()}\nwrote {options.output} in {time.perf_counter() - started:.1f} s")
