"""Frame features that the user brings: one .npy file or EST track for each utterance."""

from pathlib import Path

import numpy as np

from voiceclust.errors import VoiceclustError
from voiceclust.formats.est_track import read_track


def find_frame_files(folder: Path, names: list[str]) -> list[Path]:
    if not folder.is_dir():
        raise VoiceclustError("is not a folder of frame files", folder)
    found: dict[str, list[Path]] = {}
    for path in sorted(folder.absolute().rglob("*.*")):
        for name in {path.stem, path.relative_to(folder.absolute()).with_suffix("").as_posix()}:
            found.setdefault(name, []).append(path)
    for name in names:
        if len(files := found.get(name, [])) != 1:
            listed = ", ".join(path.name for path in files) or "none"
            raise VoiceclustError(f"needs exactly one frame file for {name!r}, and has {listed}", folder)
    return [found[name][0] for name in names]


def read_frames(path: Path, seconds: float) -> tuple[np.ndarray, np.ndarray]:
    """Times and frames. Frames without times are spread evenly over the recording's `seconds`."""
    times = None
    if path.suffix.lower() == ".npy":
        try:
            frames = np.load(path, allow_pickle=False).astype(np.float32)
        except (OSError, ValueError, EOFError) as error:
            raise VoiceclustError(f"is not a NumPy array of numbers: {error}", path) from None
    else:
        times, frames = read_track(path)
    if frames.ndim != 2 or not frames.size or not np.isfinite(frames).all():
        raise VoiceclustError(f"must hold finite numbers, one row a frame; its shape is {frames.shape}", path)
    if times is None or np.array_equal(times, np.arange(len(frames))):
        times = (np.arange(len(frames)) + 0.5) * seconds / len(frames)
    return times, frames
