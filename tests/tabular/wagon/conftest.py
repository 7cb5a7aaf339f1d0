import lzma
import subprocess

import numpy as np
import pytest

from tests.support import peer, shared
from voiceclust.cli import main
from voiceclust.formats.festival.est_matrix import write_matrix
from voiceclust.formats.festival.est_track import write_track


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def ours(capsys):
    """Run a command line in this process. Returns its output or, for a failure, its message."""

    def run(line, *more, fails=False):
        status = main([*line.split(), *more])
        printed = capsys.readouterr()
        assert bool(status) == fails, printed.err
        return printed.err if fails else printed.out

    return run


@pytest.fixture
def real():
    def run(line, *more):
        program, *flags = line.split()
        return subprocess.run(
            [peer(program), *flags, *more], capture_output=True, text=True, check=True
        ).stdout

    return run


@pytest.fixture
def table(tmp_path):
    """600 rows in `data` and 200 in `test`, with a description named after each kind of predictee."""
    random = np.random.default_rng(1)
    s, x, k = random.choice(list("abcde"), 800), random.random(800).round(3), random.integers(0, 25, 800)
    y = (2 * (s == "a") + 3 * x + random.normal(size=800) / 2).round(3)
    label = np.where(y > 2.6, "B", np.where(y > 1.2, "NB", "other"))
    columns = [y, label, np.arange(800), s, x, k, random.integers(0, 2, 800), random.integers(1, 4, 800)]
    lines = [" ".join(map(str, row)) + "\n" for row in zip(*columns, strict=True)]
    (tmp_path / "data").write_text("".join(lines[:600]))
    (tmp_path / "test").write_text("".join(lines[600:]))
    for kind, field in {"float": 0, "ols": 0, "class": 1, "cluster": 2, "vector": 2, "trajectory": 2}.items():
        types = ["ignore"] * 3
        types[field] = "B NB other" if kind == "class" else kind
        text = "((y {}) (label {}) (id {}) (s a b c d e) (x float) (k float) (b 0 1) (n ignore))"
        (tmp_path / kind).write_text(text.format(*types))
    frames = np.column_stack([y, 10 * x, k / 9]) + random.normal(size=(800, 3))
    write_track(tmp_path / "track", np.arange(800), frames)
    write_track(tmp_path / "units", np.arange(800), np.column_stack([np.arange(800) % 790, np.full(800, 8)]))
    write_matrix(tmp_path / "matrix", np.linalg.norm(frames[:, None] - frames, axis=2))
    return {"y": y, "label": label, "s": s, "x": x, "frames": frames}


@pytest.fixture
def durations(tmp_path):
    folder = shared("data/durations")
    (tmp_path / "desc").write_bytes((folder / "dur.desc").read_bytes())
    lines = lzma.decompress((folder / "dur.test.xz").read_bytes()).splitlines(keepends=True)
    (tmp_path / "data").write_bytes(b"".join(lines[:2000]))
    (tmp_path / "test").write_bytes(b"".join(lines[2000:]))
