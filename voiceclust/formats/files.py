"""Reading text and writing atomically: every reader and writer goes through here."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from voiceclust.errors import VoiceclustError

StrPath = str | os.PathLike[str]

MAX_FILE_BYTES = 4 << 30

FileState = tuple[int, ...]


def file_state(path: StrPath) -> FileState:
    """Numbers that change when the file does. No program can set the last of them back."""
    status = os.stat(path)  # noqa: PTH116 - a corpus has many files
    return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def read_bytes(path: StrPath, *, limit: int = MAX_FILE_BYTES) -> bytes:
    try:
        if (size := Path(path).stat().st_size) > limit:
            raise VoiceclustError(f"is {size:,} bytes; the limit for this kind of file is {limit:,}", path)
        return Path(path).read_bytes()
    except OSError as error:
        raise VoiceclustError(f"cannot be read: {error.strerror}", path) from None


def decode(data: bytes, path: StrPath) -> str:
    """Text with \\n line ends, from UTF-8, UTF-16 or Latin-1."""
    from charset_normalizer import from_bytes

    encodings = ["utf_8", "utf_16", "cp1252"]
    matches = from_bytes(data, cp_isolation=encodings, threshold=float("inf"), preemptive_behaviour=False)
    # Not `best()`: IPA looks so unlike any language that it would take valid UTF-8 for Latin-1.
    match = min(matches, key=lambda match: match.encoding == "cp1252", default=None)
    if match is None or "\0" in (text := str(match)):
        raise VoiceclustError("is not text in UTF-8, UTF-16 or Latin-1", path)
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: StrPath, *, limit: int = MAX_FILE_BYTES) -> str:
    return decode(read_bytes(path, limit=limit), path)


@contextmanager
def atomic_output(path: StrPath) -> Iterator[BinaryIO]:
    """A binary file that takes the place of `path` only if the block ends without an error."""
    target = Path(path)
    try:
        if target.exists() and not target.is_file():  # /dev/stdout or a pipe must not be replaced
            with target.open("wb") as stream:
                yield stream
            return
        target = target.resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        partial = target.with_name(f".{target.name[:100]}.{os.urandom(6).hex()}.partial")
        try:
            with partial.open("xb") as stream:
                yield stream
            if target.exists():
                partial.chmod(target.stat().st_mode)
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise VoiceclustError(f"cannot be written: {error.strerror or error}", path) from None


@contextmanager
def atomic_folder(path: StrPath) -> Iterator[Path]:
    """An empty folder whose files move into `path` together, and only if the block ends without an error."""
    import shutil

    folder = Path(path).absolute()
    is_new, partial = not folder.exists(), folder / f".{os.urandom(6).hex()}.partial"
    try:
        partial.mkdir(parents=True)
        yield partial
        moves = {
            file: (folder / file.relative_to(partial)).resolve()
            for file in partial.rglob("*")
            if file.is_file()
        }
        for target in moves.values():
            check_writable(target)
        for file, target in moves.items():
            target.parent.mkdir(parents=True, exist_ok=True)
            if target.exists():
                shutil.copymode(target, file)
            shutil.move(file, target)
    except OSError as error:
        raise VoiceclustError(f"cannot be written: {error.strerror or error}", path) from None
    finally:
        shutil.rmtree(partial, ignore_errors=True)
        if is_new:
            with suppress(OSError):
                folder.rmdir()  # only if nothing reached it


def write_text(path: StrPath, text: str) -> None:
    with atomic_output(path) as stream:
        stream.write(text.encode())


def check_writable(path: StrPath, inputs: Iterable[StrPath | None] = ()) -> None:
    """Refuse an output file that could not be written, or that is one of `inputs`, before the long work."""
    target = Path(path).absolute()
    if target.is_dir():
        raise VoiceclustError("is a folder; the output is a file", path)
    if target.is_file():
        own = target.stat()
        for name in filter(None, inputs):
            with suppress(OSError):  # an input that is not there cannot be lost
                if os.path.samestat(own, os.stat(name)):  # noqa: PTH116 - a corpus has many files
                    raise VoiceclustError("is both an input and the output", path)
    folder = next(parent for parent in target.parents if parent.exists())
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise VoiceclustError(f"cannot be written: {folder} is not a writable folder", path)
