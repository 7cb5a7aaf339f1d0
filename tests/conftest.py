import os
import shutil
import subprocess
import tarfile

import pytest
from hypothesis import HealthCheck, settings

from tests.support import DEMO, QUIET_CHROMIUM, demo_names, peer, shared
from voiceclust import build

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    os.environ["VOICECLUST_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def russian(tmp_path_factory):
    """The Russian Festvox voice folder, with utterances and the lists etc/train.data and etc/test.data."""
    peer("festival")
    folder = tmp_path_factory.mktemp("russian")
    done = subprocess.run(
        ["bash", shared("tools/festival-build"), "utts", folder], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return folder


@pytest.fixture(scope="session")
def arctic(tmp_path_factory):
    """A folder of CMU ARCTIC slt's Festival utterances."""
    folder = tmp_path_factory.mktemp("arctic")
    with tarfile.open(shared("data/arctic/slt-utts.tar.xz")) as archive:
        archive.extractall(folder, filter="data")
    return folder / "utts"


@pytest.fixture(scope="session")
def demo_voice(tmp_path_factory):
    """The file of a voice built from the first 110 demo utterances."""
    path = tmp_path_factory.mktemp("voice") / "demo.voice"
    build(DEMO, path, only=demo_names(1, 110))
    return path


@pytest.fixture
def small_corpus(tmp_path):
    """A copy of 20 demo utterances, for a test to change."""
    folder = tmp_path / "corpus"
    folder.mkdir()
    for name in demo_names(1, 20):
        for path in DEMO.glob(f"{name}.*"):
            shutil.copy(path, folder)
    return folder


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=peer("chromium"), args=QUIET_CHROMIUM)
        yield launched
        launched.close()
