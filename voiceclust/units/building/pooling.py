"""Training the model that is pooled over all phones."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from voiceclust.signal.embedding import PARTS, PITCH_COLUMNS
from voiceclust.speech.context import IN_SYLLABLE, IN_WORD, NEIGHBOURS
from voiceclust.speech.sentence_kinds import sentence_kinds
from voiceclust.trees.table import Column, Field, Table
from voiceclust.units.building.cut_corpus import CutCorpus
from voiceclust.units.building.store import Store
from voiceclust.units.pooled_model import (
    KIND_FIELD,
    PREFIX,
    STEPS,
    Regression,
    ValueCoder,
    likenesses,
    value_counts,
    with_kinds,
)
from voiceclust.units.voice import pause_types

_MOST_EXAMPLES = 12_000  # The trees learn from the whole of a larger corpus, and this model from a sample.
_FEWEST_EXAMPLES = 200
_COUNT_THRESHOLDS = (0, 1, 2, 4, 7, 12)  # These suit the standard numeric features, which are all counts.
_PHONE_AXES = 12  # A phone's mean sound is compared along so many axes.
_JITTER = 0.01  # This keeps the equations solvable where two landmarks are the same.


class Kernel(NamedTuple):
    """The squared distance between two contexts is the sum of the weights of the features in which they differ.

    The weights were fitted by gradient descent on leave-one-out errors, on an English and a Russian corpus.
    """

    weights: dict[
        str, float
    ]  # "ph" is shared by a phone's distinctive features, and "sound" is for its mean frame.
    other: float  # For a standard feature that is not listed.
    own: float  # For each of the user's own features, such as tone.
    dimensions: int
    landmarks: int
    penalty: float


_STRESS, _BREAK = IN_SYLLABLE + "stress", IN_SYLLABLE + "syl_break"
SOUND = Kernel(
    {
        "ph": 0.45, "name": 0.25, "sound": 0.8,
        "p.ph": 0.24, "p.name": 0.06, "p.sound": 0.22, "pp.name": 0.02, "pp.sound": 0.02,
        "n.ph": 0.24, "n.name": 0.06, "n.sound": 0.22, "nn.name": 0.02, "nn.sound": 0.02,
        "seg_onsetcoda": 0.04, "p.seg_onsetcoda": 0.05, "n.seg_onsetcoda": 0.03, "syl_initial": 0.03,
        _STRESS: 0.05, "p." + _STRESS: 0.025, "n." + _STRESS: 0.025, "p." + _BREAK: 0.015,
    },
    other=0.007, own=0.1, dimensions=160, landmarks=1500, penalty=0.38,
)  # fmt: skip
PITCH = Kernel(
    {
        KIND_FIELD.name: 0.8, IN_WORD + "R:Token.parent.punc": 0.5, "ph": 0.04, "name": 0.05, "sound": 0.02,
        _STRESS: 0.14, "p." + _STRESS: 0.04, "n." + _STRESS: 0.05, _BREAK: 0.05, "p." + _BREAK: 0.05,
        IN_SYLLABLE + "pos_in_word": 0.1, IN_SYLLABLE + "syl_in": 0.12, IN_SYLLABLE + "syl_out": 0.26,
        IN_SYLLABLE + "ssyl_in": 0.07, IN_SYLLABLE + "ssyl_out": 0.3, IN_SYLLABLE + "sub_phrases": 0.2,
        IN_WORD + "pos_in_phrase": 0.15, IN_WORD + "words_out": 0.2, IN_WORD + "pos": 0.1,
    },
    other=0.01, own=0.4, dimensions=64, landmarks=400, penalty=1.0,
)  # fmt: skip


class Examples(NamedTuple):
    """A sample of a corpus's phones, in random order."""

    features: Table
    own_features: Collection[str]
    residuals: np.ndarray  # (examples, width): each one's embedding, less the mean of its phone.
    phone_means: dict[str, np.ndarray]  # (width,) for every phone, pauses too.
    facts: dict[str, np.ndarray]  # The model's arrays that need no training.

    @classmethod
    def of(cls, cut: CutCorpus, store: Store) -> "Examples | None":
        """None if the corpus is too small to learn from."""
        corpus, inventory = cut.corpus, cut.inventory
        speech = np.flatnonzero(~pause_types(inventory.types, corpus.phoneset)[inventory.type])
        if len(speech) < _FEWEST_EXAMPLES:
            return None
        language = None if corpus.front_end is None else corpus.front_end.reader.language
        by_utterance = [sentence_kinds(one, language) for one in corpus.utterances]
        kinds = np.concatenate(by_utterance)[inventory.segment]
        order = np.random.default_rng(0).permutation(speech)
        # Questions are rare, so they all stay in the sample, as long as they fill no more than a quarter of it.
        is_question = kinds[order] > 0
        is_needed = is_question & (is_question.cumsum() <= _MOST_EXAMPLES // 4)
        chosen = order[np.sort(np.argsort(~is_needed, kind="stable")[:_MOST_EXAMPLES])]
        chosen = np.random.default_rng(0).permutation(chosen)

        place = np.full(len(inventory), -1)
        place[chosen] = np.arange(len(chosen))
        means, residuals = [], np.empty((len(chosen), store.of_type(0).embedding.shape[1]), np.float32)
        for type_, units in enumerate(inventory.by_type()):
            embedding, places = store.of_type(type_).embedding, place[units]
            means.append(embedding.mean(axis=0))
            residuals[places[places >= 0]] = embedding[places >= 0] - means[-1]
        facts = {
            "mean": np.array(means)[inventory.type[chosen]].mean(axis=0),
            "seconds": np.array([(inventory.end - inventory.start)[speech].sum()]),
            "sentences": np.array(
                [sum(kind in one for one in by_utterance) for kind in KIND_FIELD.codes.values()]
            ),
        }
        return cls(
            with_kinds(cut.table.take(chosen), kinds[chosen]),
            {name for utterance in corpus.utterances for name in utterance.own},
            residuals,
            {type_.phone: mean for type_, mean in zip(inventory.types, means, strict=True)},
            facts,
        )


def pooled_arrays(examples: Examples) -> dict[str, np.ndarray]:
    """Train the model, and give its arrays as a voice saves them."""
    features = examples.features
    numeric = [column for column in features.columns if column.field.values is None]
    thresholds = np.array([_thresholds(column, examples.own_features) for column in numeric]).reshape(
        -1, STEPS
    )
    marks = ValueCoder(features.fields, thresholds).marked(features)
    shares = marks.mean(axis=0)
    covariance = marks.T @ marks / len(marks) - np.outer(shares, shares)
    arrays = {"thresholds": thresholds, **examples.facts}
    for name, kernel, columns in (("sound", SOUND, slice(None)), ("pitch", PITCH, PITCH_COLUMNS)):
        vectors = _value_vectors(examples, kernel, shares)
        # Only the widest axes of the contexts are kept, which makes training and speaking several times faster.
        axes = np.linalg.eigh(vectors.T @ covariance @ vectors)[1][:, : -kernel.dimensions - 1 : -1]
        regression = _fitted(
            kernel, (vectors @ axes).astype(np.float16), marks, examples.residuals[:, columns]
        )
        arrays |= {f"{name}.{part}": array for part, array in regression._asdict().items()}
    return {PREFIX + name: array for name, array in arrays.items()}


def _fitted(kernel: Kernel, vectors: np.ndarray, marks: np.ndarray, targets: np.ndarray) -> Regression:
    """Kernel ridge regression in Nyström's form, where only the landmarks get weights."""
    points = marks @ vectors.astype(np.float32)
    saved = points[: min(kernel.landmarks, len(points) // 2)].astype(np.float16)
    landmarks = saved.astype(np.float32)
    design = likenesses(points, landmarks, np.einsum("ij,ij->i", landmarks, landmarks))
    products = (design.T @ design + kernel.penalty * design[: len(landmarks)]).astype(np.float64)
    products[np.diag_indices(len(products))] += _JITTER
    return Regression(vectors, saved, np.linalg.solve(products, design.T @ targets).astype(np.float16))


def _thresholds(column: Column, own_features: Collection[str]) -> np.ndarray:
    known = column.data[column.known]
    if column.field.name.rpartition(".")[2] not in own_features or not len(known):
        return np.array(_COUNT_THRESHOLDS, float)
    # Two digits tell the values apart, and give away no cell of a private table.
    return np.array(
        [float(f"{one:.2g}") for one in np.quantile(known, np.arange(1, STEPS + 1) / (STEPS + 1))]
    )


def _value_vectors(examples: Examples, kernel: Kernel, shares: np.ndarray) -> np.ndarray:
    """(values, axes): vectors whose sums are as far apart as the kernel says. Each feature has axes of its own.

    They are centred, so an unknown value, whose vector is 0, stands for the mean of those that were seen.
    """
    fields = examples.features.fields
    blocks = [_field_vectors(field, examples, kernel) for field in fields]
    vectors = np.zeros((len(shares), sum(block.shape[1] for block in blocks)), np.float32)
    row = column = 0
    for block, count in zip(blocks, value_counts(fields), strict=True):
        own = shares[row : row + count]
        vectors[row : row + count, column : column + block.shape[1]] = block - own @ block / max(
            own.sum(), 1e-9
        )
        row, column = row + count, column + block.shape[1]
    return vectors


def _field_vectors(field: Field, examples: Examples, kernel: Kernel) -> np.ndarray:
    """(values, axes), for one feature."""
    path, _, name = field.name.rpartition(".")
    place = f"{path}." if path else ""
    if name in examples.own_features:
        weight = kernel.own / (4 if path else 1)
    elif name.startswith("ph_"):
        sharing = sum(one.name.startswith(place + "ph_") for one in examples.features.fields)
        weight = kernel.weights.get(place + "ph", kernel.other) / sharing
    else:
        weight = kernel.weights.get(field.name, kernel.other)
    if field.values is None:  # Numbers that are three steps apart differ as much as two names do.
        return np.tri(STEPS + 1, STEPS, -1) * np.sqrt(weight / 3)
    vectors = np.eye(len(field.values)) * np.sqrt(weight / 2)
    if name == "name" and place in ("", *NEIGHBOURS):
        sounds = _phone_sounds(field.values, examples.phone_means)
        vectors = np.column_stack(
            [vectors, sounds * np.sqrt(kernel.weights.get(place + "sound", kernel.other))]
        )
    return vectors


def _phone_sounds(phones: tuple[str, ...], means: dict[str, np.ndarray]) -> np.ndarray:
    """(phones, axes): their mean frames, scaled so that two phones are 1 apart on average.

    These tell which phones are alike even where nothing else does, as when the phones are letters.
    """
    frames = np.array([mean[:-1].reshape(PARTS, -1).mean(axis=0)[:-1] for mean in means.values()])
    frames -= frames.mean(axis=0)
    frames = frames @ np.linalg.svd(frames, full_matrices=False)[2][:_PHONE_AXES].T
    frames /= max(np.sqrt(2 * (frames**2).sum(axis=1).mean()), 1e-9)
    of_phone = dict(zip(means, frames, strict=True))
    return np.array([of_phone.get(phone, 0 * frames[0]) for phone in phones])
