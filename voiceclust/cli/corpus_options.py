"""The options of every command that reads a corpus."""

import argparse

from voiceclust.cli.parser import positive
from voiceclust.executor import Executor
from voiceclust.speech.corpus import Corpus, read_corpus


def add_corpus_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "corpus", metavar="CORPUS", help="a Festvox voice folder, or recordings with label files"
    )
    group = parser.add_argument_group("corpus and workers")
    group.add_argument("--only", metavar="LIST", help="utterance names, one a line, or a Festvox prompt file")
    group.add_argument("--workers", type=positive, metavar="N", help="local processes (default: one a core)")
    group.add_argument(
        "--scheduler", metavar="ADDRESS", help="run on this Dask cluster, over a shared folder"
    )


def executor_from(options: argparse.Namespace) -> Executor:
    return Executor(options.workers, options.scheduler, progress=True)


def corpus_from(options: argparse.Namespace) -> Corpus:
    return read_corpus(options.corpus, only=options.only, executor=executor_from(options))
