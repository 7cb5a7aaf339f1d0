"""The options that say what a unit is, and how two are compared."""

import argparse

from voiceclust.signal.distances import EMBEDDING
from voiceclust.units.inventory import PARTS


def add_unit_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("units and distances").add_argument
    add("--unit", choices=list(PARTS), default="phone", help="what is clustered (default: phone)")
    add(
        "--distance",
        default=EMBEDDING,
        metavar="NAME",
        help="embedding (default), black-taylor, dtw, or a plug-in's",
    )
    add("--frames", metavar="DIR", help="your own frame features: a .npy file or EST track an utterance")
