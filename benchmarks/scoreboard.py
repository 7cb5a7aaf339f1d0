"""Tables of how some systems say the same sentences: two predicted opinions, and each recogniser's errors.

$RELEASE may name a checkout of an earlier voiceclust to compare with, and $NISQA one of NISQA, for the second opinion.
"""

import hashlib
import json
import os
import subprocess
import sys
import tempfile
import wave
from pathlib import Path

import numpy as np
import soundfile

import voiceclust as vc
from benchmarks.recogniser import character_errors
from benchmarks.speed_latency import PIPER_MODEL
from voiceclust.synthesis.evaluation.evaluate import interval
from voiceclust.synthesis.evaluation.opinion import predicted_opinion

SPEAK_IN_RELEASE = """
import json, sys, voiceclust
corpus, build_options, jobs = json.load(sys.stdin)
voice = voiceclust.build(corpus, **build_options)
for options in jobs:
    voiceclust.speak(voice, **options, **({"on_unreadable": len} if "text" in options else {}))
"""


class Scoreboard:
    """Prints a row for each folder of speech. `texts` has each sentence's words, and `labels` its file, by name."""

    def __init__(self, places, title, texts, language, recognisers, labels=None, opinions=True):
        self.places, self.title, self.texts, self.language = places, title, texts, language
        self.recognisers, self.labels = recognisers, labels
        self.judges = {"Distill-MOS": _distill_mos} if opinions else {}
        if opinions and "NISQA" in os.environ:
            self.judges["NISQA"] = self._nisqa
        columns = [*self.judges, *(f"{name.partition('/')[2]}, %" for name in recognisers), "seconds"]
        print(f"\n| {title}, {len(texts)} sentences | {' | '.join(columns)} |\n|---|{'--:|' * len(columns)}")

    def folder(self, system):
        folder = self.places.work / "spoken" / self.title / system
        folder.mkdir(parents=True, exist_ok=True)
        return folder

    def paths(self, system):
        return [self.folder(system) / f"{name}.wav" for name in self.texts]

    def row(self, system):
        paths, cells = self.paths(system), [system]
        for judge in self.judges:
            scores = self._opinions(judge, paths)
            cells.append(f"{np.mean(scores):.2f} ± {interval(scores)[1] - np.mean(scores):.2f}")
        for recogniser in self.recognisers:
            counts = character_errors(paths, self.texts.values(), self.language, recogniser)
            counts[:, 0] = counts.min(axis=1)  # A recogniser that repeats itself loses only its own sentence.
            draws = counts[np.random.default_rng(0).integers(len(counts), size=(2000, len(counts)))].sum(
                axis=1
            )
            low, high = np.percentile(100 * draws[:, 0] / draws[:, 1], [2.5, 97.5])
            cells.append(f"{100 * counts[:, 0].sum() / counts[:, 1].sum():.1f} ({low:.1f} to {high:.1f})")
        cells.append(f"{sum(soundfile.info(path).duration for path in paths):.0f}")
        print(f"| {' | '.join(cells)} |", flush=True)

    def _opinions(self, judge, paths):
        """They are kept, by the sound, because the peers' rows are the same in every run."""
        digest = hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()
        if not (kept := self.places.work / "spoken" / f"{judge}-{digest}.json").exists():
            kept.write_text(json.dumps(self.judges[judge](paths)))
        return json.loads(kept.read_text())

    def _nisqa(self, paths):
        """The tool gives a mean for each folder, so each file gets a folder of its own."""
        with tempfile.TemporaryDirectory() as scratch:
            folders = [Path(scratch, str(number)) for number in range(len(paths))]
            for folder, path in zip(folders, paths, strict=True):
                folder.mkdir()
                (folder / path.name).symlink_to(path)
            command = [
                sys.executable,
                "-Wignore",
                self.places.shared / "tools/judge-nisqa",
                os.environ["NISQA"],
            ]
            printed = subprocess.check_output([*command, *folders], text=True)
        return [float(line.split()[-1]) for line in printed.splitlines()]

    def _jobs(self, system, options):
        """The arguments of `speak` for each sentence: from its labels if there are any, or else from its text."""
        for (name, text), path in zip(self.texts.items(), self.paths(system), strict=True):
            path.unlink(missing_ok=True)
            said = {"text": text} if self.labels is None else {"labels": str(self.labels[name])}
            yield {**said, "output": str(path), **options}

    def ours(self, system, voice, **options):
        for job in self._jobs(system, options):
            vc.speak(voice, **job, on_unreadable=len)
        self.row(system)

    def release(self, corpus, build_options, **options):
        if checkout := os.environ.get("RELEASE"):
            system = "the release"
            job = json.dumps([str(corpus), build_options, list(self._jobs(system, options))])
            environment = {**os.environ, "PYTHONPATH": checkout}
            command = [sys.executable, "-c", SPEAK_IN_RELEASE]
            subprocess.run(
                command, input=job, text=True, cwd=self.folder(system), env=environment, check=True
            )
            self.row(system)

    def recordings(self, corpus):
        for name, path in zip(self.texts, self.paths("the recordings"), strict=True):
            soundfile.write(path, *soundfile.read(corpus.audio[name], dtype="int16"))
        self.row("the recordings")

    def piper(self):
        """Piper's sound differs in every run, so the first is kept."""
        from huggingface_hub import hf_hub_download
        from piper import PiperVoice

        voice = PiperVoice.load(
            *(hf_hub_download("rhasspy/piper-voices", PIPER_MODEL + end) for end in ("", ".json"))
        )
        for text, path in zip(self.texts.values(), self.paths("Piper"), strict=True):
            if not path.exists():
                with wave.open(str(path), "wb") as output:
                    voice.synthesize_wav(text, output)
        self.row("Piper")


def _distill_mos(paths):
    return [predicted_opinion(*soundfile.read(path, dtype="float32")) for path in paths]
