"""Against the real HHEd's recorded results, and as a recipe's HHEd."""

import shlex
import shutil
import sys
from contextlib import chdir

import numpy as np
import pytest

from tests.support import shared, voiceclust
from tests.tying.hhed.cases import CASES, LABELS, RECORDED, WHOLE, Case, write_case
from voiceclust import VoiceclustError, hhed
from voiceclust.cli import main
from voiceclust.formats.htk.htk_lists import read_model_list
from voiceclust.formats.htk.htk_text import unquote
from voiceclust.formats.hts_trees import read_trees
from voiceclust.formats.mmf import read_mmf

EVERY_LABEL = list(map(unquote, LABELS))


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    for name in ("HCONFIG", "VOICECLUST_REAL_HHED"):
        monkeypatch.delenv(name, raising=False)
    with chdir(tmp_path):
        yield tmp_path


def described(path, labels):
    return [
        (tree.phone, set(tree.patterns), tree.streams, tree.names, tree.lookup(labels))
        for tree in read_trees(path)
    ]


def parameters(path):
    models = read_mmf(path)
    states = models.model_states[np.argsort(models.names)].ravel()
    return models.parameters(states, range(len(models.widths)))


@pytest.mark.parametrize("name", CASES)
def test_trees_and_models_are_hhed_s_even_for_unseen_contexts(folder, name):
    assert main(["hhed", *write_case(folder, CASES[name])]) == 0
    assert described("trees.inf", EVERY_LABEL) == described(RECORDED / f"{name}.inf", EVERY_LABEL)
    np.testing.assert_allclose(parameters("tied.mmf"), parameters(RECORDED / f"{name}.mmf"), rtol=1e-5)


@pytest.mark.parametrize(
    ("name", "flags"),
    {
        "negative-variance": "-p -i -m",
        "config": "-p -C mdl.cnf",
        "merge-order": "-p",
        "tree-header": "",
    }.items(),
)
def test_the_outside_cases(folder, name, flags):
    for path in shared(f"cases/hhed/{name}").iterdir():
        shutil.copyfile(path, path.name)
    assert main(["hhed", *f"{flags} -H untied.mmf -w out.mmf tie.hed full.list".split()]) == 0
    labels = list(read_model_list("full.list"))
    (ours,), (theirs,) = read_trees("trees.inf"), read_trees("hhed.trees.inf")
    assert ours.phone == theirs.phone
    pairs = set(zip(ours.lookup(labels), theirs.lookup(labels), strict=True))
    assert len(pairs) == len(dict(pairs)) == len(set(theirs.lookup(labels)))  # the same groups
    np.testing.assert_allclose(parameters("out.mmf"), parameters("hhed.tied.mmf"), rtol=1e-5)


@pytest.mark.parametrize("way", ["include", "HCONFIG"])
def test_settings_come_from_where_htk_finds_them(folder, monkeypatch, way):
    (folder / "other").write_text(CASES["no-merging"].config)
    if way == "HCONFIG":
        monkeypatch.setenv("HCONFIG", "other")
    assert (
        main(["hhed", *write_case(folder, Case(config='#include "other"' if way == "include" else ""))]) == 0
    )
    assert described("trees.inf", EVERY_LABEL) == described(RECORDED / "no-merging.inf", EVERY_LABEL)


@pytest.mark.parametrize(
    ("case", "message"),
    [
        (Case(config="USELEAFSTATS = F"), "config:1: USELEAFSTATS = F is not supported"),
        (Case(config="HHED: USEMODELNAME = F"), "USEMODELNAME = F is not supported"),
        (Case(config="HMMDEFFILTER = 'gunzip -c $'"), "HMMDEFFILTER = gunzip -c $ is not supported"),
        (Case(config='#include "config"'), "does a file include itself?"),
        (Case(config="APPLYMDL = yes"), "APPLYMDL is T or F"),
        (Case("-q 1"), "flag -q is not supported"),
    ],
)
def test_what_is_not_obeyed_is_refused_by_name(folder, capsys, case, message):
    assert main(["hhed", *write_case(folder, case)]) == 1
    assert message in capsys.readouterr().err
    assert not (folder / "tied.mmf").exists()


@pytest.mark.parametrize("binary", [[], ["-B"]])
def test_unseen_models_of_two_gaussians(folder, capsys, binary):
    clustering = write_case(folder, Case())
    shutil.copy(RECORDED / "two-gaussians.mmf", "untied.mmf")
    (folder / "all").write_text("\n".join(LABELS))
    (folder / "unseen.hed").write_text(f'LT "{RECORDED}/merging.inf"\nAU all\nCO tied\n')
    assert main(["hhed", *binary, "-p", "-H", "untied.mmf", "-w", "all.mmf", "unseen.hed", "list"]) == 0
    before, after, physical = read_mmf("untied.mmf"), read_mmf("all.mmf"), read_model_list("tied")
    states = after.model_states[[after.names.index(physical[label]) for label in EVERY_LABEL], 0]
    for stream, tree in enumerate(read_trees(RECORDED / "merging.inf")):
        for row, leaf in zip(after.states.rows[states, stream], tree.lookup(EVERY_LABEL), strict=True):
            ours, theirs = (
                after.mixtures[stream][row],
                before.mixtures[stream][before.pdfs[stream].numbers[leaf]],
            )
            assert ours.layout == theirs.layout
            np.testing.assert_allclose(ours.values, theirs.values, rtol=1e-6)
    assert main(["hhed", *clustering]) == 1
    assert "tied already" in capsys.readouterr().err


def test_models_are_edited_in_place_but_other_inputs_are_kept(folder):
    arguments = write_case(folder, Case())
    for output, status in {"stats": 1, "tie.hed": 1, "list": 1, "config": 1, "untied.mmf": 0}.items():
        before = (folder / output).read_bytes()
        assert main(["hhed", *(output if word == "tied.mmf" else word for word in arguments)]) == status
        assert ((folder / output).read_bytes() == before) == bool(status)


def program(folder, body):
    (folder / "HHEd").write_text(f"#!/bin/sh\n{body}\n")
    (folder / "HHEd").chmod(0o755)
    return folder / "HHEd"


@pytest.mark.parametrize(
    ("case", "is_passed_on", "note"),
    [
        (Case(), False, ""),
        (Case("-d hmms", trees="// TB 0 comes later\nUT {*.state[2]}"), True, ""),
        (Case(trees=WHOLE + "\nMU 2 {*.state[2].mix}"), True, "the command MU is not supported"),
        (Case(config="USELEAFSTATS = F"), True, "USELEAFSTATS"),
    ],
)
def test_the_real_hhed_gets_what_is_not_ours(folder, capsys, case, is_passed_on, note):
    real, arguments = program(folder, 'echo "$@" > called; exit 7'), write_case(folder, case)
    status = main(["hhed", "--real-hhed", str(real), "--workers", "1", *arguments])
    printed = capsys.readouterr().err
    assert note in printed if note else not printed
    assert (status, (folder / "tied.mmf").exists()) == ((7, False) if is_passed_on else (0, True))
    assert not is_passed_on or (folder / "called").read_text().split() == arguments


def test_the_function_passes_its_keywords_on_as_flags(folder):
    write_case(folder, Case(trees=WHOLE + "\nMU 2 {*.state[2].mix}"))
    options = {"models": ["untied.mmf"], "output": "tied.mmf", "mdl_factor": 0.5, "binary": True}
    with pytest.warns(UserWarning, match="the command MU is not supported"):
        assert hhed("tie.hed", "list", real_hhed=program(folder, 'echo "$@" > called'), **options) == []
    assert (folder / "called").read_text() == "-B -m -a 0.5 -H untied.mmf -w tied.mmf tie.hed list\n"
    write_case(folder, Case(trees=""))
    with pytest.raises(VoiceclustError, match="exit status 7"):
        hhed("tie.hed", "list", real_hhed=program(folder, "exit 7"), **options)


def test_a_real_hhed_that_is_missing_or_is_us(folder, monkeypatch):
    arguments = write_case(folder, Case(trees=""))
    assert "is not a program" in voiceclust("hhed", "--real-hhed", "absent", *arguments, check=False).stderr
    wrapper = program(folder, f'exec {shlex.quote(sys.executable)} -m voiceclust hhed "$@"')
    monkeypatch.setenv("VOICECLUST_REAL_HHED", str(wrapper))
    assert "leads back to voiceclust" in voiceclust("hhed", *arguments, check=False).stderr
