"""The phones of each of a corpus's recordings that are fit to train on."""

import numpy as np

from voiceclust.corpus.reading import Corpus
from voiceclust.errors import VoiceclustError
from voiceclust.hmm.state_alignment import Recording


def recordings_of(corpus: Corpus) -> list[Recording]:
    recordings = []
    for one, (seconds, _) in zip(corpus.utterances, corpus.require_audio(), strict=True):
        phones = one.phones
        is_speech = np.array([phone not in corpus.phoneset.silences for phone in phones.labels], bool)
        places = np.flatnonzero(one.usable & (phones.starts < seconds) & (phones.ends > 0))
        recordings.append(
            Recording(
                corpus.audio[one.name], phones.starts[places], phones.ends[places], is_speech[places], places
            )
        )
    if not any(recording.is_speech.any() for recording in recordings):
        raise VoiceclustError("has no aligned phone to train on", corpus.folder)
    return recordings
