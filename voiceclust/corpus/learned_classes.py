"""Phone classes learned from the audio, for symbols that no phone set describes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress, pairwise
from typing import NamedTuple

import numpy as np

from voiceclust.corpus.corpus import Corpus
from voiceclust.executor import Executor, batches
from voiceclust.hmm.observations import seeded_sample
from voiceclust.signal.acoustics import LOG_F0, POWER, frame_spans
from voiceclust.signal.clips import Clip
from voiceclust.speech.phoneset import UNALIGNED, PhoneSet
from voiceclust.speech.phoneset.choice import LEARNED
from voiceclust.speech.utterance import Utterance, UtteranceBuilder

MOST_CLASSES = 16
_ENOUGH = 60  # Recordings are measured until each phone has so many examples.
_CEPSTRA = 12
_POWER, _VOICING = _CEPSTRA, _CEPSTRA + 1
_CHANNELS = _CEPSTRA + 3
_CLIPS_A_TASK = 32
_FEW_UNDESCRIBED = 0.2  # up to this share of the phones, the given features are worth more than new ones


class _Intervals(NamedTuple):
    clip: Clip
    starts: np.ndarray  # (phones,) seconds
    ends: np.ndarray


@dataclass(frozen=True, eq=False)
class PhoneExamples:
    """Spoken phones and pauses. The channels are cepstra, power, voicing and log duration."""

    phones: list[str]  # Each example has its phone's name here.
    sound: np.ndarray  # (examples, 3, channels): means over the first quarter, middle half and last quarter
    follows: np.ndarray  # (examples,) whether it was spoken right after the example before it


@dataclass(frozen=True, eq=False)
class PhoneStatistics:
    """`means` has a row for each phone: cepstra, power, voicing and log duration."""

    phones: list[str]
    means: np.ndarray  # (phones, columns)
    spread: np.ndarray  # It has each column's deviation within a phone.

    @property
    def points(self) -> np.ndarray:
        """Power and voicing are one column each against twelve of spectrum, so they count double."""
        weights = np.ones(len(self.spread))
        weights[[_POWER, _VOICING]] = 2
        return self.means * weights / np.maximum(self.spread, 1e-3)


def learn_classes(
    phones: Sequence[str], points: np.ndarray, *, most: int = MOST_CLASSES
) -> list[tuple[str, ...]]:
    """Nested classes of two or more phones, broadest first, by Ward's clustering of a point for each.

    >>> learn_classes(["a", "e", "s", "z", "f"], np.array([[0.0], [1], [10], [11], [14]]))
    [('a', 'e'), ('s', 'z')]
    """
    from scipy.cluster.hierarchy import linkage

    if len(phones) < 3:
        return []
    members = [(phone,) for phone in phones]
    merges = linkage(points, "ward")[:, :2].astype(int).tolist()
    for left, right in merges:
        members.append(members[left] + members[right])
    # The second half of the first split would ask the same question as its first half.
    nodes = [min(merges[-1], key=lambda node: len(members[node]))]
    nodes += [node for pair in reversed(merges[:-1]) for node in pair]
    return [tuple(sorted(members[node])) for node in nodes if len(members[node]) > 1][:most]


def with_learned_classes(
    corpus: Corpus, *, executor: Executor | None = None, everything: bool = False
) -> Corpus:
    """The corpus with features for every phone.

    A few undescribed phones take the features of the described one that sounds most like them. With many,
    or with `everything`, all features are learned: `vc`, and `class1`, `class2` and so on, each + or -.
    Without recordings nothing can be learned, and the corpus is returned as it is.
    """
    given = corpus.phoneset
    phones = {phone for one in corpus.utterances for phone in one.phones.labels}
    phones -= {*given.silences, UNALIGNED}
    undescribed = phones - given.phones.keys()
    if everything:
        corpus.require_audio()
    elif not undescribed:
        return corpus
    heard = [one for one in corpus.utterances if one.timed and one.name in corpus.audio]
    if not heard:
        return corpus
    statistics = phone_statistics(corpus.with_utterances(heard), phones, executor=executor or Executor())
    if statistics is None:
        return corpus
    is_mostly_given = len(undescribed) <= _FEW_UNDESCRIBED * len(phones)
    if is_mostly_given and not everything and set(statistics.phones) - undescribed:
        phoneset = _with_borrowed_features(given, statistics)
    else:
        phoneset = _learned_phoneset(given, statistics, _vowels(corpus.utterances, statistics))
    return corpus.with_utterances(map(UtteranceBuilder(phoneset).again, corpus.utterances), phoneset)


def phone_examples(
    corpus: Corpus, executor: Executor, *, enough: int = _ENOUGH, wanted: set[str] | None = None
) -> PhoneExamples:
    """Every usable phone of a sample of the recordings, in which each of `wanted` (or all) occurs `enough` times."""
    clips = corpus.survey(executor).clips
    needed = []
    for one, clip in zip(corpus.utterances, clips, strict=True):
        usable = [] if clip.useless else compress(one.phones.labels, one.usable)
        needed.append([phone for phone in usable if wanted is None or phone in wanted])
    chosen, phones, follows = [], [], [np.zeros(0, bool)]
    for number in seeded_sample(needed, enough):
        tier, places = corpus.utterances[number].phones, np.flatnonzero(corpus.utterances[number].usable)
        phones += [tier.labels[place] for place in places]
        follows.append(np.diff(places, prepend=-2) == 1)
        chosen.append(_Intervals(clips[number], tier.starts[places], tier.ends[places]))
    sounds = executor.map(_measure, batches(chosen, _CLIPS_A_TASK), label="phone classes")
    sound = np.concatenate([np.zeros((0, 3, _CHANNELS)), *sounds])
    return PhoneExamples(phones, sound, np.concatenate(follows))


def phone_statistics(corpus: Corpus, phones: set[str], *, executor: Executor) -> PhoneStatistics | None:
    """The statistics of those of `phones` that have a usable example; None if none has."""
    examples = phone_examples(corpus, executor, wanted=phones)
    if not examples.phones:
        return None
    # The middle half is what its neighbours colour least.
    rows = examples.sound[[phone in phones for phone in examples.phones], 1]
    names, codes = np.unique([phone for phone in examples.phones if phone in phones], return_inverse=True)
    sums = np.zeros((len(names), rows.shape[1]))
    np.add.at(sums, codes, rows)
    means = sums / np.bincount(codes)[:, None]
    # With one example of each phone there is no spread within phones to measure.
    spread = np.maximum((rows - means[codes]).std(axis=0), 0.3 * rows.std(axis=0))
    return PhoneStatistics(names.tolist(), means, spread)


def _measure(recordings: Sequence[_Intervals]) -> np.ndarray:
    """(intervals, 3, channels), as `PhoneExamples.sound`."""
    sounds = []
    for clip, starts, ends in recordings:
        frames = clip.frames()
        channels = np.column_stack([frames[:, 1 : _CEPSTRA + 1], frames[:, POWER], frames[:, LOG_F0] > 0])
        # The sum over any span is the difference of two of these running sums.
        sums = np.vstack([np.zeros(channels.shape[1]), channels.cumsum(axis=0, dtype=float)])
        quarter = (ends - starts) / 4
        parts = []
        for begins, stops in pairwise([starts, starts + quarter, ends - quarter, ends]):
            first, last = frame_spans(begins, stops, len(frames))
            means = (sums[last] - sums[first]) / (last - first)[:, None]
            parts.append(np.column_stack([means, np.log(ends - starts)]))
        sounds.append(np.stack(parts, axis=1))
    return np.concatenate(sounds)


def _vowels(utterances: Sequence[Utterance], statistics: PhoneStatistics) -> set[str]:
    """Vowels are loud and voiced, but so are glides and nasals; their neighbours tell them apart.

    Vowels and consonants alternate, so the table of neighbours has an eigenvector whose sign divides them.
    """
    code = {phone: number for number, phone in enumerate(statistics.phones)}
    size = len(code)
    codes = np.array([code.get(name, size) for one in utterances for name in (*one.phones.labels, UNALIGNED)])
    # pairs[a, b] counts b after a. The last code stands for pauses and for the ends of utterances.
    pairs = np.bincount(codes[:-1] * (size + 1) + codes[1:], minlength=(size + 1) ** 2).reshape(size + 1, -1)
    beside = (pairs + pairs.T)[:size, :size] * (1 - np.eye(size))
    weight = np.sqrt(beside.sum(axis=1) + 1)
    side = np.linalg.eigh(beside / np.outer(weight, weight))[1][:, 0]
    sonority = statistics.points[:, [_POWER, _VOICING]].sum(axis=1)
    # An eigenvector's sign is arbitrary: make the louder and more voiced side the positive one.
    side *= np.sign(side @ (weight * (sonority - np.average(sonority, weights=weight**2))))
    is_voiced = statistics.means[:, _VOICING] >= 0.4 * statistics.means[:, _VOICING].max()
    return {phone for phone, is_vowel in zip(code, (side > 0) & is_voiced, strict=True) if is_vowel}


def _learned_phoneset(given: PhoneSet, statistics: PhoneStatistics, vowels: set[str]) -> PhoneSet:
    classes = [vowels, *map(set, learn_classes(statistics.phones, statistics.points))]
    features = ("vc", *(f"class{number}" for number in range(1, len(classes))))
    rows = {
        phone: tuple("+" if phone in members else "-" for members in classes)
        for phone in (*statistics.phones, *given.silences)
    }
    # The name says how Festival spells ARPAbet's phones, whatever their features.
    name = given.name if given.name == "arpabet" else LEARNED
    return replace(given, name=name, features=features, phones=rows, in_festival=False)


def _with_borrowed_features(given: PhoneSet, statistics: PhoneStatistics) -> PhoneSet:
    points = dict(zip(statistics.phones, statistics.points, strict=True))
    described = [phone for phone in points if phone in given.phones]

    def nearest(point: np.ndarray) -> str:
        return min(described, key=lambda other: float(np.linalg.norm(points[other] - point)))

    borrowed = {phone: given.phones[nearest(points[phone])] for phone in points if phone not in given.phones}
    return replace(given, phones={**given.phones, **borrowed}, in_festival=given.in_festival and not borrowed)
