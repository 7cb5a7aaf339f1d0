"""Frame features that the user brings: one .npy file or EST track for each utterance."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from voiceclust.corpus.discovery import plain_name
from voiceclust.errors import VoiceclustError
from voiceclust.formats.audio import AUDIO_SUFFIXES
from voiceclust.formats.festival.est_track import read_track
from voiceclust.formats.labels.any_format import LABEL_SUFFIXES

_NOT_FRAMES = (*AUDIO_SUFFIXES, *LABEL_SUFFIXES, ".wrd")  # frames may lie among the corpus's own files
_LARGEST = 1e12  # sums of squares must fit in float32
_TIME_SLACK = 2.0  # a track's length may differ from its recording's by this factor
# Windows at a recording's edges add or lose a few frames, and resampling rounds the rate.
_EDGE_FRAMES, _EDGE_SECONDS, _RATE_SLACK = 2, 0.08, 0.02


class FrameFile(NamedTuple):
    path: Path
    channels: int  # that every file must have

    def read(self, seconds: float) -> tuple[np.ndarray, np.ndarray]:
        """Times and frames. Frames without times are spread evenly over the recording's `seconds`."""
        times, frames = _open(self.path)
        self.check_channels(frames)
        if not np.abs(frames).max().item() < _LARGEST:
            raise VoiceclustError(f"must hold finite numbers, below {_LARGEST:g}", self.path)
        if times is None:
            times = (np.arange(len(frames)) + 0.5) * seconds / len(frames)
        elif not ((np.diff(times) >= 0).all() and 1 / _TIME_SLACK < times[-1] / seconds < _TIME_SLACK):
            cause = f"its times must rise to about the recording's {seconds:.2f} s; they end at {times[-1]:g}"
            raise VoiceclustError(cause, self.path)
        return times, np.array(frames, np.float32)

    def check_channels(self, frames: np.ndarray) -> None:
        if frames.shape[1] != self.channels:
            cause = f"has {frames.shape[1]} channels, but the first utterance's file has {self.channels}"
            raise VoiceclustError(f"{cause}; each row must be a frame", self.path)


def find_frame_files(folder: Path, names: Sequence[str], seconds: Sequence[float]) -> list[FrameFile]:
    """A file for each utterance. `seconds` are the recordings' lengths, which frames without times must fit."""
    if not folder.is_dir():
        raise VoiceclustError("is not a folder of frame files", folder)
    folder, found = folder.absolute(), defaultdict(list)
    for path in sorted(folder.rglob("*.*")):
        if path.suffix.lower() not in _NOT_FRAMES:
            parts = path.relative_to(folder).with_suffix("").parts
            for name in {path.stem, "/".join(parts), "_".join(parts)}:  # the last as with `--speaker all`
                found[plain_name(name)].append(path)
    for name in names:
        if len(found[name]) != 1:
            listed = ", ".join(str(path.relative_to(folder)) for path in found[name]) or "none"
            raise VoiceclustError(f"needs exactly one frame file for {name!r}, and has {listed}", folder)
    first_times, first_frames = _open(found[names[0]][0])
    files = [FrameFile(found[name][0], first_frames.shape[1]) for name in names]
    untimed: dict[int, int] = {}  # each such file's place, and its number of frames
    for place, file in enumerate(files):
        # The shape of a .npy file needs no reading. Tracks with times may have any rate, and are read later.
        if first_times is None or file.path.suffix.lower() == ".npy":
            times, frames = _open(file.path)
            file.check_channels(frames)
            if times is None:
                untimed[place] = len(frames)
    if untimed:
        paths = [files[place].path for place in untimed]
        _require_one_rate(paths, np.array(list(untimed.values())), np.array(seconds)[list(untimed)])
    return files


def _require_one_rate(paths: list[Path], counts: np.ndarray, seconds: np.ndarray) -> None:
    """Frames are spread over their recording, so padding would put every one at the wrong time."""
    rates = counts / seconds
    usual = float(np.median(rates))
    allowed = _EDGE_FRAMES + _EDGE_SECONDS * usual + _RATE_SLACK * counts
    excess = np.abs(counts - usual * seconds) / allowed
    if excess[worst := int(excess.argmax())] > 1:
        raise VoiceclustError(
            f"has {counts[worst]:,} frames for {seconds[worst]:.2f} s, or {rates[worst]:.1f} a second, but a "
            f"typical file has {usual:.1f}; every file must cover just its recording, so cut off any padding",
            paths[worst],
        )


def _open(path: Path) -> tuple[np.ndarray | None, np.ndarray]:
    """The times, if the file has any, and the frames: (frames, channels)."""
    times = None
    if path.suffix.lower() == ".npy":
        try:
            frames: np.ndarray = np.lib.format.open_memmap(path, "r")
        except Exception as error:  # NumPy lets the errors of Python's tokenizer and parser through
            raise VoiceclustError(f"is not a NumPy array of numbers: {error}", path) from None
    else:
        times, frames = read_track(path)
        if times is not None and np.array_equal(times, np.arange(len(frames))):  # they only count the frames
            times = None
    if frames.ndim != 2 or not frames.size or frames.dtype.kind not in "fiub":
        raise VoiceclustError(
            f"must hold numbers, one row a frame; it has {frames.dtype} of shape {frames.shape}", path
        )
    return times, frames
