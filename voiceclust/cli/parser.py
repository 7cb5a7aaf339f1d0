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


def keywords(options: argparse.Namespace, *others: str) -> dict[str, Any]:
    """The options that are set, except `others`, as keywords. The command's function holds the defaults."""
    given = {name: value for name, value in vars(options).items() if value is not None and name not in others}
    if "scheduler" in options:
        from voiceclust.executor import Executor

        given["executor"] = Executor(progress=True)
    return given


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)
