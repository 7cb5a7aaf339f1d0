"""What recorded sentences cover of a language, and which sentence would add most.

A sentence has features: its phones, its pairs of phones, its first and last phone, and whether it is short or a
question. Each further example of a feature is worth less than the one before. So the sentence that adds most for its
length can be taken again and again, and every start of the resulting list is a good choice for its own length.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from voiceclust.prompts.sentences import is_question
from voiceclust.speech.phoneset import PhoneSet
from voiceclust.text.front_end import FrontEnd
from voiceclust.text.words import unreadable

PHONE, PAIR, BEGINNING, ENDING, SHORT, QUESTION = "phone", "pair", "beginning", "ending", "short", "question"
ENOUGH_EXAMPLES = 5  # `check` calls a phone rare if it has fewer.
SECONDS_A_PHONE, SECONDS_OF_SILENCE = 0.085, 0.6  # These give the length of a take at an unhurried pace.

# What all the features of a kind are worth together. A missing phone is worst, since no other unit can stand for it.
_WORTH = {PHONE: 4.0, PAIR: 1.0, BEGINNING: 0.04, ENDING: 0.04, SHORT: 0.004, QUESTION: 0.006}
_MOST_SHORT_PHONES = 12

Feature = tuple[str, ...]  # Its kind comes first, and then any phones.


class Prompt(NamedTuple):
    """A sentence to record."""

    text: str
    features: Counter[Feature]
    seconds: float  # This is an estimate.


def features_of(phones: Sequence[str], text: str) -> Counter[Feature]:
    """`phones` has no pauses."""
    features: Counter[Feature] = Counter((PHONE, phone) for phone in phones)
    features.update((PAIR, *pair) for pair in pairwise(phones))
    if phones:
        features.update([(BEGINNING, phones[0]), (ENDING, phones[-1])])
    if len(phones) <= _MOST_SHORT_PHONES:
        features[SHORT,] = 1
    if is_question(text):
        features[QUESTION,] = 1
    return features


def spoken_phones(labels: Iterable[str], phoneset: PhoneSet) -> list[str]:
    """The phones of some labels, without stress and without pauses."""
    phones = (phoneset.read(label)[0] for label in labels)
    return [phone for phone in phones if phone not in phoneset.silences]


def prompts_of(texts: Iterable[str], front_end: FrontEnd) -> list[Prompt]:
    """A prompt for each text that the front end can say in full."""
    prompts = []
    for text in texts:
        words = front_end.read(text)
        if words and not unreadable(words):
            labels = (label for word in words for label in word.pronunciations[0])
            phones = spoken_phones(labels, front_end.phoneset)
            seconds = SECONDS_OF_SILENCE + SECONDS_A_PHONE * len(phones)
            prompts.append(Prompt(text, features_of(phones, text), seconds))
    return prompts


class Coverage:
    """The features of a pool of prompts, which stands for the language, and how many of each are recorded."""

    def __init__(self, pool: Sequence[Prompt], recorded: Iterable[Counter[Feature]] = ()):
        self.pool = pool
        self.in_pool: Counter[Feature] = Counter()
        self.recorded: Counter[Feature] = Counter()
        for prompt in pool:
            self.in_pool.update(prompt.features)
        for features in recorded:
            self.recorded.update(features)
        # All phones count alike. Of the other features, a common one is needed more often than a rare one.
        shares = {one: 1 if one[0] == PHONE else count**0.75 for one, count in self.in_pool.items()}
        totals: dict[str, float] = dict.fromkeys(_WORTH, 0)
        for feature, share in shares.items():
            totals[feature[0]] += share
        self.weights = {one: _WORTH[one[0]] * share / totals[one[0]] for one, share in shares.items()}

    def best_first(self) -> Iterator[Prompt]:
        """Each time, the remaining prompt that adds most for its length. The caller adds to `recorded` in between."""
        # A term is a feature with its count in one prompt. Many prompts share each, and it is valued only once.
        terms: dict[tuple[Feature, int], int] = {}
        own = [[terms.setdefault(term, len(terms)) for term in one.features.items()] for one in self.pool]
        numbers, starts = np.fromiter(chain.from_iterable(own), np.intp), np.cumsum([0, *map(len, own)])[:-1]
        weights = np.array([self.weights[feature] for feature, _ in terms])
        counts = np.array([count for _, count in terms])
        enough = np.array([ENOUGH_EXAMPLES if feature[0] == PHONE else np.inf for feature, _ in terms])
        seconds, is_given = np.array([one.seconds for one in self.pool]), np.zeros(len(self.pool), bool)
        while not is_given.all():
            before = np.array([self.recorded.get(feature, 0) for feature, _ in terms])
            growth = np.log1p(np.minimum(before + counts, enough)) - np.log1p(np.minimum(before, enough))
            gains = np.add.reduceat((weights * growth)[numbers], starts) / seconds
            best = int(np.where(is_given, -1, gains).argmax())
            is_given[best] = True
            yield self.pool[best]

    def share(self, kind: str) -> float:
        """Of all the pool's examples of a kind, the share whose feature has been recorded."""
        counts = {feature: count for feature, count in self.in_pool.items() if feature[0] == kind}
        covered = sum(count for feature, count in counts.items() if self.recorded[feature])
        return covered / max(sum(counts.values()), 1)

    def phones(self) -> dict[str, int]:
        """How often each of the pool's phones has been recorded, fewest first."""
        counts = {feature[1]: self.recorded[feature] for feature in self.in_pool if feature[0] == PHONE}
        return dict(sorted(counts.items(), key=lambda item: (item[1], item[0])))

    def rare_phones(self) -> list[str]:
        return [phone for phone, count in self.phones().items() if count < ENOUGH_EXAMPLES]
