"""Long recordings with known answers, in the form that ../shared/tools/audiobook makes and scores."""

import json
import random
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import numpy as np
import soundfile
import soxr

from benchmarks.corpora import prompts
from benchmarks.transcribed import spoken_words

RATE = 16_000


def audiobook(places, *arguments):
    command = [sys.executable, places.shared / "tools/audiobook", *map(str, arguments)]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def tools_book(places, name, *options, source=None):
    if not answers_of(folder := places.work / name).exists():
        shutil.rmtree(folder, ignore_errors=True)
        audiobook(places, "make", source or places.russian(), folder, *options)
    return folder


def answers_of(folder):
    return Path(f"{folder}.answers.json")


class Chapter:
    """A recording that is put together piece by piece, with its answers."""

    def __init__(self):
        self.sounds, self.answers = [], []

    def add(self, samples, text="", printed=False, again=False):
        self.sounds.append(samples)
        end = sum(map(len, self.sounds)) / RATE
        self.answers.append({"end": end, "text": text, "printed": printed, "again": again})


def at_our_rate(path):
    samples, rate = soundfile.read(path, dtype="float32")
    return soxr.resample(samples, rate, RATE)


def music(seconds, seed=0):
    """Synthetic chords that die away, with rests."""
    chance, times = np.random.default_rng(seed), np.arange(RATE // 2) / RATE
    chords = [
        sum(
            np.sin(2 * np.pi * 110 * 2 ** (note / 12) * harmonic * times) / harmonic
            for harmonic in range(1, 7)
        )
        * np.exp(-chance.uniform(1, 12) * times)
        for note in chance.integers(0, 30, 2 * seconds)
    ]
    return 0.1 * np.concatenate(chords)


def written(folder, chapters, texts):
    folder.mkdir(parents=True, exist_ok=True)
    for name, chapter in chapters.items():
        soundfile.write(folder / f"{name}.wav", np.concatenate(chapter.sounds), RATE)
    for name, text in texts.items():
        (folder / f"{name}.txt").write_text(text, "utf-8")
    answers_of(folder).write_text(json.dumps({name: one.answers for name, one in chapters.items()}))
    return folder


def lj100_book(places):
    """lj100 as one recording. Its text has no punctuation, and has 200 other sentences before it and 86 after."""
    if answers_of(folder := places.work / "lj100-book").exists():
        return folder
    with tarfile.open(places.shared / "data/ljspeech/alignments.tar.xz") as archive:
        members = [member for member in archive if "LJ001" in member.name or "LJ002" in member.name]
        archive.extractall(places.work / "lj-sections", members, filter="data")
    grids = sorted((places.work / "lj-sections").rglob("*.TextGrid"))
    texts, chapter = [" ".join(word for word, _ in spoken_words(path)) for path in grids], Chapter()
    for path, text in zip(grids[:100], texts, strict=False):
        sound = at_our_rate(places.shared / f"data/ljspeech/lj100/{path.stem}.flac")
        chapter.add(sound, text.replace("<unk>", ""), printed=True)
    # Its section is the corpus's first, so the next section stands in for one before it.
    return written(folder, {"chapter": chapter}, {"chapter": " ".join(texts[186:386] + texts[:186])})


def untidy_book(places, seed):
    """Four chapters of Russian in one text, with all that a real book has. Their names are not in their order."""
    if answers_of(folder := places.work / f"untidy-book-{seed}").exists():
        return folder
    chance, source, lj = random.Random(seed), places.russian(), places.shared / "data/ljspeech/lj100"
    sentences = [
        (name, text.replace("+", "")) for name, text in prompts(source / "etc/txt.done.data").items()
    ]
    chance.shuffle(sentences)

    def unread(count):
        return " ".join(sentences.pop()[1] for _ in range(count))

    chapters, lines = {}, [unread(30), ""]
    for number, name in enumerate(["matthew", "mark", "luke", "john"], 1):
        chapter = chapters[name] = Chapter()
        chapter.add(music(15, seed + number))
        for path in chance.sample(sorted(lj.glob("*.flac")), 4):
            chapter.add(at_our_rate(path))
        lines += ["", f"ГЛАВА {number}", ""]
        for verse in range(1, 46):
            recording, text = sentences.pop()
            sound = at_our_rate(source / f"wav/{recording}.wav") * 0.7**number
            sound += np.random.default_rng(verse).normal(0, 3e-4, len(sound))
            if chance.random() < 0.04:  # The reader breaks off, and begins again.
                chapter.add(np.append(sound[: len(sound) // 3], np.zeros(RATE // 2)), text, True, again=True)
            chapter.add(sound, text, printed=True)
            if chance.random() < 0.04:
                chapter.add(at_our_rate(source / f"wav/{sentences.pop()[0]}.wav"))
            marked = text.replace(",", f",[{verse}]", 1) if chance.random() < 0.15 else text
            lines.append(f"{verse} {marked}")
            if marked != text:
                lines += ["", f"[{verse}] {unread(1)}", ""]
            if verse == 10 * number:
                lines.append(unread(25))
        chapter.add(music(8, seed))
    return written(folder, chapters, {"book": "\n".join(lines)})
