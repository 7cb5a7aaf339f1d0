"""Plant faults in 2% of the Russian utterances, and count those that `check` ranks in its top 5%."""

import argparse
import shutil
from collections import Counter
from pathlib import Path

import numpy as np
import soundfile

from benchmarks.harness import Places
from voiceclust.corpus.checking.check import check
from voiceclust.corpus.corpus import Corpus
from voiceclust.corpus.reading import read_corpus
from voiceclust.formats.alignment import Tier
from voiceclust.formats.labels.htk_labels import format_htk

KINDS = ("shifted", "swapped", "trimmed")
SHIFT, TRIMS = 0.1, (0.1, 0.5)  # seconds


def plant(corpus: Corpus, folder: Path, count: int, seed: int) -> dict[str, str]:
    """Copy the corpus with `count` faulty utterances, a multiple of six, and give each one's kind of fault.

    Labels are swapped with those of the nearest length, so that lengths alone give nothing away.
    """
    random = np.random.default_rng(seed)
    tiers = {one.name: one.phones for one in corpus.utterances}
    sound = list(random.permutation(sorted(tiers)))
    planted: dict[str, str] = {}
    for kind in KINDS * (count // 6):
        first = sound.pop()
        second = sound[-1]
        if kind == "swapped":
            second = min(sound, key=lambda name: abs(tiers[name].ends[-1] - tiers[first].ends[-1]))
            tiers[first], tiers[second] = tiers[second], tiers[first]
        sound.remove(second)
        planted[first] = planted[second] = kind
    folder.mkdir(parents=True)
    for name, tier in tiers.items():
        audio = folder / corpus.audio[name].name
        if planted.get(name) == "trimmed":
            samples, rate = soundfile.read(corpus.audio[name], dtype="int16")
            soundfile.write(audio, samples[round(random.uniform(*TRIMS) * rate) :], rate)
        else:
            audio.symlink_to(corpus.audio[name])
        if planted.get(name) == "shifted":
            shift = random.choice([-SHIFT, SHIFT])
            starts, ends = ((times + shift).clip(0, tier.ends[-1]) for times in (tier.starts, tier.ends))
            tier = Tier(tier.labels, starts, ends)
        (folder / f"{name}.lab").write_text(format_htk(tier), "utf-8")
    return planted


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shared", type=Path, required=True)
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--seeds", type=int, default=5)
    options = parser.parse_args()
    places = Places(options.shared.absolute(), options.work.absolute())
    corpus, folder = read_corpus(places.russian()), places.work / "planted"
    size = len(corpus.utterances)
    total, found, warned, false_alarms, worst = Counter(), Counter(), Counter(), 0, 0
    for seed in range(options.seeds):
        shutil.rmtree(folder, ignore_errors=True)
        planted = plant(corpus, folder, round(0.02 * size / 6) * 6, seed)
        findings = check(folder)
        rank = {one.utterance: place for place, one in enumerate(findings.utterances, 1)}
        named = {fault.utterance for fault in findings.errors + findings.warnings} - {None}
        total.update(planted.values())
        found.update(kind for name, kind in planted.items() if rank[name] <= 0.05 * size)
        warned.update(kind for name, kind in planted.items() if name in named)
        false_alarms += len(named - planted.keys())
        worst = max(worst, *(rank[name] for name in planted))
    print(
        f"{size} utterances, {options.seeds} seeds\n\n| fault | planted | in the top 5% | named in a finding |"
    )
    print("|---|---|---|---|")
    for kind in KINDS:
        print(f"| {kind} | {total[kind]} | {found[kind]} | {warned[kind]} |")
    print(f"\nWorst rank of a planted fault: {worst}. Findings about other utterances: {false_alarms}.")


if __name__ == "__main__":
    main()
