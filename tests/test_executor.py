import os
import signal
import subprocess
import sys
import time

import pytest

from tests.support import DEMO, voiceclust
from voiceclust import Executor, VoiceclustError


def test_results_keep_their_order_and_items_are_drawn_lazily():
    drawn = []
    items = (drawn.append(number) or -number for number in range(100))
    results = Executor(2).map(abs, items, label="test", total=100)
    assert next(results) == 0
    assert len(drawn) < 10
    assert list(results) == list(range(1, 100))


def test_a_dead_worker_is_reported():
    with pytest.raises(VoiceclustError, match="worker was killed"):
        list(Executor(2).map(os._exit, [1, 1], label="test"))


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_a_dask_cluster_builds_the_same_voice_though_a_worker_is_killed(tmp_path, monkeypatch):
    from distributed import Client

    voiceclust("build", DEMO, "-o", tmp_path / "local.voice")
    monkeypatch.setenv("VOICECLUST_CACHE", str(tmp_path / "cache"))
    common = [
        "--host",
        "127.0.0.1",
        "--no-dashboard",
        "--dashboard-address",
        "127.0.0.1:0",
        "--scheduler-file",
        tmp_path / "s.json",
    ]

    def dask(*arguments):
        return subprocess.Popen(
            [sys.executable, "-m", "dask", *arguments, *common], cwd=tmp_path, stderr=subprocess.DEVNULL
        )

    cluster = [
        dask("scheduler", "--port", "0"),
        *(dask("worker", "--nthreads", "1", "--no-nanny") for _ in range(2)),
    ]
    try:
        with Client(scheduler_file=tmp_path / "s.json", timeout=120, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
            address = client.scheduler.address
        command = [sys.executable, "-m", "voiceclust", "build", DEMO, "--scheduler", address, "-o"]
        build = subprocess.Popen([*command, tmp_path / "wounded.voice"])
        wait_for(lambda: len(list(tmp_path.glob("cache/**/*.npy"))) >= 20)
        assert build.poll() is None
        cluster[1].send_signal(signal.SIGKILL)
        assert build.wait(120) == 0
    finally:
        for process in cluster:
            process.kill()
            process.wait()
    assert (tmp_path / "wounded.voice").read_bytes() == (tmp_path / "local.voice").read_bytes()
