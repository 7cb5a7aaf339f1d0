"""Corpora with only transcripts, made from labelled ones, whose labels then serve as the reference."""

import os
import re
import shutil
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from benchmarks.corpora import prompts
from voiceclust import read_corpus
from voiceclust.formats.labels.any_format import read_labels
from voiceclust.speech.phoneset import SILENCE_NAMES
from voiceclust.trees.threads import available_cores


def spoken_words(path):
    """A TextGrid's words, each as its spelling and its phones' rows of label, start and end."""
    (alignment,) = read_labels(path)
    phones = [row for row in alignment.phones.rows() if row[0].lower() not in SILENCE_NAMES]
    words = [
        (spelling, [row for row in phones if start < (row[1] + row[2]) / 2 < end])
        for spelling, start, end in alignment.words.rows()
    ]
    return [(spelling, rows) for spelling, rows in words if rows]


def lj100_with_its_phones(places):
    """A folder of recordings with a .lab transcript each, and a dictionary; the Montreal Forced Aligner reads both.

    Each pronunciation of a word gets a spelling of its own, so that every aligner has the corpus's very phones.
    The exception is the 13 transcripts with a word that the corpus left unaligned, which we read as "unk".
    """
    source, folder = places.shared / "data/ljspeech/lj100", places.work / "lj100-transcribed"
    lexicon = places.work / "lj100.dict"
    if not lexicon.exists():
        folder.mkdir(parents=True, exist_ok=True)
        variants = defaultdict(dict)
        for path in sorted(source.glob("*.TextGrid")):
            spellings = []
            for word, rows in spoken_words(path):
                letters, phones = re.sub("[^a-z]", "", word.lower()), " ".join(row[0] for row in rows)
                spellings.append(variants[letters].setdefault(phones, letters + "q" * len(variants[letters])))
            (folder / f"{path.stem}.lab").write_text(" ".join(spellings) + "\n")
            _link(folder / f"{path.stem}.flac", path.with_suffix(".flac"))
        rows = [
            f"{spelling}\t{phones}\n" for of_word in variants.values() for phones, spelling in of_word.items()
        ]
        lexicon.write_text("".join(sorted(rows)))
    return folder, lexicon


class Peer(NamedTuple):
    command: list | None
    output: Path


def mfa_command(places):
    """The Montreal Forced Aligner's training on that corpus, if `mfa` is on the PATH or $MFA names it."""
    work, program = places.work / "mfa", shutil.which(os.environ.get("MFA", "mfa"))
    if program is None:
        return Peer(None, work / "aligned")
    # It runs Kaldi's and OpenFst's programs, which lie beside it.
    environment = [f"PATH={Path(program).parent}{os.pathsep}{os.environ['PATH']}", f"MFA_ROOT_DIR={work}"]
    options = ["--output_directory", work / "aligned", "--clean", "--overwrite", "--single_speaker"]
    options += ["--num_jobs", str(available_cores())]
    train = [program, "train", *lj100_with_its_phones(places), work / "model.zip", *options]
    return Peer(["env", *environment, *train], work / "aligned")


def with_metadata(folder, recordings, texts):
    """LJ Speech's layout, from each utterance's recording and text by its name."""
    (folder / "wavs").mkdir(parents=True, exist_ok=True)
    for name in texts:
        _link(folder / "wavs" / f"{name}{recordings[name].suffix}", recordings[name])
    (folder / "metadata.csv").write_text("".join(f"{name}|{text}\n" for name, text in texts.items()), "utf-8")
    return folder


def russian_texts(places):
    """The labelled Russian corpus, and each of its utterances' text."""
    return read_corpus(places.russian()), prompts(places.russian() / "etc/txt.done.data")


def _link(link, target):
    link.unlink(missing_ok=True)
    link.symlink_to(target)
