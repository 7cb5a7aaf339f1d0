"""Scoring a voice on recordings that it was not built from."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from voiceclust.corpus.reading import Corpus, as_corpus
from voiceclust.errors import VoiceclustError
from voiceclust.executor import Executor
from voiceclust.formats.files import StrPath
from voiceclust.signal.acoustics import CEPSTRUM, frame_spans
from voiceclust.signal.cache import cache_folder, cached_frames
from voiceclust.speech.utterance import Interpreter, Utterance
from voiceclust.synthesis.selection import select
from voiceclust.trees.tree import spans
from voiceclust.units.inventory import Inventory
from voiceclust.units.voice import Voice, as_voice

_TO_DB = 10 / np.log(10) * np.sqrt(2)


@dataclass(frozen=True)
class Evaluation:
    """Distances are mel-cepstral distortion after time warping, over the units that are not pauses."""

    units: int
    mean_candidate_db: float
    best_candidate_db: float
    mcd_db: float  # of the selected units
    duration_ms: float  # their root mean squared error in length
    joins: float  # the share of neighbouring units that were not neighbours when recorded


def evaluate(
    voice: Voice | StrPath,
    corpus: Corpus | StrPath,
    *,
    only: StrPath | Iterable[str] | None = None,
    count: int = 20,
    join_weight: float = 1,
    executor: Executor | None = None,
) -> Evaluation:
    """Compare each held-out unit with its first `count` candidates, and with the unit that `speak` selects."""
    if count < 1:
        raise VoiceclustError(f"count must be at least 1, not {count}")
    voice, executor = as_voice(voice), executor or Executor()
    corpus = as_corpus(corpus, only, executor)
    _require_held_out(voice, corpus)
    interpreter = Interpreter(voice.phoneset)
    utterances = [interpreter.respelt(utterance, corpus.phoneset) for utterance in corpus.utterances]
    selection = select(voice, utterances, join_weight=join_weight)
    targets, chosen = selection.targets, selection.units
    scored = _spoken_units(targets, utterances, voice.phoneset.silences)
    if not len(scored):
        raise VoiceclustError("has no phones to score", corpus.folder)

    offered = [
        np.append(chosen[target], voice.candidates(selection.nodes.item(target))[1][:count])
        for target in scored
    ]
    distances = _distortions(voice, offered, corpus, targets, scored, executor)  # the selected unit's first
    length_errors = (voice.array("end") - voice.array("start"))[chosen] - (targets.end - targets.start)
    is_join = voice.is_join(chosen)[np.diff(targets.utterance) == 0]
    return Evaluation(
        units=len(scored),
        mean_candidate_db=float(np.mean([row[1:].mean() for row in distances])),
        best_candidate_db=float(np.mean([row[1:].min() for row in distances])),
        mcd_db=float(np.mean([row[0] for row in distances])),
        duration_ms=1000 * float(np.sqrt(np.mean(length_errors[scored] ** 2))),
        joins=float(is_join.sum() / max(len(is_join), 1)),
    )


def _require_held_out(voice: Voice, corpus: Corpus) -> None:
    own = dict(zip(voice.recordings.names, voice.recordings.seconds, strict=True))
    for utterance, (seconds, _) in zip(corpus.utterances, corpus.require_audio(), strict=True):
        if own.get(utterance.name) == seconds:
            raise VoiceclustError(
                "is in the voice, so it cannot test it; list held-out ones with --only", utterance.path
            )


def _spoken_units(targets: Inventory, utterances: list[Utterance], silences: tuple[str, ...]) -> np.ndarray:
    """The targets that a build would take for units, pauses apart."""
    usable = np.concatenate([utterance.usable for utterance in utterances])
    is_speech = np.array([phone not in silences for one in utterances for phone in one.phones.labels])
    is_diphone = np.array([bool(type_.following) for type_ in targets.types], bool)[targets.type]
    first, last = targets.segment, targets.segment + is_diphone
    return np.flatnonzero(usable[first] & usable[last] & (is_speech[first] | is_speech[last]))


def _distortions(
    voice: Voice,
    offered: list[np.ndarray],
    corpus: Corpus,
    targets: Inventory,
    scored: np.ndarray,
    executor: Executor,
) -> list[np.ndarray]:
    """For each scored target, its distance in dB to each of the units `offered` for it."""
    from voiceclust.signal.warping import warped

    def held_out_audio(number: int) -> Path:
        return corpus.audio[corpus.utterances[number].name]

    needed, unit_places = np.unique(np.concatenate(offered), return_inverse=True)
    cuts = [
        *_cuts(voice.recordings.path, *(voice.array(name)[needed] for name in ("utterance", "start", "end"))),
        *_cuts(held_out_audio, targets.utterance[scored], targets.start[scored], targets.end[scored]),
    ]
    frames, counts = map(np.concatenate, zip(*executor.map(_cepstra, cuts, label="acoustics"), strict=True))
    sizes = list(map(len, offered))
    target_places = len(needed) + np.repeat(np.arange(len(scored)), sizes)
    distances = warped(frames, np.append(0, np.cumsum(counts)), target_places, unit_places)
    return np.split(_TO_DB * distances, np.cumsum(sizes)[:-1])


class _Cut(NamedTuple):
    """Some units of one recording."""

    audio: Path
    cache: Path
    start: np.ndarray
    end: np.ndarray


def _cuts(
    audio: Callable[[int], Path], recording: np.ndarray, start: np.ndarray, end: np.ndarray
) -> Iterator[_Cut]:
    """The units must be in the order of their recordings."""
    cache = cache_folder()
    for units in np.split(np.arange(len(recording)), np.flatnonzero(np.diff(recording)) + 1):
        yield _Cut(audio(recording.item(units[0])), cache, start[units], end[units])


def _cepstra(cut: _Cut) -> tuple[np.ndarray, np.ndarray]:
    """The units' frames end to end, and how many each has."""
    frames = cached_frames(cut.audio, cut.cache)[0]
    first, last = frame_spans(cut.start, cut.end, len(frames))
    return frames[spans(first, last - first), CEPSTRUM], last - first
