"""The phones of each of a corpus's recordings that are fit to train on."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from voiceclust.corpus.corpus import Corpus
from voiceclust.errors import VoiceclustError
from voiceclust.hmm.observations import seeded_sample
from voiceclust.signal.takes import Take
from voiceclust.speech.utterance import Utterance

_SAMPLE_PHONES, _SAMPLE_EXAMPLES = 8000, 20  # A sample has so many phones in all, and so many of each.


@dataclass(frozen=True, eq=False)
class Recording:
    """Each array has an entry for each usable phone of one utterance."""

    take: Take
    phones: np.ndarray
    starts: np.ndarray
    ends: np.ndarray
    is_speech: np.ndarray
    indices: np.ndarray  # These count among all the utterance's phones.
    utterance: int  # This is its index in the corpus.

    def __len__(self) -> int:
        return len(self.indices)


def recordings_of(corpus: Corpus, takes: Sequence[Take]) -> list[Recording]:
    """The recordings that have a usable phone. `takes` has one for each utterance."""
    seconds = [length for length, _ in corpus.require_audio()]

    def recording(number: int, utterance: Utterance) -> Recording:
        tier = utterance.phones
        indices = np.flatnonzero(utterance.usable & (tier.starts < seconds[number]) & (tier.ends > 0))
        phones = np.array(tier.labels, str)[indices]
        is_speech = ~np.isin(phones, corpus.phoneset.silences)
        return Recording(
            takes[number], phones, tier.starts[indices], tier.ends[indices], is_speech, indices, number
        )

    recordings = [recording(number, utterance) for number, utterance in enumerate(corpus.utterances)]
    if not any(one.is_speech.any() for one in recordings):
        raise VoiceclustError("has no aligned phone to train on", corpus.folder)
    return [one for one in recordings if len(one)]


def fair_sample(recordings: Sequence[Recording]) -> list[int]:
    """The indices of enough recordings for a model with few parameters, with examples of every phone."""
    phones = [one.phones.tolist() for one in recordings]
    return sorted(seeded_sample(phones, _SAMPLE_EXAMPLES, _SAMPLE_PHONES))
