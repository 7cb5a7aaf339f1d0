import os
import signal
import subprocess
import sys

import pytest

from tests.support import DEMO
from voiceclust import VoiceclustError
from voiceclust.formats.files import atomic_folder, read_text, write_text
from voiceclust.formats.origins import Origin, origin_of
from voiceclust.formats.protection import edit_in_place, guarding_inputs

GRID = (DEMO / "demo_001.TextGrid").read_text()


def visible(folder):
    return {
        str(path.relative_to(folder)): path.read_text() for path in folder.rglob("[!.]*") if path.is_file()
    }


def export(folder, texts, origin=Origin.FESTIVAL):
    with atomic_folder(folder, origin=origin) as partial:
        for name, text in texts.items():
            write_text(partial / name, text)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.LAB", b"0 100 sil"),
        ("a.raw", b"\1\2"),
        ("no extension", (DEMO / "demo_001.flac").read_bytes()),
        ("a.backup", GRID.encode("utf-16")),
        ("metadata.csv", b"a|Hello."),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_users_files_are_known_by_name_or_content_and_through_links(name, content, tmp_path):
    (tmp_path / name).write_bytes(content)
    (tmp_path / "link").symlink_to(name)
    for path in (tmp_path / name, tmp_path / "link"):
        with pytest.raises(VoiceclustError, match="that voiceclust did not write"):
            write_text(path, "new")
    assert (tmp_path / name).read_bytes() == content


def test_our_labels_are_ours_until_they_are_edited(tmp_path):
    (path := tmp_path / "a.TextGrid").touch()  # as mktemp leaves it
    for text in ("first", "second"):
        write_text(path, text)
    assert origin_of(path) == Origin.GENERATED
    path.write_text("corrected")
    assert origin_of(path) is None
    with pytest.raises(VoiceclustError, match="changed since"):
        write_text(path, "third")


def test_only_align_renews_its_labels_also_in_a_copied_folder(tmp_path):
    write_text(tmp_path / "first" / "a.TextGrid", "aligned", origin=Origin.ALIGNED)
    path = (tmp_path / "first").rename(tmp_path / "second") / "a.TextGrid"
    with pytest.raises(VoiceclustError, match="labels that `align` made"):
        write_text(path, "predicted")
    write_text(path, "again", origin=Origin.ALIGNED)
    assert origin_of(path) == Origin.ALIGNED


def test_a_job_replaces_what_it_read_only_if_it_edits_in_place(tmp_path):
    (path := tmp_path / "q.hed").write_text("old")
    with guarding_inputs():
        read_text(path)
        with pytest.raises(VoiceclustError, match="both an input and the output"):
            write_text(path, "new")
        edit_in_place(path)
        write_text(path, "edited")
        read_text(path)
    write_text(path, "by a later job")
    assert visible(tmp_path) == {"q.hed": "by a later job"}


def test_an_export_keeps_all_that_it_did_not_write_itself(tmp_path):
    (tmp_path / "a.tree").write_text("wagon's")
    export(tmp_path, {"a.tree": "first"})
    export(tmp_path, {"a.tree": "second"})
    (tmp_path / "a.tree").write_text("tuned")
    export(tmp_path, {"a.tree": "third"})
    export(tmp_path, {"a.tree": "flite's"}, Origin.FLITE)
    assert visible(tmp_path) == {
        "a.tree": "flite's",
        "a.tree.before-voiceclust": "wagon's",
        "a.tree.before-voiceclust-2": "tuned",
        "a.tree.before-voiceclust-3": "third",
    }


def test_an_export_that_may_not_write_one_file_writes_none(tmp_path):
    (tmp_path / "z.wav").write_text("original")
    with pytest.raises(VoiceclustError, match=r"z\.wav: is a recording"):
        export(tmp_path, {"a.tree": "new", "z.wav": "copy"})
    assert [path.name for path in tmp_path.iterdir()] == ["z.wav"]


def test_a_killed_export_leaves_nothing(tmp_path):
    program = """import sys
from voiceclust.formats.files import atomic_folder, write_text
with atomic_folder("voice/export") as partial:
    write_text(partial / "wav/a.wav", "half")
    print(flush=True)
    sys.stdin.read()"""
    pipes = dict.fromkeys(("stdin", "stdout"), subprocess.PIPE)
    with subprocess.Popen(
        [sys.executable, "-c", program], cwd=tmp_path, start_new_session=True, **pipes
    ) as job:
        job.stdout.readline()
        assert list(tmp_path.rglob("a.wav"))
        os.killpg(job.pid, signal.SIGKILL)
        job.stdout.read()  # ends when the janitor does
    assert not list(tmp_path.iterdir())
