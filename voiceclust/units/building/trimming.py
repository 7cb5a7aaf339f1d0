"""A smaller voice: some of its units, and its trees without their lightest questions."""

from dataclasses import replace

import numpy as np

from voiceclust.trees.routing import route
from voiceclust.units.arrays import read_only
from voiceclust.units.building.clustering import TypeClusters, joined_clusters, list_candidates
from voiceclust.units.voice import Voice

_PER_UNIT = ("type", "utterance", "start", "end", "joins")


def trimmed(voice: Voice, chosen: np.ndarray, most_nodes: int, candidates: int) -> Voice:
    """`chosen` has the numbers of the units that stay, rising, with at least one of each type.

    The nodes keep the centres that all the units gave them.
    """
    units, tree = voice.units, voice.tree
    weights = np.sort(tree.weight[~tree.is_leaf])[::-1]
    most_questions = max(most_nodes - len(voice.types), 0) // 2
    too_light = weights[most_questions] if len(weights) > most_questions else 0
    features = voice.features().take(chosen)
    members = [np.flatnonzero(units.type[chosen] == type_) for type_ in range(len(voice.types))]
    clusters = []
    for root, own in zip(voice.roots.tolist(), members, strict=True):
        whole = tree.subtree(root)[0]
        smaller = whole.pruned(whole.weight <= too_light)[0]
        points, kept = units.points[chosen[own]], np.ones(len(own), bool)
        leaf = route(smaller, features.take(own))
        lists = list_candidates(
            smaller, points.astype(np.float32), leaf, kept, None if voice.is_partition else candidates
        )
        clusters.append(TypeClusters(smaller, points, leaf, kept, lists))
    joined, arrays = joined_clusters(clusters, members)
    arrays |= {name: voice.arrays[name][chosen] for name in _PER_UNIT}
    arrays |= {
        "voiced": units.is_voiced[chosen],
        "features": units.features[:, chosen],
        "neighbours": units.neighbours[:, chosen],
    }
    arrays = {
        name: read_only(arrays[name]) if name in arrays else voice.arrays[name]
        for name in {**voice.arrays, **arrays}
    }
    return replace(voice, tree=joined, arrays=arrays)
