import subprocess
from pathlib import Path

from tests.support import peer
from voiceclust import make_estdir


def shell(script):
    return subprocess.run(["sh", "-c", script], capture_output=True, text=True)


def test_scripts_find_our_tools_and_the_originals(table, ours, monkeypatch):
    peer("ch_track"), peer("festival")
    monkeypatch.delenv("ESTDIR", raising=False)
    Path("festival").mkdir()  # as in a voice's folder
    Path("numpy.py").write_text("raise SystemExit(3)")
    done = shell(
        ours("estdir", "it's here")
        + """set -e; "$ESTDIR/bin/wagon" -desc float -data data -frs 0 -ignore '(k b)' -o tree
        "$ESTDIR/bin/wagon_test" -desc float -data test -tree tree
        "$ESTDIR/bin/ch_track" -info track
        "$ESTDIR/../festival/bin/festival" --version
        "$ESTDIR/bin/wagon" -desc float -data missing"""
    )
    assert all(text in done.stdout for text in ("\nRMSE", "\n;; RMSE", "channels: 3", "Festival Speech"))
    assert (done.returncode, done.stderr.split(":")[:2]) == (1, ["voiceclust wagon", " missing"])


def test_a_source_build_is_linked_and_never_written_to(tmp_path, monkeypatch):
    names = ["speech_tools/bin/wagon", "speech_tools/bin/ch_wave", "speech_tools/config/config"]
    originals = [
        tmp_path / "build" / name for name in [*names, "festival/bin/festival", "festival/examples/dumpfeats"]
    ]
    for path in originals:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("original")
    monkeypatch.setenv("ESTDIR", str(tmp_path / "build/speech_tools"))
    Path("est").mkdir()
    for _ in range(2):  # the second time, ESTDIR is the folder itself
        monkeypatch.setenv("ESTDIR", str(make_estdir("est").folder))
        linked = ("bin/ch_wave", "config/config", "../festival/examples/dumpfeats")
        assert {Path("est", name).read_text() for name in linked} == {"original"}
        assert "voiceclust" in Path("est/bin/wagon").read_text()
    assert {path.read_text() for path in originals} == {"original"}


def test_someone_elses_folder_is_refused(ours):
    Path("est/bin").mkdir(parents=True)
    assert "name a new folder" in ours("estdir est", fails=True)
    assert sorted(map(str, Path().rglob("*"))) == ["est", "est/bin"]
