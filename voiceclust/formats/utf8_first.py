"""Text that holds phonetic symbols. A few IPA letters in UTF-8 can look more like Latin-1 to a detector."""

from contextlib import suppress

from voiceclust.formats import files
from voiceclust.formats.files import StrPath


def decode(data: bytes, path: StrPath) -> str:
    with suppress(UnicodeDecodeError):
        if b"\0" not in data:
            return data.decode("utf-8-sig").replace("\r\n", "\n").replace("\r", "\n")
    return files.decode(data, path)


def read_text(path: StrPath, *, limit: int) -> str:
    return decode(files.read_bytes(path, limit=limit), path)
