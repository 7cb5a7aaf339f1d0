"""What a duration model's page needs to turn its leaves' z-scores into milliseconds."""

from typing import Any

import numpy as np

from voiceclust.durations.model import DurationModel
from voiceclust.durations.phone_lengths import SHORTEST
from voiceclust.trees.tree import LESS


def duration_data(model: DurationModel) -> dict[str, Any]:
    lengths, tree = model.lengths, model.tree
    is_pause = np.isin(lengths.phones, model.phoneset.silences)
    shown = np.flatnonzero((lengths.counts > 0) | is_pause)
    shown = shown[np.argsort(-lengths.counts[shown], kind="stable")]  # the commonest first
    phones = [lengths.phones[code] for code in shown]
    return {
        "phones": phones,
        "firstPhone": lengths.phones[np.argmax(lengths.counts * ~is_pause)],
        "means": 1000 * lengths.means[shown],
        "deviations": 1000 * lengths.deviations[shown],
        "shortest": 1000 * SHORTEST,
        "zScores": tree.value[:, 0].astype(np.float64),
        "zDeviations": tree.value[:, 1].astype(np.float64),
        "reaches": _reaches(model, phones),
    }


def _reaches(model: DurationModel, phones: list[str]) -> np.ndarray:
    """(nodes, phones): whether the questions about a phone's own name and features let it reach a node."""
    tree, phoneset = model.tree, model.phoneset
    of_phones = {
        f"ph_{name}": [phoneset.value(phone, name) for phone in phones] for name in phoneset.features
    }
    of_phones["name"] = phones
    reaches = np.ones((len(tree), len(phones)), bool)
    for node in np.flatnonzero(~tree.is_leaf).tolist():  # a node's children come after it
        values = of_phones.get(tree.fields[tree.column[node]].name)
        yes, no = tree.children(node)
        reaches[yes] = reaches[no] = reaches[node]
        if values is not None and tree.kind[node] != LESS:
            says_yes = np.isin(values, tree.branch_values(node))
            reaches[yes] &= says_yes
            reaches[no] &= ~says_yes
    return reaches
