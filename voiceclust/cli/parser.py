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
