"""The two kinds of voice that speak: one of recorded units, and one of tied HMM states."""

import os
from typing import TYPE_CHECKING, TypeAlias

from voiceclust.errors import VoiceclustError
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
        model = as_model(given)
        if isinstance(voice, Voice) and (strange := _untimed_phones(voice, model)):
            cause = f"has other phones than the voice: {model.phoneset.name} has no {' '.join(strange[:8])}"
            raise VoiceclustError(f"the duration model {cause}", None if given is model else str(given))
        return model
    assert isinstance(voice, Voice) and header is not None
    if DurationModel not in voice.helpers:
        voice.helpers[DurationModel] = DurationModel.restored(header, voice.arrays.__getitem__)
    return voice.helpers[DurationModel]


def _untimed_phones(voice: Voice, model: "DurationModel") -> list[str]:
    """The voice's phones that a duration model has neither seen nor can describe."""
    read = {type_.phone: model.phoneset.read(type_.phone)[0] for type_ in voice.types}
    return [
        own
        for own, phone in read.items()
        if not (
            own in voice.phoneset.silences or phone in model.lengths.phones or model.phoneset.describes(phone)
        )
    ]
