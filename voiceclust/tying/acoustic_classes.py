"""Phone classes for questions, from the recordings alone.

One hierarchy cannot hold classes that cut across each other, as place and manner do. So phones are clustered
several ways: by their own sound, and by what they do to the phones on either side.
"""

import numpy as np

from voiceclust.corpus.learned_classes import learn_classes
from voiceclust.corpus.reading import Corpus
from voiceclust.executor import Executor
from voiceclust.hmm.observations import PITCH
from voiceclust.hmm.state_alignment import gather
from voiceclust.trees.pruning.merging import sum_by
from voiceclust.tying.recordings import recordings_of

Classes = dict[str, frozenset[str]]

_CEPSTRA = 16
_DOUBT = 5  # examples' worth of belief that a phone does nothing to its neighbours
_AXES, _CUTS = 4, (0.2, 0.4, 0.6, 0.8)


def acoustic_classes(corpus: Corpus, executor: Executor) -> tuple[Classes, Classes]:
    """Classes by the phones' own sound, and finer ones by their edges and their effects on neighbours."""
    recordings = recordings_of(corpus)
    statistics = gather(recordings, None, executor, label="phone classes").statistics
    pairs = list(zip(corpus.utterances, recordings, strict=True))
    names, code = np.unique(
        [one.phones.labels[n] for one, kept in pairs for n in kept.places], return_inverse=True
    )
    follows = np.flatnonzero(np.concatenate([np.diff(kept.places, prepend=-2) == 1 for _, kept in pairs]))

    def by_phone(phones: np.ndarray, rows: np.ndarray, doubt: float = 0) -> np.ndarray:
        return sum_by(phones, rows, len(names)) / (np.bincount(phones, minlength=len(names))[:, None] + doubt)

    # For each fifth of each phone: cepstra, voicing and log length, in units of their spread within a phone.
    lengths = statistics[..., :1]
    voicing = statistics[..., PITCH.start + 1, None]
    sound = np.dstack([statistics[..., 1 : 1 + _CEPSTRA] / lengths, voicing / lengths, np.log(lengths)])
    means = by_phone(code, sound.reshape(len(code), -1)).reshape(len(names), *sound.shape[1:])
    residual = sound - means[code]
    scale = np.maximum(residual.std(axis=(0, 1)), 0.3 * sound.std(axis=(0, 1)) + 1e-6)
    means, residual = means / scale, residual / scale
    views = {
        "Sound": means[:, 1:-1].mean(axis=1),
        "Start": means[:, 0],
        "End": means[:, -1],
        "Onward": by_phone(code[follows - 1], residual[follows, :2].mean(axis=1), _DOUBT),
        "Backward": by_phone(code[follows], residual[follows - 1, -2:].mean(axis=1), _DOUBT),
    }
    classes = [_classes(view, names, points) for view, points in views.items()]
    return classes[0], {name: members for found in classes[1:] for name, members in found.items()}


def _classes(view: str, names: np.ndarray, points: np.ndarray) -> Classes:
    """The nodes of a hierarchy, and the ends of the axes along which the phones differ most."""
    found = learn_classes(names.tolist(), points, most=len(names))
    centred = points - points.mean(axis=0)
    for axis in np.linalg.svd(centred, full_matrices=False)[2][:_AXES]:
        along = centred @ (axis * np.sign(axis[np.abs(axis).argmax()]))
        found += [tuple(names[along <= limit].tolist()) for limit in np.quantile(along, _CUTS)]
    return {f"{view}{number}": frozenset(members) for number, members in enumerate(found, 1)}
