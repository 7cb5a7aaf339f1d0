"""The options of every command that reads a corpus."""

import argparse

from voiceclust.cli.parser import keywords, positive
from voiceclust.corpus.corpus import Corpus
from voiceclust.corpus.options import CorpusOptions
from voiceclust.corpus.reading import read_corpus


def add_corpus_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "corpus",
        metavar="CORPUS",
        help="recordings with transcripts or label files, or a Festvox voice folder",
    )
    group = parser.add_argument_group("from transcripts")
    add_pronunciation_arguments(group)
    add = group.add_argument
    add(
        "--numbers", metavar="CODE", help="without --language, the language in which to say numbers and signs"
    )
    add("--keep-language", action="store_true", help="use --language even if another fits better")
    add("--align", action="store_true", help="align afresh, even if there are labels")
    add("--transcripts", metavar="PATH", help="the file or folder of transcripts, if not found")

    group = parser.add_argument_group("corpus and workers")
    add = group.add_argument
    add("--only", metavar="LIST", help="utterance names, one a line, or a Festvox prompt file")
    add_label_arguments(group)
    add(
        "--phoneset",
        metavar="SET",
        help="arpabet, radio, timit, ipa, xsampa, learned, or a table or Scheme file (default: recognised)",
    )
    add("--labels", metavar="PATH", help="the folder or file of labels, if not in CORPUS")
    add("--audio", metavar="DIR", help="the folder of recordings, likewise")
    add("--workers", type=positive, metavar="N", help="local processes (default: one a core)")
    add("--scheduler", metavar="ADDRESS", help="run on this Dask cluster, over a shared folder")

    add = parser.add_argument_group("what trees ask about").add_argument
    add("--utterance-features", metavar="TABLE", help="your own features, such as style: a row an utterance")
    add("--phone-classes", metavar="FILE", help="your own classes, in rows of `name: phones`")
    add(
        "--ask",
        action="append",
        metavar="FEATURES",
        help="only these standard features, between commas; * matches anything",
    )
    add("--ignore", action="append", metavar="FEATURES", help="not these features")

    add = parser.add_argument_group("recordings (default: found from the corpus)").add_argument
    add("--pitch-range", nargs=2, type=float, metavar=("LOW", "HIGH"), help="in Hz")
    add("--bandwidth", type=float, metavar="HZ", help="above which they hold nothing")
    add("--keep-levels", action="store_true", help="do not even out their loudness")


def add_pronunciation_arguments(group: argparse._ActionsContainer) -> None:
    add = group.add_argument
    add("--language", metavar="CODE", help="pronounce the text as espeak-ng does: es, ru, en-us")
    add(
        "--lexicon", metavar="FILE", help="a pronouncing dictionary (with neither option, letters are phones)"
    )


def add_label_arguments(group: argparse._ActionsContainer) -> None:
    """The choices that one label file can pose: `tier` and `speaker` of read_utterance."""
    group.add_argument("--tier", metavar="NAME", help="the TextGrid tier with the phones, by name or number")
    group.add_argument("--speaker", metavar="NAME", help="a speaker's folder or name, or `all`")


def corpus_from(options: argparse.Namespace) -> Corpus:
    """Read the corpus for a command that prints its summary. The corpus remembers where its work runs."""
    others = vars(options).keys() - CorpusOptions.__optional_keys__
    return read_corpus(options.corpus, **keywords(options, *others))
