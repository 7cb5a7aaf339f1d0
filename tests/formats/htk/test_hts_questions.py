import re
import tarfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support import shared
from voiceclust.errors import VoiceclustError
from voiceclust.formats.htk.hts_patterns import Matcher
from voiceclust.formats.htk.hts_questions import (
    Question,
    answer_questions,
    format_questions,
    read_questions,
    unmatched_report,
)


def glob(pattern, label):
    parts = ({b"*": b".*", b"?": b"."}.get(bytes([b]), re.escape(bytes([b]))) for b in pattern.encode())
    return re.fullmatch(b"".join(parts), label.encode()) is not None


def read(folder, text, labels=()):
    (folder / "q.hed").write_text(text, encoding="utf-8")
    return read_questions(folder / "q.hed", labels)


@given(
    st.lists(st.lists(st.text("ab[é**??", max_size=6), max_size=3), max_size=12),
    st.lists(st.text("aab[é?*", max_size=7), max_size=20),
)
def test_matching_agrees_with_regular_expressions(sets, labels):
    expected = [[any(glob(pattern, label) for pattern in patterns) for label in labels] for patterns in sets]
    assert Matcher(sets)(labels).tolist() == expected


def test_matching_across_blocks_of_labels():
    labels = [f"a-{number}+b" for number in range(2500)]
    patterns = ["*-1?2*", "a*7*7+b", "*9+b"]
    expected = [[glob(pattern, label) for label in labels] for pattern in patterns]
    assert Matcher([[pattern] for pattern in patterns])(labels).tolist() == expected


TEXT = st.text(st.characters(min_codepoint=32, max_codepoint=126), min_size=1, max_size=8)


@given(st.dictionaries(TEXT, st.lists(TEXT.map("*{}".format), min_size=1, max_size=4), min_size=1))
def test_round_trip(tmp_path_factory, entries):
    questions = [Question(name, patterns=tuple(patterns)) for name, patterns in entries.items()]
    assert read(tmp_path_factory.mktemp("q"), format_questions(questions)) == questions


def test_the_ways_that_people_write_questions(tmp_path):
    text = "// vowels\nQS 'C-V'\t{ *-a+* ,\n \"*-\\311\\231+*\" }\n# more\nqs R-k{*+k=*}\nQS R-k {*+k=*}\n"
    assert [(q.name, q.patterns) for q in read(tmp_path, text)] == [
        ("C-V", ("*-a+*", "*-ə+*")),
        ("R-k", ("*+k=*",)),
    ]


def test_starless_patterns_are_substrings_unless_they_name_models(tmp_path):
    text = 'QS "LL-a" {a^}\nQS "C-a" {-a+}'
    assert [q.patterns for q in read(tmp_path, text, ["a^b-a+c"])] == [("a^*",), ("*-a+*",)]
    assert read(tmp_path, 'QS "Vowel" {a,e}', ["a", "aa"])[0].patterns == ("a", "e")


def test_a_numeric_question_becomes_thresholds_that_place_unseen_numbers(tmp_path):
    questions = read(tmp_path, r'CQS "n" {@([-\d]+)_}', ["a@-1_", "a@5_", "a@12_", "a@x_"])
    assert [question.name for question in questions] == ["n<=-1", "n<=5", "n<=12"]
    answers = answer_questions(questions, ["a@-1_", "a@3_", "a@10_", "a@50_"])
    assert answers["n<=5"].decoded().tolist() == ["yes", "yes", "no", "no"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('QS "a" {*a*}\nQS "a" {*b*}', r"q.hed:2: question 'a' is defined again"),
        ('QS "a" {*a*\nQS "b" {*b*}', r"q.hed:1: expected the patterns of 'a'"),
        ('QS "a" {}', "has no pattern"),
        ('CQS "a" {@x_}', "needs exactly one of"),
        ('QS "glottal" {-?+}', "'glottal' asks for a literal"),
        ("TB 0 x", "expected QS or CQS"),
        ("", "holds no question"),
    ],
)
def test_faults_are_named(tmp_path, text, message):
    with pytest.raises(VoiceclustError, match=message):
        read(tmp_path, text)


def test_questions_that_match_nothing_are_named():
    questions = [Question("C-a", patterns=("*-a+*",)), Question("C-zh", patterns=("*-zh+*",))]
    assert unmatched_report(answer_questions(questions, ["b-a+c"])).endswith("match no label: C-zh")
    with pytest.raises(VoiceclustError, match="no question matches any label: C-a"):
        unmatched_report(answer_questions(questions, ["b-o+c"]))


@pytest.mark.parametrize(
    "name", ["merlin_radio_dnn_416", "merlin_japanese", "ja_nnmnkwii_jp", "merlin_mandarin"]
)
def test_merlin_s_files_answer_as_substring_searches(name):
    path = shared(f"data/hts/questions/{name}.hed")
    if "ja" in name:
        with tarfile.open(shared("data/hts/labels/jsut.tar.xz")) as archive:
            text = archive.extractfile(next(m for m in archive if m.name.endswith(".lab"))).read().decode()
    else:
        text = shared("data/hts/labels/arctic_slt_aligned/arctic_a0009_phone.lab").read_text()
    labels = [line.split()[-1] for line in text.splitlines()]
    answers, seen = answer_questions(read_questions(path, labels), labels), set()
    for question, body in re.findall(r'^QS "(.+?)"\s*\{(.*)\}', path.read_text(), re.MULTILINE):
        if question not in seen:
            seen.add(question)
            find = str.startswith if "LL-" in question else str.__contains__
            parts = [part.strip() for part in body.split(",")]
            expected = [
                any(glob(p, label) if "*" in p else find(label, p) for p in parts) for label in labels
            ]
            assert (answers[question].data == 0).tolist() == expected, question
    assert len(seen) > 250


@pytest.mark.parametrize(
    ("capture", "seen", "limit", "below", "above"),
    [
        (
            r"(\NOTE)",
            ["B3", "C4", "G4", "xx"],
            "C4",
            ["A2", "Bb3", "B3", "C4"],
            ["Db4", "C#4", "A4", "C5", "xx"],
        ),
        (r"([A-Z][b]?[0-9]+)", ["Eb4", "A4"], "Eb4", ["D#4", "D4", "G3"], ["E4", "B4"]),
        (r"([pm]\d+)", ["m5", "m2", "p3"], "m2", ["m12", "m2"], ["m1", "p0", "p12", "xx"]),
    ],
)
def test_notes_and_intervals_compare_by_pitch(tmp_path, capture, seen, limit, below, above):
    (tmp_path / "q.hed").write_text(f'CQS "pitch" {{/E:{capture}]}}')
    questions = read_questions(tmp_path / "q.hed", [f"a/E:{word}]1" for word in seen])
    answers = answer_questions(questions, [f"a/E:{word}]1" for word in below + above])
    assert answers[f"pitch<={limit}"].decoded().tolist() == ["yes"] * len(below) + ["no"] * len(above)
