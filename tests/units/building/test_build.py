import itertools
import os
import resource
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
import soundfile

from tests.support import DEMO, ROOT, demo_names, peer, shared, voiceclust
from voiceclust import (
    Executor,
    VoiceclustError,
    build,
    distances,
    evaluate,
    features,
    open_voice,
    read_corpus,
)
from voiceclust.formats.festival.est_matrix import read_matrix
from voiceclust.formats.festival.est_track import write_track
from voiceclust.units.building import clustering

SERIAL = Executor(workers=1)

OLD_VOICE = (ROOT / "tests/saved/2/demo.voice").read_bytes()


def test_the_voice_is_the_same_file_for_any_number_of_workers(tmp_path):
    for workers in (1, 3):
        build(DEMO, tmp_path / f"{workers}.voice", executor=Executor(workers))
    assert (tmp_path / "1.voice").read_bytes() == (tmp_path / "3.voice").read_bytes()


def test_leaves_list_the_units_nearest_their_centres(demo_voice):
    voice = open_voice(demo_voice)
    points = voice.array("points").astype(float)
    for leaf in np.flatnonzero(voice.tree.is_leaf)[::7]:
        _, units, costs = voice.lists.at(leaf)
        everyone = np.flatnonzero((voice.array("type") == voice.descent.type_of(leaf)) & voice.array("kept"))
        true = ((points - voice.tree.value[leaf]) ** 2).sum(axis=1)
        assert costs == pytest.approx(true[units], rel=0.01, abs=0.002)
        assert costs == pytest.approx(np.sort(true[everyone])[:80], rel=0.01, abs=0.002)


def test_a_large_types_shortlist_finds_nearly_the_best_units(demo_voice, monkeypatch):
    exact = open_voice(demo_voice)
    monkeypatch.setattr(clustering, "_POOL", 100)
    monkeypatch.setattr(clustering, "_LEAVES_AT_ONCE", 8)
    short = build(DEMO, only=demo_names(1, 110), candidates=5, executor=SERIAL)
    leaves = np.flatnonzero(exact.tree.is_leaf)
    assert np.mean([exact.lists.at(leaf)[1][0] == short.lists.at(leaf)[1][0] for leaf in leaves]) > 0.99


@pytest.mark.parametrize("distance", ["embedding", "black-taylor", "dtw"])
def test_a_partition_holds_every_unit_once(distance):
    voice = build(DEMO, partition=True, min_leaf=10, distance=distance, keep_outliers=True, executor=SERIAL)
    assert sorted(voice.array("listed")) == list(range(len(voice.array("type"))))
    assert voice.tree.weight[voice.tree.parent >= 0].min() >= 10
    assert len(voice.tree) > 5 * len(voice.types)


@pytest.mark.parametrize("distance", ["embedding", "black-taylor", "dtw"])
def test_trees_offer_better_candidates_than_none(distance):
    def score(**options):
        voice = build(DEMO, only=demo_names(1, 110), distance=distance, executor=SERIAL, **options)
        return evaluate(voice, DEMO, only=demo_names(111, 120), count=3).mean_candidate_db

    assert score() < 0.93 * score(min_leaf=10_000)


def test_pruning_drops_the_asked_share_and_lists_only_the_rest():
    voice = build(DEMO, prune=0.4)
    assert voice.array("kept").mean() == pytest.approx(0.6, abs=0.01)
    assert voice.array("kept")[voice.array("listed")].all()


def test_a_mislabelled_unit_is_pruned(small_corpus):
    grid = small_corpus / "demo_001.TextGrid"
    grid.write_text(grid.read_text().replace('"SH"', '"AH0"', 1))
    voice = build(small_corpus, executor=SERIAL)
    phones = read_corpus(small_corpus).utterances[0].phones
    planted = phones.labels.index("AA") - 1
    assert not voice.array("kept")[planted]
    assert voice.array("kept").mean() > 0.99


def test_own_frames_decide_the_clusters(small_corpus, tmp_path):
    """The frames only say whether a pause comes next, so that is what the tree must ask."""
    for number, utterance in enumerate(read_corpus(small_corpus).utterances):
        phones = utterance.phones
        times = np.arange(0.001, soundfile.info(small_corpus / f"{utterance.name}.flac").duration, 0.002)
        before_pause = np.append(np.array(phones.labels[1:]) == "pau", [False, False])
        frames = np.outer(before_pause[np.searchsorted(phones.ends, times)], np.arange(60.0))
        if number % 2:
            write_track(tmp_path / "frames" / f"{utterance.name}.est", times, frames)
        else:
            (tmp_path / "frames").mkdir(exist_ok=True)
            np.save(tmp_path / "frames" / f"{utterance.name}.npy", frames)
    voice = build(small_corpus, frames=tmp_path / "frames", partition=True, min_leaf=2, keep_outliers=True)
    root = voice.roots[[type_.name for type_ in voice.types].index("D")]
    following = voice.features()["n.name"].decoded()
    sides = [set(following[voice.lists.members(child)]) for child in voice.tree.children(root)]
    assert {"pau"} in sides


def test_own_matrices_decide_the_clusters(small_corpus, tmp_path):
    stems = distances(small_corpus, tmp_path / "tables")
    for stem in stems.values():
        (tmp_path / "own").mkdir(exist_ok=True)
        groups = np.arange(len(stem.with_suffix(".feats").read_text().splitlines())) * 0
        if stem == stems["T"]:
            table = features(small_corpus)
            groups = table["syl_final"].data[table["name"].decoded() == "T"]
        np.save(tmp_path / "own" / f"{stem.name}.npy", np.tril(groups[:, None] != groups).astype(float))
    arrays = {name: np.load(tmp_path / "own" / f"{stem.name}.npy") for name, stem in stems.items()}
    for partition, matrices in itertools.product((True, False), (tmp_path / "own", arrays)):
        voice = build(small_corpus, matrices=matrices, partition=partition, min_leaf=3, keep_outliers=True)
        root = voice.roots[[type_.name for type_ in voice.types].index("T")]
        assert voice.tree.fields[voice.tree.column[root]].name == "syl_final"
    np.save(tmp_path / "own" / f"{stems['T'].name}.npy", 1 - np.eye(3))
    with pytest.raises(VoiceclustError, match=r"T\.npy: has 3 rows for \d+ units"):
        build(small_corpus, matrices=tmp_path / "own")
    with pytest.raises(VoiceclustError, match=r"matrices\['T'\]: has 3 rows for \d+ units"):
        build(small_corpus, matrices={**arrays, "T": 1 - np.eye(3)})


def test_a_plain_function_of_two_units_is_a_distance(tmp_path):
    def length_difference(one, other):
        return (len(one) - len(other)) ** 2

    stem = distances(DEMO, tmp_path, only=demo_names(1, 3), distance=length_difference)["T"]
    rows = [line.split("\t") for line in (tmp_path / "units.tsv").read_text().splitlines()]
    frames = np.array([(float(row[5]) - float(row[4])) / 0.005 for row in rows if row[0] == "T"])
    assert np.sqrt(read_matrix(f"{stem}.disttab")) == pytest.approx(np.abs(frames[:, None] - frames), abs=2)
    voice = build(DEMO, only=demo_names(1, 3), distance=lambda one, other: abs(one.mean() - other.mean()))
    assert len(voice.lookup("T", count=2).candidates) == 2


def test_the_real_wagon_accepts_features_and_distances(tmp_path):
    voiceclust("features", DEMO, "-o", tmp_path / "all")
    voiceclust("distances", DEMO, "-o", tmp_path)
    for stem, data, more in [("all", "all.data", []), ("^T", "^T.feats", ["-distmatrix", "^T.disttab"])]:
        command = [
            peer("wagon"),
            "-desc",
            f"{stem}.desc",
            "-data",
            data,
            "-stop",
            "20",
            "-quiet",
            "-o",
            "out",
            *more,
        ]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
        assert done.stderr == ""
        assert (tmp_path / "out").read_text().count(" is ") > 2


def test_real_speech_builds(tmp_path):
    summary = voiceclust("build", shared("data/ljspeech/lj100"), "-o", tmp_path / "lj.voice").stdout
    assert "100 utterances" in summary
    assert len(open_voice(tmp_path / "lj.voice").lookup("AE1").candidates) == 10


def test_only_new_recordings_are_analysed(small_corpus, tmp_path, monkeypatch):
    monkeypatch.setenv("VOICECLUST_CACHE", str(tmp_path / "cache"))
    assert "15 recordings analysed, 0 from" in build(small_corpus, only=demo_names(1, 15)).summary()
    assert "5 recordings analysed, 15 from" in build(small_corpus).summary()
    samples, rate = soundfile.read(small_corpus / "demo_001.flac")
    soundfile.write(small_corpus / "demo_001.flac", samples / 2, rate)
    assert "1 recordings analysed, 19 from" in build(small_corpus).summary()
    for entry in (tmp_path / "cache").glob("frames/*/*"):
        entry.write_bytes(b"torn")
    assert "3 recordings analysed, 0 from" in build(small_corpus, only=demo_names(1, 3)).summary()


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [("demo_003.flac", None, "demo_003"), ("demo_003.flac", b"RIFFnothing", "demo_003.flac"),
     ("demo_004.TextGrid", b'File type = "ooTextFile"\nObject class = "TextGrid"\n0', "demo_004.TextGrid")],
)  # fmt: skip
def test_bad_input_is_named_and_the_old_voice_survives(small_corpus, tmp_path, name, content, cause):
    (small_corpus / name).unlink()
    if content:
        (small_corpus / name).write_bytes(content)
    (tmp_path / "old.voice").write_bytes(OLD_VOICE)
    done = voiceclust("build", small_corpus, "-o", tmp_path / "old.voice", check=False)
    assert done.returncode == 1
    assert cause in done.stderr
    assert (tmp_path / "old.voice").read_bytes() == OLD_VOICE


def build_command(output):
    return [sys.executable, "-m", "voiceclust", "build", DEMO, "-o", output]


@pytest.mark.parametrize("limit", [20_000, 1_950_000])
def test_a_full_disk_leaves_the_old_voice(tmp_path, limit):
    """A limit on file size stands in for the disk: it stops the scratch file, or only the larger voice."""
    (tmp_path / "old.voice").write_bytes(OLD_VOICE)
    done = subprocess.run(
        [*build_command(tmp_path / "old.voice"), "--candidates", "500"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 1
    assert ("old.voice" in done.stderr) == (limit > 1_000_000)
    assert "Traceback" not in done.stderr
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [OLD_VOICE]


def test_killed_builds_leave_a_whole_voice_and_two_builds_share_a_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("VOICECLUST_CACHE", str(tmp_path / "cache"))
    output = tmp_path / "a.voice"
    output.write_bytes(OLD_VOICE)
    for files in (1, 60):
        process = subprocess.Popen(build_command(output), start_new_session=True, stdout=subprocess.DEVNULL)
        while len(list(tmp_path.glob("cache/frames/*/*"))) < files:
            assert process.poll() is None
            time.sleep(0.005)
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        assert output.read_bytes() == OLD_VOICE
    both = [
        subprocess.Popen(build_command(tmp_path / name), stdout=subprocess.DEVNULL)
        for name in ("a.voice", "b.voice")
    ]
    assert [process.wait() for process in both] == [0, 0]
    assert output.read_bytes() == (tmp_path / "b.voice").read_bytes()
    assert read_corpus(DEMO).survey().analysed == 0
