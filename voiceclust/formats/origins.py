"""Proof that voiceclust wrote a file, and for what purpose.

Synthetic speech says so in its own metadata. Most label formats have no place for a mark, so a hidden file in
each output folder lists the digests of what was written there. A file that has been edited is no longer ours.
"""

from contextlib import suppress
from enum import StrEnum
from pathlib import Path

from voiceclust.errors import StrPath, VoiceclustError
from voiceclust.formats.digests import FileState, file_digest, file_state

LEDGER = ".voiceclust-outputs"
SYNTHETIC_MARK = "Synthetic speech from voiceclust"

_METADATA_BYTES = 1024  # at either end of a sound file


class Origin(StrEnum):
    """Why voiceclust wrote a file."""

    GENERATED = "generated"  # predicted or derived: never a corpus's own labels
    ALIGNED = "aligned"  # by `align`: a corpus's labels, which only `align` may renew
    PACKED = "packed"  # by `pack`: perhaps the only copy of some recordings, which only `pack` may renew
    EXPORTED = "exported"  # into a folder that may be someone's own, so what it replaces is kept
    FESTIVAL = "festival"  # exports that share file names, and so keep each other's files too
    FLITE = "flite"

    @property
    def is_export(self) -> bool:
        return self not in (Origin.GENERATED, Origin.ALIGNED, Origin.PACKED)


# Each ledger as it was last read, so that a folder of many files does not cost a reading for each.
_ledgers: dict[Path, tuple[FileState, dict[str, Origin]]] = {}


def origin_of(path: StrPath) -> Origin | None:
    """Why voiceclust wrote this very content in this folder, or None if it did not, as far as it can prove."""
    path = Path(path)
    if path.is_symlink():
        path = path.resolve()
    if origins := _read_ledger(path.parent / LEDGER):
        with suppress(VoiceclustError):
            return origins.get(file_digest(path))
    return None


def record_origin(folder: Path, digest: str, origin: Origin) -> None:
    ledger = folder / LEDGER
    origins = _read_ledger(ledger)
    if origins.get(digest) != origin:
        with ledger.open("a", encoding="ascii") as stream:  # appending is safe beside other processes
            stream.write(f"{digest} {origin}\n")
        origins[digest] = origin
        _ledgers[ledger] = file_state(ledger), origins


def _read_ledger(ledger: Path) -> dict[str, Origin]:
    try:
        state = file_state(ledger)
        if ledger not in _ledgers or _ledgers[ledger][0] != state:
            rows = (line.partition(" ") for line in ledger.read_text("ascii", "replace").splitlines())
            known = {origin.value: origin for origin in Origin}
            _ledgers[ledger] = state, {digest: known[name] for digest, _, name in rows if name in known}
    except OSError:
        return {}
    return _ledgers[ledger][1]


def is_synthetic(path: StrPath) -> bool:
    """Whether a sound file carries the mark that `speak` gives it."""
    try:
        with Path(path).open("rb") as stream:
            head = stream.read(_METADATA_BYTES)
            stream.seek(max(stream.seek(0, 2) - _METADATA_BYTES, 0))
            # ID3v1, which an MP3 file may have, cuts a comment at 28 letters.
            return SYNTHETIC_MARK[:28].encode() in head + stream.read()
    except OSError:
        return False
