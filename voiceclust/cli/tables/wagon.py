"""voiceclust wagon"""

import argparse
import sys
from collections.abc import Sequence
from typing import Any

from voiceclust.cli.parser import command_parser
from voiceclust.formats.tables.tokens import lossless_bytes
from voiceclust.tabular.wagon.build import wagon

# Each flag's type, the name of its value, and its help. A flag with no type takes no value.
_FLAGS = {
    "stop": (float, "N", "the fewest rows in a leaf (default: 50)"),
    "test": (str, "FILE", "a table to score the tree on"),
    "frs": (float, "N", "steps across a float field's range; 0 tries every threshold (default: 10)"),
    "dlist": (None, "", "build a decision list"),
    "dtree": (None, "", "build a tree (the default)"),
    "distmatrix": (str, "FILE", "distances, for a `cluster` field: EST matrix, text or .npy"),
    "track": (str, "FILE", "frames, for a `vector` or `trajectory` field"),
    "track_start": (int, "N", "the first channel to cluster on, from 0"),
    "track_end": (int, "N", "the last channel to cluster on"),
    "track_feats": (str, "LIST", "the channels to cluster on, such as 0,5-9"),
    "unittrack": (str, "FILE", "each unit's first frame and length, for a `trajectory` field"),
    "vertex_output": (str, "WHICH", "a vector leaf holds its `mean` (the default) or its `best` member"),
    "quiet": (None, "", "print no questions and no chosen features"),
    "verbose": (None, "", "print the questions and the leaves"),
    "predictee": (str, "FIELD", "the field to predict (default: the first)"),
    "ignore": (str, "LIST", "fields not to ask about: '(name ...)', or a file of names"),
    "count_field": (str, "FIELD", "the field that holds each row's weight"),
    "stepwise": (None, "", "add features one at a time while the score on -test, or on held-out rows, rises"),
    "swlimit": (float, "PERCENT", "the rise that a feature must bring; may be negative (default: 0)"),
    "swopt": (str, "SCORE", "correct (default), entropy or B_NB_F1; correlation (default) or rmse"),
    "balance": (float, "N", "each side of a split has at least 1/N of the node's rows (default: 0, off)"),
    "held_out": (int, "PERCENT", "rows to hold out for pruning"),
    "max_questions": (int, "N", "keep only the N best questions"),
    "dof": (float, "P", "the probability that a node overlooks a feature"),
    "dos": (float, "P", "the probability that a row is left out of growing"),
    "seed": (int, "N", "for -dof and -dos (default: 0)"),
    "noprune": (None, "", "keep sibling leaves that predict the same class"),
    "omp_nthreads": (int, "N", "threads (default: every core); the tree is the same for any number"),
    "heap": (str, "N", "accepted, with no effect"),
    "cos": (None, "", "accepted, with no effect"),
}


def print_lossless(text: str) -> None:
    """Print the bytes that the user's files held, whatever their encoding."""
    if hasattr(sys.stdout, "buffer"):
        sys.stdout.flush()
        sys.stdout.buffer.write(lossless_bytes(text))
        sys.stdout.buffer.flush()
    else:
        sys.stdout.write(text)


def table_parser(name: str, description: str, example: str) -> tuple[argparse.ArgumentParser, Any]:
    """A parser, and the group for its flags. Adding to a group spares argparse a help formatter for each."""
    parser = command_parser(name, description, example, add_help=False)
    parser.argument_default = argparse.SUPPRESS
    flags = parser.add_argument_group("flags")
    flags.add_argument("-h", "-help", "--help", action="help", help="show this help")
    flags.add_argument("-desc", required=True, metavar="FILE", help="the fields' names and types")
    flags.add_argument("-data", required=True, metavar="FILE", help="the table, one row a line")
    flags.add_argument("-o", "-output", dest="output", metavar="FILE", help="default: standard output")
    return parser, flags


def main(arguments: Sequence[str]) -> None:
    parser, flags = table_parser(
        "wagon",
        "Build a tree that Festival can run. The flags are those of the Speech Tools' wagon.",
        "voiceclust wagon -desc dur.desc -data dur.train -test dur.test -stop 25 -o dur.tree",
    )
    for name, (kind, value, text) in _FLAGS.items():
        if kind is None:
            flags.add_argument(f"-{name}", action="store_true", help=text)
        else:
            flags.add_argument(f"-{name}", type=kind, metavar=value, help=text)
    options = vars(parser.parse_args(arguments))
    built = wagon(**options, log=lambda line: print_lossless(line + "\n"))
    summary = built.summary
    trailer = f";; {summary.line}\n"
    # Scripts look for the figures on standard output, once, last, and with no comment mark.
    if "output" in options:
        print_lossless(summary.confusion or f"{summary.line}\n")
    else:
        figures = summary.confusion + trailer if summary.confusion else f"{summary.line}\n"
        print_lossless(built.text.removesuffix(trailer) + figures)
