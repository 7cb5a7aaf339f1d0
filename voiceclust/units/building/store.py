"""Units' measures, which arrive by recording and wait on disk until their type's turn."""

from dataclasses import dataclass
from typing import IO, NamedTuple

import numpy as np

from voiceclust.signal.distances import UnitFrames


@dataclass(frozen=True, eq=False)
class Measures:
    """For some units: the embedding, and whatever else the distance needs."""

    embedding: np.ndarray
    seconds: np.ndarray
    own_embedding: np.ndarray  # of the user's frames; no columns without them
    frame_counts: np.ndarray  # zeros unless the distance compares frames
    frames: np.ndarray

    @property
    def frame_edges(self) -> np.ndarray:
        return np.append(0, np.cumsum(self.frame_counts))

    def unit_frames(self) -> UnitFrames:
        return UnitFrames(self.frames, self.frame_edges, self.seconds)


class Cuts(NamedTuple):
    """The sound at the places where some units may be joined."""

    frames: np.ndarray  # (units, cuts, channels)
    is_voiced: np.ndarray  # (units, cuts)

    @classmethod
    def joined(cls, parts: list["Cuts"]) -> "Cuts":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


class _Parked:
    """An array at the end of a file. Type t has the rows from `edges[t]` to `edges[t + 1]`."""

    def __init__(self, file: IO[bytes], array: np.ndarray, edges: np.ndarray):
        self._file, self._offset, self._edges = file, file.tell(), edges
        self.dtype, self.row_shape, self._row_bytes = array.dtype, array.shape[1:], array[:1].nbytes
        file.write(array.tobytes())

    def count(self, type_: int) -> int:
        return self._edges.item(type_ + 1) - self._edges.item(type_)

    def read(self, type_: int) -> bytes:
        if not self._row_bytes:
            return b""
        self._file.seek(self._offset + self._edges.item(type_) * self._row_bytes)
        return self._file.read(self.count(type_) * self._row_bytes)


def _rows(arrays: list[_Parked], type_: int) -> np.ndarray:
    """One type's rows of several arrays of one kind."""
    shape = (sum(array.count(type_) for array in arrays), *arrays[0].row_shape)
    return np.ndarray(shape, arrays[0].dtype, bytearray().join(array.read(type_) for array in arrays))


class Store:
    """The measures of all units, on disk. Every batch must be added before any type is read."""

    def __init__(self, file: IO[bytes], type_count: int):
        self._file, self._type_count = file, type_count
        self._batches: list[dict[str, _Parked]] = []
        self._cuts: list[Cuts] = []

    def add(self, types: np.ndarray, measures: Measures, cuts: Cuts) -> None:
        """`measures` are in order of type; `types` and `cuts` are in the order of the recordings."""
        unit_edges = np.append(0, np.cumsum(np.bincount(types, minlength=self._type_count)))
        frame_edges = measures.frame_edges[unit_edges]
        self._batches.append(
            {
                name: _Parked(self._file, array, frame_edges if name == "frames" else unit_edges)
                for name, array in vars(measures).items()
            }
        )
        self._cuts.append(cuts)

    def of_type(self, type_: int) -> Measures:
        batches = [batch for batch in self._batches if batch["seconds"].count(type_)]
        return Measures(**{name: _rows([batch[name] for batch in batches], type_) for name in batches[0]})

    def take_cuts(self) -> Cuts:
        """Every unit's cuts. The store keeps no copy."""
        cuts, self._cuts = Cuts.joined(self._cuts), []
        return cuts
