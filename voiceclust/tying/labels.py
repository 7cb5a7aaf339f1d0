"""Full-context labels, made from a corpus's phones, syllables, words and phrases."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

from voiceclust.corpus.reading import Corpus, as_corpus
from voiceclust.errors import VoiceclustError
from voiceclust.executor import Executor
from voiceclust.formats.files import StrPath, write_text
from voiceclust.formats.labels.any_format import spare_labels
from voiceclust.formats.labels.htk_labels import format_htk
from voiceclust.speech.context import IN_SYLLABLE, IN_WORD, Context
from voiceclust.speech.phoneset import PhoneSet
from voiceclust.speech.phoneset.choice import LEARNED
from voiceclust.speech.utterance import Interpreter

NO_PHONE = "xx"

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


def escape(value: str) -> str:
    """Letters and digits stay; other bytes become %XX, so that no value holds a separator or a wildcard."""
    return re.sub(rb"[^A-Za-z0-9]", lambda match: b"%%%02X" % match[0][0], value.encode()).decode() or "0"


def escape_phone(phone: str) -> str:
    spelt = escape(phone)  # hts_engine would take a label that starts with a digit for a time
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


def full_context_labels(corpus: Corpus) -> list[list[str]]:
    """A label for each phone of each utterance. Labels that are full-context already stay as they are."""
    if has_own_contexts(corpus):
        return [one.contexts or [] for one in corpus.utterances]
    phoneset, utterances = corpus.phoneset, corpus.utterances
    if is_learned(phoneset):
        # Learned vowels vary with the recordings at hand, and new sentences must be labelled as training was.
        phoneset = PhoneSet(LEARNED, (), {}, phoneset.silences)
        utterances = list(map(Interpreter(phoneset).again, utterances))
    context, columns = Context(utterances, phoneset), []
    for key, (_, feature) in FIELDS.items():
        column = context.column(feature)
        values = column.field.values or map(str, range(int(column.data.max(initial=0)) + 1))
        columns.append(map([f"/{key}:{escape(value)}" for value in values].__getitem__, column.data.tolist()))
    tails = map("".join, zip(*columns, strict=True))
    spelt = {phone: escape_phone(phone) for phone in context.names.field.values or ()}
    return [list(_labels([spelt[phone] for phone in one.phones.labels], tails)) for one in utterances]


def _labels(phones: list[str], tails: Iterator[str]) -> Iterator[str]:
    padded = [NO_PHONE, NO_PHONE, *phones, NO_PHONE, NO_PHONE]
    for place, tail in enumerate(islice(tails, len(phones))):
        yield "{}^{}-{}+{}={}".format(*padded[place : place + 5]) + tail


def write_full_context_labels(
    corpus: Corpus | StrPath,
    folder: StrPath,
    *,
    only: StrPath | Iterable[str] | None = None,
    executor: Executor | None = None,
) -> list[Path]:
    """Write folder/NAME.lab for each utterance, with times if it has them, and give the paths.

    An utterance's labels do not depend on the others, so held-out ones suit a voice trained without them.
    """
    corpus = as_corpus(corpus, only, executor)
    paths = [Path(folder) / f"{one.name}.lab" for one in corpus.utterances]
    sources = {one.path.resolve() for one in corpus.utterances}
    for path in paths:
        if path.resolve() in sources:
            raise VoiceclustError("is one of the corpus's label files; choose another folder", path)
        spare_labels(path, lambda old: old.contexts is not None)
    for path, one, labels in zip(paths, corpus.utterances, full_context_labels(corpus), strict=True):
        untimed = "".join(f"{label}\n" for label in labels)
        write_text(path, format_htk(replace(one.phones, labels=labels)) if one.timed else untimed)
    return paths
