"""A voice's arrays, by name and with their shapes. Each is read from the voice's file when it is first used."""

from collections.abc import Callable, Iterator, Mapping
from functools import cached_property

import numpy as np

from voiceclust.formats.model_file import ModelFile

EDGE, GAP = -1, -2  # neighbours: the end of the utterance, and a phone that is no unit


class StoredArrays(Mapping[str, np.ndarray]):
    """The arrays of an open file, and some that can be made if the file lacks them."""

    def __init__(self, file: ModelFile, names: list[str]):
        self._file, self._names = file, list(names)
        self._makers: dict[str, Callable[[], np.ndarray]] = {}
        self._ready: dict[str, np.ndarray] = {}

    def supply(self, name: str, make: Callable[[], np.ndarray]) -> None:
        """Say how to make an array if the file lacks it."""
        if name not in self._names:
            self._names.append(name)
            self._makers[name] = make

    def __getitem__(self, name: str) -> np.ndarray:
        if name not in self._ready:
            self._ready[name] = read_only(
                self._makers[name]() if name in self._makers else self._file.array(name)
            )
        return self._ready[name]

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    def __getstate__(self) -> dict[str, object]:
        """A pickled copy has all that the file holds, and so needs no file."""
        stored = {name: self[name] for name in self._names if name not in self._makers}
        return {"_names": self._names, "_makers": self._makers, "_ready": stored}


def read_only(array: np.ndarray) -> np.ndarray:
    array.flags.writeable = False
    return array


def _stored(name: str) -> cached_property[np.ndarray]:
    """A property of `Units` that fetches one of the voice's arrays when it is first used."""
    return cached_property(lambda units: units.arrays[name])


class Units:
    """A voice's units, numbered as they were recorded. An array is (units,) unless its comment says otherwise."""

    type = _stored("type")  # The number of each one's type.
    utterance = _stored("utterance")  # The number of each one's recording.
    start, end = _stored("start"), _stored("end")  # Seconds into the utterance.
    leaf = _stored("leaf")  # The node that each one's own context reaches.
    kept = _stored("kept")  # False for one that was pruned, and is never a candidate.
    points = _stored("points")  # (units, dimensions): each one's acoustics, among those of its type.
    # (units, cuts, channels): `join_frames` at the start, in the middle if it may be cut there, and at the end.
    joins = _stored("joins")
    is_voiced = _stored("voiced")  # (units, cuts): whether the sound is voiced at the same places.
    features = _stored("features")  # (fields, units): each one's context, coded as the trees' fields are.

    def __init__(self, arrays: Mapping[str, np.ndarray]):
        self.arrays = arrays

    def __len__(self) -> int:
        return len(self.type)

    def __repr__(self) -> str:
        return f"<Units: {len(self):,}>"

    @cached_property
    def follows(self) -> np.ndarray:
        """(units,): whether each starts where the one before it ends, in one recording."""
        in_one_recording = self.utterance[1:] == self.utterance[:-1]
        return np.append(False, in_one_recording & (np.abs(self.start[1:] - self.end[:-1]) < 1e-6))

    @cached_property
    def neighbours(self) -> np.ndarray:
        """(2, units): the types recorded before and after each one, or EDGE or GAP. A trimmed voice stores them."""
        if "neighbours" in self.arrays:
            return self.arrays["neighbours"]
        apart = np.where(self.utterance[1:] == self.utterance[:-1], GAP, EDGE)
        before, after = (
            np.where(self.follows[1:], types, apart) for types in (self.type[:-1], self.type[1:])
        )
        return np.array([np.append(EDGE, before), np.append(after, EDGE)], np.int32)
