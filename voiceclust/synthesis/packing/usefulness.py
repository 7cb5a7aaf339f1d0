"""Which units a voice would miss least, found by letting it speak its own corpus's sentences."""

import numpy as np

from voiceclust.synthesis.concatenation.costs import TargetCost
from voiceclust.synthesis.concatenation.selection import select
from voiceclust.synthesis.concatenation.tables import UnitTables
from voiceclust.synthesis.concatenation.targets import Targets
from voiceclust.trees.routing import route
from voiceclust.units.voice import Voice, pause_types

_LAST_RESORT = np.float32(100)
_MOST_TARGETS = 60_000  # a larger corpus lends only some of its sentences


def count_uses(voice: Voice, whole: Voice) -> np.ndarray:
    """(units,): how often selection takes a piece of each of `voice`'s units for the sentences of `whole`.

    `voice` is `whole`, or was trimmed from it. No sentence may use its own recording.
    """
    features, types = whole.features(), whole.units.type
    nodes, is_pause = (
        route(voice.tree, features, roots=voice.roots[types]),
        pause_types(voice.types, voice.phoneset),
    )
    sentences = np.split(np.arange(len(types)), np.flatnonzero(np.diff(whole.units.utterance)) + 1)
    uses, tables = np.zeros(len(voice.units)), UnitTables(voice)
    for sentence in sentences[:: len(types) // _MOST_TARGETS + 1]:
        own = types[sentence]
        targets = Targets(
            voice,
            tables,
            own.tolist(),
            is_pause[own].tolist(),
            features.take(sentence),
            nodes[sentence].tolist(),
        )
        barred = {"own recording": _cost_of_recording(voice, whole.units.utterance.item(sentence[0]))}
        for phrase in targets.phrases():
            np.add.at(uses, select(targets, targets.slots(phrase), 1, barred).units, 1)
    return uses


def _cost_of_recording(voice: Voice, recording: int) -> TargetCost:
    """A cost that makes the units of one recording a last resort."""
    return lambda targets, slots, candidates: (
        (voice.units.utterance[candidates.unit] == recording) * _LAST_RESORT
    )


def by_usefulness(voice: Voice, uses: np.ndarray, costs: np.ndarray) -> np.ndarray:
    """The kept units, the most used for their `costs` in bytes first.

    Before them all comes the best unit of each type, and then the best example of each pair of neighbouring types,
    since a sentence that needs a pair is hard to follow without it.
    """
    units = voice.units
    misfit = ((units.points.astype(np.float32) - voice.tree.value[units.leaf]) ** 2).sum(axis=1)
    worth = (uses + 0.5 / (1 + misfit / max(voice.scales.misfit, 1e-3))) / costs
    pairs = np.flatnonzero(units.follows[1:] & units.kept[1:] & units.kept[:-1])
    pairs = pairs[np.argsort(-(worth[pairs] + worth[pairs + 1]), kind="stable")]
    keys = units.type[pairs].astype(np.int64) * len(voice.types) + units.type[pairs + 1]
    _, firsts, counts = np.unique(keys, return_index=True, return_counts=True)
    best_pairs = pairs[firsts[np.argsort(-counts, kind="stable")]] if voice.unit != "diphone" else pairs[:0]

    order = np.argsort(-worth, kind="stable")
    order = order[units.kept[order]]
    best_of_types = order[np.unique(units.type[order], return_index=True)[1]]
    ranked = np.concatenate([best_of_types, np.column_stack([best_pairs, best_pairs + 1]).ravel(), order])
    return ranked[np.sort(np.unique(ranked, return_index=True)[1])]
