"""From recordings and phone labels to a voice for hts_engine."""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from voiceclust.corpus.reading import Corpus, as_corpus
from voiceclust.errors import VoiceclustError
from voiceclust.executor import Executor
from voiceclust.formats.files import StrPath, check_writable
from voiceclust.formats.htk.htk_text import quote
from voiceclust.formats.htk.hts_questions import Question, answer_questions, read_questions, unmatched_report
from voiceclust.formats.htsvoice import HtsVoice, write_htsvoice
from voiceclust.hmm.observations import PITCH, SPECTRUM
from voiceclust.hmm.state_alignment import Recording, gather
from voiceclust.tying.clustering import CrossValidated, Mdl, Stopping, require_at_least
from voiceclust.tying.label_questions import centre_phone
from voiceclust.tying.labels import full_context_labels, has_own_contexts
from voiceclust.tying.model import TiedHmms, monophone_scorer, tie_hmms
from voiceclust.tying.questions import ClassSource, questions_for, spellings_of
from voiceclust.tying.recordings import recordings_of

DEFAULT_STOPPING = CrossValidated()
_MONOPHONE_PASSES = 3


@dataclass(frozen=True)
class Likelihood:
    """Log likelihoods per frame."""

    spectrum: float
    log_f0: float
    frames: int

    @property
    def total(self) -> float:
        return self.spectrum + self.log_f0


@dataclass(frozen=True, eq=False)
class TrainedVoice:
    """`voice` is what the .htsvoice holds. The trees of `hmms` also have occupancies and gains."""

    voice: HtsVoice
    hmms: TiedHmms
    questions: Sequence[Question]

    def likelihood(
        self,
        corpus: Corpus | StrPath,
        *,
        only: StrPath | Iterable[str] | None = None,
        executor: Executor | None = None,
    ) -> Likelihood:
        """Of some recordings, such as held-out ones, with the voice's own alignment within each phone."""
        corpus = as_corpus(corpus, only, executor)
        recordings = recordings_of(corpus)
        labels = _usable(full_context_labels(corpus), recordings)
        scorer = self.hmms.scorer(answer_questions(self.questions, labels))
        gathered = gather(recordings, scorer, executor or Executor(), label="scoring")
        terms = np.einsum("psi,psi->i", gathered.statistics, scorer(slice(None)), dtype=np.float64)
        frames = int(gathered.durations.sum(dtype=np.float64))
        return Likelihood(float(terms[SPECTRUM].sum() / frames), float(terms[PITCH].sum() / frames), frames)

    def summary(self) -> str:
        counts = {name: sum(map(len, model.pdfs)) for name, model in self.voice.models().items()}
        return "tied states: {MCP:,} of spectrum, {LF0:,} of log F0, {DURATION:,} of duration".format(
            **counts
        )


def tie(
    corpus: Corpus | StrPath,
    output: StrPath | None = None,
    *,
    questions: StrPath | Sequence[Question] | None = None,
    classes: ClassSource = "auto",
    stopping: Stopping = DEFAULT_STOPPING,
    min_occupancy: float | None = None,
    only: StrPath | Iterable[str] | None = None,
    executor: Executor | None = None,
    warn: Callable[[str], object] = lambda message: None,
) -> TrainedVoice:
    """Train a voice, and write it to `output` if there is one.

    Full-context labels are the corpus's own if it has them. `questions` may be a file in either dialect.
    Otherwise both are made from the corpus. A tied state gets at least `min_occupancy` frames: by default 10,
    or under cross-validation up to 50, as the corpus allows.
    """
    if output is not None:
        check_writable(output)
    require_at_least(0, min_occupancy or 0, "the least occupancy")
    executor = executor or Executor()
    corpus = as_corpus(corpus, only, executor)
    recordings, contexts = recordings_of(corpus), full_context_labels(corpus)
    every_label = list(chain(*contexts))
    settings = _settings(corpus, every_label)
    if questions is None:
        asked = questions_for(corpus, every_label, classes, executor)
    else:
        asked = (
            read_questions(questions, every_label)
            if isinstance(questions, str | os.PathLike)
            else list(questions)
        )
        _check_fit(asked, every_label, warn)
    answers = answer_questions(asked, _usable(contexts, recordings))
    names = _usable([one.phones.labels for one in corpus.utterances], recordings)
    phones = np.unique(names, return_inverse=True)[1]
    utterances = np.repeat(np.arange(len(recordings)), [len(recording.places) for recording in recordings])

    gathered = gather(recordings, None, executor, label="analysis")
    if min_occupancy is None:
        # Deep trees with larger leaves proved as likely on held-out speech, in half the time.
        roomy = float(np.clip(gathered.durations.sum(axis=0).min() / 200, 10, 50))
        min_occupancy = roomy if isinstance(stopping, CrossValidated) else 10
    for _ in range(_MONOPHONE_PASSES):
        scorer = monophone_scorer(gathered, phones)
        del gathered  # one set of statistics at a time
        gathered = gather(recordings, scorer, executor, label="monophones")
    first_stopping = Mdl() if isinstance(stopping, CrossValidated) else stopping  # it only serves to realign
    hmms = tie_hmms(gathered, answers, utterances, first_stopping, min_occupancy, executor)
    del gathered
    gathered = gather(recordings, hmms.scorer(answers), executor, label="realignment")
    hmms = tie_hmms(gathered, answers, utterances, stopping, min_occupancy, executor)
    voice = hmms.voice(gathered.variances, settings)
    if output is not None:
        write_htsvoice(output, voice)
    return TrainedVoice(voice, hmms, asked)


def _check_fit(questions: Sequence[Question], labels: Sequence[str], warn: Callable[[str], object]) -> None:
    """Questions written for other labels often match a few by chance, and would give a voice that babbles."""
    answers = answer_questions(questions, labels)
    if report := unmatched_report(answers):
        warn(report)
    _, examples, phones = np.unique(list(map(centre_phone, labels)), return_index=True, return_inverse=True)
    about_phone = (answers.bits == answers.take(examples[phones]).bits).all(axis=1)
    by_phone = np.unpackbits(answers.take(examples).bits[about_phone], axis=1, count=len(examples))
    if 8 * (groups := len({column.tobytes() for column in by_phone.T})) < len(examples):
        raise VoiceclustError(
            f"the questions tell only {groups} groups among the {len(examples)} phones; "
            f"are they for labels like {labels[len(labels) // 2][:50]}...?"
        )


def _usable(texts: Sequence[Sequence[str]], recordings: Sequence[Recording]) -> list[str]:
    return [each[place] for each, one in zip(texts, recordings, strict=True) for place in one.places.tolist()]


def _settings(corpus: Corpus, labels: Sequence[str]) -> dict[str, str]:
    spellings = spellings_of(corpus, labels)
    silences = [spelt for phone in corpus.phoneset.silences for spelt in spellings.get(phone, ())]
    return {
        "FULLCONTEXT_FORMAT": "CUSTOM" if has_own_contexts(corpus) else "VOICECLUST",
        "FULLCONTEXT_VERSION": "1.0",
        "GV_OFF_CONTEXT": ",".join(quote(f"*-{spelt}+*") for spelt in silences),
        "COMMENT": "",
    }
