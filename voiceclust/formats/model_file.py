"""The container of every saved model: a zip of a JSON header and .npy arrays, with no pickle."""

import json
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from voiceclust.errors import VoiceclustError
from voiceclust.formats.files import StrPath, atomic_output
from voiceclust.trees.table import Field
from voiceclust.trees.tree import ARRAYS, Tree

FORMAT_VERSION = 1


def save_model(
    path: StrPath, kind: str, header: Mapping[str, Any], arrays: Mapping[str, np.ndarray], tree: Tree
) -> None:
    """Write a model atomically. Several trees go in as one, by way of `Tree.join`."""
    fields = [[field.name, field.values, dict(field.classes)] for field in tree.fields]
    head = {"format": "voiceclust", "version": FORMAT_VERSION, "kind": kind, "fields": fields, **header}
    members = {**{f"tree.{name}": getattr(tree, name) for name in ARRAYS}, **arrays}
    with atomic_output(path) as stream, zipfile.ZipFile(stream, "w") as archive:
        # A bare ZipInfo has a fixed date, so equal models are equal files.
        archive.writestr(zipfile.ZipInfo("header.json"), json.dumps(head))
        for name, array in members.items():
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as member:
                np.lib.format.write_array(member, np.ascontiguousarray(array), allow_pickle=False)


class ModelFile:
    """An open model. Arrays are read, and their checksums checked, when they are asked for."""

    def __init__(self, path: StrPath, kinds: Sequence[str] = ()):
        self.path = path
        try:
            self._archive = zipfile.ZipFile(path)
        except OSError as error:
            raise VoiceclustError(f"cannot be read: {error.strerror}", path) from None
        except Exception:
            raise VoiceclustError("is not a voiceclust model, or is cut short", path) from None
        with self.reading():
            if any(member.compress_type != zipfile.ZIP_STORED for member in self._archive.infolist()):
                raise ValueError("its members are compressed")
            self.header: dict[str, Any] = json.loads(self._archive.read("header.json"))
            self.kind: str = self.header["kind"]
            if (version := self.header["version"]) > FORMAT_VERSION:
                raise VoiceclustError(f"has format version {version}; upgrade voiceclust to open it", path)
        if kinds and self.kind not in kinds:
            raise VoiceclustError(f"is a {self.kind} model, not a {' or '.join(kinds)} model", path)

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Whatever goes wrong in the block is reported as damage to this file."""
        try:
            yield
        except VoiceclustError:
            raise
        except Exception as error:
            raise VoiceclustError(f"is damaged ({error}); build it again", self.path) from None

    def array(self, name: str) -> np.ndarray:
        with self.reading(), self._archive.open(f"{name}.npy") as member:
            array = np.lib.format.read_array(member, allow_pickle=False)
            if member.read(1):  # the checksum is compared at the member's end
                raise ValueError(f"{name} is longer than it says")
            return array

    def tree(self) -> Tree:
        with self.reading():
            fields = tuple(
                Field(
                    name, values if values is None else tuple(values), {k: tuple(v) for k, v in sets.items()}
                )
                for name, values, sets in self.header["fields"]
            )
            tree = Tree(fields, *(self.array(f"tree.{name}") for name in ARRAYS))
            tree.validate()
            return tree
