"""A small process that removes a folder if this one is killed, which no `finally` would survive."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

# Its input ends when we do, however that happens. Our workers may still be writing then, so it tries again.
_PROGRAM = """
import os, shutil, sys
sys.stdin.read()
for _ in range(100):
    if os.path.exists(sys.argv[1]):
        shutil.rmtree(sys.argv[1], ignore_errors=True)
"""


@contextmanager
def removed_if_killed(folder: Path) -> Iterator[None]:
    command = [sys.executable, "-I", "-S", "-c", _PROGRAM, str(folder)]
    # In a session of its own, it outlives a signal to our whole group.
    with subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True):
        yield
