"""Running a model on labels, and scoring it on labels that have times."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from voiceclust.corpus.reading import Corpus, as_corpus, read_corpus, read_utterance
from voiceclust.durations.features import PAUSES_IN_A_ROW, DurationContext, timed_seconds, whole_pauses
from voiceclust.durations.model import DurationModel, as_model
from voiceclust.durations.scores import Evaluation, Score, count_left_out
from voiceclust.durations.timing import Timing
from voiceclust.errors import VoiceclustError, suggestion
from voiceclust.executor import Executor, batches
from voiceclust.formats.files import StrPath
from voiceclust.speech.festival_questions import festival_names
from voiceclust.speech.phoneset import UNALIGNED
from voiceclust.speech.utterance import Interpreter, Utterance
from voiceclust.trees.table import Column

SLOWEST, FASTEST = 0.1, 10
_UTTERANCES_AT_ONCE = 1000


def predict(model: DurationModel | StrPath, labels: Utterance | StrPath, *, rate: float = 1) -> Timing:
    """Time a label file, with or without times, or phones between spaces with `|` between words.

    At `rate` 2, everything takes half as long.
    """
    model = as_model(model)
    utterance = labels if isinstance(labels, Utterance) else read_utterance(labels, model.phoneset)
    return _timings(model, [utterance], rate)[0]


def predict_all(
    model: DurationModel | StrPath,
    corpus: Corpus | StrPath,
    *,
    rate: float = 1,
    only: StrPath | Iterable[str] | None = None,
    executor: Executor | None = None,
) -> list[Timing]:
    """Time every utterance of a corpus."""
    model = as_model(model)
    return _timings(model, _in_terms_of(model, corpus, only, executor).utterances, rate)


def test(
    model: DurationModel | StrPath,
    corpus: Corpus | StrPath,
    *,
    only: StrPath | Iterable[str] | None = None,
    executor: Executor | None = None,
) -> Evaluation:
    """Score a model on a corpus's own times."""
    model = as_model(model)
    corpus = _in_terms_of(model, corpus, only, executor)
    actual, usable = timed_seconds(corpus.utterances)
    predicted = _run(model, corpus.utterances, 1, as_single_pauses=True)[0]
    names = Column.categorical("", [phone for one in corpus.utterances for phone in one.phones.labels])
    phones = np.array(names.field.values)
    is_pause = np.isin(phones, model.phoneset.silences)[names.data]
    spoken = usable & ~is_pause
    # Into how many pieces a pause was cut would give its length away, so each is scored whole.
    utterance = np.repeat(np.arange(len(corpus.utterances)), [len(one.phones) for one in corpus.utterances])
    pauses, _, totals = whole_pauses(np.flatnonzero(usable & is_pause), actual, utterance)
    if not spoken.any():
        raise VoiceclustError("has no aligned phones that are not pauses", corpus.folder)
    unseen = unseen_phones(model, corpus.utterances)
    strange = np.isin(phones, [phone for phone in unseen if not model.phoneset.describes(phone)])
    if strange[names.data[spoken]].mean() > 0.5:
        raise VoiceclustError(
            f"is labelled with other phones than the model, such as {' '.join(phones[strange][:8])}",
            corpus.folder,
        )

    def score(rows: np.ndarray) -> Score:
        return Score.of(predicted[rows], actual[rows])

    return Evaluation(
        **vars(score(spoken)),
        per_phone={
            str(phones[code]): score(spoken & (names.data == code)) for code in np.unique(names.data[spoken])
        },
        pauses=Score.of(predicted[pauses], totals) if len(pauses) else None,
        left_out=count_left_out((phones == UNALIGNED)[names.data], actual, usable),
        unseen=unseen,
    )


def unseen_phones(model: DurationModel, utterances: Iterable[Utterance]) -> list[str]:
    """The phones of these utterances that training had no example of."""
    phones = set().union(*(utterance.phones.labels for utterance in utterances))
    return sorted(phones - {*model.lengths.phones, *_other_names(model), UNALIGNED})


def _other_names(model: DurationModel) -> dict[str, str]:
    """A model from an ARPAbet dictionary takes AX for AH, as its export does."""
    names = festival_names(model.phoneset, set(model.lengths.phones))
    return {model.phoneset.read(other)[0]: phone for phone, (_, *others) in names.items() for other in others}


def _in_terms_of(
    model: DurationModel,
    corpus: Corpus | StrPath,
    only: StrPath | Iterable[str] | None,
    executor: Executor | None,
) -> Corpus:
    if not isinstance(corpus, Corpus):
        return read_corpus(corpus, only=only, executor=executor, phoneset=model.phoneset)
    corpus, phoneset = as_corpus(corpus, only, executor), model.phoneset
    if corpus.phoneset == phoneset:
        return corpus
    interpreter = Interpreter(phoneset)
    respelt = [interpreter.respelt(utterance, corpus.phoneset) for utterance in corpus.utterances]
    return replace(corpus, phoneset=phoneset, utterances=respelt)


def _timings(model: DurationModel, utterances: Sequence[Utterance], rate: float) -> list[Timing]:
    if not SLOWEST <= rate <= FASTEST:
        raise VoiceclustError(f"the rate must lie between {SLOWEST} and {FASTEST}, with 1 as in the corpus")
    for phone in unseen_phones(model, utterances):
        # Where a set describes its phones, one outside it is a slip of the pen or a label from another set.
        if model.phoneset.features and not model.phoneset.describes(phone):
            raise VoiceclustError(
                f"{phone!r} is neither in the training corpus nor in the phone set {model.phoneset.name}"
                + suggestion(phone, model.lengths.phones),
                next(one.path for one in utterances if phone in one.phones.labels),
            )
    seconds, deviations = _run(model, utterances, rate)
    ends = np.cumsum([len(utterance.phones) for utterance in utterances]).tolist()
    return [
        Timing(utterance, seconds[start:end], deviations[start:end])
        for utterance, start, end in zip(utterances, [0, *ends], ends, strict=False)
    ]


def _run(
    model: DurationModel, utterances: Sequence[Utterance], rate: float, *, as_single_pauses: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    other_names, results = _other_names(model), []
    for batch in batches(utterances, _UTTERANCES_AT_ONCE):
        context = DurationContext(batch, model.phoneset)
        context.rename(lambda phone: other_names.get(phone, phone))
        table = context.known_table(model.features)
        if as_single_pauses and PAUSES_IN_A_ROW in table:
            table[PAUSES_IN_A_ROW].data.fill(1)
        results.append(model.run(table, rate))
    seconds, deviations = np.concatenate(results, axis=1)
    return seconds, deviations
