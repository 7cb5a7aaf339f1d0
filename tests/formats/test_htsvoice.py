import subprocess
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support import absent, peer, shared
from tests.tying.htk_files import mutated
from voiceclust.errors import VoiceclustError
from voiceclust.formats.hts_trees import format_trees, parse_trees
from voiceclust.formats.htsvoice import HtsVoice, TiedModel, VoiceStream, read_htsvoice, write_htsvoice

TREE = """QS C-a { "*-a+*" }
QS "R k" { "*+k","*+g" }
{*}[2].stream[2,3]
{
   0 C-a   -1    "s_1"
  -1 "R k" "s_2" "s_1"
}
"""


@pytest.fixture(scope="module")
def slt():
    return next(Path("/usr/share/festival/voices").glob("us/*slt*hts/hts/*.htsvoice"), None) or absent("slt")


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("voice") / "made.htsvoice"


def tiny_voice(seed=0):
    def model(width):
        return TiedModel([np.random.default_rng(seed).random((2, width), np.float32)], TREE)

    windows = [[1.0], [-0.5, 0.0, 0.5]]
    streams = [VoiceStream("MCP", 2, False, windows, model(8), model(4), "ALPHA=0.4")]
    streams.append(VoiceStream("LF0", 1, True, windows, model(5)))
    return HtsVoice(8000, 40, model(2), streams, {"COMMENT": "a: b"})


def test_rewriting_slt_changes_no_byte(slt, path):
    write_htsvoice(path, read_htsvoice(slt))
    assert path.read_bytes() == slt.read_bytes()


def test_lookup_gives_the_engine_s_durations(slt, tmp_path):
    file = shared("data/hts/labels/untimed/alice01.lab")
    subprocess.run([peer("hts_engine"), "-m", slt, "-od", tmp_path / "out.lab", file], check=True)
    rows = [line.split() for line in (tmp_path / "out.lab").read_text().splitlines()]
    means = read_htsvoice(slt).duration.lookup([row[2] for row in rows])[:, 0, :5]
    expected = [round((int(end) - int(start)) / 50_000) for start, end, _ in rows]
    assert np.maximum(np.floor(means + 0.5), 1).sum(axis=1).tolist() == expected


def test_trees_have_their_questions_and_shared_leaves():
    (tree,) = parse_trees(TREE, "tree")
    assert [(field.name, field.patterns) for field in tree.tree.fields] == [
        ("C-a", ("*-a+*",)),
        ("R k", ("*+k", "*+g")),
    ]
    assert (tree.state, tree.streams) == (2, (2, 3))
    assert tree.lookup(["t-a+t", "t-o+g", "t-o+t"]) == ["s_1", "s_1", "s_2"]


def test_hhed_s_trees_survive_rewriting():
    labels = shared("data/hts/small/full.list").read_text().split()
    trees = parse_trees(shared("data/hts/small/lf0.inf").read_text(), "lf0.inf")
    again = parse_trees(format_trees(trees), "again")
    assert [tree.tree.is_leaf.sum() for tree in again] == [22, 26, 37, 31, 20]
    assert [tree.lookup(labels) for tree in again] == [tree.lookup(labels) for tree in trees]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"s_2"', "-1", "reaches it twice"),
        ("0 C-a", "0 C-b", "tree:5: question 'C-b' is not defined"),
        ("-1   ", '"s_2"', "never reaches node -1"),
        ('"s_1"\n}', '"s_1"', "found the end of the file"),
    ],
)
def test_faults_in_trees_are_named(old, new, message):
    with pytest.raises(VoiceclustError, match=message):
        parse_trees(TREE.replace(old, new), "tree")


@given(st.integers(0, 99))
def test_round_trip(path, seed):
    write_htsvoice(path, voice := tiny_voice(seed))
    again = read_htsvoice(path)
    assert (again.rate, again.frame_period, again.settings["COMMENT"]) == (8000, 40, "a: b")
    assert [(s.windows, s.option) for s in again.streams] == [(s.windows, s.option) for s in voice.streams]
    for name, model in voice.models().items():
        assert np.array_equal(again.models()[name].lookup(["t-o+t", "t-a+t"])[:, 0], model.pdfs[0][::-1])


def test_a_short_file_is_named(path):
    write_htsvoice(path, tiny_voice())
    path.write_bytes(path.read_bytes()[:-5])
    with pytest.raises(VoiceclustError, match=r"made.htsvoice: is cut short: GV_TREE\[MCP\]"):
        read_htsvoice(path)


@given(st.data())
def test_damage_gives_a_voice_or_our_error(path, data):
    path.unlink(missing_ok=True)
    write_htsvoice(path, tiny_voice())
    path.write_bytes(mutated(data, path.read_bytes()))
    with suppress(VoiceclustError):
        assert all(len(model.lookup(["t-a+k"])) == 1 for model in read_htsvoice(path).models().values())
