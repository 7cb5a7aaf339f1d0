from voiceclust.cli.parser import command_parser, positive
from voiceclust.text.lts.training import lts


def main(arguments: list[str]) -> None:
    parser = command_parser(
        "lts",
        "Grow letter-to-sound trees from a pronouncing dictionary, and score them on words that they have not seen.",
        "voiceclust lts cmudict.dict -o english.lts",
    )
    parser.add_argument("lexicon", metavar="LEXICON", help="a pronouncing dictionary, as for --lexicon")
    parser.add_argument("-o", "--output", metavar="MODEL", help="the lexicon with its trees, for --lexicon")
    scoring = parser.add_mutually_exclusive_group()
    scoring.add_argument(
        "--test", metavar="LEXICON", help="words to score on (default: every tenth, held out)"
    )
    scoring.add_argument("--no-test", action="store_true", help="do not score, which halves the time")
    parser.add_argument(
        "--say", nargs="+", default=[], metavar="WORD", help="print the trees' guess for these"
    )
    parser.add_argument("--workers", type=positive, metavar="N", help="threads (default: one a core)")
    options = parser.parse_args(arguments)

    result = lts(
        options.lexicon, options.output, test=options.test or not options.no_test, workers=options.workers
    )
    print(result.summary())
    for word in options.say:
        print(f"{word}\t{' '.join(result.trees.predict(word) or ['(cannot be read)'])}")
    if options.output:
        print(f"wrote {options.output}")
