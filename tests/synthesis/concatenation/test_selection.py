import itertools

import numpy as np
import pytest

from tests.support import DEMO, demo_names
from voiceclust import Executor, build, open_voice, read_corpus, speak
from voiceclust.corpus.reading import read_utterance
from voiceclust.synthesis.concatenation import costs
from voiceclust.synthesis.concatenation.selection import Selection
from voiceclust.synthesis.concatenation.targets import Targets
from voiceclust.synthesis.speech import Manner
from voiceclust.units.inventory import cut_units


def targets_of(voice, utterance):
    return Targets.of(voice, utterance, cut_units([utterance], voice.unit, usable_only=False))


@pytest.fixture(scope="module")
def tiny_voice():
    return build(DEMO, only=demo_names(1, 3), executor=Executor(workers=1))


def path_cost(voice, targets, slots, path, join_weight):
    """From the voice's arrays, one number at a time."""
    units, scales, total = voice.units, voice.scales, 0.0
    names = ["pau", *(voice.types[type_].name for type_ in targets.types), "pau"]
    for (target, part), unit in zip(slots, path, strict=True):
        offset = units.points[unit].astype(float) - targets.centre(voice, target)
        total += ((offset @ voice.array("half_axes")[units.type[unit], part]) ** 2).sum() / scales.misfit
        neighbour = voice.types[units.type[unit + 2 * part - 1]].name
        total += costs.OTHER_NEIGHBOUR * (neighbour != names[target + 2 * part])
    for (_, part), (before, after) in zip(slots[1:], itertools.pairwise(path), strict=True):
        if after != before + (part == 0):
            frames = np.array([units.joins[before, 2 - part], units.joins[after, part]], float)
            loudness = np.interp(
                frames[:, -2], [scales.quiet, scales.loud], [costs._IN_QUIET, costs._IN_LOUD]
            )
            frames[:, -2:] *= costs._POWER_AT_JOIN, costs._PITCH_AT_JOIN
            jump = np.linalg.norm(frames[0] - frames[1]) * np.sqrt(loudness.prod())
            total += (
                join_weight
                * (1 if part else costs.PHONE_EDGE)
                * (costs.JOIN_PENALTY + costs.JOIN_WEIGHT * jump)
            )
    return total


@pytest.mark.parametrize("seed", range(8))
def test_the_search_finds_the_cheapest_path(tiny_voice, seed):
    voice, random = tiny_voice, np.random.default_rng(seed)
    sizes = np.bincount(voice.units.type)
    few = [
        type_.name
        for type_, size in zip(voice.types, sizes, strict=True)
        if 2 <= size <= 3 and type_.name != "pau"
    ]
    targets = targets_of(voice, read_utterance(" ".join(random.choice(few, 3)), voice.phoneset))
    slots, join_weight = targets.slots(range(3)), random.choice([0.05, 0.3, 1])
    options = [np.flatnonzero(voice.units.type == targets.types[slot.target]) for slot in slots]
    cheapest = min(
        path_cost(voice, targets, slots, path, join_weight) for path in itertools.product(*options)
    )
    chosen = Selection(voice, targets, Manner(join_weight=join_weight)).choose(slots)
    assert path_cost(voice, targets, slots, chosen, join_weight) == pytest.approx(cheapest, rel=1e-3)


def test_speak_and_lookup_agree_on_unseen_neighbours_and_unmarked_stress(demo_voice):
    voice = open_voice(demo_voice)
    targets = targets_of(voice, read_utterance("DX AH T | IY EM", voice.phoneset))
    assert targets.reaches
    for target, type_ in enumerate(targets.types):
        row = {column.field.name: column.decoded()[target] for column in targets.table.columns}
        assert row["R:SylStructure.parent.stress"] is None
        offered = targets.offer(voice, target).units[:10]
        assert (
            voice.lookup(voice.types[type_].name, row, count=len(offered)).units.tolist() == offered.tolist()
        )


def test_an_own_feature_selects_its_units():
    """Every other recording is called calm, though all sound alike."""
    styles = {name: ["calm", "brisk"][number % 2] for number, name in enumerate(demo_names(1, 120))}
    voice = build(read_corpus(DEMO, features={"style": styles}))
    for style in ("calm", "brisk"):
        speech = speak(voice, text="The boat sailed into the bay.", features={"style": style})
        used = [styles[source.split()[0]] for source in " + ".join(speech.sources).split(" + ")]
        assert used.count(style) > 0.9 * len(used)
