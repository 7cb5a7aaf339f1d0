"""The look that every command's help shares."""

import argparse


def command_parser(
    name: str, description: str, example: str, *, add_help: bool = True
) -> argparse.ArgumentParser:
    return argparse.ArgumentParser(
        prog=f"voiceclust {name}",
        description=description,
        epilog=f"example:\n  {example}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
        add_help=add_help,
    )


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)
