"""A complete question set for a corpus."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import chain, combinations
from typing import Literal

from voiceclust.corpus.reading import Corpus, as_corpus
from voiceclust.errors import VoiceclustError
from voiceclust.executor import Executor
from voiceclust.formats.files import StrPath, check_writable, write_text
from voiceclust.formats.htk.hts_questions import Question, answer_questions, format_questions
from voiceclust.speech.phoneset import UNALIGNED, PhoneSet
from voiceclust.tying.acoustic_classes import acoustic_classes
from voiceclust.tying.label_questions import centre_phone, field_questions, phone_questions
from voiceclust.tying.labels import (
    FIELDS,
    NO_PHONE,
    escape_phone,
    full_context_labels,
    has_own_contexts,
    is_learned,
)

ClassSource = Literal["auto", "features", "acoustics", "both"]
Classes = dict[str, frozenset[str]]


def make_questions(
    corpus: Corpus | StrPath,
    output: StrPath | None = None,
    *,
    classes: ClassSource = "auto",
    only: StrPath | Iterable[str] | None = None,
    executor: Executor | None = None,
    warn: Callable[[str], object] = lambda message: None,
) -> list[Question]:
    """Questions for the labels that `write_full_context_labels` gives, written to `output` if there is one.

    Phone `classes` come from distinctive features, from the recordings, or from both. By default, features
    are used where the phone set has them, and the recordings if any phone is left without.
    """
    if output is not None:
        check_writable(output)
    corpus = as_corpus(corpus, only, executor)
    if not (corpus.phoneset.phones or corpus.audio):
        warn("there are no phone classes, only single phones: give the recordings (--audio) or a --phoneset")
    labels = list(chain(*full_context_labels(corpus)))
    questions = questions_for(corpus, labels, classes, executor or Executor())
    if output is not None:
        write_text(output, format_questions(questions))
    return questions


def spellings_of(corpus: Corpus, labels: Sequence[str]) -> dict[str, list[str]]:
    """How the labels spell each of the corpus's phones."""
    phones = chain(*(one.phones.labels for one in corpus.utterances))
    spellings: dict[str, list[str]] = {}
    for phone, spelt in sorted(set(zip(phones, map(centre_phone, labels), strict=True))):
        spellings.setdefault(phone, []).append(spelt)
    return spellings


def questions_for(
    corpus: Corpus, labels: Sequence[str], source: ClassSource, executor: Executor
) -> list[Question]:
    """`labels` has one for each phone of the corpus. Broad questions lead, as the first of equal ones wins."""
    if not labels:
        raise VoiceclustError("holds no phones", corpus.folder)
    spellings, is_own = spellings_of(corpus, labels), has_own_contexts(corpus)
    seen = frozenset(spellings)
    if not is_own:  # a phone that training lacks still has its features to go by
        spellings |= {phone: [escape_phone(phone)] for phone in corpus.phoneset.phones}
    broad, fine = _classes(corpus, seen, source, executor)
    listed: set[frozenset[str]] = {frozenset()}

    def spelt(classes: Mapping[str, frozenset[str]]) -> dict[str, list[str]]:
        distinct = {}
        for name, members in classes.items():
            if members not in listed:
                listed.add(members)
                distinct[name] = [text for phone in sorted(members) for text in spellings.get(phone, ())]
        return distinct

    singles = {text if is_own else phone: [text] for phone in sorted(seen) for text in spellings[phone]}
    listed.update(frozenset([phone]) for phone in seen if len(spellings[phone]) == 1)
    edge = {"Edge": ["x", NO_PHONE] if is_own else [NO_PHONE]}
    names = {} if is_own else {f"/{key}:": name for key, (name, _) in FIELDS.items()}
    questions = {
        question.name: question
        for question in chain(
            phone_questions(labels[0], spelt(broad), spelt(fine)),
            phone_questions(labels[0], edge | singles, {}),
            field_questions(labels, names),
        )
    }
    matches = answer_questions(list(questions.values()), labels).bits.max(axis=1)
    return [question for question, is_useful in zip(questions.values(), matches, strict=True) if is_useful]


def _classes(
    corpus: Corpus, seen: frozenset[str], source: ClassSource, executor: Executor
) -> tuple[Classes, Classes]:
    """Classes to ask about at all five places, and finer ones for the middle three."""
    phoneset = corpus.phoneset
    if source not in ("auto", "features", "acoustics", "both"):
        raise VoiceclustError(f"classes come from features, acoustics or both, not {source!r}")
    spoken = seen - {*phoneset.silences, UNALIGNED}
    described = frozenset() if is_learned(phoneset) else spoken & phoneset.phones.keys()
    if source == "features" and not described:
        raise VoiceclustError(
            "its phone set is not known, so classes must come from acoustics", corpus.folder
        )
    broad: Classes = {"Silence": frozenset(phoneset.silences)}
    fine: Classes = {}
    if source != "acoustics" and described:
        by_feature = _by_feature(phoneset)
        broad |= by_feature
        fine |= {f"{a}&{b}": by_feature[a] & by_feature[b] for a, b in combinations(by_feature, 2)}
    if source in ("acoustics", "both") or (source == "auto" and described != spoken and corpus.audio):
        learned = acoustic_classes(corpus, executor)
        broad, fine = broad | learned[0], fine | learned[1]
    return broad, fine


def _by_feature(phoneset: PhoneSet) -> Classes:
    spoken = [phone for phone in phoneset.phones if phone not in phoneset.silences]
    return {
        f"{feature}={value}": frozenset(phone for phone in spoken if phoneset.value(phone, feature) == value)
        for feature in phoneset.features
        for value in sorted({phoneset.value(phone, feature) for phone in spoken} - {"0"})
    }
