"""Timing a command, its Python function and a peer in one run."""

import argparse
import contextlib
import io
import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import psutil

SIZES = ("small", "usual", "tenfold")
Runnable = Sequence[str | Path] | Callable[[], object]


@dataclass(frozen=True)
class Places:
    shared: Path  # the outside data and tools
    work: Path  # inputs made from them, kept between runs

    def russian(self, fold: int = 9) -> Path:
        """The Russian Festvox voice folder with its training and test lists."""
        folder = self.work / f"russian-{fold}"
        if not (folder / "etc/test.data").exists():
            command = ["env", f"FOLD={fold}", "bash", self.shared / "tools/festival-build", "utts", folder]
            subprocess.run(command, check=True)
        return folder


def benchmark_parser(description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--shared", type=Path, required=True, help="the folder of outside data and tools")
    parser.add_argument("--work", type=Path, required=True, help="a folder for inputs and outputs")
    return parser


def places_from(options: argparse.Namespace) -> Places:
    """The places, with the analysis cache moved among them."""
    options.work.mkdir(parents=True, exist_ok=True)
    os.environ["VOICECLUST_CACHE"] = str(options.work.resolve() / "cache")
    return Places(options.shared.resolve(), options.work.resolve())


def places_from_arguments(description: str, parts: Sequence[str] = ()) -> tuple[Places, list[str]]:
    """The places, and which of a script's `parts` to run."""
    parser = benchmark_parser(description)
    parser.add_argument("--part", nargs="+", choices=list(parts), default=list(parts))
    options = parser.parse_args()
    return places_from(options), options.part


@dataclass(frozen=True)
class Job:
    """One row of the table. A topic's module yields them from `jobs(places, size)`."""

    name: str
    command: Runnable | None = None
    function: Callable[[], object] | None = None
    peer_name: str = ""
    peer: Runnable | None = None
    cwd: Path | None = None
    before: Callable[[], object] | None = None  # runs, untimed, before each run of ours


def voiceclust(*arguments: object) -> list[str]:
    return [sys.executable, "-m", "voiceclust", *map(str, arguments)]


def measure(runnable: Runnable, cwd: Path | None = None, before: Callable[[], object] | None = None):
    """The best wall time of up to five runs within three seconds, and a command's peak memory in MB."""
    runs = []
    while len(runs) < 5 and sum(seconds for seconds, _ in runs) < 3:
        if before:
            before()
        runs.append(_call(runnable, cwd) if callable(runnable) else _launch(runnable, cwd))
    return min(seconds for seconds, _ in runs), max(megabytes for _, megabytes in runs)


def _call(function, cwd):
    with contextlib.chdir(cwd or "."), contextlib.redirect_stdout(io.StringIO()):
        start = time.perf_counter()
        function()
        return time.perf_counter() - start, 0.0


def _launch(command, cwd):
    """Memory is the largest sum of resident sizes over the process and its workers, sampled every 50 ms."""
    peak, ended = [0], threading.Event()

    def watch():
        while not ended.wait(0.05):
            with contextlib.suppress(psutil.Error):
                parent = psutil.Process(process.pid)
                family = [parent, *parent.children(recursive=True)]
                peak.append(sum(member.memory_info().rss for member in family))

    with tempfile.TemporaryFile() as errors:
        start = time.perf_counter()
        process = subprocess.Popen(list(map(str, command)), cwd=cwd, stdout=subprocess.DEVNULL, stderr=errors)
        threading.Thread(target=watch, daemon=True).start()
        status = process.wait()
        seconds = time.perf_counter() - start
        ended.set()
        if status:
            errors.seek(0)
            sys.exit(f"{command} failed: {errors.read().decode(errors='replace')[-2000:]}")
    return seconds, max(peak) / 1e6
