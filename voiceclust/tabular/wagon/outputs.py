"""Keeping an output from taking an input's place."""

from pathlib import Path

from voiceclust.errors import VoiceclustError
from voiceclust.formats.files import StrPath


def refuse_overwriting(output: StrPath, *inputs: StrPath | None) -> None:
    target = Path(output)
    if target.is_file() and any(path and Path(path).exists() and target.samefile(path) for path in inputs):
        raise VoiceclustError("is both an input and the output", output)
