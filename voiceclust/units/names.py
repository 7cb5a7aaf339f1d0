"""File names for unit types."""

import re


def file_stem(name: str) -> str:
    """A file name for a unit type. Capitals are escaped too, as many disks take `S` and `s` for one name."""
    return re.sub(r"[^a-z0-9_+@-]", lambda match: _escaped(match[0]), name)


def _escaped(character: str) -> str:
    return (
        f"^{character}" if "A" <= character <= "Z" else "".join(f"%{byte:02X}" for byte in character.encode())
    )
