"""The options that say what a unit is, and how two are compared."""

import argparse

from voiceclust.signal.distances import EMBEDDING
from voiceclust.units.inventory import PARTS


def add_unit_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("units and distances")
    group.add_argument(
        "--unit", choices=list(PARTS), default="phone", help="what is clustered (default: phone)"
    )
    group.add_argument(
        "--distance",
        default=EMBEDDING,
        metavar="NAME",
        help="embedding (default), black-taylor, dtw, or a plug-in's",
    )
    group.add_argument(
        "--frames", metavar="DIR", help="your own frame features: a .npy file or EST track an utterance"
    )
