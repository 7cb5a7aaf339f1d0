"""Sound files, as mono floats between -1 and 1."""

import io
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from voiceclust.errors import VoiceclustError
from voiceclust.formats.files import StrPath, atomic_output


@contextmanager
def _reading(path: StrPath) -> Iterator[None]:
    import soundfile

    try:
        yield
    except soundfile.LibsndfileError as error:
        raise VoiceclustError(f"is not readable audio: {error.error_string}", path) from None


def audio_length(path: StrPath) -> tuple[float, int]:
    """Seconds and sampling rate, from the header alone."""
    import soundfile

    with _reading(path), soundfile.SoundFile(path) as sound:
        return sound.frames / sound.samplerate, sound.samplerate


def read_audio(path: StrPath, rate: int, start: float = 0.0, end: float | None = None) -> np.ndarray:
    """The samples from `start` to `end` at `rate`. Times outside the recording give silence."""
    import soundfile

    with _reading(path), soundfile.SoundFile(path) as sound:
        own_rate = sound.samplerate
        first, last = round(start * own_rate), sound.frames if end is None else round(end * own_rate)
        sound.seek(min(max(first, 0), sound.frames))
        channels = sound.read(max(last - max(first, 0), 0), dtype="float32", always_2d=True)
    samples = channels[:, 0] if channels.shape[1] == 1 else channels.mean(axis=1)
    if not np.isfinite(samples).all():
        raise VoiceclustError("holds samples that are not numbers", path)
    if len(samples) < last - first:
        before = min(max(-first, 0), last - first)
        samples = np.pad(samples, (before, last - first - before - len(samples)))
    return resample(samples, own_rate, rate)


def resample(samples: np.ndarray, rate: int, new_rate: int) -> np.ndarray:
    import soxr

    return samples if rate == new_rate else soxr.resample(samples, rate, new_rate)


def write_wav(path: StrPath, samples: np.ndarray, rate: int) -> None:
    import soundfile

    # Through memory, because libsndfile hides a failed write to a Python file.
    soundfile.write(encoded := io.BytesIO(), np.clip(samples, -1, 1), rate, "PCM_16", format="WAV")
    with atomic_output(path) as stream:
        stream.write(encoded.getbuffer())
