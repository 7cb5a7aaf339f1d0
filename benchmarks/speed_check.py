"""Reading label files, and checking a corpus."""

import shutil
import sys
import tarfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import Job, Places, voiceclust
from voiceclust.corpus.checking.check import check
from voiceclust.corpus.reading import read_corpus

_READ = "import sys; from voiceclust.corpus.reading import read_corpus; read_corpus(sys.argv[1])"
_PRAAT = """\
form Read
  sentence folder
endform
files = Create Strings as file list: "files", folder$ + "/*.TextGrid"
count = Get number of strings
for number to count
  selectObject: files
  name$ = Get string: number
  Read from file: folder$ + "/" + name$
  Remove
endfor
"""


def _textgrids(places: Places, count: int) -> Path:
    folder = places.work / f"textgrids-{count}"
    if len(list(folder.glob("*.TextGrid"))) < count:
        folder.mkdir(parents=True, exist_ok=True)
        with tarfile.open(places.shared / "data/ljspeech/alignments.tar.xz") as archive:
            members = (member for member in archive if member.name.endswith(".TextGrid"))
            for _, member in zip(range(count), members, strict=False):
                (folder / Path(member.name).name).write_bytes(archive.extractfile(member).read())
    return folder


def _repeated(places: Places, times: int) -> Path:
    """The Russian corpus under `times` sets of names."""
    folder = places.work / f"russian-times-{times}"
    if not folder.exists():
        corpus, partial = read_corpus(places.russian()), folder.with_suffix(".partial")
        shutil.rmtree(partial, ignore_errors=True)
        partial.mkdir(parents=True)
        for one in corpus.utterances:
            for copy in range(times):
                for path in (one.path, corpus.audio[one.name]):
                    (partial / f"{copy}_{path.name}").symlink_to(path)
        partial.rename(folder)
    return folder


def jobs(places: Places, size: str) -> Iterator[Job]:
    count = {"small": 131, "usual": 1_310, "tenfold": 13_100}[size]
    grids, script = _textgrids(places, count), places.work / "read.praat"
    script.write_text(_PRAAT)
    yield Job(
        f"read {count:,} TextGrids",
        [sys.executable, "-c", _READ, grids],
        lambda: read_corpus(grids),
        "Praat, loading only",
        ["praat", "--run", script, grids] if shutil.which("praat") else None,
    )
    if size == "small":
        folder, name = places.shared / "data/ljspeech/lj100", "11 minutes"
    else:
        folder, name = (
            (places.russian(), "100 minutes") if size == "usual" else (_repeated(places, 10), "17 hours")
        )
    check(places.russian() if size == "tenfold" else folder)  # fills the cache
    yield Job(f"check {name} of speech, frames cached", voiceclust("check", folder), lambda: check(folder))
