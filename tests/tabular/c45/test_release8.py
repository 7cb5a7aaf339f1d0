"""Against what Release 8 itself printed."""

import csv
import re

import pytest

from tests.support import shared
from voiceclust.cli.tables.c45 import main

SETS = ["golf", "vote", "hypo", "monk1", "monk2", "crx"]
OPTIONS = ["default", "-s", "-g", "-m 10", "-c 10"]


@pytest.fixture
def report(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(shared("data/c45"))

    def run(name, options):
        unseen = ["-u"] * shared("data/c45").joinpath(f"{name}.test").exists()
        main(["-f", name, *unseen, *options.replace("default", "").split(), "-o", str(tmp_path / "tree")])
        return capsys.readouterr().out

    return run


def figures(report):
    training, *test = (re.findall(r"[\d.]+", line) for line in report.splitlines() if line.endswith("<<"))
    names = {0: "unpruned_size", 1: "unpruned_train_errors", 3: "pruned_size", 4: "pruned_train_errors"}
    found = {name: training[place] for place, name in (names | {6: "estimate_pct"}).items()}
    return found | ({"unpruned_test_errors": test[0][1], "pruned_test_errors": test[0][4]} if test else {})


def expected(name, options):
    rows = csv.DictReader(shared("data/c45/expected.tsv").read_text().splitlines(), delimiter="\t")
    return next(row for row in rows if (row["dataset"], row["options"]) == (name, options))


# On crx, -g meets ties that Release 8's single precision settles.
@pytest.mark.parametrize(
    ("name", "options"), [(n, o) for n in SETS for o in OPTIONS if (n, o) != ("crx", "-g")]
)
def test_sizes_and_errors_are_equal(report, name, options):
    found, wanted = figures(report(name, options)), expected(name, options)
    assert found == {key: wanted[key] for key in found}


@pytest.mark.parametrize("name", ["soybean", "adult"])
@pytest.mark.parametrize("options", ["default", "-g", "-m 10", "-c 10"])
def test_large_trees_are_close(report, name, options):
    found, wanted = figures(report(name, options)), expected(name, options)
    assert int(found["pruned_size"]) == pytest.approx(int(wanted["pruned_size"]), rel=0.1)
    if name == "adult":
        assert int(found["pruned_test_errors"]) == pytest.approx(int(wanted["pruned_test_errors"]), abs=10)


@pytest.mark.parametrize(
    "sample", ["golf.default", "hypo.default", "vote.default", "vote.s", "crx.default", "crx.s"]
)
def test_the_report_differs_only_in_its_date(report, sample):
    name, options = sample.replace(".s", ".-s").split(".")
    texts = report(name, options), shared(f"data/c45/printed/{sample}.txt").read_text()
    ours, theirs = (re.sub(r"generator\t.*", "", text) for text in texts)
    assert ours == theirs


def test_soft_thresholds(report):
    softened = report("crx", "-p")
    assert "A15 <= 228 [132.28,608.659]:" in softened
    assert figures(softened) == figures(report("crx", "default"))


def test_every_deferred_subtree_is_printed(report):
    whole = report("adult", "-m 1")
    text = whole.split("Simplified")[0]
    deferred = re.findall(r":\[S(\d+)\]", text)
    assert len(deferred) > 20
    assert len(re.findall(r" (?:=|<=|>) ", text)) == int(figures(whole)["unpruned_size"]) - 1
    assert deferred == re.findall(r"Subtree \[S(\d+)\]", text)


def test_windowing_is_repeatable_and_saves_the_lowest_estimate(report):
    text = report("vote", "-t 4 -w 40 -i 10")
    assert text.partition("Options")[2] == report("vote", "-t 4 -w 40 -i 10").partition("Options")[2]
    assert text.partition("Read")[2] != report("vote", "-t 4 -w 40 -i 10 --seed 1").partition("Read")[2]
    for trial in text.split("\nTrial ")[1:]:
        cycles = [line.split() for line in trial.split("Decision")[0].splitlines() if "%" in line]
        assert (cycles[0][2], cycles[0][3]) == ("40", "260")
        assert cycles[-1][6] == "0"  # no case outside the window is still wrong
    estimates = re.findall(r"\(\s*([\d.]+)%\)(   <<)?\n", text.split("Evaluation")[1])
    assert len(estimates) == 4
    assert [float(value) for value, mark in estimates if mark] == [
        min(float(value) for value, _ in estimates)
    ]
    assert "Trial" not in report("vote", "-t 4 -b")


def test_the_trace_has_the_textbook_gains(report):
    text = report("golf", "-v 2")
    assert "outlook: gain 0.247, split information 1.577" in text
    assert "windy: gain 0.048, split information 0.985" in text
    assert text.count(": kept") == 3
