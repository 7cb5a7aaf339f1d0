"""Finding the peers and the outside data. Their absence skips a test, except in CI, where it fails it."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
DEMO = ROOT / "data" / "demo"


def absent(what):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} is not here")


def peer(program):
    return shutil.which(program) or absent(program)


def shared(relative):
    path = Path(os.environ.get("VOICECLUST_SHARED", ROOT.parent / "shared")) / relative
    return path if path.exists() else absent(path)


def voiceclust(*arguments, cwd=None, check=True):
    """Run the command as a user would. No outcome may show a traceback."""
    command = [sys.executable, "-m", "voiceclust", *map(str, arguments)]
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    assert "Traceback" not in done.stderr, done.stderr
    assert not check or done.returncode == 0, done.stderr
    return done


def festival(script, *files, cwd):
    """What Festival prints when it loads `files` and then runs `script`."""
    (cwd / "test-script.scm").write_text(script, encoding="utf-8")
    command = [peer("festival"), "-b", "--heap", "10000000", *map(str, files), "test-script.scm"]
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stderr
    return done.stdout


def demo_names(first, last):
    return [f"demo_{number:03}" for number in range(first, last + 1)]
