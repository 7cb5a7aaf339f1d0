"""Full-context labels, made from a corpus's phones, syllables, words and phrases."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple, Unpack

import numpy as np

from voiceclust.corpus.options import CorpusOptions
from voiceclust.corpus.reading import Corpus, as_corpus
from voiceclust.errors import VoiceclustError
from voiceclust.formats.files import StrPath, check_writable, write_text
from voiceclust.formats.htsvoice import HtsVoice
from voiceclust.formats.labels.htk_labels import format_htk
from voiceclust.formats.protection import FileKind
from voiceclust.speech.context import (
    IN_SYLLABLE,
    IN_WORD,
    NEXT_SYLLABLE,
    PREVIOUS_SYLLABLE,
    Context,
    as_text,
    standard_features,
)
from voiceclust.speech.item_features import Named
from voiceclust.speech.phoneset import PhoneSet
from voiceclust.speech.phoneset.choice import LEARNED
from voiceclust.speech.utterance import TONE, Utterance, UtteranceBuilder

_LABEL_FILE = FileKind("contexts", "a file of full-context labels from `features`")
NO_PHONE = "xx"  # This stands beyond an utterance's edges, and for an own feature that is unknown.

# After the five phones, a label has /KEY:value for each of these: its name in questions, and Festival's feature.
# Voices depend on the keys and their order.
FIELDS = {
    "A": ("Pos_in_Syl", "pos_in_syl"),
    "B": ("Syl_Final", "syl_final"),
    "C": ("C-Onset_Coda", "seg_onsetcoda"),
    "D": ("L-Onset_Coda", "p.seg_onsetcoda"),
    "E": ("R-Onset_Coda", "n.seg_onsetcoda"),
    "F": ("C-Syl_Stress", IN_SYLLABLE + "stress"),
    "G": ("C-Syl_Accent", IN_SYLLABLE + "accented"),
    "H": ("C-Syl_Break", IN_SYLLABLE + "syl_break"),
    "I": ("C-Syl_Place", IN_SYLLABLE + "position_type"),
    "J": ("C-Syl_Pos_in_Word", IN_SYLLABLE + "pos_in_word"),
    "K": ("C-Syl_Phones", IN_SYLLABLE + "syl_numphones"),
    "L": ("C-Syl_Onset_Size", IN_SYLLABLE + "syl_onsetsize"),
    "M": ("C-Syl_Coda_Size", IN_SYLLABLE + "syl_codasize"),
    "N": ("Syls_Before_in_Phrase", IN_SYLLABLE + "syl_in"),
    "O": ("Syls_After_in_Phrase", IN_SYLLABLE + "syl_out"),
    "P": ("Stressed_Before_in_Phrase", IN_SYLLABLE + "ssyl_in"),
    "Q": ("Stressed_After_in_Phrase", IN_SYLLABLE + "ssyl_out"),
    "R": ("Phrases_Before", IN_SYLLABLE + "sub_phrases"),
    "S": ("L-Syl_Stress", IN_SYLLABLE + "R:Syllable.p.stress"),
    "T": ("L-Syl_Break", IN_SYLLABLE + "R:Syllable.p.syl_break"),
    "U": ("R-Syl_Stress", IN_SYLLABLE + "R:Syllable.n.stress"),
    "V": ("R-Syl_Break", IN_SYLLABLE + "R:Syllable.n.syl_break"),
    "W": ("L-Phone_Stress", f"p.{IN_SYLLABLE}stress"),
    "X": ("L-Phone_Break", f"p.{IN_SYLLABLE}syl_break"),
    "Y": ("R-Phone_Stress", f"n.{IN_SYLLABLE}stress"),
    "Z": ("R-Phone_Break", f"n.{IN_SYLLABLE}syl_break"),
    "a": ("C-Word_Syls", IN_WORD + "word_numsyls"),
    "b": ("Words_Before_in_Phrase", IN_WORD + "pos_in_phrase"),
    "c": ("Words_Left_in_Phrase", IN_WORD + "words_out"),
    "d": ("C-Word_Punctuation", IN_WORD + "R:Token.parent.punc"),
    "e": ("C-Word_POS", IN_WORD + "pos"),
    "f": ("L-Word_POS", IN_WORD + "R:Word.p.pos"),
    "g": ("R-Word_POS", IN_WORD + "R:Word.n.pos"),
}
# Own features follow those, with a key that starts as their path says.
_OWN_KEYS = {"": "C-", "p.": "L-", "n.": "R-", PREVIOUS_SYLLABLE: "L-Syl_", NEXT_SYLLABLE: "R-Syl_"}

# These are the kinds of label, as an .htsvoice's FULLCONTEXT_FORMAT names them.
OURS, ENGLISH, JAPANESE, CUSTOM = "VOICECLUST", "HTS_TTS_ENG", "HTS_TTS_JPN", "CUSTOM"
DESCRIPTIONS = {
    OURS: "voiceclust's labels",
    ENGLISH: "the English labels of Festival and Flite",
    JAPANESE: "Open JTalk's Japanese labels",
    CUSTOM: "labels of its maker's own",
}

# Each is known by the separators of fields that the others lack.
_SIGNS = {
    OURS: re.compile(r"/Y:[^/]*/Z:[^/]*/a:"),
    ENGLISH: re.compile(r"@\w+_\w+/A:.*/I:\w+[=_]\w+/J:\w+\+\w+-\w+$"),
    JAPANESE: re.compile(r"/A:-?\w+\+\w+\+\w+/B:.*/J:\w+_\w+/K:\w+\+\w+-\w+$"),
}


class FieldValues(NamedTuple):
    """One field of many labels."""

    values: list[str]  # They are spelt as in the labels.
    codes: np.ndarray  # Each phone has an index into `values`.
    is_ordered: bool = True  # This is false where digits are only names, as in tones.


def escape(value: str) -> str:
    """Letters and digits stay; other bytes become %XX, so that no value holds a separator or a wildcard."""
    return re.sub(rb"[^A-Za-z0-9]", lambda match: b"%%%02X" % match[0][0], value.encode()).decode() or "0"


def escape_phone(phone: str) -> str:
    spelt = escape(phone)  # hts_engine would read a label that starts with a digit as a time.
    return f"%{ord(spelt[0]):02X}{spelt[1:]}" if spelt[0].isdigit() or spelt == NO_PHONE else spelt


def is_learned(phoneset: PhoneSet) -> bool:
    return phoneset.name == LEARNED or "class1" in phoneset.features


def has_own_contexts(corpus: Corpus) -> bool:
    """Whether the corpus's label files are full-context already."""
    kinds = {one.contexts is not None: one for one in corpus.utterances}
    if len(kinds) > 1:
        raise VoiceclustError(
            f"has plain phones, but {kinds[True].path} has full contexts", kinds[False].path
        )
    return True in kinds


def own_features_of(corpus: Corpus) -> list[str]:
    """The features beyond FIELDS that the corpus's labels get, in order."""
    if has_own_contexts(corpus) and all(one.own is one.context_fields for one in corpus.utterances):
        return []  # This spares parsing their fields.
    chosen, standard = corpus.feature_names, set(standard_features(corpus.phoneset))
    own = [feature for feature in chosen if feature not in standard and not _is_of_phone(feature)]
    if has_own_contexts(corpus):  # Such labels already hold their fields and tones.
        held = {TONE}.union(*(one.context_fields for one in corpus.utterances))
        own = [feature for feature in own if feature.rpartition(".")[2] not in held]
    return own


def _is_of_phone(feature: str) -> bool:
    return feature.rpartition(".")[2].startswith("ph_")


def own_key(feature: str) -> str:
    """What stands between / and : before an own feature's value. It is also the feature's name in questions.

    >>> own_key("tone"), own_key("n.tone"), own_key(PREVIOUS_SYLLABLE + "tone")
    ('C-tone', 'R-tone', 'L-Syl_tone')
    """
    name = feature.rpartition(".")[2]
    path = feature.removesuffix(name)
    start, rest = (_OWN_KEYS[path], name) if path in _OWN_KEYS else ("C-", feature)
    return start + "_".join(escape(part) if part else "" for part in rest.split("_"))


def full_context_labels(corpus: Corpus) -> list[list[str]]:
    """A label for each phone of each utterance. Labels that are full-context already keep what they have."""
    return utterance_labels(corpus.utterances, corpus.phoneset, own_features_of(corpus))


def utterance_labels(
    utterances: Sequence[Utterance], phoneset: PhoneSet, own_features: Sequence[str] = ()
) -> list[list[str]]:
    """A label for each phone of each utterance, with a field for each of `own_features` at its end."""
    keep_theirs = all(one.contexts is not None for one in utterances)
    if keep_theirs and not own_features:
        return [one.contexts or [] for one in utterances]
    fields = field_values(utterances, phoneset, own_features, with_standard=not keep_theirs)
    columns = [
        map([f"/{key}:{value}" for value in values].__getitem__, codes.tolist())
        for key, (values, codes, _) in fields.items()
    ]
    tails = map("".join, zip(*columns, strict=True))
    if keep_theirs:
        return [[context + next(tails) for context in one.contexts or ()] for one in utterances]
    spelt = cache(escape_phone)
    return [list(_labels(list(map(spelt, one.phones.labels)), tails)) for one in utterances]


def field_values(
    utterances: Sequence[Utterance], phoneset: PhoneSet, own_features: Sequence[str], *, with_standard: bool
) -> dict[str, FieldValues]:
    """The values of each field by its key: first FIELDS, if `with_standard`, and then the own features."""
    if is_learned(phoneset):
        # Learned vowels vary with the recordings at hand, and new sentences must be labelled as training was.
        phoneset = PhoneSet(LEARNED, (), {}, phoneset.silences)
        utterances = list(map(UtteranceBuilder(phoneset).again, utterances))
    context, fields = Context(utterances, phoneset), {}
    for key, (_, feature) in FIELDS.items() if with_standard else ():
        column = context.festival_column(feature)  # An HTS question has no answer "unknown".
        values = column.field.values or map(str, range(int(column.data.max(initial=0)) + 1))
        fields[key] = FieldValues(list(map(escape, values)), column.data)
    for feature in own_features:
        own = context.column(feature).decoded().tolist() if context.has(feature) else [None] * len(context)
        distinct, codes = Named.of([None if value != value else value for value in own])  # NaN is unknown.
        is_ordered = not any(isinstance(value, str) for value in distinct)
        fields[own_key(feature)] = FieldValues(list(map(_own_text, distinct)), codes, is_ordered)
    return fields


def rounded(number: float) -> str:
    """Write a number for a label. Patterns can only list values, so fractions keep two digits.

    >>> [rounded(number) for number in (0.257, -3.14, 187.6, 2.0)]
    ['0.26', '-3.1', '188', '2']
    """
    decimals = 2 if abs(number) < 1 else 1 if abs(number) < 10 else 0
    return as_text(round(float(number), decimals)) or NO_PHONE


def _own_text(value: str | float | None) -> str:
    if value is None:
        return NO_PHONE
    return escape(value if isinstance(value, str) else rounded(value))


def _labels(phones: list[str], tails: Iterator[str]) -> Iterator[str]:
    padded = [NO_PHONE, NO_PHONE, *phones, NO_PHONE, NO_PHONE]
    for place, tail in enumerate(islice(tails, len(phones))):
        yield "{}^{}-{}+{}={}".format(*padded[place : place + 5]) + tail


def write_full_context_labels(
    corpus: Corpus | StrPath, output: StrPath, **corpus_options: Unpack[CorpusOptions]
) -> list[Path]:
    """Write a file of full-context labels for each utterance, with times if it has them.

    An utterance's labels do not depend on the others, so held-out ones suit a voice trained without them.

    Args:
        corpus: a folder, or what `read_corpus` gave.
        output: the folder for the files.
        corpus_options: those of `read_corpus`, such as `only`, `language` and `workers`.

    Returns:
        The files' paths.

    Example:
        >>> voiceclust.write_full_context_labels("data/demo", "labels", only=["demo_001"])[0].name
        'demo_001.lab'
    """
    corpus, _ = as_corpus(corpus, corpus_options)
    paths = [Path(output) / f"{one.name}.lab" for one in corpus.utterances]
    for path in paths:
        check_writable(path, _LABEL_FILE)
    for path, one, labels in zip(paths, corpus.utterances, full_context_labels(corpus), strict=True):
        untimed = "".join(f"{label}\n" for label in labels)
        text = format_htk(replace(one.phones, labels=labels)) if one.timed else untimed
        write_text(path, text, _LABEL_FILE)
    return paths


def voice_format(voice: HtsVoice) -> str:
    """The format of the labels that a voice was trained on."""
    name = voice.settings.get("FULLCONTEXT_FORMAT", "").strip()
    return name if name in DESCRIPTIONS else CUSTOM


def label_format(label: str) -> str:
    """The format of one label; CUSTOM if it is none that an engine writes.

    >>> label_format("x^a-b+c=d/A:1")
    'CUSTOM'
    """
    return next((name for name, sign in _SIGNS.items() if sign.search(label)), CUSTOM)
