"""Where the Speech Tools are right, we give what they give."""

import re
from pathlib import Path

import numpy as np
import pytest

from tests.support import festival
from voiceclust.formats.festival.wagon_tree import read_tree

NUMBER = r"(?<![\w.])-?\d+\.?\d*(?:e[-+]\d+)?"
FLAGS = {
    "float": "-desc float",
    "class": "-desc class -predictee label",
    "vector": "-desc vector -predictee id -track track",
    "cluster": "-desc cluster -predictee id -distmatrix matrix",
    "trajectory": "-desc trajectory -predictee id -track track -unittrack units",
    "ols": "-desc ols",
}


def assert_alike(ours, theirs):
    """The same words and brackets, and numbers that agree to wagon's precision."""
    assert "".join(re.sub(NUMBER, "#", ours).split()) == "".join(re.sub(NUMBER, "#", theirs).split())
    numbers = [np.array(re.findall(NUMBER, text), float) for text in (ours, theirs)]
    np.testing.assert_allclose(*numbers, rtol=1e-4, atol=1.1e-4)


def without_comments(text):
    return re.sub(";;.*", "", text)


@pytest.mark.parametrize(
    ("kind", "flags"),
    [
        ("float", "-stop 10"),
        ("float", "-stop 10 -balance 4 -frs 7 -heap 500000 -cos -dtree -quiet -omp_nthreads 2"),
        ("float", "-stop 30 -count_field n"),
        ("float", "-stop 20 -ignore (x)"),
        ("float", "-stop 20 -stepwise"),
        ("float", "-stop 20 -stepwise -swopt rmse -swlimit 5"),
        ("class", "-stop 30"),
        ("class", "-stop 30 -noprune"),
        ("class", "-stop 30 -stepwise"),
        ("vector", "-stop 20"),
        ("vector", "-stop 20 -track_start 1"),
        ("vector", "-stop 20 -track_start 0 -track_end 1 -stepwise"),
        ("vector", "-stop 20 -track_feats 0,2-2"),
    ],
)
def test_the_same_tree_and_the_same_lines(table, ours, real, kind, flags):
    line = f"wagon {FLAGS[kind]} -data data -test test {flags}"
    printed = ours(line, "-o", "ours"), real(line, "-output", "theirs")
    assert_alike(*(without_comments(Path(name).read_text()) for name in ("ours", "theirs")))
    assert_alike(*printed)


@pytest.mark.parametrize(("kind", "flags"), [("vector", "-vertex_output best"), ("trajectory", "")])
def test_the_same_tree(table, ours, real, kind, flags):
    line = f"wagon {FLAGS[kind]} -data data -stop 60 {flags}"
    ours(line, "-o", "ours"), real(line, "-o", "theirs")
    assert_alike(*(without_comments(Path(name).read_text()) for name in ("ours", "theirs")))


def test_a_cluster_has_the_same_leaf_and_figures(table, ours, real):
    line = f"wagon {FLAGS['cluster']} -data data -test test -stop 400"
    assert_alike(ours(line), real(line))


def test_real_durations_score_the_same(durations, ours, real):
    line = "wagon -desc desc -data data -stop 25 -o"
    assert ours(line, "ours") == real(line, "theirs")
    scores = [
        real("wagon_test -heap 2000000 -desc desc -data test -tree", tree).split()
        for tree in ("ours", "theirs")
    ]
    assert float(scores[0][5]) == pytest.approx(float(scores[1][5]), abs=0.002)


@pytest.mark.parametrize("kind", ["float", "class"])
@pytest.mark.parametrize("flag", ["", "-predict", "-predict_val"])
def test_wagon_test_prints_the_same(table, ours, real, kind, flag):
    real(f"wagon {FLAGS[kind]} -data data -stop 20 -o tree")
    line = f"wagon_test {FLAGS[kind]} -data test -tree tree {flag}"
    assert_alike(*(re.sub("perplexity.*", "", run(line)) for run in (ours, real)))


@pytest.mark.parametrize(
    "question",
    [
        "s is a",
        "s in (a c)",
        "x < 0.4",
        "x > 0.4",
        "k = 3",
        "b is 1",
        's matches "[a-c]"',
        r's matches "\\(a\\|e\\)+"',
    ],
)
def test_every_operator(table, ours, real, question):
    Path("tree").write_text(f"(({question}) ((0 1)) ((k > 12) ((0 2)) ((0 3))))")
    line = "wagon_test -desc float -data test -tree tree -predict_val"
    assert ours(line) == real(line)
    assert "1" in ours(line)


def test_a_decision_list_has_wagons_rules_and_a_default(table, ours, real):
    rows = zip(np.where(table["y"] > 1.9, "p", "q"), table["s"], (table["x"] * 4).astype(int), strict=True)
    Path("data").write_text("".join(f"{label} {s} {x}\n" for label, s, x in rows))
    Path("desc").write_text("((label p q) (s a b c d e) (x 0 1 2 3 4))")
    line = "wagon -desc desc -data data -dlist -stop 10"
    assert (
        without_comments(ours(line, "-test", "data", "-o", "ours")).strip()
        == real(line, "-test", "data", "-o", "theirs").strip()
    )
    rules = Path("theirs").read_text().split("\n")[1:-1]
    assert_alike("".join(Path("ours").read_text().split("\n")[1 : len(rules) + 1]), "".join(rules))
    assert read_tree("ours").leaves[2 * len(rules)][-1] in "pq"


def test_make_wagon_desc_lists_the_same_values(table, ours, real):
    Path("names").write_text("y label id s x k b n")
    ours("make_wagon_desc data names ours"), real("make_wagon_desc data names theirs")
    fields = [
        [sorted(field.split()) for field in Path(name).read_text().replace('"', "").split(")")]
        for name in ("ours", "theirs")
    ]
    assert fields[0] == fields[1]
    assert "\n( label\nB\nNB\nother\n)\n" in Path("ours").read_text()


def festival_predictions(tree, names, data, folder):
    """The last element of the leaf that Festival reaches for each row."""
    rows = [line.split() for line in Path(data).read_text().splitlines()]
    script = [f'(set! tree (car (load "{tree}" t))) (set! utt (Utterance Text ""))']
    script.append("(utt.relation.create utt 'R) (set! item (utt.relation.append utt 'R))")
    for row in rows:
        for name, cell in zip(names.split(), row, strict=True):
            quoted = cell.replace("\\", "\\\\").replace('"', '\\"')
            script.append(f'(item.set_feat item "{name}" ' + (f"{cell})" if name in "xk" else f'"{quoted}")'))
        script.append('(format t "%s\\n" (car (last (wagon item tree))))')
    return festival("\n".join(script), cwd=folder).splitlines()


@pytest.mark.parametrize("flags", [*FLAGS.values(), FLAGS["class"] + " -dlist"])
def test_festival_runs_every_kind(table, ours, tmp_path, flags):
    ours(f"wagon {flags} -data data -stop 30 -o tree")
    predicted = ours(f"wagon_test -desc {flags.split()[1]} -data test -tree tree -predict_val")
    assert_alike("\n".join(festival_predictions("tree", "y label id s x k b n", "test", tmp_path)), predicted)


def test_close_thresholds_and_awkward_values_survive_in_festival(ours, tmp_path):
    values = ["01", "1", "1e3", "1000", '"', "a\\b", "(", ";", "`", "nil", "ə", ".", "#", "@"]
    rows = [
        f"{value}{step % 2} {value} {1e6 + step / 16} {step * 1e-7:.7f}"
        for value in values
        for step in range(4)
    ]
    Path("data").write_text("\n".join(rows))
    Path("names").write_text("c s x k")
    ours("make_wagon_desc data names desc")
    Path("desc").write_text(re.sub(r"\( ([xk])\n[^)]*", r"(\1 float", Path("desc").read_text()))
    for ignored in ("(x)", "(k)"):
        ours(f"wagon -desc desc -data data -stop 1 -o tree -ignore {ignored}")
        assert festival_predictions("tree", "c s x k", "data", tmp_path) == [row.split()[0] for row in rows]
