"""The options of every command that reads a corpus."""

import argparse
from typing import Any

from voiceclust.cli.parser import positive
from voiceclust.corpus.corpus import Corpus
from voiceclust.corpus.options import CorpusOptions
from voiceclust.corpus.reading import read_corpus
from voiceclust.executor import Executor


def add_corpus_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "corpus",
        metavar="CORPUS",
        help="recordings with transcripts or label files, or a Festvox voice folder",
    )
    _add_text_arguments(parser.add_argument_group("from transcripts"))
    _add_file_arguments(parser.add_argument_group("corpus and workers"))
    _add_feature_arguments(parser.add_argument_group("what trees ask about"))
    _add_sound_arguments(parser.add_argument_group("recordings (default: found from the corpus)"))


def _add_text_arguments(group: argparse._ActionsContainer) -> None:
    group.add_argument(
        "--language", metavar="CODE", help="pronounce the text as espeak-ng does: es, ru, en-us"
    )
    group.add_argument(
        "--lexicon", metavar="FILE", help="a pronouncing dictionary (with neither option, letters are phones)"
    )
    group.add_argument(
        "--numbers", metavar="CODE", help="without --language, the language in which to say numbers and signs"
    )
    group.add_argument(
        "--keep-language", action="store_true", help="use --language even if another fits better"
    )
    group.add_argument("--align", action="store_true", help="align afresh, even if there are labels")
    group.add_argument(
        "--transcripts", metavar="PATH", help="the file or folder of transcripts, if not found"
    )


def _add_file_arguments(group: argparse._ActionsContainer) -> None:
    group.add_argument("--only", metavar="LIST", help="utterance names, one a line, or a Festvox prompt file")
    add_label_arguments(group)
    group.add_argument(
        "--phoneset",
        metavar="SET",
        help="arpabet, radio, timit, ipa, xsampa, learned, or a table or Scheme file (default: recognised)",
    )
    group.add_argument("--labels", metavar="PATH", help="the folder or file of labels, if not in CORPUS")
    group.add_argument("--audio", metavar="DIR", help="the folder of recordings, likewise")
    group.add_argument("--workers", type=positive, metavar="N", help="local processes (default: one a core)")
    group.add_argument(
        "--scheduler", metavar="ADDRESS", help="run on this Dask cluster, over a shared folder"
    )


def add_label_arguments(group: argparse._ActionsContainer) -> None:
    """The choices that one label file can pose: `tier` and `speaker` of read_utterance."""
    group.add_argument("--tier", metavar="NAME", help="the TextGrid tier with the phones, by name or number")
    group.add_argument("--speaker", metavar="NAME", help="a speaker's folder or name, or `all`")


def _add_feature_arguments(group: argparse._ActionsContainer) -> None:
    group.add_argument(
        "--utterance-features", metavar="TABLE", help="your own features, such as style: a row an utterance"
    )
    group.add_argument("--phone-classes", metavar="FILE", help="your own classes, in rows of `name: phones`")
    group.add_argument(
        "--ask",
        action="append",
        metavar="FEATURES",
        help="only these standard features, between commas; * matches anything",
    )
    group.add_argument("--ignore", action="append", metavar="FEATURES", help="not these features")


def _add_sound_arguments(group: argparse._ActionsContainer) -> None:
    group.add_argument("--pitch-range", nargs=2, type=float, metavar=("LOW", "HIGH"), help="in Hz")
    group.add_argument("--bandwidth", type=float, metavar="HZ", help="above which they hold nothing")
    group.add_argument("--keep-levels", action="store_true", help="do not even out their loudness")


def executor_from(options: argparse.Namespace) -> Executor:
    return Executor(options.workers, options.scheduler, progress=True)


def corpus_from(options: argparse.Namespace, **others: Any) -> Corpus:
    """`others` are keywords of read_corpus, which take the place of the options."""
    return read_corpus(options.corpus, **corpus_options_from(options) | others)


def corpus_options_from(options: argparse.Namespace) -> dict[str, Any]:
    given = {name: value for name, value in vars(options).items() if name in CorpusOptions.__optional_keys__}
    return {**given, "executor": executor_from(options)}
