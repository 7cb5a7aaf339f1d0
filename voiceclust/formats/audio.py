"""Sound files, as mono floats between -1 and 1."""

import io
import math
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from voiceclust.errors import VoiceclustError
from voiceclust.formats.files import StrPath, atomic_output

AUDIO_SUFFIXES = (".wav", ".flac", ".aiff", ".aif", ".sph", ".nist", ".au", ".ogg", ".opus", ".mp3")
LOWEST_RATE, HIGHEST_RATE = 2_000, 768_000
MAX_AUDIO_SECONDS = 12 * 3600
_SYNTHETIC = "Synthetic speech from voiceclust"
_PROBE_SECONDS = 4
_MARGIN = 0.02  # seconds on either side of a stretch, for the resampling filter to settle


@contextmanager
def _opened(path: StrPath) -> Iterator[Any]:
    import soundfile

    try:
        # As bytes, a name that is not UTF-8 opens too.
        with soundfile.SoundFile(os.fsencode(path) if os.name == "posix" else path) as sound:
            if not LOWEST_RATE <= sound.samplerate <= HIGHEST_RATE:
                limits = f"{LOWEST_RATE:,} to {HIGHEST_RATE:,}"
                raise VoiceclustError(f"has a rate of {sound.samplerate:,} Hz; the limits are {limits}", path)
            if sound.frames > MAX_AUDIO_SECONDS * sound.samplerate:
                cause = f"gives no length, or one past the limit of {MAX_AUDIO_SECONDS // 3600} hours"
                raise VoiceclustError(cause, path)
            yield sound
    except soundfile.LibsndfileError as error:
        cause = error.error_string if os.path.exists(path) else "No such file"  # noqa: PTH110
        raise VoiceclustError(f"is not readable audio: {cause}", path) from None


def audio_length(path: StrPath) -> tuple[float, int]:
    """Seconds and sampling rate, from the header alone."""
    with _opened(path) as sound:
        return sound.frames / sound.samplerate, sound.samplerate


def read_audio(path: StrPath, rate: int, start: float = 0.0, end: float | None = None) -> np.ndarray:
    """The samples from `start` to `end` at `rate`. Times outside the recording give silence."""
    with _opened(path) as sound:
        own_rate = sound.samplerate
        first = round(start * rate)
        last = max(first, round(sound.frames * rate / own_rate if end is None else end * rate))
        # Starting where samples of both rates coincide gives what resampling the whole recording would.
        period, margin = rate // math.gcd(rate, own_rate), round(_MARGIN * rate) * (rate != own_rate)
        origin = max(first - margin, 0) // period * period
        own_first, own_last = (
            min(max(k, 0) * own_rate // rate, sound.frames) for k in (origin, last + margin)
        )
        mix = _channel_weights(sound) if sound.channels > 1 else None
        sound.seek(own_first)
        samples = sound.read(max(own_last - own_first, 0), dtype="float32")
    if not np.isfinite(samples).all():
        raise VoiceclustError("holds samples that are not numbers", path)
    samples = resample(samples if mix is None else samples @ mix, own_rate, rate)
    samples = samples[max(first - origin, 0) : max(last - origin, 0)]
    if len(samples) < last - first:
        before = min(max(-first, 0), last - first)
        samples = np.pad(samples, (before, last - first - before - len(samples)))
    return samples


def _channel_weights(sound: Any) -> np.ndarray:
    """Average the channels that carry the same sound as the first one that is not dead.

    A plain mean would halve speech beside a dead channel, cancel it against an inverted one, and mix a
    laryngograph into it.
    """
    count = _PROBE_SECONDS * sound.samplerate
    sound.seek(max(sound.frames - count, 0) // 2)
    probe = np.nan_to_num(sound.read(count, dtype="float64"), posinf=0, neginf=0)
    products = probe.T @ probe
    power = products.diagonal()
    is_live = power >= power.max() / 100
    lead = int(is_live.argmax())
    is_alike = is_live & (products[lead] >= 0.5 * np.sqrt(power * power[lead]))
    return (is_alike / max(is_alike.sum(), 1)).astype(np.float32)


def resample(samples: np.ndarray, rate: int, new_rate: int) -> np.ndarray:
    import soxr

    return samples if rate == new_rate else soxr.resample(samples, rate, new_rate)


def is_synthetic(path: StrPath) -> bool:
    """Whether `write_wav` marked the file so."""
    try:
        with _opened(path) as sound:
            return bool(sound.comment == _SYNTHETIC)
    except VoiceclustError:
        return False


def write_wav(path: StrPath, samples: np.ndarray, rate: int, *, synthetic: bool = False) -> None:
    import soundfile

    # Through memory, because libsndfile hides a failed write to a Python file.
    with soundfile.SoundFile(encoded := io.BytesIO(), "w", rate, 1, "PCM_16", format="WAV") as sound:
        sound.write(np.clip(samples, -1, 1))
        if synthetic:  # after the samples, so that the header stays the plain one of 44 bytes
            sound.comment = _SYNTHETIC
    with atomic_output(path) as stream:
        stream.write(encoded.getbuffer())
