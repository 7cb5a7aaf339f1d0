"""Set the duration tree and ensemble beside their rivals, on the same held-out utterances."""

import argparse
from functools import cache
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.duration_rivals import CORPORA, RIVALS, Task, festvox_table, split
from benchmarks.harness import Places
from voiceclust import durations
from voiceclust.executor import Executor

OURS = {"voiceclust's tree": False, "voiceclust --boost": True}


def predictions(places, name, models):
    """Each model's name, its seconds for the test phones, and the true ones. Rivals' are kept between runs."""
    folder = places.work / "durations"
    folder.mkdir(parents=True, exist_ok=True)
    training, test = split(places, name)
    actual = festvox_table(test)[1]
    task = cache(lambda: Task.of(name, folder, training, test))
    for model in models:
        if model in RIVALS:
            kept = folder / f"{name}-{RIVALS[model].__name__}.npy"
            if not kept.exists():
                with threadpool_limits(1):
                    np.save(kept, RIVALS[model](task()))
            yield model, np.load(kept), actual
        else:
            timings = durations.predict_all(
                durations.train(training, boost=OURS[model], executor=Executor(workers=1)), test
            )
            scored = [
                timing.seconds[one.usable & ~np.isin(one.phones.labels, test.phoneset.silences)]
                for one, timing in zip(test.utterances, timings, strict=True)
            ]
            yield model, np.concatenate(scored), actual


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.quality_durations", description=__doc__)
    parser.add_argument("--shared", type=Path, required=True, help="the folder of outside data and tools")
    parser.add_argument("--work", type=Path, required=True, help="a folder for inputs and rivals' results")
    parser.add_argument("--corpus", nargs="+", choices=CORPORA, default=CORPORA)
    parser.add_argument("--models", choices=["all", "ours", "rivals"], default="all")
    options = parser.parse_args()
    places = Places(options.shared.resolve(), options.work.resolve())
    models = {"all": [*RIVALS, *OURS], "ours": OURS, "rivals": RIVALS}[options.models]
    print("| corpus | test phones | model | RMSE, ms | correlation | mean absolute error, ms |")
    print("|---|--:|---|--:|--:|--:|")
    for name in options.corpus:
        for model, predicted, actual in predictions(places, name, models):
            errors = 1000 * (predicted - actual)
            print(
                f"| {name} | {len(actual):,} | {model} | {np.sqrt(np.mean(errors**2)):.2f} "
                f"| {np.corrcoef(predicted, actual)[0, 1]:.3f} | {np.abs(errors).mean():.2f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
