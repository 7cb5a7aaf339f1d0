import shutil
import tarfile
from itertools import chain

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.corpus.corpora import put
from tests.support import DEMO, shared, voiceclust
from voiceclust.corpus.learned_classes import with_learned_classes
from voiceclust.corpus.reading import read_corpus, read_utterance
from voiceclust.errors import VoiceclustError
from voiceclust.executor import Executor
from voiceclust.formats.htk.hts_questions import answer_questions, read_questions, unmatched_report
from voiceclust.speech.phoneset.choice import UNKNOWN
from voiceclust.speech.utterance import UtteranceBuilder
from voiceclust.tying.labels import (
    escape_phone,
    full_context_labels,
    own_features_of,
    utterance_labels,
    write_full_context_labels,
)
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
    unknown = corpus.with_utterances(map(UtteranceBuilder(UNKNOWN).again, corpus.utterances), UNKNOWN)
    assert full_context_labels(with_learned_classes(unknown, executor=SERIAL)) == full_context_labels(unknown)


def test_classes_from_acoustics_find_the_sibilants_and_the_nasals(corpus):
    unknown = corpus.with_utterances(corpus.utterances, UNKNOWN)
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
    with pytest.raises(VoiceclustError, match="already exists"):
        write_full_context_labels(corpus, tmp_path)


def test_questions_for_japanese_full_contexts_without_audio(tmp_path):
    with tarfile.open(shared("data/hts/labels/jsut.tar.xz")) as archive:
        archive.extractall(tmp_path, [m for m in archive if m.name.endswith(".lab")][:20], filter="data")
    corpus = read_corpus(tmp_path)
    with pytest.warns(UserWarning, match="no phone classes"):
        assert_complete(make_questions(corpus), list(chain(*full_context_labels(corpus))))


PHONES = ["pau", "m", "@", "t", "a:", "n", "iy", "s", "pau"]
LAYOUTS = {
    "HTS": "{0}^{1}-{2}+{3}={4}@{n}_1/A:{n}_{m}",
    "Unilex": "{0}~{1}-{2}+{3}={4}:{n}_1/A/{n}_{m}",
    "Ossian": "-{2}+/0:{0}/1:{1}/2:{2}/3:{3}/4:{4}/5:{m}/",
    "Sinsy": "c@{0}^{1}-{2}+{3}={4}_xx%xx^00_00~00-{n}!1/A:1-1-1@xx~xx/E:C4]{m}^0=4/4~100",
    "same separators": "{0}^{1}-{2}+{3}={4}/A:1_{n}_1/B:1_{m}_1/C:0",
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_any_layout_is_asked_about_every_place_and_field(layout, tmp_path):
    padded, numbers = ["xx", "xx", *PHONES, "xx", "xx"], [-2, 0, 1, 1, 3, -1, 2, 0, 1]
    labels = [LAYOUTS[layout].format(*padded[at : at + 5], n=at % 3, m=m) for at, m in enumerate(numbers)]
    put(tmp_path / "u.lab", "\n".join(labels))
    corpus = read_corpus(tmp_path)
    assert corpus.utterances[0].phones.labels == PHONES
    questions = make_questions(corpus)
    answers = answer_questions(questions, labels)
    for offset, place in enumerate(["LL", "L", "C", "R", "RR"]):
        there = [phone == "t" for phone in padded[offset : offset + len(PHONES)]]
        assert (answers[f"{place}-t"].data == 0).tolist() == there
    (name,) = [name for name, values in corpus.utterances[0].own.items() if values == numbers]
    assert (answers[f"{name}<=0"].data == 0).tolist() == [number <= 0 for number in numbers]
    assert not any("t" in values for values in corpus.utterances[0].own.values())


def test_a_tone_in_full_contexts_is_asked_across_phones(tmp_path):
    padded = ["xx", "zh", "ang1", "sh", "ang3", "x", "ie1", "ie4", "xx"]
    labels = ["{}-{}+{}/A:1_1".format(*padded[at : at + 3]) for at in range(7)]
    put(tmp_path / "u.lab", "\n".join(labels))
    questions = {question.name: question.patterns for question in make_questions(tmp_path)}
    assert questions["C-tone=1"] == ("*-ang1+*", "*-ie1+*")
    assert questions["L-any_ang"] == ("ang1-*", "ang3-*")


def test_own_features_follow_the_standard_fields_and_are_asked_about(corpus, tmp_path):
    def loudness(one):
        return [(place % 7 - 3) / 2 for place in range(len(one.phones))]

    styled = corpus.with_features({"style": {NAMES[0]: "très calme", NAMES[1]: "a/b"}, "loud": loudness})
    plain, labels = full_context_labels(corpus)[0][0], full_context_labels(styled)
    assert labels[0][0] == plain + "/C-style:tr%C3%A8s%20calme/C-loud:%2D1%2E5/L-loud:0/R-loud:%2D1"
    questions = make_questions(styled)
    assert_complete(questions, list(chain(*labels)))
    new = read_utterance("M[loud=-0.73] AA1[loud=0.26] N", corpus.phoneset)
    answers = answer_questions(
        questions, utterance_labels([new], corpus.phoneset, own_features_of(styled))[0]
    )
    assert (answers["C-loud<=0"].data == 0).tolist() == [True, False, False]
    assert (answers["C-loud<=0.5"].data == 0).tolist() == [True, True, False]
    write_full_context_labels(styled, tmp_path)
    assert read_corpus(tmp_path).utterances[1].own["c_style"][0] == "a/b"


def test_questions_keep_to_the_chosen_features_and_the_users_classes():
    for phoneset in (None, "learned"):
        corpus = read_corpus(
            DEMO, only=NAMES[:5], phoneset=phoneset, ignore="pp.* stress", phone_classes={"hiss": ["S", "Z"]}
        )
        questions = {question.name: question.patterns for question in make_questions(corpus, executor=SERIAL)}
        assert questions["RR-hiss=+"] == ("*=S/A:*", "*=Z/A:*")
        assert not [name for name in questions if name.startswith("LL-") or "Syl_Stress" in name]


def test_a_tones_digits_are_names_and_get_no_thresholds(tmp_path):
    put(tmp_path / "u.lab", "\n".join(["m", "a˥˩", "n", "a˧˥", "ʂ", "a˨˩˦"]))
    names = {question.name for question in make_questions(tmp_path)}
    assert {"C-tone==51", "R-Syl_tone==214"} <= names
    assert not [name for name in names if "tone<=" in name]
