from voiceclust.cli.corpora.corpus_options import add_corpus_arguments, corpus_from
from voiceclust.cli.parser import command_parser
from voiceclust.cli.voices.unit_options import add_unit_arguments
from voiceclust.units.tables import distances


def main(arguments: list[str]) -> None:
    parser = command_parser(
        "distances",
        "Write a distance matrix, a feature table and its description for each unit type, for any wagon.",
        "voiceclust distances data/demo -o tables",
    )
    parser.add_argument("-o", "--output", required=True, metavar="DIR")
    add_corpus_arguments(parser)
    add_unit_arguments(parser)
    options = parser.parse_args(arguments)

    corpus = corpus_from(options)
    stems = distances(
        corpus, options.output, unit=options.unit, distance=options.distance, frames=options.frames
    )
    print(corpus.aligned().summary())
    print(f"wrote {len(stems):,} unit types in {options.output}; units.tsv lists their files and rows")
