import shutil
from contextlib import chdir, suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support import shared, voiceclust
from tests.tying.htk_files import CLUSTER, LABELS, MMF, QUESTIONS, STATS, mutated, write_inputs
from voiceclust.errors import VoiceclustError
from voiceclust.formats.htk.htk_config import HhedConfig
from voiceclust.formats.htk.htk_lists import read_model_list
from voiceclust.formats.htk.hts_questions import answer_questions, read_questions
from voiceclust.formats.hts_trees import read_trees
from voiceclust.formats.mmf import read_mmf
from voiceclust.trees.gaussian import Streams
from voiceclust.tying.hhed import hhed
from voiceclust.tying.hhed.growing import grow_as_hhed, hhed_statistics


def partition(names):
    first = {}
    return [first.setdefault(name, place) for place, name in enumerate(names)]


def by_name(path, names, streams):
    models = read_mmf(path)
    return models.parameters(
        models.model_states[[models.names.index(name) for name in names]].ravel(), streams
    )


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    """The three calls of a recipe, passing binary files on as recipes do."""
    folder = tmp_path_factory.mktemp("small")
    for path in shared("data/hts/small").iterdir():
        if path.suffix != ".inf" and not path.name.startswith("tied"):
            shutil.copyfile(path, folder / path.name)
    for kind, source, target in [
        ("mgc", "untied_cmp.bin.mmf", "half.mmf"),
        ("lf0", "half.mmf", "tied_cmp.mmf"),
        ("dur", "untied_dur.mmf", "tied_dur.mmf"),
    ]:
        flags = f"-A -B -T 1 -p -i -m -a 1.0 -C {kind}.cnf -H {source} -w {target} {kind}.hed full.list"
        assert "LL-zh" in voiceclust("hhed", *flags.split(), cwd=folder).stderr  # it matches no label
    return folder


@pytest.mark.parametrize("kind", ["mgc", "lf0", "dur"])
def test_trees_partition_the_contexts_as_hhed_s_do(small, kind):
    labels = (small / "full.list").read_text().split()
    ours, theirs = (read_trees(folder / f"{kind}.inf") for folder in (small, shared("data/hts/small")))
    assert [(tree.state, tree.streams) for tree in ours] == [(tree.state, tree.streams) for tree in theirs]
    assert [partition(tree.lookup(labels)) for tree in ours] == [
        partition(tree.lookup(labels)) for tree in theirs
    ]


@pytest.mark.parametrize(
    ("file", "streams", "tolerance"),
    [("tied_cmp.mmf", [0], 1e-4), ("tied_dur.mmf", range(5), 1e-4), ("tied_cmp.mmf", [1, 2, 3], 1e-4)],
)
def test_tied_parameters_are_hhed_s(small, file, streams, tolerance):
    labels = (small / "full.list").read_text().split()
    ours, theirs = (by_name(folder / file, labels, streams) for folder in (small, shared("data/hts/small")))
    np.testing.assert_allclose(ours, theirs, rtol=tolerance, atol=1e-7)


def test_the_large_tree_is_hhed_s():
    case = np.load(shared("data/hts/large/state2.npz"))
    labels = [label.decode() for label in case["labels"]]
    answers = answer_questions(read_questions(shared("data/hts/questions/en_hts_qst001.hed"), labels), labels)
    streams = Streams((75,), (False,), case["variance_floor"])
    parameters = np.hstack([case["mean"], case["variance"]])
    statistics = hhed_statistics(streams, case["occupancy"], np.zeros((len(labels), 0)), parameters)
    config = HhedConfig(apply_mdl=True, min_leaf_occupancy=10)
    ours = grow_as_hhed(streams, statistics, answers, config, threshold=0, leaves=None, workers=None)
    (theirs,) = read_trees(shared("data/hts/large/state2.inf"))
    assert (ours.state_of_context + 1).tolist() == [
        int(name.split("_")[-1]) for name in theirs.lookup(labels)
    ]


@pytest.fixture
def folder(tmp_path):
    with chdir(write_inputs(tmp_path)):
        yield tmp_path


def run(**options):
    return hhed("tie.hed", "list", models=["untied.mmf"], output="tied.mmf", **options)


def test_unseen_models_come_from_the_trees_and_are_compacted(folder):
    run(binary=True)
    (folder / "all.list").write_text("\n".join([*LABELS, "e-a+s", "e-o+t"]))
    (folder / "unseen.hed").write_text('TR 2\nLT "trees.inf"\nAU "all.list"\nCO "tied.list"\n')
    voiceclust("hhed", "-H", "tied.mmf", "-w", "all.mmf", "unseen.hed", "list")
    physical = read_model_list("tied.list")
    assert len(physical) == 20
    assert (physical["e-a+s"], physical["e-o+t"]) == ("a-a+s", "a-e+a")
    assert len(read_mmf("all.mmf").names) == 6
    expected = by_name("untied.mmf", ["a-e+a"], [0, 1, 2])
    assert by_name("all.mmf", ["a-e+a"], [0, 1, 2])[:, [0, 1, 4, 5, 8, 9]] == pytest.approx(
        expected[:, [0, 1, 4, 5, 8, 9]]
    )
    (folder / "empty.hed").write_text("")
    voiceclust("hhed", "-H", "all.mmf", "-M", "copy", "empty.hed", "tied.list")
    assert read_mmf("copy/all.mmf").names == read_mmf("all.mmf").names


def test_a_threshold_merges_leaves_and_mdl_does_not(folder):
    (folder / "tie.hed").write_text(
        'LS stats\nQS "C-e" {*-e+*}\nQS "R-e" {*+e}\nTB 5 s {("?-a+?","?-e+?").state[2].stream[1]}'
    )
    # The second mean is high where exactly one answer is yes, so opposite corners of the tree are alike.
    text = MMF
    for label, means in {
        "a+a": "0 0",
        "a+s": "0 0",
        "a+e": "0 9",
        "e+a": "0 9",
        "e+s": "0 9",
        "e+e": "0 0",
    }.items():
        for left in "as":
            head, name, tail = text.partition(f'"{left}-{label}"')
            start = tail.index("<Mean> 2\n") + 9
            text = head + name + tail[:start] + means + tail[start + 4 :]
    (folder / "untied.mmf").write_text(text)
    (merged,), (separate,) = run(), run(mdl_factor=0.1)
    assert (merged.tree.is_leaf.sum(), len(set(merged.names) - {""})) == (4, 2)
    assert len(set(separate.names) - {""}) == 4
    assert by_name("tied.mmf", ["a-s+s"], [0])[0].tolist() == [6, 3, 1, 1]  # not in the item list


@pytest.mark.parametrize("count", [1, 2, 5])
def test_a_number_of_leaves(folder, count):
    assert run(leaves=count)[0].tree.is_leaf.sum() == count
    assert len(set(read_trees("trees.inf")[0].lookup(LABELS))) == count


@pytest.mark.parametrize(("config", "outliers"), [("HHED: MINLEAFOCC = 100 # frames", 0), ("", 100)])
def test_minimum_occupancy(folder, config, outliers):
    (folder / "config").write_text(config)
    (folder / "tie.hed").write_text(CLUSTER.replace("RO 0", f"RO {outliers}"))
    assert run(configs=["config"])[0].tree.weight.min() == 120


def test_stream_weights_scale_gains_unless_ignored(folder):
    weighted, plain = (run(ignore_stream_weights=ignored)[1].tree.gain[0] for ignored in (False, True))
    assert weighted == pytest.approx(0.75 * plain)


@pytest.mark.parametrize(
    ("file", "text", "message"),
    [
        ("tie.hed", CLUSTER + "MU 2 {*.state[2].mix}", "tie.hed:12: the command MU is not supported"),
        ("tie.hed", CLUSTER + "TB 0 x {*.state[2].stream[1]}", "stream 1 of state 2 is tied already"),
        ("tie.hed", CLUSTER + "TB 0 x {*.state[7]}", "no model matches * and has a state 7"),
        ("tie.hed", CLUSTER + "TB 0 x {*.state[2-3]}", "must name one state"),
        ("tie.hed", CLUSTER.replace("lf0_s2_", "mgc_s2_"), "'mgc_s2_1' exists already"),
        ("tie.hed", CLUSTER.replace(QUESTIONS, 'QS "C-x" {*-x+*}'), "no question matches any label: C-x"),
        ("tie.hed", CLUSTER.replace('RO 0 "stats"', ""), "no statistics have been loaded"),
        ("stats", STATS.replace("a-e+s", "a-o+s"), "stats:6: has statistics for 'a-o+s'"),
        ("stats", STATS.partition("\n")[2], "has no statistics for the model 'a-a+a'"),
        ("stats", STATS.replace(" 30.5", "", 1), "occupancies of 1 states for 'a-a+a', whose model has 2"),
        ("stats", STATS.replace("20.0", "nan"), "stats:1: expected"),
        ("untied.mmf", MMF[:-40], '~h "s-s+s" is cut short'),
        ("untied.mmf", MMF[: MMF.index('~h "s-s+s"')], "first 's-s+s'; is it truncated?"),
    ],
    ids=lambda value: value[-24:],
)
def test_faults_are_named_and_nothing_is_written(folder, file, text, message):
    (folder / file).write_text(text)
    with pytest.raises(VoiceclustError) as caught:
        run()
    assert message in str(caught.value)
    assert len(list(folder.iterdir())) == 4


def test_an_unknown_flag_is_refused_by_name(folder):
    done = voiceclust("hhed", "-z", "-H", "untied.mmf", "-w", "tied.mmf", "tie.hed", "list", check=False)
    assert (done.returncode, "flag -z is not supported" in done.stderr) == (1, True)


@given(st.data(), st.sampled_from(["tie.hed", "stats", "list", "config"]))
def test_damaged_inputs_give_models_or_our_error(tmp_path_factory, data, name):
    folder = write_inputs(tmp_path_factory.mktemp("damaged"))
    (folder / "config").write_text("APPLYVFLOOR = T\nMINLEAFOCC = 10\n")
    (folder / "tie.hed").write_text(CLUSTER.partition("ST")[0])  # so that no damage names a file to write
    (folder / name).write_bytes(mutated(data, (folder / name).read_bytes()))
    with chdir(folder), suppress(VoiceclustError):
        run(configs=["config"])
        assert set(read_mmf("tied.mmf").names) <= set(LABELS)


@pytest.mark.parametrize("weight", ["0", "1e-14"])
def test_a_state_that_is_never_voiced_keeps_its_own_pitch(folder, weight):
    voiced = f"<Mixture> 1 {weight} <Mean> 1 4 <Variance> 1 0.25 <Mixture> 2 1.0"
    (folder / "untied.mmf").write_text(MMF.replace("<Mixture> 2 1.0", voiced))
    run()
    assert by_name("tied.mmf", ["a-s+a"], [1])[0] == pytest.approx([4, 0.25, 0], abs=1e-4)
