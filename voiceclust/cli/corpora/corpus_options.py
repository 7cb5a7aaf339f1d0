"""The options of every command that reads a corpus."""

import argparse

from voiceclust.cli.parser import positive
from voiceclust.corpus.reading import Corpus, read_corpus
from voiceclust.executor import Executor


def add_corpus_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "corpus", metavar="CORPUS", help="a Festvox voice folder, or recordings with label files"
    )
    group = parser.add_argument_group("corpus and workers")
    group.add_argument("--only", metavar="LIST", help="utterance names, one a line, or a Festvox prompt file")
    add_label_arguments(group)
    group.add_argument(
        "--phoneset",
        metavar="SET",
        help="arpabet, radio, timit, ipa, xsampa, learned, or a table or Scheme file (default: recognised)",
    )
    group.add_argument(
        "--labels", dest="label_place", metavar="PATH", help="the folder or file of labels, if not in CORPUS"
    )
    group.add_argument(
        "--audio", dest="audio_place", metavar="DIR", help="the folder of recordings, likewise"
    )
    group.add_argument("--workers", type=positive, metavar="N", help="local processes (default: one a core)")
    group.add_argument(
        "--scheduler", metavar="ADDRESS", help="run on this Dask cluster, over a shared folder"
    )


def add_label_arguments(group: argparse._ActionsContainer) -> None:
    """The choices that one label file can pose: `tier` and `speaker` of read_utterance."""
    group.add_argument("--tier", metavar="NAME", help="the TextGrid tier with the phones, by name or number")
    group.add_argument("--speaker", metavar="NAME", help="a speaker's folder or tier prefix, or `all`")


def executor_from(options: argparse.Namespace) -> Executor:
    return Executor(options.workers, options.scheduler, progress=True)


def corpus_from(options: argparse.Namespace, *, strict: bool = True) -> Corpus:
    return read_corpus(
        options.corpus,
        only=options.only,
        executor=executor_from(options),
        tier=options.tier,
        speaker=options.speaker,
        phoneset=options.phoneset,
        labels=options.label_place,
        audio=options.audio_place,
        strict=strict,
    )
