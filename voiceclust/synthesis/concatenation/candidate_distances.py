"""How near a voice's candidate lists come to held-out units. This scores the trees, before any selection."""

from collections.abc import Iterable

import numpy as np

from voiceclust.signal.acoustics import CEPSTRUM, frame_spans
from voiceclust.speech.utterance import Utterance
from voiceclust.synthesis.concatenation.tables import UnitTables
from voiceclust.synthesis.concatenation.targets import Targets
from voiceclust.synthesis.evaluation.comparison import TO_DB
from voiceclust.synthesis.plan import Plan
from voiceclust.trees.arrays import spans
from voiceclust.units.inventory import cut_units
from voiceclust.units.voice import Voice


def candidate_distances(
    voice: Voice, tables: UnitTables, utterances: Iterable[tuple[Utterance, np.ndarray]], count: int
) -> list[np.ndarray]:
    """For each held-out unit that is not a pause, its distance in dB to each of its first `count` candidates."""
    from voiceclust.signal.warping import warped

    offered, held_out = [], []
    for utterance, frames in utterances:
        asked = cut_units([utterance], voice.unit, usable_only=False)
        targets = Targets.of(voice, tables, Plan(utterance))
        last = asked.segment + (voice.unit == "diphone")
        scored = np.flatnonzero(
            utterance.usable[asked.segment] & utterance.usable[last] & ~np.array(targets.is_pause, bool)
        )
        offered += [targets.listed(target)[:count] for target in scored.tolist()]
        held_out.append(cepstra(frames, asked.start[scored], asked.end[scored]))
    if not offered:
        return []
    needed, places = np.unique(np.concatenate(offered), return_inverse=True)
    units = voice.units
    own = [
        cepstra(voice.recordings.frames(units.utterance.item(group[0])), units.start[group], units.end[group])
        for group in np.split(needed, np.flatnonzero(np.diff(units.utterance[needed])) + 1)
    ]
    frames, counts = map(np.concatenate, zip(*own, *held_out, strict=True))
    sizes = list(map(len, offered))
    held_out_places = len(needed) + np.repeat(np.arange(len(offered)), sizes)
    distances = warped(frames, np.append(0, np.cumsum(counts)), held_out_places, places)
    return np.split(TO_DB * distances, np.cumsum(sizes)[:-1])


def cepstra(frames: np.ndarray, start: np.ndarray, end: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Some units' frames end to end, and how many each has."""
    first, last = frame_spans(start, end, len(frames))
    return frames[spans(first, last - first), CEPSTRUM], last - first
