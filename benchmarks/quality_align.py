"""The aligner's boundaries against the corpora's own, and how many wrong transcripts it finds."""

import shutil
from collections import Counter

import numpy as np

from benchmarks.harness import places_from_arguments
from benchmarks.transcribed import (
    lj100_with_its_phones,
    mfa_command,
    russian_texts,
    spoken_words,
    with_metadata,
)
from voiceclust import read_corpus
from voiceclust.corpus.aligning.textgrids import align

WRONG_SHARE, SEEDS = 0.03, 3
CUT_SHARES = 0.1, 0.5  # of the words
SHORTEST_PAUSE = 0.045  # seconds


def within(errors, seconds):
    return float(np.mean(np.abs(errors) <= seconds + 1e-6))


def phone_start_errors(found, reference):
    """For each TextGrid in the folder `found`, by name: how much later its phones start than in `reference`.

    A word counts if it has as many phones in both, which leaves out those that the reference has as `spn`.
    """
    errors = {}
    for path in sorted(found.glob("*.TextGrid")):
        words = zip(spoken_words(path), spoken_words(reference / path.name), strict=True)
        pairs = [zip(ours, own, strict=True) for (_, ours), (_, own) in words if len(ours) == len(own)]
        errors[path.stem] = np.array([ours[1] - own[1] for word in pairs for ours, own in word])
    return errors


def lj100(places):
    """Defaults were chosen without the test fifth. The peer's row needs its run in `python -m benchmarks`."""
    reference, ours = places.shared / "data/ljspeech/lj100", places.work / "lj100-aligned"
    folder, lexicon = lj100_with_its_phones(places)
    shutil.rmtree(ours, ignore_errors=True)
    align(folder, ours, lexicon=lexicon)
    names = sorted(path.stem for path in reference.glob("*.TextGrid"))
    print(
        "| lj100, phones given | part | utterances | starts within 20 ms | within 50 ms |\n|---|---|--:|--:|--:|"
    )
    for aligner, found in ("voiceclust", ours), ("mfa train", mfa_command(places).output):
        errors = phone_start_errors(found, reference)
        for part, chosen in ("all", names), ("test fifth", names[4::5]):
            if scored := [errors[name] for name in chosen if name in errors]:
                every = np.concatenate(scored)
                shares = f"{within(every, 0.02):.1%} | {within(every, 0.05):.1%}"
                print(f"| {aligner} | {part} | {len(scored)} of {len(chosen)} | {shares} |")


def word_times(utterance):
    """(words, 2): the start and the end of each."""
    structure, phones = utterance.structure, utterance.phones
    spoken = np.flatnonzero(structure.syllable_of_phone >= 0)
    word = structure.word_of_syllable[structure.syllable_of_phone[spoken]]
    firsts, lasts = spoken[np.diff(word, prepend=-1) != 0], spoken[np.diff(word, append=-1) != 0]
    return np.column_stack([phones.starts[firsts], phones.ends[lasts]])


def russian(places):
    """Scored on the held-out tenth, where both have the same number of words."""
    labelled, texts = russian_texts(places)
    folder = with_metadata(places.work / "russian-transcribed", labelled.audio, texts)
    test = read_corpus(places.russian(), only=places.russian() / "etc/test.data")
    reference = {one.name: word_times(one) for one in test.utterances}
    print(
        "| Russian from text | scored | word starts within 20 ms | within 50 ms | pauses found | false pauses |"
    )
    print("|---|--:|--:|--:|--:|--:|")
    for phones, language in ("espeak-ng", "ru"), ("letters", None):
        found = {one.name: word_times(one) for one in read_corpus(folder, language=language).utterances}
        pairs = [
            (found[name], own) for name, own in reference.items() if len(found.get(name, ())) == len(own)
        ]
        errors = np.concatenate([ours[:, 0] - own[:, 0] for ours, own in pairs])
        ours, own = (
            np.concatenate([times[1:, 0] - times[:-1, 1] > SHORTEST_PAUSE for times in side])
            for side in zip(*pairs, strict=True)
        )
        print(
            f"| {phones} | {len(pairs)} of {len(reference)} | {within(errors, 0.02):.1%} | {within(errors, 0.05):.1%} "
            f"| {(ours & own).sum()} of {own.sum()} | {(ours & ~own).sum()} |"
        )


def spoil(texts, seed):
    """The texts with some wrong, and the kind of each fault: two are swapped for every two cut short.

    A text is swapped with the one nearest in length, so that lengths alone give nothing away.
    """
    random, spoilt, kinds = np.random.default_rng(seed), dict(texts), {}
    sound = random.permutation(sorted(texts)).tolist()
    for _ in range(max(round(WRONG_SHARE * len(texts) / 4), 1)):
        one = sound.pop()
        other = min(sound, key=lambda name: abs(len(texts[name]) - len(texts[one])))
        sound.remove(other)
        spoilt[one], spoilt[other] = texts[other], texts[one]
        kinds[one] = kinds[other] = "swapped"
        for name in sound.pop(), sound.pop():
            words = texts[name].split()
            spoilt[name] = " ".join(words[: -max(round(random.uniform(*CUT_SHARES) * len(words)), 1)])
            kinds[name] = "cut short"
    return spoilt, kinds


def mismatches(places):
    labelled, texts = russian_texts(places)
    lj = places.shared / "data/ljspeech/lj100"
    english = {
        path.stem: " ".join(word for word, _ in spoken_words(path)) for path in sorted(lj.glob("*.TextGrid"))
    }
    english = {name: text for name, text in english.items() if "<unk>" not in text}
    corpora = [
        ("Russian", "ru", labelled.audio, texts),
        ("lj100", "en-us", {name: lj / f"{name}.flac" for name in english}, english),
    ]
    print(f"| left out, over {SEEDS} seeds | swapped | cut short | the rest |\n|---|--:|--:|--:|")
    for title, language, recordings, right in corpora:
        total, left_out = Counter(), Counter()
        for seed in range(SEEDS):
            spoilt, kinds = spoil(right, seed)
            folder = with_metadata(places.work / f"spoilt-{language}", recordings, spoilt)
            total.update(kinds.get(name, "right") for name in right)
            left_out.update(
                kinds.get(one.utterance, "right") for one in read_corpus(folder, language=language).left_out
            )
        cells = [f"{left_out[kind]} of {total[kind]:,}" for kind in ("swapped", "cut short", "right")]
        print(f"| {title} | {' | '.join(cells)} |")


PARTS = {"lj100": lj100, "russian": russian, "mismatches": mismatches}

if __name__ == "__main__":
    places, parts = places_from_arguments(__doc__, list(PARTS))
    for part in parts:
        PARTS[part](places)
        print()
