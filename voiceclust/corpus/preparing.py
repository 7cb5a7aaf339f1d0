"""What precedes every build of a voice."""

from voiceclust.corpus.checking.corpus_fit import require_fitting_labels
from voiceclust.corpus.checking.speakers import speaker_faults
from voiceclust.corpus.corpus import Corpus
from voiceclust.corpus.faults import raise_all
from voiceclust.executor import Executor


def ready_for_voice(corpus: Corpus, executor: Executor) -> Corpus:
    """The corpus without its useless takes. Stops at any fault that would ruin a voice."""
    corpus.require_audio()
    corpus = corpus.without_useless_takes(executor)
    require_fitting_labels(corpus, executor)
    raise_all(speaker_faults(corpus, corpus.survey(executor).takes))
    return corpus
