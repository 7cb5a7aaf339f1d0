import os
import signal

import pytest

from tests.support import DEMO, demo_names
from voiceclust import Executor, tie
from voiceclust.tying.clustering import Mdl

distributed = pytest.importorskip("distributed")


class DiesAtItsFirstTree(distributed.WorkerPlugin):
    """Kills whichever of the cluster's own workers first begins a task once `armed` exists."""

    def __init__(self, armed):
        self.armed = armed

    def transition(self, key, start, finish, **details):
        if finish == "executing":
            try:
                self.armed.unlink()
            except FileNotFoundError:
                return
            os.kill(os.getpid(), signal.SIGKILL)


def test_a_killed_worker_changes_no_byte(tmp_path):
    armed, labels = tmp_path / "armed", []

    class Arming(Executor):
        def map(self, function, items, *, label, total=None):
            if label == "trees" and label not in labels:
                armed.touch()
            labels.append(label)
            return super().map(function, items, label=label, total=total)

    options = {"only": demo_names(1, 6), "stopping": Mdl()}
    tie(DEMO, tmp_path / "here", executor=Executor(workers=1), **options)
    shape = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with (
        distributed.LocalCluster(**shape) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        client.register_plugin(DiesAtItsFirstTree(armed))
        tie(DEMO, tmp_path / "there", executor=Arming(scheduler=cluster.scheduler_address), **options)
    assert "trees" in labels and not armed.exists()
    assert (tmp_path / "there").read_bytes() == (tmp_path / "here").read_bytes()
