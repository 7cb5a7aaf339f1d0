"""The one exception that a user's input can cause, and the one way to warn of something doubtful."""

import os
import warnings
from collections.abc import Iterable

StrPath = str | os.PathLike[str]


class VoiceclustError(ValueError):
    """A fault in the input or the options. The message names the cause, and the file and line if any."""

    def __init__(self, cause: str, path: StrPath | None = None, line: int | None = None):
        super().__init__(_located(cause, path, line))


class VoiceclustWarning(UserWarning):
    """Something doubtful that does not stop the job. Python's `warnings` module shows, records or hides it."""


def warn(cause: str, path: StrPath | None = None, line: int | None = None) -> None:
    """Give the caller a `VoiceclustWarning`. The command prints it on standard error."""
    warnings.warn(_located(cause, path, line), VoiceclustWarning, stacklevel=2)


def _located(cause: str, path: StrPath | None, line: int | None) -> str:
    if path is None:
        return cause
    return f"{path}: {cause}" if line is None else f"{path}:{line}: {cause}"


def counted(count: float, noun: str) -> str:
    """A number with its noun, which is given in the singular.

    >>> counted(1, "phone"), counted(1200, "phone"), counted(2.5, "leaf")
    ('1 phone', '1,200 phones', '2.5 leaves')
    """
    plural = "leaves" if noun == "leaf" else f"{noun}s"
    return f"{count:,.1f}".removesuffix(".0") + f" {noun if count == 1 else plural}"


def suggestion(name: str, known: Iterable[str]) -> str:
    """The end of a message about an unknown name: the nearest known one, or nothing."""
    import difflib

    known = list(known)
    endings = [other for other in known if other.lower().endswith("." + name.lower())]
    nearest = sorted(endings, key=len) or difflib.get_close_matches(name, known, n=1, cutoff=0.5)
    return f"; did you mean {nearest[0]!r}?" if nearest else ""
