"""Voices from `tie`, scored on held-out Russian sentences. Needs hts_engine."""

import argparse
import re
import subprocess
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.corpora import prompts
from benchmarks.harness import Places
from voiceclust.corpus.reading import read_corpus
from voiceclust.formats.htk.hts_questions import Question
from voiceclust.formats.htsvoice import write_htsvoice
from voiceclust.signal.acoustics import LOG_F0, frame_spans
from voiceclust.signal.cache import cache_folder, cached_frames
from voiceclust.tying.clustering import Mdl, Threshold
from voiceclust.tying.labels import escape_phone, write_full_context_labels
from voiceclust.tying.tie import tie

CEPSTRA = 25
MONOPHONES, MDL, DEFAULT = "monophones", "MDL, factor 1", "cross-validated (default)"


def systems(corpus):
    phones = sorted({phone for one in corpus.utterances for phone in one.phones.labels})
    centres = [Question(f"C-{escape_phone(p)}", patterns=(f"*-{escape_phone(p)}+*",)) for p in phones]
    return {
        MONOPHONES: {"questions": centres, "stopping": Threshold(0), "min_occupancy": 1},
        MDL: {"stopping": Mdl(1)},
        DEFAULT: {},
        "cross-validated, acoustic classes": {"classes": "acoustics"},
    }


def distortions(voice, corpus, labels, folder):
    """Mel-cepstral distortion in dB and F0 error in cents, in speech, at the recordings' phone times.

    Global variance is left out, as is usual: it adds distortion on purpose.
    """
    plain, spectrum, pitch = (folder / name for name in ("plain.htsvoice", "made.mgc", "made.lf0"))
    write_htsvoice(plain, replace(voice, streams=[replace(s, global_variance=None) for s in voice.streams]))
    distances, errors = [], []
    for one, path in zip(corpus.utterances, labels, strict=True):
        subprocess.run(["hts_engine", "-m", plain, "-vp", "-om", spectrum, "-of", pitch, path], check=True)
        cepstra, log_f0 = (
            np.fromfile(spectrum, np.float32).reshape(-1, CEPSTRA),
            np.fromfile(pitch, np.float32),
        )
        real = cached_frames(corpus.audio[one.name], cache_folder())[0]
        first, last = frame_spans(one.phones.starts, one.phones.ends, min(len(real), len(cepstra)))
        spoken = one.usable & ~np.isin(one.phones.labels, corpus.phoneset.silences)
        frames = np.concatenate(list(map(np.arange, first[spoken], last[spoken])))
        distances.append(np.linalg.norm(cepstra[frames, 1:] - real[frames, 1:CEPSTRA], axis=1))
        voiced = frames[(log_f0[frames] > 0) & (real[frames, LOG_F0] > 0)]
        errors.append(log_f0[voiced] - real[voiced, LOG_F0])
    return {
        "distortion": float(np.concatenate(distances).mean() * 10 * np.sqrt(2) / np.log(10)),
        "cents": float(np.sqrt(np.mean(np.concatenate(errors) ** 2)) * 1200 / np.log(2)),
    }


def score(train, test, labels, folder, options):
    start = time.perf_counter()
    tied = tie(train, folder / "voice.htsvoice", **options)
    scores = {"seconds": time.perf_counter() - start, **vars(tied.likelihood(test))}
    scores["states"] = "/".join(str(sum(map(len, s.model.pdfs))) for s in tied.voice.streams)
    return scores | distortions(tied.voice, test, labels, folder)


def error_rate(wavs, prompt_file):
    from benchmarks.recogniser import character_error_rate

    texts = prompts(prompt_file)
    return f"{character_error_rate(wavs, [texts[wav.stem] for wav in wavs], 'russian'):.1%}"


def speak(folder, labels):
    wavs = [folder / f"{path.stem}.wav" for path in labels]
    for wav, path in zip(wavs, labels, strict=True):
        subprocess.run(["hts_engine", "-m", folder / "voice.htsvoice", "-ow", wav, path], check=True)
    return wavs


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.quality_tying", description=__doc__)
    parser.add_argument("--shared", type=Path, required=True)
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--tune", action="store_true", help="hold out a fifth of the training list instead")
    parser.add_argument(
        "--recognise", type=int, default=0, metavar="N", help="transcribe N sentences a system"
    )
    options = parser.parse_args()
    corpus = Places(options.shared.resolve(), options.work.resolve()).russian()
    train, test = (read_corpus(corpus, only=corpus / f"etc/{part}.data") for part in ("train", "test"))
    if options.tune:
        test = replace(train, utterances=train.utterances[::5])
        train = replace(train, utterances=[one for place, one in enumerate(train.utterances) if place % 5])
    work = options.work / ("tying-tune" if options.tune else "tying-quality")
    labels = write_full_context_labels(test, work / "labels")
    heard, prompt_file = labels[: options.recognise], corpus / "etc/txt.done.data"

    print(
        "| system | tied states, spectrum/F0 | log likelihood per frame | spectrum | log F0 "
        "| gain over monophones | distortion, dB | F0 error, cents | character errors | seconds |"
    )
    print("|---|" + "--:|" * 9)
    totals = {}
    for name, settings in systems(train).items():
        folder = work / re.sub(r"\W+", "-", name)
        row = score(train, test, labels, folder, settings)
        totals[name] = row["spectrum"] + row["log_f0"]
        errors = error_rate(speak(folder, heard), prompt_file) if heard else ""
        print(
            f"| {name} | {row['states']} | {totals[name]:.3f} | {row['spectrum']:.3f} | {row['log_f0']:.3f} "
            f"| {totals[name] - totals[MONOPHONES]:.3f} | {row['distortion']:.3f} | {row['cents']:.0f} "
            f"| {errors} | {row['seconds']:.0f} |",
            flush=True,
        )
    if heard:
        print(f"| the recordings |{' |' * 7} {error_rate([test.audio[p.stem] for p in heard], prompts)} | |")
    ratio = (totals[DEFAULT] - totals[MONOPHONES]) / (totals[MDL] - totals[MONOPHONES])
    print(f"\nThe default gains {ratio - 1:.0%} more over monophones than MDL does.")


if __name__ == "__main__":
    main()
