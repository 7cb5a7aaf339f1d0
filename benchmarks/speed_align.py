"""Aligning transcripts from an empty cache, beside the Montreal Forced Aligner; and a voice from transcripts."""

import shutil

import numpy as np
import soundfile

from benchmarks.corpora import day_of_speech, festival_build, prompts
from benchmarks.harness import Job, voiceclust
from benchmarks.transcribed import lj100_with_its_phones, mfa_command, russian_texts, with_metadata
from voiceclust import align

TENFOLD_COPIES = 10
LONG_SECONDS = 600


def jobs(places, size):
    output, cache = places.work / "aligned", places.work / "cache"

    def start_afresh():
        for folder in output, cache:
            shutil.rmtree(folder, ignore_errors=True)

    def align_job(name, folder, option, value, **peer):
        command = voiceclust("align", folder, f"--{option}", value, "-o", output)
        return Job(
            name, command, lambda: align(folder, output, **{option: value}), before=start_afresh, **peer
        )

    folder, lexicon = lj100_with_its_phones(places)
    start_afresh()
    align(folder, output, lexicon=lexicon)  # Numba compiles once after an install
    if size == "small":
        peer = mfa_command(places).command
        yield align_job(
            "align lj100, 11 minutes", folder, "lexicon", lexicon, peer_name="mfa train", peer=peer
        )
        yield align_job("align one recording of ten minutes", one_long_recording(places), "language", "ru")
    elif size == "usual":
        labelled, _ = russian_texts(places)
        texts = prompts(places.russian() / "etc/train.data")
        folder = with_metadata(places.work / "russian-transcribed-train", labelled.audio, texts)
        yield align_job("align 88 minutes", folder, "language", "ru")
        yield Job(
            "build from 88 minutes and their text",
            voiceclust("build", folder, "--language", "ru", "-o", places.work / "from-text.voice"),
            peer_name="Festival and wagon, given the labels",
            peer=festival_build(places),
            before=start_afresh,
        )
    else:
        yield align_job("align 17 hours", perturbed_copies(places), "language", "ru")


def one_long_recording(places):
    labelled, texts = russian_texts(places)
    pieces, spoken, path = [], [], places.work / "russian-long.wav"
    for name, text in texts.items():
        samples, rate = soundfile.read(labelled.audio[name], dtype="int16")
        if sum(map(len, pieces)) + len(samples) > LONG_SECONDS * rate:
            break
        pieces.append(samples)
        spoken.append(text)
    soundfile.write(path, np.concatenate(pieces), rate)
    return with_metadata(places.work / "russian-long", {"long": path}, {"long": " ".join(spoken)})


def perturbed_copies(places):
    source, names = day_of_speech(places)
    texts = prompts(places.russian() / "etc/txt.done.data")
    copied = {name: texts[name.partition("_")[2]] for name in names[: TENFOLD_COPIES * len(texts)]}
    recordings = {name: source / f"wav/{name}.wav" for name in copied}
    return with_metadata(places.work / "russian-transcribed-tenfold", recordings, copied)
