"""make_wagon_desc: a first description of a table."""

from voiceclust.errors import VoiceclustError
from voiceclust.formats.files import StrPath, atomic_output, check_writable
from voiceclust.formats.protection import guarding_inputs
from voiceclust.formats.tables.tokens import lossless_bytes, lossless_text, read_plain
from voiceclust.formats.tables.wagon_description import Described, format_description
from voiceclust.formats.tables.wagon_table import read_rows


@guarding_inputs()
def make_wagon_desc(data: StrPath, names: StrPath, output: StrPath) -> None:
    """List each column's distinct values, numbers too: Festvox's scripts put in `float` afterwards.

    Args:
        data: The table, one row a line.
        names: A file of the columns' names, in order.
        output: Where to write the description.
    """
    check_writable(output, [data, names])
    fields = [Described(lossless_text(name), "class") for name in read_plain(names, keep_bytes=True).split()]
    if not fields:
        raise VoiceclustError("holds no field names", names)
    table = read_rows(data, fields, keep_bytes=True).table
    listed = (field._replace(values=tuple(sorted(table[field.name].field.values or ()))) for field in fields)
    with atomic_output(output) as stream:
        stream.write(lossless_bytes(format_description(listed)))
