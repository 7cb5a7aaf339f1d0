"""The analysis of each recording, kept in the user's cache folder and keyed on the audio and the settings."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

import numpy as np

from voiceclust.errors import VoiceclustError
from voiceclust.formats.audio import read_audio
from voiceclust.formats.files import atomic_output, read_bytes
from voiceclust.signal.acoustics import CHANNELS, RATE, SETTINGS, analyse


def cache_folder() -> Path:
    """Ask for it once and hand it to the workers: their environment may differ."""
    from platformdirs import user_cache_dir

    return Path(os.environ.get("VOICECLUST_CACHE") or user_cache_dir("voiceclust")).absolute()


def cached_frames(audio: Path, folder: Path) -> tuple[np.ndarray, bool]:
    """A recording's frames, and whether they had to be computed."""
    digest = hashlib.sha256(repr(SETTINGS).encode())
    digest.update(read_bytes(audio))
    key = digest.hexdigest()[:32]
    entry = folder / "frames" / key[:2] / f"{key}.npy"
    with suppress(OSError, ValueError, EOFError):
        frames = np.load(entry, allow_pickle=False)
        if frames.shape[1:] == (CHANNELS,):
            return frames, False
    frames = analyse(read_audio(audio, RATE))
    # A cache that is full or read-only costs time, not the build.
    with suppress(VoiceclustError), atomic_output(entry) as stream:
        np.save(stream, frames)
    return frames, True
