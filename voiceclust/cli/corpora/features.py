from voiceclust.cli.corpora.corpus_options import add_corpus_arguments, corpus_from, executor_from
from voiceclust.cli.parser import command_parser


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
    if (options.names or options.prosody) and options.format == "hts":
        parser.error("full-context labels have fixed fields, so --names and --prosody do not go with them")

    corpus = corpus_from(options)
    if options.format == "hts":
        from voiceclust.tying.labels import write_full_context_labels

        write_full_context_labels(corpus, options.output, executor=executor_from(options))
        print(f"{corpus.summary()}\nwrote {len(corpus.utterances):,} label files in {options.output}")
    else:
        from voiceclust.corpus.features.phone_table import features

        table = features(
            corpus,
            options.output,
            names=options.names,
            prosody=options.prosody,
            executor=executor_from(options),
        )
        print(f"{corpus.summary()}\nwrote {options.output}.data and .desc: {len(table):,} rows")
