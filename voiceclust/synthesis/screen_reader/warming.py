"""Doing beforehand what a voice's first message would have to wait for."""

from contextlib import suppress

from voiceclust.synthesis.any_voice import AnyVoice
from voiceclust.synthesis.concatenation.costs import Costs
from voiceclust.synthesis.speaking import speak_pieces
from voiceclust.synthesis.utterances import NothingToSayError
from voiceclust.units.voice import Voice

_TRIAL_PHONES = 8


def warm_up(voice: AnyVoice) -> None:
    """Load the front end and the tables, and speak a little. A voice that cannot read or speak fails here."""
    with suppress(NothingToSayError):  # not every voice reads numbers
        list(speak_pieces(voice, text="1, 2", rate=1.5, pitch=1, on_unreadable=lambda word: None))
    assert voice.front_end is not None
    voice.front_end.prepare()
    if isinstance(voice, Voice):
        phones = [type_.phone for type_ in voice.types if type_.phone not in voice.phoneset.silences]
        list(speak_pieces(voice, " ".join(phones[:_TRIAL_PHONES]), rate=1.5, pitch=1))
        for number in range(len(voice.types)):
            voice.helpers[Costs].table(number)
