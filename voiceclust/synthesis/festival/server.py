"""The process that an exported voice starts, which keeps the voice open and speaks Festival's utterances.

Festival saves a file in a folder that the two share, and sends a line: the file's name and the speed. The sound
goes to speech.wav there, and the reply is `(spoken END ...)`, with the time at which each phone ends, or
`(failed "why")`.
"""

import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from voiceclust.errors import VoiceclustError
from voiceclust.formats.audio_output import write_audio
from voiceclust.formats.festival import sexpr
from voiceclust.formats.files import StrPath, read_text
from voiceclust.formats.labels.festival_utt import parse_utterance
from voiceclust.synthesis.festival.utterances import as_in_corpus
from voiceclust.synthesis.speaking import speak
from voiceclust.synthesis.speech import FASTEST, SLOWEST, Speech
from voiceclust.synthesis.utterances import NothingToSayError
from voiceclust.units.inventory import PARTS
from voiceclust.units.voice import Voice, as_voice

UTTERANCE, TEXT = "sentence.utt", "sentence.txt"  # what Festival may send
_SOUND = "speech.wav"
_SILENCE = 0.05  # seconds, for a sentence of only punctuation


def serve_festival(voice: Voice | StrPath, folder: StrPath, requests: Iterable[str]) -> Iterator[str]:
    """The reply to each request, once its sound is in `folder`."""
    voice = as_voice(voice)
    for request in requests:
        try:
            file, rate = _parsed(request)
            samples, ends = _spoken(voice, Path(folder, file), rate)
            write_audio(Path(folder, _SOUND), samples, voice.recordings.rate, synthetic=True)
            yield f"(spoken {' '.join(f'{end:.4f}' for end in ends)})"
        except VoiceclustError as error:
            yield f"(failed {sexpr.string(str(error))})"


def _parsed(request: str) -> tuple[str, float]:
    """The file, and the nearest speed that we have to the one that Festival asks for."""
    try:
        file, rate = request.split()
        if file in (UTTERANCE, TEXT):
            return file, min(max(float(rate), SLOWEST), FASTEST)
    except ValueError:
        pass
    raise VoiceclustError(f"expected {UTTERANCE} or {TEXT} and a speed, not {request.strip()[:60]!r}")


def _spoken(voice: Voice, path: Path, rate: float) -> tuple[np.ndarray, list[float]]:
    """The samples, and the end of each of Festival's phones, if it gave any."""
    silence = np.zeros(round(_SILENCE * voice.recordings.rate), np.float32)
    if path.name == TEXT:
        try:
            return speak(voice, text=read_text(path), rate=rate, on_unreadable=_name_unreadable).samples, []
        except NothingToSayError:
            return silence, []
    alignment = parse_utterance(read_text(path), path)
    if {*alignment.phones.labels} <= {*voice.phoneset.silences}:
        return silence, [_SILENCE for _ in alignment.phones.labels]
    utterance = as_in_corpus(voice, alignment)
    speech = speak(voice, utterance, rate=rate)
    ends = _phone_ends(voice, speech)
    # `speak` may have added a pause at either end.
    added = int(len(ends) > len(utterance.phones) and utterance.phones.labels[0] != voice.phoneset.pause)
    return speech.samples, ends[added : added + len(utterance.phones)]


def _phone_ends(voice: Voice, speech: Speech) -> list[float]:
    units = speech.units
    if voice.unit == "diphone":
        return [*((units.starts + units.ends) / 2).tolist(), float(units.ends[-1])]
    parts = PARTS[voice.unit]
    return units.ends[parts - 1 :: parts].tolist()


def _name_unreadable(word: str) -> None:
    print(f"cannot read {word!r}; left out", file=sys.stderr)
