"""What Windows does differently, imitated on any system."""

import ntpath
import os
import subprocess
import sys

import pytest

from tests.support import DEMO, demo_names
from voiceclust import Executor, VoiceclustError, add_to_speechd, build, read_corpus, speak


def test_recordings_may_lie_on_another_drive(small_corpus, tmp_path, monkeypatch):
    for path in small_corpus.glob("*.flac"):
        path.unlink()
    corpus = read_corpus(small_corpus, audio=DEMO, only=demo_names(1, 3))
    with monkeypatch.context() as patch:
        patch.setattr(os.path, "relpath", lambda path, start: ntpath.relpath(f"D:{path}", f"C:{start}"))
        build(corpus, tmp_path / "v.voice", executor=Executor(workers=1))
    assert speak(tmp_path / "v.voice", "DH AH0").samples.any()


def test_ipa_reaches_a_pipe_whatever_the_code_page(tmp_path):
    (tmp_path / "cases.csv").write_text("length,vowel\n" + "1,ʏ\n2,ø\n" * 9, encoding="utf-8")
    environment = {**os.environ, "PYTHONIOENCODING": "cp1252"}
    command = [sys.executable, "-m", "voiceclust", "c45", "-f", "cases.csv"]
    assert "ʏ" in subprocess.check_output(command, cwd=tmp_path, env=environment).decode("utf-8")


def test_speechd_says_that_it_cannot_work(demo_voice, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")
    with pytest.raises(VoiceclustError, match="does not run on Windows"):
        add_to_speechd(demo_voice, home=tmp_path)
    assert not list(tmp_path.iterdir())
