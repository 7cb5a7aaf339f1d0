import shutil
import tarfile
from dataclasses import replace
from itertools import chain

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support import DEMO, shared, voiceclust
from voiceclust.corpus.learned_classes import with_learned_classes
from voiceclust.corpus.reading import read_corpus
from voiceclust.errors import VoiceclustError
from voiceclust.executor import Executor
from voiceclust.formats.htk.hts_questions import answer_questions, read_questions, unmatched_report
from voiceclust.speech.phoneset.choice import UNKNOWN
from voiceclust.speech.utterance import Interpreter
from voiceclust.tying.labels import escape_phone, full_context_labels, write_full_context_labels
from voiceclust.tying.questions import make_questions

NAMES = [f"demo_{number:03}" for number in range(1, 31)]
SERIAL = Executor(workers=1)


@pytest.fixture(scope="module")
def corpus():
    return read_corpus(DEMO, only=NAMES)


def assert_complete(questions, labels):
    """Every question matches something, and together they tell the labels apart."""
    answers = answer_questions(questions, labels)
    assert not unmatched_report(answers)
    rows = np.unpackbits(answers.bits, axis=1, count=len(labels)).T
    assert len({row.tobytes() for row in rows}) == len(set(labels))


def test_the_two_commands_fit_each_other(tmp_path, corpus):
    (tmp_path / "list").write_text("\n".join(NAMES))
    voiceclust("questions", DEMO, "--only", "list", "-o", "q.hed", cwd=tmp_path)
    voiceclust("features", DEMO, "--only", "list", "--format", "hts", "-o", "labels", cwd=tmp_path)
    labels = [word for name in NAMES for word in (tmp_path / f"labels/{name}.lab").read_text().split()[2::3]]
    questions = read_questions(tmp_path / "q.hed", labels)
    assert_complete(questions, labels)
    answers = answer_questions(questions, labels)
    phones = [["", "", *one.phones.labels, "", ""] for one in corpus.utterances]
    for offset, place in enumerate(["LL", "L", "C", "R", "RR"]):
        there = [phone for padded in phones for phone in padded[offset : offset + len(padded) - 4]]
        assert (answers[f"{place}-vc=+"].data == 0).tolist() == list(map(corpus.phoneset.is_vowel, there))


def test_a_label_does_not_depend_on_the_other_utterances(corpus):
    assert full_context_labels(read_corpus(DEMO, only=NAMES[3:4])) == full_context_labels(corpus)[3:4]
    unknown = replace(
        corpus, phoneset=UNKNOWN, utterances=list(map(Interpreter(UNKNOWN).again, corpus.utterances))
    )
    assert full_context_labels(with_learned_classes(unknown, executor=SERIAL)) == full_context_labels(unknown)


def test_classes_from_acoustics_find_the_sibilants_and_the_nasals(corpus):
    unknown = replace(corpus, phoneset=UNKNOWN)
    classes = [
        {pattern[2:-2].upper() for pattern in question.patterns}
        for question in make_questions(unknown, executor=SERIAL)
        if question.name.startswith("C-")
    ]
    assert any({"S", "Z"} <= members <= {"S", "Z", "SH", "ZH", "CH", "JH"} for members in classes)
    assert any({"M", "N"} <= members <= {"M", "N", "NG"} for members in classes)
    with pytest.raises(VoiceclustError, match="must come from acoustics"):
        make_questions(unknown, classes="features")


@given(st.lists(st.text("x?*{}@-+^=/:\\\"'3%ə,", min_size=1, max_size=3), min_size=2, unique=True))
def test_any_phone_names_stay_distinct_and_plain(phones):
    spelt = list(map(escape_phone, phones))
    assert len(set(spelt)) == len(phones)
    assert all(text.replace("%", "").isalnum() and text != "xx" and not text[0].isdigit() for text in spelt)


def test_questions_for_english_full_contexts(tmp_path):
    for name in ("arctic_a0001", "arctic_a0009"):
        shutil.copyfile(
            shared(f"data/hts/labels/arctic_slt_aligned/{name}_state.lab"), tmp_path / f"{name}.lab"
        )
    corpus = read_corpus(tmp_path)
    labels = list(chain(*full_context_labels(corpus)))
    assert labels[1] + "[2]" == (tmp_path / "arctic_a0001.lab").read_text().split()[17]
    assert_complete(make_questions(corpus), labels)
    with pytest.raises(VoiceclustError, match="is one of the corpus's label files"):
        write_full_context_labels(corpus, tmp_path)


def test_questions_for_japanese_full_contexts_without_audio(tmp_path):
    with tarfile.open(shared("data/hts/labels/jsut.tar.xz")) as archive:
        archive.extractall(tmp_path, [m for m in archive if m.name.endswith(".lab")][:20], filter="data")
    corpus, warnings = read_corpus(tmp_path), []
    assert_complete(make_questions(corpus, warn=warnings.append), list(chain(*full_context_labels(corpus))))
    assert "no phone classes" in warnings[0]
