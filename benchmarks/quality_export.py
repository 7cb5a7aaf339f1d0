"""Predicted opinion of held-out sentences from `speak` and from Festival's text2wave, with each kind of export.

Needs the `opinion` extra, and `voiceclust` on the PATH. With $FLITE_VOICE set to a program that was compiled from
WORK/exported/lj100/flite as docs/export.md says, that is scored too.
"""

import os
import subprocess
import time

import numpy as np
import soundfile

import voiceclust as vc
from benchmarks.corpora import prompts
from benchmarks.harness import places_from_arguments
from voiceclust.formats.labels.any_format import read_labels
from voiceclust.synthesis.evaluation.opinion import predicted_opinion


def text2wave(definition):
    def say(text, wav):
        command = ["text2wave", "-eval", definition, "-eval", f"(voice_{definition.stem})", "-o", wav]
        subprocess.run(command, input=text.encode(), check=True)

    return say


def speaking(voice):
    return lambda text, wav: vc.speak(voice, output=wav, text=text)


def compare(title, folder, texts, systems):
    """`systems` has functions of a text and a file to write. Differences are from the first, sentence by sentence."""
    print(f"\n| {title}, {len(texts)} sentences | predicted opinion | difference | its standard error |")
    print("|---|--:|--:|--:|")
    wav, first = folder / "sentence.wav", None
    for name, say in systems.items():
        scores = []
        for text in texts:
            wav.unlink(missing_ok=True)
            say(text, wav)
            scores.append(predicted_opinion(*soundfile.read(wav, dtype="float32")))
        first = first or scores
        differences = np.subtract(scores, first)
        error = differences.std(ddof=1) / len(texts) ** 0.5
        print(f"| {name} | {np.mean(scores):.2f} | {differences.mean():+.2f} | {error:.2f} |", flush=True)


def time_a_page(definition, texts, folder):
    start = time.perf_counter()
    text2wave(definition)("\n\n".join(texts), folder / "page.wav")
    seconds, sound = time.perf_counter() - start, soundfile.info(folder / "page.wav").duration
    print(f"\n{definition.name}: text2wave takes {seconds:.1f} s for {sound:.0f} s of speech")


def russian(places):
    corpus, folder = places.russian(), places.work / "exported/russian"
    voice = vc.build(corpus, only=corpus / "etc/train.data")
    definition = vc.export("festival", voice, folder, engine="voiceclust")[0]
    texts = list(prompts(corpus / "etc/test.data").values())[1::2]
    systems = {"speak --text": speaking(voice), "text2wave, --engine voiceclust": text2wave(definition)}
    compare("Russian", folder, texts, systems)
    time_a_page(definition, texts, folder)


def lj100(places):
    corpus, folder = places.shared / "data/ljspeech/lj100", places.work / "exported/lj100"
    labels = sorted(corpus.glob("*.TextGrid"))
    voice = vc.build(corpus, only=[path.stem for number, path in enumerate(labels) if number % 5 != 4])
    words = [read_labels(path)[0].words.labels for path in labels[4::5]]
    texts = [" ".join(word for word in sentence if word[:1].isalpha()) + "." for sentence in words]
    definition = vc.export("festival", voice, folder, engine="voiceclust")[0]
    plain = vc.export("festival", voice, folder)[-1]
    vc.export("flite", voice, folder / "flite")
    systems = {
        "speak --text": speaking(voice),
        "text2wave, --engine voiceclust": text2wave(definition),
        "text2wave, the plain export": text2wave(plain),
    }
    if program := os.environ.get("FLITE_VOICE"):
        systems["Flite"] = lambda text, wav: subprocess.run([program, "-t", text, "-o", wav], check=True)
    compare("lj100", folder, texts, systems)
    for one in (definition, plain):
        time_a_page(one, texts, folder)


if __name__ == "__main__":
    parts = {"russian": russian, "lj100": lj100}
    places, chosen = places_from_arguments(__doc__, parts)
    for part in chosen:
        parts[part](places)
