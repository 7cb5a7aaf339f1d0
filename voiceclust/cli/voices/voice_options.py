"""The options of every command that speaks."""

import argparse


def add_voice_arguments(parser: argparse.ArgumentParser, audio_flag: str = "--audio") -> None:
    parser.add_argument("voice", metavar="VOICE", help="a voice, packed or not, or an .htsvoice")
    parser.add_argument(audio_flag, metavar="DIR", help="the folder of the voice's corpus, if it has moved")
    parser.add_argument(
        "--join-weight", type=float, default=1, metavar="W", help="above 1, fewer joins (default: 1)"
    )
