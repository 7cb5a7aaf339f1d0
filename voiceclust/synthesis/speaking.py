"""From text or labels to sound, with any kind of voice."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from voiceclust.errors import VoiceclustError
from voiceclust.formats.alignment import Tier
from voiceclust.formats.audio_output import STANDARD_OUTPUT, audio_output, check_audio_output
from voiceclust.formats.files import StrPath, check_writable, write_text
from voiceclust.formats.labels.praat import format_textgrid
from voiceclust.formats.protection import FileKind
from voiceclust.speech.utterance import Utterance
from voiceclust.synthesis.any_voice import AnyVoice, as_any_voice, duration_model_of
from voiceclust.synthesis.concatenation.phrases import speak_phrases
from voiceclust.synthesis.speech import Manner, Speech
from voiceclust.synthesis.utterances import Labels, utterances_to_speak
from voiceclust.units.voice import Voice

if TYPE_CHECKING:
    from voiceclust.durations.model import DurationModel

_TEXTGRID_FILE = FileKind("spoken", "a TextGrid from `speak`")


def speak(
    voice: "AnyVoice | StrPath",
    labels: "Labels | None" = None,
    output: StrPath | None = None,
    *,
    textgrid: StrPath | None = None,
    **options: Any,
) -> Speech:
    """Speak labels or text, and give all the sound at once.

    Args:
        voice: a voice or an .htsvoice, open or as a file.
        labels: a label file; phones between spaces, with `|` between words; an utterance of a corpus; or what
            `durations.predict` gave.
        output: a sound file to write, in the format of its extension.
        textgrid: a TextGrid to write, with each unit and where it was recorded.
        **options: those of `speak_pieces`, such as `text`, `rate` and `pitch`.
    """
    pieces = speak_pieces(voice, labels, **options)
    _check_outputs(output, textgrid)
    speech = Speech.joined(list(pieces))
    save_speech([speech], output, textgrid=textgrid)
    return speech


def speak_pieces(
    voice: "AnyVoice | StrPath",
    labels: "Labels | None" = None,
    *,
    text: str | Iterable[str] | None = None,
    rate: float = 1,
    pitch: float = 0,
    features: Mapping[str, Any] | None = None,
    durations: "DurationModel | StrPath | None" = None,
    follow_times: bool = False,
    join_weight: float = 1,
    tier: str | None = None,
    speaker: str | None = None,
    on_unreadable: Callable[[str], object] | None = None,
) -> Iterator[Speech]:
    """Speak a phrase at a time, in bounded memory. Each piece is made only when it is asked for.

    Args:
        voice: a voice or an .htsvoice, open or as a file.
        labels: as for `speak`.
        text: in place of labels, a string, or lines as they come.
        rate: the speed, from 0.5 to 3.
        pitch: semitones above the speaker's own, from -6 to 6.
        features: values for the voice's own features, such as {"style": "calm"}: one for all phones, a list with
            one for each, or a function of the utterance.
        durations: a duration model, whose lengths guide the choice of units and set the pauses.
        follow_times: let the labels' times do that.
        join_weight: above 1, fewer joins at the price of a worse fit.
        tier: the TextGrid tier with the phones, by name or number.
        speaker: the speaker's name before " - phones", in a TextGrid that has several.
        on_unreadable: is told each word of `text` that the voice cannot read, and the rest is spoken. Without it,
            such a word is an error.
    """
    voice = as_any_voice(voice)
    if follow_times and durations is not None:
        raise VoiceclustError("give either a duration model or the labels' times to follow, not both")
    utterances, is_timing = utterances_to_speak(voice, labels, text, features, tier, speaker, on_unreadable)
    manner = Manner(rate, pitch, join_weight, follow_times or is_timing)
    model = None if manner.follow_times else duration_model_of(voice, durations)
    return (piece for utterance in utterances for piece in speak_utterance(voice, utterance, manner, model))


def speak_utterance(
    voice: AnyVoice, utterance: Utterance, manner: Manner, model: "DurationModel | None" = None
) -> Iterator[Speech]:
    """An utterance that is in the voice's phone set."""
    if manner.follow_times and not utterance.timed:
        raise VoiceclustError("has no times to follow", utterance.path)
    if model is not None:
        from voiceclust.durations.prediction import predict

        utterance = predict(model, utterance, phoneset=voice.phoneset).as_utterance()
    has_lengths = manner.follow_times or model is not None
    if isinstance(voice, Voice):
        seconds = utterance.phones.ends - utterance.phones.starts if has_lengths else None
        yield from speak_phrases(voice, utterance, manner, seconds)
    else:
        samples, phones = voice.samples(utterance, manner.rate, manner.pitch, has_lengths)
        yield Speech(samples, voice.rate, phones, [""] * len(phones), {}, np.zeros(0))


class Saved(NamedTuple):
    """What `save_speech` wrote."""

    units: int
    seconds: float
    substitutes: dict[str, str]


def save_speech(
    pieces: Iterable[Speech], output: StrPath | None, *, textgrid: StrPath | None = None
) -> Saved:
    """Write speech as it comes, and keep none of it.

    Args:
        pieces: from `speak_pieces`.
        output: a sound file, in the format of its extension, or "-" for a WAV stream on standard output.
        textgrid: a TextGrid to write, with each unit and where it was recorded.
    """
    _check_outputs(output, textgrid)
    units, seconds, substitutes, silenced = 0, 0.0, {}, []
    for piece in _written(iter(pieces), output):
        units, seconds = units + len(piece.units), seconds + len(piece.samples) / piece.rate
        substitutes.update(piece.substitutes)
        if textgrid is not None:
            silenced.append(replace(piece, samples=np.zeros(0, np.float32)))
    if textgrid is not None:  # the corpus reader knows this file by its `sources` tier, and passes it over
        whole = Speech.joined(silenced)
        tiers: dict[str, Tier] = {
            "phones": whole.units,
            "sources": replace(whole.units, labels=whole.sources),
        }
        write_text(textgrid, format_textgrid(tiers), _TEXTGRID_FILE)
    return Saved(units, seconds, substitutes)


def _written(pieces: Iterator[Speech], output: StrPath | None) -> Iterator[Speech]:
    if output is None:
        yield from pieces
    elif (first := next(pieces, None)) is not None:
        with audio_output(output, first.rate, synthetic=True) as write:
            for piece in chain([first], pieces):
                write(piece.samples)
                yield piece


def _check_outputs(output: StrPath | None, textgrid: StrPath | None) -> None:
    if output is not None:
        check_audio_output(output)
    if textgrid is not None:
        check_writable(textgrid, _TEXTGRID_FILE)
    if textgrid == STANDARD_OUTPUT:
        raise VoiceclustError("only the sound can go to standard output; give the TextGrid a name")
    if output and textgrid and Path(output).resolve() == Path(textgrid).resolve():
        raise VoiceclustError("cannot be both the sound and the TextGrid", output)
