"""Voices from chosen sentences beside voices from random ones, with the same minutes of recordings.

`english` has a synthetic speaker, Flite's, read the package's pool, and counts a recogniser's errors. `russian` chooses
among real recordings, and compares the voices with held-out ones. Needs: pip install torch transformers jiwer
"""

import random
import subprocess
import warnings

import numpy as np

import voiceclust as vc
from benchmarks.corpora import prompts
from benchmarks.harness import places_from_arguments
from benchmarks.recogniser import WAV2VEC2, character_errors
from voiceclust.formats.audio import audio_length
from voiceclust.prompts.coverage import PAIR, Coverage, prompts_of
from voiceclust.prompts.sentences import ENGLISH_POOL

DRAWS = 3
SENTENCES = ENGLISH_POOL.parents[2] / "recipes/demo-sentences.txt"
# None of these is in the pool.
SHORT_PHRASES = """Water, please. Thank you. Not now. Come back. Open it. Good idea. Let me see. Be quiet. Get ready.
Too late. Last page. Play music. Start over. Feed the cat. Next week. Big mistake. Close enough. Dinner time. Just this.
Keep still. Move over. Paper towel. Read on. Show more. Very funny. Watch me. Zip it up. Go home.
Have fun. Cheap food."""


def choices(texts, seconds, front_end, minutes):
    """The names that each way of choosing records. `texts` and `seconds` are by name."""
    names = {text: name for name, text in texts.items()}
    coverage = Coverage(prompts_of(names, front_end))
    in_order = []
    for prompt in coverage.best_first():
        coverage.recorded.update(prompt.features)
        in_order.append(names[prompt.text])
    orders = {"chosen": in_order}
    orders |= {f"random {draw}": random.Random(draw).sample(in_order, len(in_order)) for draw in range(DRAWS)}
    for title, order in orders.items():
        yield title, order[: np.searchsorted(np.cumsum([seconds[name] for name in order]), 60 * minutes)]


def missing_pairs(recorded, held_out, front_end):
    features = (prompt.features for prompt in prompts_of(recorded, front_end))
    return 100 * (1 - Coverage(prompts_of(held_out, front_end), features).share(PAIR))


def english(places, minutes=3):
    (folder := places.work / "pool").mkdir(exist_ok=True)
    texts = {f"pool_{number:03}": text for number, text in enumerate(ENGLISH_POOL.read_text().splitlines())}
    for name, text in texts.items():
        if not (sound := folder / f"{name}.wav").exists():
            subprocess.run(["flite", "-voice", "slt", "-t", text, "-o", sound], check=True)
            sound.with_suffix(".txt").write_text(text)
    seconds = {name: audio_length(folder / f"{name}.wav")[0] for name in texts}
    front_end = vc.make_front_end("en-us", None, texts.values())
    tests = (
        SENTENCES.read_text().splitlines()[-30:],
        [f"{one.strip()}." for one in SHORT_PHRASES.split(".")[:-1]],
    )
    print(
        f"\n| {minutes} minutes | sentences | pairs missing, % | character errors, % | on short phrases, % |"
    )
    print("|---|--:|--:|--:|--:|")
    for title, names in choices(texts, seconds, front_end, minutes):
        voice, rates = vc.build(folder, only=names, language="en-us", workers=1), []
        for test in tests:
            paths = [places.work / f"spoken/{number}.wav" for number in range(len(test))]
            for text, path in zip(test, paths, strict=True):
                vc.speak(voice, text=text, output=path)
            edits, characters = character_errors(paths, test, "en", WAV2VEC2).sum(axis=0)
            rates.append(100 * edits / characters)
        missing = missing_pairs(map(texts.get, names), tests[0], front_end)
        print(f"| {title} | {len(names)} | {missing:.1f} | {rates[0]:.1f} | {rates[1]:.1f} |", flush=True)


def russian(places, minutes=5):
    """The corpus's sentences are long, so all count as usable here."""
    folder = places.russian()
    texts, held_out = prompts(folder / "etc/train.data"), prompts(folder / "etc/test.data")
    seconds = {name: audio_length(folder / f"wav/{name}.wav")[0] for name in texts}
    front_end = vc.make_front_end("ru", None, texts.values())
    test = vc.read_corpus(folder, only=list(held_out), workers=1)
    print(f"\n| {minutes} minutes | sentences | pairs missing, % | distortion, dB | joins a phone |")
    print("|---|--:|--:|--:|--:|")
    for title, names in choices(texts, seconds, front_end, minutes):
        scores = vc.evaluate(vc.build(folder, only=names, workers=1), test)
        missing = missing_pairs(map(texts.get, names), held_out.values(), front_end)
        print(
            f"| {title} | {len(names)} | {missing:.1f} | {scores.mcd_db:.2f} | {scores.joins:.2f} |",
            flush=True,
        )


if __name__ == "__main__":
    warnings.simplefilter("ignore", vc.VoiceclustWarning)
    PARTS = {"english": english, "russian": russian}
    chosen_places, parts = places_from_arguments(__doc__, PARTS)
    for part in parts:
        PARTS[part](chosen_places)
