"""Each unit's acoustics, gathered a few recordings at a time."""

import errno
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from voiceclust.corpus.own_frames import FrameFile
from voiceclust.errors import VoiceclustError
from voiceclust.executor import Executor
from voiceclust.signal.acoustics import SHIFT, frame_spans
from voiceclust.signal.cache import cache_folder, cached_frames
from voiceclust.signal.distances import Distance
from voiceclust.signal.embedding import PARTS, duration_term, join_frames, part_means, weighted_channels
from voiceclust.trees.tree import spans
from voiceclust.units.inventory import Inventory
from voiceclust.units.store import Measures, Store

_RECORDINGS_A_TASK = 16


@contextmanager
def measure_units(
    inventory: Inventory,
    audio: list[Path],
    own_frames: list[FrameFile] | None,
    distance: Distance | None,
    executor: Executor,
) -> Iterator[Store]:
    """`audio` and `own_frames` have one file for each of the inventory's utterances."""
    tasks = list(_tasks(inventory, audio, own_frames, distance))
    try:
        with tempfile.TemporaryFile() as file:  # it has no name, so a killed build cannot leave it behind
            store = Store(file, len(inventory.types))
            for task, result in zip(tasks, executor.map(_measure, tasks, label="acoustics"), strict=True):
                store.add(task.type, *result)
            yield store
    except OSError as error:
        if error.errno != errno.ENOSPC:
            raise
        raise VoiceclustError("the disk is full; TMPDIR chooses another", tempfile.gettempdir()) from None


@dataclass(frozen=True, eq=False)
class _Task:
    """A few recordings, and their units in the order in which they were spoken."""

    audio: list[Path]
    own_frames: list[FrameFile] | None
    cache: Path
    left_context: float | None  # None if the distance compares no frames
    recording: np.ndarray
    type: np.ndarray
    start: np.ndarray
    end: np.ndarray

    def start_with_context(self) -> np.ndarray:
        """Each unit's start, moved back over the wanted share of the unit before it."""
        follows = (self.recording[1:] == self.recording[:-1]) & (self.start[1:] == self.end[:-1])
        context = (self.left_context or 0) * (self.end - self.start)[:-1] * follows
        return self.start - np.append(0, context)


def _tasks(
    inventory: Inventory, audio: list[Path], own_frames: list[FrameFile] | None, distance: Distance | None
) -> Iterator[_Task]:
    cache = cache_folder()
    for first in range(0, len(audio), _RECORDINGS_A_TASK):
        files = slice(first, first + _RECORDINGS_A_TASK)
        units = slice(*np.searchsorted(inventory.utterance, [files.start, files.stop]))
        if units.stop > units.start:
            yield _Task(
                audio=audio[files],
                own_frames=own_frames and own_frames[files],
                cache=cache,
                left_context=None if distance is None else distance.left_context,
                recording=inventory.utterance[units] - first,
                type=inventory.type[units],
                start=inventory.start[units],
                end=inventory.end[units],
            )


class _Cut(NamedTuple):
    """Frames, of which unit i has `frames[first[i]:last[i]]`."""

    frames: np.ndarray
    first: np.ndarray
    last: np.ndarray

    @classmethod
    def by_times(cls, frames: np.ndarray, times: np.ndarray, start: np.ndarray, end: np.ndarray) -> "_Cut":
        """Every unit gets at least one frame."""
        first = np.minimum(np.searchsorted(times, start), len(times) - 1)
        return cls(frames, first, np.maximum(np.searchsorted(times, end), first + 1))

    @classmethod
    def joined(cls, cuts: list["_Cut"]) -> "_Cut":
        frames, first, last = map(np.concatenate, zip(*cuts, strict=True))
        sizes = np.array([len(cut.frames) for cut in cuts])
        offsets = np.repeat(np.cumsum(sizes) - sizes, [len(cut.first) for cut in cuts])
        return cls(frames, first + offsets, last + offsets)

    def take(self, units: np.ndarray) -> "_Cut":
        return _Cut(self.frames, self.first[units], self.last[units])


def _measure(task: _Task) -> tuple[Measures, np.ndarray, int]:
    """The units' measures in order of type, their join frames as spoken, and the recordings analysed."""
    standard, compared, analysed = _cut_recordings(task)
    joins = np.stack([join_frames(standard.frames[edge]) for edge in (standard.first, standard.last)], axis=1)

    by_type = np.argsort(task.type, kind="stable")
    seconds = (task.end - task.start)[by_type]
    embedding = np.column_stack([part_means(*standard.take(by_type), PARTS), duration_term(seconds)])
    own_embedding, counts, frames = embedding[:, :0], np.zeros(len(seconds), np.intp), standard.frames[:0]
    if compared is not None:
        compared = compared.take(by_type)
        if task.left_context is None:
            own_embedding = part_means(*compared, PARTS)
        else:
            counts = compared.last - compared.first
            frames = compared.frames[spans(compared.first, counts)]
    return Measures(embedding, seconds, own_embedding, counts, frames), joins.astype(np.float16), analysed


def _cut_recordings(task: _Task) -> tuple[_Cut, _Cut | None, int]:
    """Our frames; those that the distance compares, unless it is the plain embedding; the recordings analysed."""
    standard, compared, analysed = [], [], 0
    early_start = task.start_with_context()
    for number, audio in enumerate(task.audio):
        frames, is_new = cached_frames(audio, task.cache)
        analysed += is_new
        units, channels = task.recording == number, weighted_channels(frames)
        padded = np.vstack([channels, channels[-1:]])  # a join at a unit's end may lie past the last frame
        standard.append(_Cut(padded, *frame_spans(task.start[units], task.end[units], len(frames))))
        if task.own_frames:
            times, channels = task.own_frames[number].read(len(frames) * SHIFT)
        elif task.left_context is not None:
            times = np.arange(len(frames)) * SHIFT + SHIFT / 2
        else:
            continue
        compared.append(_Cut.by_times(channels, times, early_start[units], task.end[units]))
    return _Cut.joined(standard), _Cut.joined(compared) if compared else None, analysed
