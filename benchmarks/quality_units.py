"""The units that the trees offer for held-out Russian sentences."""

import io
import json
import os
import runpy
import subprocess
import sys
from contextlib import redirect_stdout
from unittest import mock

import numpy as np

import voiceclust as vc
from benchmarks.corpora import name_list, prompts, wagons_voice
from benchmarks.harness import places_from_arguments
from voiceclust.signal.distances import choose_distance
from voiceclust.signal.libraries import sptk
from voiceclust.signal.warping import warped
from voiceclust.synthesis.concatenation.candidate_distances import cepstra
from voiceclust.synthesis.evaluation.comparison import TO_DB
from voiceclust.trees.criteria.pairwise import Pairwise
from voiceclust.trees.criteria.variance import Variance
from voiceclust.trees.grower import grow
from voiceclust.trees.routing import route
from voiceclust.trees.search.best_question import BestQuestion
from voiceclust.units.building.cut_corpus import CutCorpus
from voiceclust.units.building.space import Space

LOOK_UP_IN_RELEASE = """
import json, sys, voiceclust
voice = voiceclust.build(sys.argv[1], only=sys.argv[1] + "/etc/train.data")
asked = json.load(sys.stdin)
print(json.dumps({title: [voice.lookup(*one).units.tolist() for one in rows] for title, rows in asked.items()}))
"""


def row(*cells):
    print(
        "| " + " | ".join(f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in cells) + " |",
        flush=True,
    )


def our_voice(places, fold):
    folder, path = places.russian(fold), places.work / f"fold{fold}.voice"
    vc.build(folder, path, only=folder / "etc/train.data")
    return path


def judge(places, *arguments):
    """The judge's scores for Festival's selection."""
    sptk()  # the judge imports pysptk plainly, which fails where setuptools has dropped pkg_resources
    main = runpy.run_path(str(places.shared / "tools/judge-selection"))["main"]
    with mock.patch("sys.argv", ["judge", *map(str, arguments)]), redirect_stdout(io.StringIO()) as printed:
        main()
    return json.loads(printed.getvalue()).values()


def selection(places):
    row("fold", "trees", "selected by", "units", "dB", "duration, ms", "joins")
    row(9, "wagon", "Festival", *judge(places, wagons_voice(places)))
    for fold in (9, 4):
        folder, path = places.russian(fold), our_voice(places, fold)
        trees, catalogue, params = vc.export("festival", path, places.work / "judged")
        row(fold, "voiceclust", "Festival", *judge(places, folder, trees, catalogue, params.read_text()))


def options(places):
    """The build's options, on the tenth of the training list that defaults are chosen on."""
    folder = places.russian()
    names = list(prompts(folder / "etc/txt.done.data"))
    train = vc.read_corpus(
        folder, only=[name for number, name in enumerate(names) if number % 10 not in (2, 9)]
    )
    held_out = vc.read_corpus(folder, only=name_list(places.work / "tuning.list", names[2::10]))
    row("options", "mean of 20, dB", "best of 20, dB", "spoken, dB", "duration, ms", "joins")
    for settings in (
        {}, {"distance": "dtw"}, {"distance": "black-taylor"}, {"partition": True}, {"keep_outliers": True},
        {"prune": 0.5}, {"unit": "half"}, {"unit": "diphone"},
    ):  # fmt: skip
        scores = vc.evaluate(vc.build(train, **settings), held_out)
        shown = ("mean_candidate_db", "best_candidate_db", "mcd_db", "duration_ms", "joins")
        row(settings or "default", *(getattr(scores, name) for name in shown))


def landmarks(places):
    """What a partition loses when it is grown on landmarks, judged on the exact matrix by held-out units."""
    folder, executor = places.russian(), vc.Executor()
    cut = CutCorpus.of(vc.read_corpus(folder, only=folder / "etc/train.data"), "phone", executor)
    row("distance", "phone", "units", "no tree", "exact", "landmarks", "loss")
    for name in ("dtw", "black-taylor"):
        distance = choose_distance(name)
        with cut.measured(distance, None, executor) as store:
            for number, units in enumerate(cut.inventory.by_type()):
                if cut.inventory.types[number].phone not in ("a", "aa", "ay", "t"):
                    continue
                space, table = Space(store.of_type(number), distance), cut.table.take(units)
                points, is_test = space.points(), cut.inventory.utterance[units] % 5 == 0
                means = []
                for criterion in (Pairwise(space.matrix), Variance(points)):
                    leaf = route(
                        grow(BestQuestion(table, min_leaf=20), criterion, rows=np.flatnonzero(~is_test)),
                        table,
                    )
                    same = leaf[is_test, None] == leaf[~is_test]
                    across = space.matrix[is_test][:, ~is_test]
                    means.append(float(((across * same).sum(axis=1) / same.sum(axis=1)).mean()))
                phone = cut.inventory.types[number].phone
                row(name, phone, len(units), float(across.mean()), *means, f"{means[1] / means[0] - 1:+.1%}")


def lookups(places):
    """With random subsets of held-out units' features: the real unit's distance to the first ten candidates.

    Set $RELEASE to a checkout of voiceclust 0.1, and its lookups are scored beside ours.
    """
    folder, random = places.russian(), np.random.default_rng(0)
    voice, test = vc.open_voice(our_voice(places, 9)), vc.read_corpus(folder, only=folder / "etc/test.data")
    names = [
        field.name for field in voice.tree.fields if field.name != "name" and not field.name.startswith("ph_")
    ]
    frame = vc.features(test).to_frame()
    frame = frame[~frame["name"].isin(voice.phoneset.silences)].sample(1500, random_state=0).sort_index()
    real = frame.to_dict("records")
    subsets = {
        f"{size} of {len(names)}": [random.permutation(names)[:size].tolist() for _ in real]
        for size in (0, 1, 2, 5, 10, 20, 40, 60, len(names) - 1, len(names))
    }
    subsets["the next phone"] = [["n.name"]] * len(real)
    asked = {
        title: [
            [unit["name"], {name: unit[name] for name in own}] for unit, own in zip(real, chosen, strict=True)
        ]
        for title, chosen in subsets.items()
    }
    answers = [{title: [voice.lookup(*one).units.tolist() for one in rows] for title, rows in asked.items()}]
    if checkout := os.environ.get("RELEASE"):
        command = [sys.executable, "-c", LOOK_UP_IN_RELEASE, folder]
        environment = {**os.environ, "PYTHONPATH": checkout}
        printed = subprocess.check_output(
            command, input=json.dumps(asked), text=True, cwd=places.work, env=environment
        )
        answers.append(json.loads(printed))

    units, clips = (
        voice.units,
        {one.name: clip for one, clip in zip(test.utterances, test.survey().clips, strict=True)},
    )
    parts = [
        cepstra(voice.recordings.frames(number), units.start[own], units.end[own])
        for number in range(len(voice.recordings.names))
        if (own := units.utterance == number).any()
    ]
    parts += [
        cepstra(clips[name].frames(), group["start"].to_numpy(), group["end"].to_numpy())
        for name, group in frame.groupby("utterance", observed=True)
    ]
    frames, counts = map(np.concatenate, zip(*parts, strict=True))
    row("features given", *(["dB", "the same as with none"] * len(answers)))
    for title in asked:
        cells = []
        for own in answers:
            places_of_real = len(units) + np.repeat(np.arange(len(real)), list(map(len, own[title])))
            distances = warped(
                frames, np.append(0, np.cumsum(counts)), places_of_real, np.concatenate(own[title])
            )
            same = np.mean(
                [one == other for one, other in zip(own[title], next(iter(own.values())), strict=True)]
            )
            cells += [float(TO_DB * distances.mean()), f"{same:.1%}"]
        row(title, *cells)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (selection, options, landmarks, lookups)}
    places, chosen = places_from_arguments(__doc__, parts)
    for part in chosen:
        print(f"\n{part}")
        parts[part](places)
