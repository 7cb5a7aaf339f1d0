"""Timing utterances with a model."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Unpack

import numpy as np

from voiceclust.corpus.corpus import Corpus
from voiceclust.corpus.options import CorpusOptions
from voiceclust.corpus.reading import as_corpus, read_utterance
from voiceclust.durations.features import PAUSES_IN_A_ROW, DurationContext
from voiceclust.durations.model import DurationModel, as_model
from voiceclust.durations.timing import Timing
from voiceclust.errors import VoiceclustError, suggestion
from voiceclust.executor import batches
from voiceclust.formats.files import StrPath
from voiceclust.speech.phoneset import UNALIGNED, PhoneSet
from voiceclust.speech.utterance import Utterance, UtteranceBuilder
from voiceclust.trees.table import Table

SLOWEST, FASTEST = 0.1, 10
_UTTERANCES_AT_ONCE = 1000


def predict(
    model: DurationModel | StrPath,
    labels: Utterance | StrPath,
    *,
    rate: float = 1,
    phoneset: PhoneSet | None = None,
) -> Timing:
    """Time one utterance.

    Args:
        model: a model or its file.
        labels: a label file, with or without times; phones between spaces with `|` between words; or an
            utterance.
        rate: at 2, everything takes half as long.
        phoneset: the set that `labels` are in, if it is not the model's. The result stays in it.
    """
    model = as_model(model)
    phoneset = phoneset or model.phoneset
    given = labels if isinstance(labels, Utterance) else read_utterance(labels, phoneset)
    return replace(_timings(model, _respelt(model, [given], phoneset), rate)[0], utterance=given)


def predict_all(
    model: DurationModel | StrPath,
    corpus: Corpus | StrPath,
    *,
    rate: float = 1,
    **corpus_options: Unpack[CorpusOptions],
) -> list[Timing]:
    """Time every utterance of a corpus.

    Args:
        model: a model or its file.
        corpus: a folder of labels, or a corpus from `read_corpus`.
        rate: at 2, everything takes half as long.
        corpus_options: those of `read_corpus`, such as `only`, `language` and `workers`.
    """
    model = as_model(model)
    return _timings(model, corpus_in_terms_of(model, corpus, corpus_options).utterances, rate)


def unseen_phones(model: DurationModel, utterances: Iterable[Utterance]) -> list[str]:
    """The phones of these utterances that training had no example of.

    Args:
        model: a duration model.
        utterances: in its phone set.
    """
    phones = set().union(*(utterance.phones.labels for utterance in utterances))
    return sorted(phones - {*model.lengths.phones, *model.other_names, UNALIGNED})


def corpus_in_terms_of(model: DurationModel, corpus: Corpus | StrPath, options: CorpusOptions) -> Corpus:
    """The corpus in the model's phone set."""
    corpus, _ = as_corpus(corpus, options, phoneset=model.phoneset, front_end=model.front_end)
    return corpus.with_utterances(_respelt(model, corpus.utterances, corpus.phoneset), model.phoneset)


def _respelt(model: DurationModel, utterances: list[Utterance], phoneset: PhoneSet) -> list[Utterance]:
    if phoneset == model.phoneset:
        return utterances
    builder = UtteranceBuilder(model.phoneset)
    return [builder.respelt(utterance, phoneset) for utterance in utterances]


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
    seconds, deviations = segment_seconds(model, utterances, rate)
    ends = np.cumsum([len(utterance.phones) for utterance in utterances]).tolist()
    return [
        Timing(utterance, seconds[start:end], deviations[start:end])
        for utterance, start, end in zip(utterances, [0, *ends], ends, strict=False)
    ]


def segment_seconds(
    model: DurationModel, utterances: Sequence[Utterance], rate: float, *, as_single_pauses: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """The seconds of all segments in order, and their deviations. A pause may be taken for its whole run."""
    results = []
    for batch in batches(utterances, _UTTERANCES_AT_ONCE):
        context = DurationContext(batch, model.phoneset)
        context.rename(lambda phone: model.other_names.get(phone, phone))
        table = context.table_for(model.fields)
        if as_single_pauses:
            table = Table(
                replace(column, data=np.ones_like(column.data))
                if column.field.name == PAUSES_IN_A_ROW
                else column
                for column in table.columns
            )
        results.append(model.run(table, context.names, rate))
    seconds, deviations = np.concatenate(results, axis=1)
    return seconds, deviations
