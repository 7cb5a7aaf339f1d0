from voiceclust.cli.corpora.corpus_options import add_corpus_arguments, corpus_from
from voiceclust.cli.parser import command_parser
from voiceclust.corpus_features import features


def main(arguments: list[str]) -> None:
    parser = command_parser(
        "features",
        "Write each phone's duration and context: as STEM.data and STEM.desc for any wagon,\n"
        "or as full-context labels in DIR/NAME.lab.",
        "voiceclust features data/demo -o demo",
    )
    parser.add_argument("-o", "--output", required=True, metavar="STEM|DIR")
    parser.add_argument("--format", choices=["wagon", "hts"], default="wagon")
    parser.add_argument(
        "--names", nargs="+", metavar="FEATURE", help="these Festival features, not the usual ones"
    )
    parser.add_argument("--prosody", action="store_true", help="add each phone's measured pitch and loudness")
    add_corpus_arguments(parser)
    options = parser.parse_args(arguments)
    corpus = corpus_from(options)
    result = features(
        corpus, options.output, format=options.format, names=options.names, prosody=options.prosody
    )
    print(corpus.aligned().summary())
    if options.format == "hts":
        print(f"wrote {len(result):,} label files in {options.output}")
    else:
        print(f"wrote {options.output}.data and .desc: {len(result):,} rows")
