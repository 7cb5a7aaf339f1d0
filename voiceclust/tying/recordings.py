"""The phones of each of a corpus's recordings that are fit to train on."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from voiceclust.corpus.corpus import Corpus
from voiceclust.errors import VoiceclustError
from voiceclust.hmm.observations import seeded_sample
from voiceclust.signal.takes import Take
from voiceclust.speech.utterance import Utterance

_SAMPLE_PHONES, _SAMPLE_EXAMPLES = 8000, 20  # in all, and of each phone


@dataclass(frozen=True, eq=False)
class Recording:
    """Each array has an entry for each usable phone of one utterance."""

    take: Take
    phones: np.ndarray  # names
    starts: np.ndarray
    ends: np.ndarray
    is_speech: np.ndarray
    places: np.ndarray  # among all the utterance's phones
    utterance: int  # its place in the corpus

    def __len__(self) -> int:
        return len(self.places)


def recordings_of(corpus: Corpus, takes: Sequence[Take]) -> list[Recording]:
    """Those with a usable phone. `takes` has one for each utterance."""
    seconds = [length for length, _ in corpus.require_audio()]

    def recording(number: int, utterance: Utterance) -> Recording:
        tier = utterance.phones
        places = np.flatnonzero(utterance.usable & (tier.starts < seconds[number]) & (tier.ends > 0))
        phones = np.array(tier.labels, str)[places]
        is_speech = ~np.isin(phones, corpus.phoneset.silences)
        return Recording(
            takes[number], phones, tier.starts[places], tier.ends[places], is_speech, places, number
        )

    recordings = [recording(number, utterance) for number, utterance in enumerate(corpus.utterances)]
    if not any(one.is_speech.any() for one in recordings):
        raise VoiceclustError("has no aligned phone to train on", corpus.folder)
    return [one for one in recordings if len(one)]


def fair_sample(recordings: Sequence[Recording]) -> list[int]:
    """The places of enough recordings for a model with few parameters, with examples of every phone."""
    return sorted(
        seeded_sample([one.phones.tolist() for one in recordings], _SAMPLE_EXAMPLES, _SAMPLE_PHONES)
    )
