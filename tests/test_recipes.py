import os
import subprocess
import sys
from pathlib import Path

import soundfile

from tests.support import DEMO, ROOT, peer


def run(*command):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(command, env={**os.environ, "PATH": path}, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_russian_recipe_builds_scores_and_speaks(russian, tmp_path):
    printed = run(ROOT / "recipes/russian-voice.sh", tmp_path)
    assert "558 utterances" in printed
    assert float(printed.partition("spectral distortion, dB")[2].split()[0]) < 6
    assert soundfile.info(next(tmp_path.glob("*.wav"))).duration > 2


def test_the_duration_recipe_exports_both_models(tmp_path):
    run(ROOT / "recipes/durations.sh", DEMO, tmp_path)
    assert len(list(tmp_path.rglob("*.scm"))) == 2


def test_the_demo_corpus_is_what_its_recipe_renders(tmp_path):
    peer("festival")
    run(sys.executable, ROOT / "recipes/make_demo.py", tmp_path)
    assert sorted(path.name for path in tmp_path.iterdir()) == sorted(path.name for path in DEMO.iterdir())
    assert all(path.read_text() == (DEMO / path.name).read_text() for path in tmp_path.glob("*.TextGrid"))
