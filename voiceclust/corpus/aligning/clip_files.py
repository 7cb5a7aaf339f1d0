"""A corpus's utterances as sound files with a metadata.csv, which is LJ Speech's layout."""

import re
from collections.abc import Sequence
from pathlib import Path

from voiceclust.corpus.corpus import Corpus
from voiceclust.corpus.discovery import CLIPS_FOLDER, CLIPS_TABLE
from voiceclust.executor import Executor, batches
from voiceclust.formats.audio import audio_length
from voiceclust.formats.audio_output import write_audio
from voiceclust.formats.files import atomic_folder, check_writable
from voiceclust.formats.protection import CLIPS, written_as
from voiceclust.signal.clips import Clip

_CLIPS_A_TASK = 64


def check_clips_writable(folder: Path, corpus: Corpus) -> None:
    check_writable(folder / CLIPS_TABLE, CLIPS, {one.text_file for one in corpus.segments})


def write_clips(corpus: Corpus, folder: Path, executor: Executor) -> list[Path]:
    """Returns the sound files. Those of an earlier run that the table no longer lists are removed."""
    names = [re.sub(r'[/|"]', "_", one.name) for one in corpus.usable_segments]
    rows = [
        f"{name}|{_cell(one.text or '')}\n" for name, one in zip(names, corpus.usable_segments, strict=True)
    ]
    files = [Path(CLIPS_FOLDER, f"{name}.wav") for name in names]
    with atomic_folder(folder, CLIPS) as partial:
        (partial / CLIPS_TABLE).write_text("".join(rows), "utf-8")
        jobs = list(zip(corpus.survey(executor).clips, (partial / file for file in files), strict=True))
        list(executor.map(_write_all, batches(jobs, _CLIPS_A_TASK), label="clips"))
    paths = [folder / file for file in files]
    for stale in set((folder / CLIPS_FOLDER).glob("*.wav")) - set(paths):
        if written_as(stale) == CLIPS.name:
            stale.unlink()
    return paths


def _write_all(jobs: Sequence[tuple[Clip, Path]]) -> None:
    for clip, path in jobs:
        _, sample_rate = audio_length(clip.path)
        write_audio(path, clip.samples(sample_rate), sample_rate)


def _cell(text: str) -> str:
    """Some trainers read the table as CSV and others split it at bars. Without bars and straight quotes they agree.

    >>> _cell('"Yes | no," she said.')
    '“Yes no,” she said.'
    """
    text = re.sub(r'(?<![^\s(\[])"', "“", text).replace('"', "”")
    return " ".join(text.replace("|", " ").split())
