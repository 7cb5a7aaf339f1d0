"""What the commands share in reading their arguments."""

import argparse
from typing import Any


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


def keywords(options: argparse.Namespace, *for_printing: str) -> dict[str, Any]:
    """The options as keywords of the command's function, which holds the defaults of those that are not set."""
    given = {
        name: value for name, value in vars(options).items() if value is not None and name not in for_printing
    }
    if "scheduler" in options:
        from voiceclust.executor import Executor

        given["executor"] = Executor(progress=True)
    return given


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)
