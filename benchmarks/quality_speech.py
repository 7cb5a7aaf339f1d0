"""The sound that users get, on held-out sentences: predicted opinion, a recogniser's errors, and jumps at joins.

Needs the `opinion` extra, and: pip install transformers ctranslate2 jiwer piper-tts
Set $RELEASE to a checkout of voiceclust 0.1 to score its voices too.
"""

import json
import os
import subprocess
import sys
import wave

import numpy as np
import soundfile

import voiceclust as vc
from benchmarks.corpora import prompts, wagons_voice
from benchmarks.duration_rivals import ljspeech
from benchmarks.harness import places_from_arguments
from benchmarks.recogniser import WAV2VEC2, WHISPER, character_errors
from benchmarks.transcribed import russian_texts, spoken_words, with_metadata
from voiceclust.formats.audio import read_audio
from voiceclust.formats.festival import sexpr
from voiceclust.signal.acoustics import RATE, analyse
from voiceclust.synthesis.evaluation.comparison import jumps
from voiceclust.synthesis.evaluation.evaluate import interval
from voiceclust.synthesis.evaluation.opinion import predicted_opinion

UNRECORDED_SENTENCES = 150
SPEAK_IN_FESTIVAL = """(begin (voice_msu_ru_nsh_clunits)
  (mapcar (lambda (name)
      (set! utterance (utt.load nil (format nil "festival/utts/%s.utt" name)))
      (utt.save.wave (Wave_Synth utterance) (format nil "%s/%s.wav" {folder} name) 'riff))
    '({names})))"""
SPEAK_IN_RELEASE = """
import json, sys, pathlib, voiceclust
corpus, train, labels, folder = json.loads(sys.argv[1])
voice = voiceclust.build(corpus, only=train)
for path in map(pathlib.Path, labels):
    speech = voiceclust.speak(voice, path, f"{folder}/{path.stem}.wav")
    rows = [source.split() for source in speech.sources]
    joins = [time for time, a, b in zip(speech.units.starts[1:], rows, rows[1:]) if a[::2] != b[:2]]
    pathlib.Path(f"{folder}/{path.stem}.joins").write_text(json.dumps(joins))
"""


class Scoreboard:
    """Prints a row for each folder of speech. `texts` has each sentence's words, by name."""

    def __init__(self, places, title, texts, language, recogniser):
        self.places, self.title, self.texts, self.language, self.recogniser = (
            places,
            title,
            texts,
            language,
            recogniser,
        )
        print(
            f"\n| {title}, {len(texts)} sentences | predicted opinion | character errors, % | jumps, dB | semitones |"
        )
        print("|---|--:|--:|--:|--:|")

    def folder(self, system):
        folder = self.places.work / "spoken" / self.title / system
        folder.mkdir(parents=True, exist_ok=True)
        return folder

    def row(self, system):
        paths = [self.folder(system) / f"{name}.wav" for name in self.texts]
        opinions = [predicted_opinion(*soundfile.read(path, dtype="float32")) for path in paths]
        counts = character_errors(paths, self.texts.values(), self.language, self.recogniser)
        resampled = counts[np.random.default_rng(0).integers(len(counts), size=(2000, len(counts)))].sum(
            axis=1
        )
        low, high = np.percentile(100 * resampled[:, 0] / resampled[:, 1], [2.5, 97.5])
        cells = [
            system,
            f"{np.mean(opinions):.2f} ± {interval(opinions)[1] - np.mean(opinions):.2f}",
            f"{100 * counts[:, 0].sum() / counts[:, 1].sum():.1f} ({low:.1f} to {high:.1f})",
            *self._jumps(paths),
        ]
        print(f"| {' | '.join(cells)} |", flush=True)

    def _jumps(self, paths):
        if not paths[0].with_suffix(".joins").exists():
            return "", ""
        sizes = [
            jumps(
                analyse(read_audio(path, RATE)), np.array(json.loads(path.with_suffix(".joins").read_text()))
            )
            for path in paths
        ]
        return [f"{mean:.2f}" for mean in np.nanmean(sizes, axis=0)]

    def recordings(self, corpus):
        """Their "joins" are the middles and edges of their phones."""
        for utterance in corpus.utterances:
            path, phones = self.folder("the recordings") / f"{utterance.name}.wav", utterance.phones
            soundfile.write(path, *soundfile.read(corpus.audio[utterance.name], dtype="int16"))
            is_speech = ~np.isin(phones.labels, corpus.phoneset.silences)
            times = [*phones.ends[is_speech], *((phones.starts + phones.ends) / 2)[is_speech]]
            path.with_suffix(".joins").write_text(json.dumps(times))
        self.row("the recordings")

    def ours(self, system, voice, labels=None, **options):
        """From `labels`, by name, or else from the text."""
        for name, text in self.texts.items():
            path = self.folder(system) / f"{name}.wav"
            said = {"text": text, "on_unreadable": print} if labels is None else {"labels": labels[name]}
            speech = vc.speak(voice, output=path, **said, **options)
            path.with_suffix(".joins").write_text(json.dumps(speech.joins.tolist()))
        self.row(system)

    def release(self, corpus, train, labels):
        if checkout := os.environ.get("RELEASE"):
            folder = self.folder("voiceclust 0.1")
            job = json.dumps([str(corpus), train, list(map(str, labels.values())), str(folder)])
            environment = {**os.environ, "PYTHONPATH": checkout}
            subprocess.run(
                [sys.executable, "-c", SPEAK_IN_RELEASE, job], cwd=folder, env=environment, check=True
            )
            self.row("voiceclust 0.1")

    def piper(self):
        from huggingface_hub import hf_hub_download
        from piper import PiperVoice

        file = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
        voice = PiperVoice.load(
            *(hf_hub_download("rhasspy/piper-voices", file + end) for end in ("", ".json"))
        )
        for name, text in self.texts.items():
            with wave.open(str(self.folder("Piper") / f"{name}.wav"), "wb") as output:
                voice.synthesize_wav(text, output)
        self.row("Piper")


def russian_board(places):
    folder = places.russian()
    board = Scoreboard(places, "Russian", prompts(folder / "etc/test.data"), "ru", WHISPER)
    labels = {name: folder / f"festival/utts/{name}.utt" for name in board.texts}
    return board, labels, list(prompts(folder / "etc/train.data"))


def russian(places):
    (board, labels, train), folder = russian_board(places), wagons_voice(places)
    board.recordings(vc.read_corpus(folder, only=board.texts))
    wagon = "wagon's voice in Festival"
    script = SPEAK_IN_FESTIVAL.format(
        folder=sexpr.string(str(board.folder(wagon))), names=sexpr.atoms(board.texts)
    )
    subprocess.run(["festival", "-b", "festvox/msu_ru_nsh_clunits.scm", script], cwd=folder, check=True)
    board.row(wagon)
    board.release(folder, train, labels)
    board.ours("voiceclust", vc.build(folder, only=train), labels)


def packed(places):
    board, labels, train = russian_board(places)
    voice = vc.pack(vc.build(places.russian(), only=train), places.work / "packed.voice", size="25MB")
    board.ours("packed to 25 MB", voice, labels)


def from_text(places):
    (board, _, train), (labelled, texts) = russian_board(places), russian_texts(places)
    folder = with_metadata(
        places.work / "russian-transcribed-train", labelled.audio, {name: texts[name] for name in train}
    )
    board.ours("from text, with espeak-ng", vc.build(folder, language="ru"))
    board.ours("from text, letters only", vc.build(folder))


def english_texts(labels):
    """Without the words that the corpus left unaligned, which are spoken as pauses."""
    texts = {name: " ".join(word for word, _ in spoken_words(path)) for name, path in labels.items()}
    return {name: text.replace("<unk>", "") for name, text in texts.items()}


def lj100(places):
    """The last of every five is held out. Labels of other chapters, with no recordings, give more sentences."""
    folder = places.shared / "data/ljspeech/lj100"
    own = {path.stem: path for path in sorted(folder.glob("*.TextGrid"))}
    test = {name: own[name] for name in list(own)[4::5]}
    train = [name for name in own if name not in test]
    voice = vc.build(folder, only=train)
    board = Scoreboard(places, "lj100", english_texts(test), "en", WAV2VEC2)
    board.recordings(vc.read_corpus(folder, only=test))
    board.release(folder, train, test)
    board.ours("voiceclust", voice, test)
    board.piper()

    others = [
        path
        for path in sorted(ljspeech(places).rglob("*.TextGrid"))[500::50]
        if "<unk>" not in path.read_text()
    ]
    labels = {path.stem: path for path in others[:UNRECORDED_SENTENCES]}
    board = Scoreboard(places, "other chapters", english_texts(labels), "en", WAV2VEC2)
    board.release(folder, train, labels)
    board.ours("voiceclust", voice, labels)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (russian, packed, from_text, lj100)}
    places, chosen = places_from_arguments(__doc__, parts)
    for part in chosen:
        parts[part](places)
