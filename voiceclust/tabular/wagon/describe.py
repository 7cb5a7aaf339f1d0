"""make_wagon_desc: a first description of a table."""

from voiceclust.errors import VoiceclustError
from voiceclust.formats.files import StrPath, atomic_output, check_writable
from voiceclust.formats.protection import FileKind, starts_like
from voiceclust.formats.tables.tokens import lossless_bytes, lossless_text, read_plain
from voiceclust.formats.tables.wagon_description import Described, format_description
from voiceclust.formats.tables.wagon_table import read_rows

# Festvox's scripts edit a description after they make it, and make it anew on the next run.
_DESCRIPTION_FILE = FileKind(
    "desc", "a wagon description", starts_like(rb"\s*\(\s*(?:\([^()]+\)\s*)++(?:\)\s*|\([^()]*)?\Z")
)


def make_wagon_desc(data: StrPath, names: StrPath, output: StrPath) -> None:
    """List each column's distinct values, numbers too: Festvox's scripts put in `float` afterwards.

    Args:
        data: The table, one row a line.
        names: A file of the columns' names, in order.
        output: Where to write the description.
    """
    check_writable(output, _DESCRIPTION_FILE, [data, names])
    fields = [Described(lossless_text(name), "class") for name in read_plain(names, keep_bytes=True).split()]
    if not fields:
        raise VoiceclustError("holds no field names", names)
    table = read_rows(data, fields, keep_bytes=True).table
    listed = (field._replace(values=tuple(sorted(table[field.name].field.values or ()))) for field in fields)
    with atomic_output(output, _DESCRIPTION_FILE) as stream:
        stream.write(lossless_bytes(format_description(listed)))
