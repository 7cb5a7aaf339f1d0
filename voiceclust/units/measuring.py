"""Each unit's acoustics, gathered a few recordings at a time and parked on disk until its type's turn."""

import errno
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import numpy as np

from voiceclust.errors import VoiceclustError
from voiceclust.executor import Executor
from voiceclust.speech.acoustics import SHIFT, frame_spans
from voiceclust.speech.cache import cache_folder, cached_frames
from voiceclust.speech.distances import Distance, UnitFrames
from voiceclust.speech.embedding import PARTS, duration_term, join_frames, part_means, weighted_channels
from voiceclust.speech.own_frames import read_frames
from voiceclust.trees.tree import spans
from voiceclust.units.inventory import Inventory

_RECORDINGS_A_TASK = 16


@dataclass(frozen=True, eq=False)
class Measures:
    """For some units: the embedding, and whatever else the distance needs."""

    embedding: np.ndarray
    seconds: np.ndarray
    own_embedding: np.ndarray  # of the user's frames; no columns without them
    frame_counts: np.ndarray  # zeros unless the distance compares frames
    frames: np.ndarray

    def unit_frames(self) -> UnitFrames:
        return UnitFrames(self.frames, np.append(0, np.cumsum(self.frame_counts)), self.seconds)


@dataclass(frozen=True, eq=False)
class _Task:
    audio: list[Path]
    own_frames: list[Path] | None
    cache: Path
    left_context: float | None  # None if no frames are wanted
    recording: np.ndarray
    type: np.ndarray
    start: np.ndarray
    end: np.ndarray


def _measure(task: _Task) -> tuple[Measures, np.ndarray, int]:
    """The units' measures in order of type, their join frames in their own order, and the recordings analysed."""
    reach = task.start.copy()
    follows = np.flatnonzero((task.recording[1:] == task.recording[:-1]) & (task.start[1:] == task.end[:-1]))
    reach[follows + 1] -= (task.left_context or 0) * (task.end - task.start)[follows]
    channels: list[np.ndarray] = []
    own: list[np.ndarray] = []
    analysed = 0
    first, last, own_first, own_last = np.zeros((4, len(reach)), np.intp)
    for number, audio in enumerate(task.audio):
        frames, is_new = cached_frames(audio, task.cache)
        units = task.recording == number
        first[units], last[units] = np.add(
            frame_spans(task.start[units], task.end[units], len(frames)), _rows(channels)
        )
        times = np.arange(len(frames)) * SHIFT + SHIFT / 2
        if task.own_frames:
            times, given = read_frames(task.own_frames[number], len(frames) * SHIFT)
            if own and given.shape[1] != own[0].shape[1]:
                raise VoiceclustError(
                    f"has {given.shape[1]} channels, not {own[0].shape[1]}", task.own_frames[number]
                )
        begin = np.minimum(np.searchsorted(times, reach[units]), len(times) - 1)
        own_first[units] = begin + _rows(own if task.own_frames else channels)
        own_last[units] = own_first[units] + np.maximum(np.searchsorted(times, task.end[units]) - begin, 1)
        if task.own_frames:
            own.append(given)
        weighted = weighted_channels(frames)
        channels.append(np.vstack([weighted, weighted[-1:]]))  # a unit's end may lie one past the last frame
        analysed += is_new
    standard = np.concatenate(channels)
    compared = np.concatenate(own) if own else standard
    joins = np.stack([join_frames(standard[first]), join_frames(standard[last])], axis=1).astype(np.float16)

    order = np.argsort(task.type, kind="stable")
    seconds, own_first, own_last = (task.end - task.start)[order], own_first[order], own_last[order]
    embedding = np.column_stack(
        [part_means(standard, first[order], last[order], PARTS), duration_term(seconds)]
    )
    embeds_own = bool(own) and task.left_context is None
    own_embedding = part_means(compared, own_first, own_last, PARTS) if embeds_own else embedding[:, :0]
    counts = (own_last - own_first) * (task.left_context is not None)
    return (
        Measures(embedding, seconds, own_embedding, counts, compared[spans(own_first, counts)]),
        joins,
        analysed,
    )


def _rows(arrays: list[np.ndarray]) -> int:
    return sum(map(len, arrays))


class Store:
    """Measures in a file with no name, which a killed build cannot leave behind."""

    def __init__(self, file: IO[bytes], inventory: Inventory):
        self._file = file
        self._pieces: list[list[tuple[int, int, int]]] = [
            [] for _ in inventory.types
        ]  # offset, units, frames
        self._shapes: list[tuple[np.dtype, tuple[int, ...]]] = []
        self.joins = np.zeros(0)  # each unit's frames at its start and its end
        self.analysed = 0

    def add(self, types: np.ndarray, measures: Measures) -> None:
        arrays = list(vars(measures).values())
        shapes = [(array.dtype, array.shape[1:]) for array in arrays]
        if self._shapes and shapes != self._shapes:
            raise VoiceclustError("the frame files differ in their number of channels")
        self._shapes = shapes
        edges = np.append(0, np.cumsum(measures.frame_counts))
        present, counts = np.unique(types, return_counts=True)
        for type_, count, end in zip(
            present.tolist(), counts.tolist(), np.cumsum(counts).tolist(), strict=True
        ):
            frames = measures.frames[edges[end - count] : edges[end]]
            self._pieces[type_].append((self._file.tell(), count, len(frames)))
            self._file.write(
                b"".join(array[end - count : end].tobytes() for array in arrays[:-1]) + frames.tobytes()
            )

    def of_type(self, type_: int) -> Measures:
        parts: list[list[bytes]] = [[] for _ in self._shapes]
        widths = [dtype.itemsize * int(np.prod(shape)) for dtype, shape in self._shapes]
        for offset, units, frames in self._pieces[type_]:
            self._file.seek(offset)
            for part, width, rows in zip(parts, widths, [units] * (len(parts) - 1) + [frames], strict=True):
                part.append(self._file.read(width * rows))
        units, frames = (sum(piece[k] for piece in self._pieces[type_]) for k in (1, 2))
        rows_of = [units] * (len(parts) - 1) + [frames]
        return Measures(*(
            np.frombuffer(bytearray().join(part), dtype).reshape(rows, *shape)
            for part, (dtype, shape), rows in zip(parts, self._shapes, rows_of, strict=True)
        ))  # fmt: skip


@contextmanager
def measure_units(
    inventory: Inventory,
    audio: list[Path],
    own_frames: list[Path] | None,
    distance: Distance | None,
    executor: Executor,
) -> Iterator[Store]:
    """`audio` and `own_frames` have one file for each of the inventory's utterances."""
    cache, left_context = cache_folder(), None if distance is None else distance.left_context
    tasks = []
    for first in range(0, len(audio), _RECORDINGS_A_TASK):
        files = slice(first, first + _RECORDINGS_A_TASK)
        units = slice(*np.searchsorted(inventory.utterance, [files.start, files.stop]))
        if units.stop > units.start:
            columns = (
                inventory.utterance[units] - first,
                inventory.type[units],
                inventory.start[units],
                inventory.end[units],
            )
            tasks.append(_Task(audio[files], own_frames and own_frames[files], cache, left_context, *columns))
    try:
        with tempfile.TemporaryFile() as file:
            store, joins = Store(file, inventory), []
            for task, (measures, at_edges, analysed) in zip(
                tasks, executor.map(_measure, tasks, label="acoustics"), strict=True
            ):
                store.add(task.type, measures)
                store.analysed += analysed
                joins.append(at_edges)
            store.joins = np.concatenate(joins)
            yield store
    except OSError as error:
        if error.errno != errno.ENOSPC:
            raise
        raise VoiceclustError("the disk is full; TMPDIR chooses another", tempfile.gettempdir()) from None
