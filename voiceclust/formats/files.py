"""Reading text, and writing atomically and without loss: every reader and writer goes through here."""

import codecs
import errno
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import BinaryIO

from voiceclust.errors import StrPath, VoiceclustError
from voiceclust.formats.digests import file_digest
from voiceclust.formats.origins import LEDGER, Origin, origin_of, record_origin
from voiceclust.formats.protection import note_inputs, refuse_loss, users_kind

MAX_FILE_BYTES = 4 << 30
KEPT_SUFFIX = ".before-voiceclust"  # of a file that an export replaced

_PARTIAL_FOLDER = ".voiceclust-partial-"


def read_bytes(path: StrPath, *, limit: int = MAX_FILE_BYTES) -> bytes:
    note_inputs(path)
    try:
        if (size := Path(path).stat().st_size) > limit:
            raise VoiceclustError(f"is {size:,} bytes; the limit for this kind of file is {limit:,}", path)
        return Path(path).read_bytes()
    except OSError as error:
        raise VoiceclustError(f"cannot be read: {error.strerror}", path) from None


def _as_latin_1(error: UnicodeError) -> tuple[str, int]:
    """A codec's error handler: what is not UTF-8 is Latin-1, with the quotes and dashes that Windows adds."""
    if not (isinstance(error, UnicodeDecodeError) and error.encoding == "utf-8"):
        raise error
    return error.object[error.start : error.end].decode("cp1252"), error.end


codecs.register_error("voiceclust.latin-1", _as_latin_1)


def decode(data: bytes, path: StrPath) -> str:
    r"""Text with \n line ends, from UTF-8, UTF-16 or Latin-1. A stray byte affects only itself.

    >>> decode("ʃ ".encode() + "é".encode("latin-1"), "example")
    'ʃ é'
    """
    from json import detect_encoding

    refusal = VoiceclustError("is not text in UTF-8, UTF-16 or Latin-1", path)
    try:
        text = data.decode(detect_encoding(data), "voiceclust.latin-1")
    except UnicodeDecodeError:
        raise refusal from None
    if "\0" in text:
        raise refusal
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: StrPath, *, limit: int = MAX_FILE_BYTES) -> str:
    return decode(read_bytes(path, limit=limit), path)


def check_writable(
    path: StrPath, inputs: Iterable[StrPath | None] = (), *, origin: Origin = Origin.GENERATED
) -> None:
    """Refuse, before the long work, an output file that could not or must not be written.

    Args:
        path: the output.
        inputs: files that the job has yet to read, or that its workers read.
        origin: as it will be given to the writer.
    """
    target = Path(path).absolute()
    if target.is_dir():
        raise VoiceclustError("is a folder; the output is a file", path)
    with _reporting_failure(path):
        refuse_loss(path, origin, filter(None, inputs))
    if target.exists() and not target.is_file():
        return
    folder = next(parent for parent in target.parents if parent.exists())
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise VoiceclustError(f"cannot be written: {folder} is not a writable folder", path)


def write_text(path: StrPath, text: str, *, origin: Origin = Origin.GENERATED) -> None:
    with atomic_output(path, origin=origin) as stream:
        stream.write(text.encode())


@contextmanager
def atomic_output(path: StrPath, *, origin: Origin = Origin.GENERATED) -> Iterator[BinaryIO]:
    """A binary file that takes the place of `path` only if the block ends without an error.

    It never replaces an input, or a recording or labels of the user's; `protection` has the rules.
    """
    target = Path(path)
    with _reporting_failure(path):
        if target.exists() and not target.is_file():  # /dev/stdout or a pipe must not be replaced
            with target.open("wb") as stream:
                yield stream
            return
        refuse_loss(path, origin)
        target = target.resolve()
        staging = next((folder for folder in target.parents if folder.name.startswith(_PARTIAL_FOLDER)), None)
        if staging and not staging.exists():  # a worker must not bring back the folder of a killed job
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT))
        target.parent.mkdir(parents=True, exist_ok=True)
        partial = target.with_name(f".{target.name[:50]}.{os.urandom(6).hex()}.partial")
        try:
            with partial.open("xb") as stream:
                yield stream
            if staging:
                partial.replace(target)
            else:
                _put_in_place(partial, target, origin)
        finally:
            partial.unlink(missing_ok=True)


@contextmanager
def atomic_folder(path: StrPath, *, origin: Origin = Origin.EXPORTED) -> Iterator[Path]:
    """An empty folder whose files move into `path` together, and only if the block ends without an error.

    If any of them may not replace the file that is there, none moves.
    """
    from voiceclust.formats.janitor import removed_if_killed

    folder = Path(path).absolute()
    nearest = next(place for place in (folder, *folder.parents) if place.exists())
    partial = nearest / f"{_PARTIAL_FOLDER}{os.urandom(6).hex()}"
    with _reporting_failure(path), removed_if_killed(partial):  # which removes it at the block's end too
        partial.mkdir()
        yield partial
        files = (file for file in sorted(partial.rglob("*")) if file.is_file() and file.name != LEDGER)
        moves = {file: folder / file.relative_to(partial) for file in files}
        for target in moves.values():
            check_writable(target, origin=origin)
        for file, target in moves.items():
            target.resolve().parent.mkdir(parents=True, exist_ok=True)
            _put_in_place(file, target.resolve(), origin)


def _put_in_place(new: Path, target: Path, origin: Origin) -> None:
    if target.exists():
        new.chmod(target.stat().st_mode)
        if origin.is_export and origin_of(target) != origin:
            _keep_beside(target, new)
    if origin != Origin.GENERATED or users_kind(target, content=new):
        record_origin(target.parent, file_digest(new), origin)
    try:
        new.replace(target)
    except OSError as error:
        if error.errno != errno.EXDEV:  # a sub-folder may be a link to another disk
            raise
        import shutil

        shutil.move(new, target)


def _keep_beside(old: Path, new: Path) -> None:
    """Copy `old` to a free name, unless its content survives anyway."""
    import shutil

    digest = file_digest(old)
    if digest == file_digest(new):
        return
    for number in count(1):
        kept = old.with_name(old.name + KEPT_SUFFIX + (f"-{number}" if number > 1 else ""))
        if not kept.exists():
            shutil.copy2(old, kept)
        if kept.is_file() and file_digest(kept) == digest:
            return


@contextmanager
def _reporting_failure(path: StrPath) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise VoiceclustError(f"cannot be written: {error.strerror or error}", path) from None
