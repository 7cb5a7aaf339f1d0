"""The one exception that a user's input can cause."""

import os
from collections.abc import Iterable

StrPath = str | os.PathLike[str]


class VoiceclustError(ValueError):
    """A fault in the input or the options. The message names the cause, and the file and line if any."""

    def __init__(self, cause: str, path: StrPath | None = None, line: int | None = None):
        place = "" if path is None else f"{path}: " if line is None else f"{path}:{line}: "
        super().__init__(place + cause)


def suggestion(name: str, known: Iterable[str]) -> str:
    """The end of a message about an unknown name: the nearest known one, or nothing."""
    import difflib

    known = list(known)
    endings = [other for other in known if other.lower().endswith("." + name.lower())]
    nearest = sorted(endings, key=len) or difflib.get_close_matches(name, known, n=1, cutoff=0.5)
    return f"; did you mean {nearest[0]!r}?" if nearest else ""
