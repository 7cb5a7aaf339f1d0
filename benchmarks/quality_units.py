"""The units that get selected for held-out Russian sentences."""

import io
import json
import runpy
import subprocess
from contextlib import redirect_stdout
from unittest import mock

import numpy as np
from voiceclust.synthesis.selection import select

import voiceclust as vc
from benchmarks.corpora import name_list, prompts, wagons_voice
from benchmarks.harness import places_from_arguments
from voiceclust.formats.festival import sexpr
from voiceclust.signal.acoustics import sptk
from voiceclust.signal.distances import choose_distance
from voiceclust.trees.criteria.additive import Variance
from voiceclust.trees.criteria.pairwise import Pairwise
from voiceclust.trees.grower import grow
from voiceclust.trees.routing import route
from voiceclust.trees.search.best_question import BestQuestion
from voiceclust.units.building.build import Material
from voiceclust.units.building.space import Space

SPEAK_IN_FESTIVAL = """(begin (voice_msu_ru_nsh_clunits)
  (mapcar (lambda (name)
      (set! utterance (utt.load nil (format nil "festival/utts/%s.utt" name)))
      (utt.save.wave (Wave_Synth utterance) (format nil "%s/%s.wav" {folder} name) 'riff))
    '({names})))"""


def row(*cells):
    print(
        "| " + " | ".join(f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in cells) + " |",
        flush=True,
    )


def our_voice(places, fold):
    folder, path = places.russian(fold), places.work / f"fold{fold}.voice"
    vc.build(folder, path, only=folder / "etc/train.data")
    return path


def judge(places, *arguments, selector=None):
    """The judge's scores for Festival's selection, or for that of a `selector` put in its place."""
    sptk()  # the judge imports pysptk plainly, which fails where setuptools has dropped pkg_resources
    main = runpy.run_path(str(places.shared / "tools/judge-selection"))["main"]
    if selector:
        main.__globals__["select_units"] = selector
    with mock.patch("sys.argv", ["judge", *map(str, arguments)]), redirect_stdout(io.StringIO()) as printed:
        main()
    return json.loads(printed.getvalue()).values()


def spoken_units(voice, folder):
    """What `speak` selects for the test list, in the judge's rows."""
    utterances = vc.read_corpus(folder, only=folder / "etc/test.data").utterances
    chosen = select(voice, utterances)
    targets, source, start, end = chosen.targets, *map(voice.array, ("utterance", "start", "end"))
    return [
        [
            targets.types[targets.type[place]].phone, utterances[targets.utterance[place]].name,
            targets.start[place], targets.end[place], voice.recordings.names[source[unit]], start[unit], end[unit],
        ]
        for place, unit in enumerate(chosen.units)
    ]  # fmt: skip


def selection(places):
    row("fold", "trees", "selected by", "units", "dB", "duration, ms", "joins")
    row(9, "wagon", "Festival", *judge(places, wagons_voice(places)))
    for fold in (9, 4):
        folder, path = places.russian(fold), our_voice(places, fold)
        trees, catalogue, params = vc.export("festival", path, places.work / "judged")
        row(fold, "voiceclust", "Festival", *judge(places, folder, trees, catalogue, params.read_text()))
        rows = spoken_units(vc.open_voice(path), folder)
        row(fold, "voiceclust", "speak", *judge(places, folder, selector=lambda *_, rows=rows: rows))


def options(places):
    """The build's options, on the tenth of the training list that defaults are chosen on."""
    folder = places.russian()
    names = list(prompts(folder / "etc/txt.done.data"))
    train = vc.read_corpus(
        folder, only=[name for number, name in enumerate(names) if number % 10 not in (2, 9)]
    )
    held_out = vc.read_corpus(folder, only=name_list(places.work / "tuning.list", names[2::10]))
    row("options", "mean of 20, dB", "best of 20, dB", "selected, dB", "duration, ms", "joins")
    for settings in (
        {}, {"distance": "dtw"}, {"distance": "black-taylor"}, {"partition": True}, {"keep_outliers": True},
        {"prune": 0.5}, {"prune": 0.8},
    ):  # fmt: skip
        row(
            settings or "default",
            *list(vars(vc.evaluate(vc.build(train, **settings), held_out)).values())[1:],
        )


def landmarks(places):
    """What a partition loses when it is grown on landmarks, judged on the exact matrix by held-out units."""
    folder, executor = places.russian(), vc.Executor()
    material = Material.of(vc.read_corpus(folder, only=folder / "etc/train.data"), "phone", executor)
    row("distance", "phone", "units", "no tree", "exact", "landmarks", "loss")
    for name in ("dtw", "black-taylor"):
        distance = choose_distance(name)
        with material.measured(distance, None, executor) as store:
            for number, units in enumerate(material.inventory.by_type()):
                if material.inventory.types[number].phone not in ("a", "aa", "ay", "t"):
                    continue
                space, table = Space(store.of_type(number), distance), material.table.take(units)
                points, is_test = space.points(), material.inventory.utterance[units] % 5 == 0
                means = []
                for criterion in (Pairwise(space.matrix), Variance(points)):
                    leaf = route(
                        grow(BestQuestion(table, min_leaf=20), criterion, rows=np.flatnonzero(~is_test)),
                        table,
                    )
                    same = leaf[is_test, None] == leaf[~is_test]
                    across = space.matrix[is_test][:, ~is_test]
                    means.append(float(((across * same).sum(axis=1) / same.sum(axis=1)).mean()))
                phone = material.inventory.types[number].phone
                row(name, phone, len(units), float(across.mean()), *means, f"{means[1] / means[0] - 1:+.1%}")


def intelligibility(places, sentences=31):
    from benchmarks.recogniser import character_error_rate

    folder, voice = wagons_voice(places), vc.open_voice(our_voice(places, 9))
    texts = dict(list(prompts(folder / "etc/test.data").items())[::2][:sentences])
    wagon, ours = places.work / "spoken-wagon", places.work / "spoken-ours"
    wagon.mkdir(exist_ok=True)
    script = SPEAK_IN_FESTIVAL.format(folder=sexpr.string(str(wagon)), names=sexpr.atoms(texts))
    subprocess.run(["festival", "-b", "festvox/msu_ru_nsh_clunits.scm", script], cwd=folder, check=True)
    for name in texts:
        vc.speak(voice, folder / f"festival/utts/{name}.utt", ours / f"{name}.wav")
    row("speech", "sentences", "character error rate")
    for label, place in (
        ("natural", folder / "wav"),
        ("wagon's voice, Festival", wagon),
        ("voiceclust speak", ours),
    ):
        rate = character_error_rate([place / f"{name}.wav" for name in texts], list(texts.values()), "ru")
        row(label, len(texts), f"{rate:.2%}")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (selection, options, landmarks, intelligibility)}
    places, chosen = places_from_arguments(__doc__, parts)
    for part in chosen:
        print(f"\n{part}")
        parts[part](places)
