"""Phone classes for questions, from the recordings alone.

One hierarchy cannot hold classes that cut across each other, as place and manner do. So phones are clustered
several ways: by their own sound, and by what they do to the phones on either side.
"""

import numpy as np

from voiceclust.corpus.corpus import Corpus
from voiceclust.corpus.learned_classes import learn_classes, phone_examples
from voiceclust.errors import VoiceclustError
from voiceclust.executor import Executor
from voiceclust.trees.arrays import sum_by

Classes = dict[str, frozenset[str]]

_START, _MIDDLE, _END = range(3)
# Each phone needs many examples, because its effect on a neighbour is small beside the neighbour's own variation.
_EXAMPLES = 200
_PRIOR_COUNT = 5  # Effects are shrunk as if so many more examples had shown no effect.
# The spread within a phone counts as at least this share of the spread among all examples.
_LEAST_SPREAD = 0.3
_AXES, _CUTS = 4, (0.2, 0.4, 0.6, 0.8)


def acoustic_classes(corpus: Corpus, executor: Executor) -> tuple[Classes, Classes]:
    """Learn classes by the phones' own sound, and finer ones by their edges and their effects on neighbours."""
    corpus.require_audio()
    examples = phone_examples(corpus, executor, enough=_EXAMPLES)
    if not examples.phones:
        raise VoiceclustError("has no aligned phone to learn classes from", corpus.folder)
    names, code = np.unique(examples.phones, return_inverse=True)
    sound, followers = examples.sound, np.flatnonzero(examples.follows)

    def by_phone(phones: np.ndarray, rows: np.ndarray, prior: float = 0) -> np.ndarray:
        return sum_by(phones, rows, len(names)) / (np.bincount(phones, minlength=len(names))[:, None] + prior)

    # Each channel is measured in units of its spread within a phone.
    means = by_phone(code, sound.reshape(len(code), -1)).reshape(len(names), *sound.shape[1:])
    residual = sound - means[code]
    scale = np.maximum(residual.std(axis=(0, 1)), _LEAST_SPREAD * sound.std(axis=(0, 1)) + 1e-6)
    means, residual = means / scale, residual / scale
    finer_views = {
        "Start": means[:, _START],
        "End": means[:, _END],
        "Onward": by_phone(code[followers - 1], residual[followers, _START], _PRIOR_COUNT),
        "Backward": by_phone(code[followers], residual[followers - 1, _END], _PRIOR_COUNT),
    }
    finer: Classes = {}
    for view, points in finer_views.items():
        finer |= _classes(view, names, points)
    return _classes("Sound", names, means[:, _MIDDLE]), finer


def _classes(view: str, names: np.ndarray, points: np.ndarray) -> Classes:
    """The nodes of a hierarchy, and the ends of the axes along which the phones differ most."""
    found = learn_classes(names.tolist(), points, most=len(names))
    centred = points - points.mean(axis=0)
    for axis in np.linalg.svd(centred, full_matrices=False)[2][:_AXES]:
        along = centred @ (axis * np.sign(axis[np.abs(axis).argmax()]))  # An axis's sign is arbitrary.
        found += [tuple(names[along <= limit].tolist()) for limit in np.quantile(along, _CUTS)]
    return {f"{view}{number}": frozenset(members) for number, members in enumerate(found, 1)}
