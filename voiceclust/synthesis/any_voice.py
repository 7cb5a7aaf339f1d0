"""The two kinds of voice that speak: one of recorded units, and one of tied HMM states."""

import os
from typing import TYPE_CHECKING, TypeAlias

from voiceclust.formats.files import StrPath
from voiceclust.formats.model_file import is_htsvoice
from voiceclust.units.voice import Voice, open_voice

if TYPE_CHECKING:
    from voiceclust.durations.model import DurationModel
    from voiceclust.synthesis.vocoder import TiedVoice

AnyVoice: TypeAlias = "Voice | TiedVoice"


def open_any_voice(path: StrPath, *, audio: StrPath | None = None) -> AnyVoice:
    """Open a voice, a packed voice or an .htsvoice, to speak with it many times.

    Args:
        path: its file.
        audio: the corpus's folder, for a voice that needs it and if it has moved.
    """
    if is_htsvoice(path):
        from voiceclust.synthesis.vocoder import open_tied_voice

        return open_tied_voice(path)
    return open_voice(path, audio=audio)


def as_any_voice(voice: "AnyVoice | StrPath") -> AnyVoice:
    return open_any_voice(voice) if isinstance(voice, str | os.PathLike) else voice


def duration_model_of(voice: AnyVoice, given: "DurationModel | StrPath | None") -> "DurationModel | None":
    """The model that was given, or else the one that was packed with the voice."""
    header = voice.durations_header if isinstance(voice, Voice) else None
    if given is None and header is None:
        return None
    from voiceclust.durations.model import DurationModel, as_model

    if given is not None:
        return as_model(given)
    assert isinstance(voice, Voice) and header is not None
    if DurationModel not in voice.helpers:
        voice.helpers[DurationModel] = DurationModel.restored(header, voice.arrays.__getitem__)
    return voice.helpers[DurationModel]
