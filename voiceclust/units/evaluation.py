"""Scoring a voice on recordings that it was not built from."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from voiceclust.errors import VoiceclustError
from voiceclust.executor import Executor
from voiceclust.formats.files import StrPath
from voiceclust.speech.acoustics import CEPSTRUM, frame_spans
from voiceclust.speech.cache import cache_folder, cached_frames
from voiceclust.speech.corpus import Corpus, as_corpus
from voiceclust.trees.tree import spans
from voiceclust.units.selection import select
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
    from voiceclust.speech.warping import warped

    voice, executor = as_voice(voice), executor or Executor()
    corpus = as_corpus(corpus, only, executor)
    own = dict(zip(voice.recordings.names, voice.recordings.seconds, strict=True))
    for utterance, (seconds, _) in zip(corpus.utterances, corpus.require_audio(), strict=True):
        if own.get(utterance.name) == seconds:
            raise VoiceclustError(
                "is in the voice, so it cannot test it; list held-out ones with --only", utterance.path
            )
    selection = select(voice, corpus.utterances, join_weight=join_weight)
    targets, chosen = selection.targets, selection.units
    usable = np.concatenate([utterance.usable for utterance in corpus.utterances])[targets.segment]
    is_speech = np.array(
        [
            not {type_.phone, type_.following or type_.phone} <= {*voice.phoneset.silences}
            for type_ in targets.types
        ]
    )
    scored = np.flatnonzero(usable & is_speech[targets.type])
    if not len(scored):
        raise VoiceclustError("has no phones to score", corpus.folder)

    lists = [voice.candidates(node)[1][:count] for node in selection.nodes[scored].tolist()]
    sizes = np.array(list(map(len, lists)))
    needed, place = np.unique(np.concatenate([chosen[scored], *lists]), return_inverse=True)
    recording, start, end = (voice.array(name)[needed] for name in ("utterance", "start", "end"))
    cut = [
        *_cuts({n: voice.recordings.path(n) for n in np.unique(recording).tolist()}, recording, start, end),
        *_cuts(
            dict(enumerate(corpus.audio[one.name] for one in corpus.utterances)),
            targets.utterance[scored],
            targets.start[scored],
            targets.end[scored],
        ),
    ]
    frames, counts = map(np.concatenate, zip(*executor.map(_cepstra, cut, label="acoustics"), strict=True))
    target = len(needed) + np.arange(len(scored))
    ones = np.concatenate([target, np.repeat(target, sizes)])
    selected, candidates = np.split(
        _TO_DB * warped(frames, np.append(0, np.cumsum(counts)), ones, place), [len(scored)]
    )

    firsts = np.cumsum(sizes) - sizes
    lengths = (voice.array("end") - voice.array("start"))[chosen] - (targets.end - targets.start)
    is_join = ((chosen[1:] != chosen[:-1] + 1) | ~voice.follows[chosen[1:]])[np.diff(targets.utterance) == 0]
    return Evaluation(
        len(scored),
        float((np.add.reduceat(candidates, firsts) / sizes).mean()),
        float(np.minimum.reduceat(candidates, firsts).mean()),
        float(selected.mean()),
        1000 * float(np.sqrt(np.mean(lengths[scored] ** 2))),
        float(is_join.sum() / max(len(is_join), 1)),
    )


def _cuts(
    audio: dict[int, Path], recording: np.ndarray, start: np.ndarray, end: np.ndarray
) -> list[tuple[Path, Path, np.ndarray, np.ndarray]]:
    cache = cache_folder()
    edges = np.searchsorted(recording, [*audio, max(audio) + 1])
    return [
        (path, cache, start[units], end[units])
        for path, units in zip(audio.values(), map(slice, edges, edges[1:]), strict=True)
    ]


def _cepstra(cut: tuple[Path, Path, np.ndarray, np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    audio, cache, start, end = cut
    frames = cached_frames(audio, cache)[0]
    first, last = frame_spans(start, end, len(frames))
    return frames[spans(first, last - first), CEPSTRUM], last - first
