"""What other packages add through entry points."""

from functools import cache
from typing import Any

from voiceclust.errors import VoiceclustError

LABEL_READERS = "voiceclust.label_readers"
PHONESETS = "voiceclust.phonesets"
DISTANCES = "voiceclust.distances"


@cache
def load_plugins(group: str) -> dict[str, Any]:
    """The objects registered in `group`, by name. It scans every package, so try the built-in ones first."""
    from importlib.metadata import entry_points

    loaded = {}
    for entry in sorted(entry_points(group=group), key=lambda entry: entry.name):
        try:
            loaded[entry.name] = entry.load()
        except Exception as error:  # Another package's code can raise anything.
            raise VoiceclustError(
                f"the plug-in {entry.name!r} of {group} ({entry.value}) cannot be loaded: {error!r}"
            ) from error
    return loaded
