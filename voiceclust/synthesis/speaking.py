"""From labels to sound: select units, then join their waveforms."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from voiceclust.corpus.reading import read_utterance
from voiceclust.errors import VoiceclustError
from voiceclust.formats.alignment import Tier
from voiceclust.formats.audio import read_audio, write_wav
from voiceclust.formats.files import StrPath, check_writable, write_text
from voiceclust.formats.labels.any_format import spare_labels
from voiceclust.formats.labels.praat import SPOKEN, format_textgrid
from voiceclust.synthesis.selection import between_pauses, select
from voiceclust.units.voice import Voice, as_voice

_FADE = 0.005  # seconds on each side of a join
_SEARCH = 0.008  # how far a cut may move either way: together, a period of the lowest voice


@dataclass(frozen=True, eq=False)
class Speech:
    samples: np.ndarray
    rate: int
    units: Tier  # each chosen unit's type, and its times in `samples`
    sources: list[str]  # each one's recording and times there
    substitutes: dict[str, str]


def speak(
    voice: Voice | StrPath,
    labels: StrPath,
    output: StrPath | None = None,
    *,
    textgrid: StrPath | None = None,
    tier: str | None = None,
    speaker: str | None = None,
    join_weight: float = 1,
    follow_times: bool = False,
) -> Speech:
    """Speak a label file, or phones between spaces with `|` between words, into a WAV file.

    A larger `join_weight` gives fewer joins. With `follow_times`, units of about the labels' lengths are chosen.
    """
    voice = as_voice(voice)
    utterance = read_utterance(labels, voice.phoneset, tier=tier, speaker=speaker)
    _check_outputs(voice, utterance.path, output, textgrid)
    if follow_times and not utterance.timed:
        raise VoiceclustError("has no times to follow", utterance.path)
    pause = voice.phoneset.pause
    if (not utterance.timed or voice.unit == "diphone") and any(
        type_.phone == pause for type_ in voice.types
    ):
        utterance = between_pauses(utterance, pause)
    selection = select(voice, [utterance], join_weight=join_weight, follow_times=follow_times)
    units = selection.units
    if not len(units):
        raise VoiceclustError("is too short for one diphone", utterance.path)
    samples, edges = concatenate(voice, units)
    types, recordings, starts, ends = (
        voice.array(name)[units] for name in ("type", "utterance", "start", "end")
    )
    chosen = Tier([voice.types[type_].name for type_ in types], edges[:-1], edges[1:])
    names = voice.recordings.names
    sources = [
        f"{names[n]} {start:.3f} {end:.3f}" for n, start, end in zip(recordings, starts, ends, strict=True)
    ]
    if output is not None:
        write_wav(output, samples, voice.recordings.rate, synthetic=True)
    if textgrid is not None:  # the corpus reader knows this file by its `sources` tier, and passes it over
        write_text(textgrid, format_textgrid({"phones": chosen, "sources": replace(chosen, labels=sources)}))
    return Speech(samples, voice.recordings.rate, chosen, sources, selection.substitutes)


def _check_outputs(voice: Voice, labels: Path, output: StrPath | None, textgrid: StrPath | None) -> None:
    for path in filter(None, (output, textgrid)):
        check_writable(path, [voice.path, labels])
        spare_labels(Path(path), lambda alignment: alignment.format == SPOKEN)
        voice.recordings.spare(Path(path))
    if output and textgrid and Path(output).resolve() == Path(textgrid).resolve():
        raise VoiceclustError("cannot be both the sound and the TextGrid", output)


def concatenate(voice: Voice, units: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The units' samples, and the time of each one's start and of the end.

    Neighbours in a recording stay one piece. Each further piece is cut where it best continues the
    waveform before it, and faded in over it.
    """
    rate, start, end = voice.recordings.rate, voice.array("start"), voice.array("end")
    fade, reach = round(_FADE * rate), round(_SEARCH * rate)
    margin = fade + reach
    rising = (0.5 - 0.5 * np.cos(np.pi * (np.arange(2 * fade) + 0.5) / (2 * fade))).astype(np.float32)
    pieces, edges, length = [], [], 0
    tail = np.zeros(2 * fade, np.float32)
    for run in np.split(units, np.flatnonzero(voice.is_join(units)) + 1):
        first, last = start[run[0]], end[run[-1]]
        path = voice.recordings.path(voice.array("utterance")[run[0]])
        samples = read_audio(path, rate, first - margin / rate, last + (margin + 2 * fade) / rate)
        size = max(round((last - first) * rate), 2 * fade)
        shift = _best_shift(
            tail, samples[: 2 * reach + 2 * fade], min(reach + size - 2 * fade, 2 * reach), reach
        )
        piece = samples[shift : reach + size + 2 * fade].copy()
        piece[: 2 * fade] = tail + rising * (piece[: 2 * fade] - tail)
        inner = np.rint((start[run[1:]] - first) * rate) + reach - shift
        pieces.append(piece[: -2 * fade])
        edges += [length, *(length + np.clip(inner, 0, len(pieces[-1])))]
        length += len(pieces[-1])
        tail = piece[-2 * fade :]
    samples = np.concatenate([*pieces, tail * rising[::-1]])
    return samples, np.array([0, *(np.array(edges[1:]) + fade), len(samples)]) / rate


def _best_shift(tail: np.ndarray, head: np.ndarray, latest: int, unmoved: int) -> int:
    """Where in `head` a window looks most like `tail`."""
    if not tail.any():
        return unmoved
    windows = np.lib.stride_tricks.sliding_window_view(head, len(tail))[: latest + 1]
    return int((windows @ tail / (np.linalg.norm(windows, axis=1) + 1e-9)).argmax())
