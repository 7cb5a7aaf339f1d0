"""How many of the pairs of neighbouring phones a corpus has."""

from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

from voiceclust.corpus.corpus import Corpus
from voiceclust.speech.phoneset import UNALIGNED

_MOST_PHONES = 500  # the pairs grow with the square of this


@dataclass(frozen=True)
class Diphones:
    """Pairs of neighbouring phones. `missing` has the absent ones, those of the commonest phones first."""

    seen: int
    possible: int
    seen_once: int
    coverage: float  # the share of a new sentence's pairs that the corpus should have, by Good and Turing
    missing: list[tuple[str, str]]


def count_diphones(corpus: Corpus, phones: Counter[str]) -> Diphones:
    """`phones` has the number of each phone's usable examples."""
    pairs: Counter[tuple[str, str]] = Counter()
    for one in corpus.utterances:
        pairs.update(pairwise(one.phones.labels))
    silences = corpus.phoneset.silences
    common = [phone for phone, _ in phones.most_common(_MOST_PHONES) if phone != UNALIGNED]
    possible = [
        (one, other) for one in common for other in common if not (one in silences and other in silences)
    ]
    counts = [pairs[pair] for pair in possible if pair in pairs]
    missing = [pair for pair in possible if pair not in pairs]
    missing.sort(key=lambda pair: -phones[pair[0]] * phones[pair[1]])
    coverage = 1 - counts.count(1) / sum(counts) if counts else 0.0
    return Diphones(len(counts), len(possible), counts.count(1), round(coverage, 4), missing)
