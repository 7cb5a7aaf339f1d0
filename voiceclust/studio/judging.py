"""Whether a take is good, and what the speaker can do if it is not."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from voiceclust.corpus.aligning.aligner import Aligner
from voiceclust.corpus.checking.sound_faults import sound_faults
from voiceclust.corpus.segment import Segment
from voiceclust.executor import Executor
from voiceclust.formats.digests import cache_folder
from voiceclust.signal.acoustics import SHIFT, USUAL_RANGES, decibels
from voiceclust.signal.cache import recording_digest
from voiceclust.signal.clips import Clip, Traits
from voiceclust.text.front_end import FrontEnd
from voiceclust.text.words import unreadable

# Levels are in dB. The first two are of the speech, from full scale.
_SILENT, _TOO_QUIET = -65, -42
_STEADY, _TOO_NOISY = 8, 28  # These run from a take's quiet frames to its loud ones.
_SPEECH_RANGE = 15  # A frame this near the level of the speech is part of it.
_EDGE_FRAMES = round(0.1 / SHIFT)  # A key's click is much shorter than this.
_LEAST_VOICED = 0.05
# Until there is an aligner, only a take's length can show that it is not the sentence. These are seconds a phone.
_FASTEST, _SLOWEST = 0.025, 0.4
_MOST_WORDS_NAMED = 5

ADVICE = {
    "silent": "No speech was heard. Check that the right microphone is chosen, and that it is not muted.",
    "clipped": "The sound is too loud, and is distorted. Turn the microphone's level down, or move back a little.",
    "too quiet": "The sound is too quiet. Move closer to the microphone, or turn its level up.",
    "noisy": "There is too much noise behind your voice. Move closer to the microphone, and turn off any fan.",
    "cut off at the start": "The start is cut off. Press the key first, and then begin to speak.",
    "cut off at the end": "The end is cut off. Finish the sentence, and then press the key.",
    "misread": "This does not sound like the sentence{where}. Check each word.",
}


def judge(path: Path, text: str | None, front_end: FrontEnd, aligner: Aligner | None) -> dict:
    """A take's `problems`, worst first; and in dB, the `level` of its speech and its `contrast` with the noise.

    Without a text, only the sound is judged.
    """
    frames, traits = Clip(path, None, recording_digest(path), USUAL_RANGES, cache_folder()).analyse()
    is_speech = decibels(frames) > traits.level - _SPEECH_RANGE
    kinds, near = list(_faults_of_sound(path, traits, is_speech)), None
    # Bad sound fits no text, so the words are judged only when the sound is good.
    if text is not None and not kinds:
        near = _misread(path, text, front_end, aligner, is_speech.sum() * SHIFT)
        kinds = [] if near is None else ["misread"]
    where = f", near “{near}”" if near else ""
    problems = [{"kind": kind, "advice": ADVICE[kind].format(where=where)} for kind in kinds]
    return {"problems": problems, "level": round(traits.level), "contrast": round(traits.contrast)}


def _faults_of_sound(path: Path, traits: Traits, is_speech: np.ndarray) -> Iterator[str]:
    if traits.level < _SILENT or traits.contrast < _STEADY or traits.voiced < _LEAST_VOICED:
        yield "silent"
        return
    if any(
        fault.kind == "clipped" for fault in sound_faults([Segment(path.stem, path)], Executor(workers=1))
    ):
        yield "clipped"
    if traits.level < _TOO_QUIET:
        yield "too quiet"
    # In noise, an edge is always loud. If only one is, speech runs over it.
    at_start, at_end = is_speech[:_EDGE_FRAMES].mean() > 0.5, is_speech[-_EDGE_FRAMES:].mean() > 0.5
    if traits.contrast < _TOO_NOISY and at_start == at_end:
        yield "noisy"
        return
    if at_start:
        yield "cut off at the start"
    if at_end:
        yield "cut off at the end"


def _misread(
    path: Path, text: str, front_end: FrontEnd, aligner: Aligner | None, seconds: float
) -> str | None:
    """None if the take says the text. Otherwise the words where it does not, or "" if it differs throughout."""
    words = front_end.read(text)
    if not words or unreadable(words):
        return ""
    if aligner is None:
        phones = sum(len(word.pronunciations[0]) for word in words)
        return None if _FASTEST * phones <= seconds <= _SLOWEST * (phones + 2) else ""
    found = aligner.align(path, text)
    if found.fits:
        return None
    first, last = found.mismatches[0]
    near = [word for word, start, end in found.words.rows() if word and start <= last and first <= end]
    return " ".join(near) if len(near) <= min(_MOST_WORDS_NAMED, len(words) - 1) else ""
