import itertools

import numpy as np

from tests.support import DEMO, demo_names
from voiceclust import build, open_voice, read_corpus, speak
from voiceclust.synthesis.concatenation.targets import Targets
from voiceclust.synthesis.planning import plan_of_labels
from voiceclust.synthesis.voices import synthesiser_of

SENTENCE = DEMO / "demo_115.TextGrid"


def targets_of(voice, labels):
    synthesiser = synthesiser_of(voice)
    return Targets.of(voice, synthesiser.tables, plan_of_labels(synthesiser, labels))


def unit_of(voice, selected):
    """The number of the unit that a selected piece was cut from."""
    units, middle = voice.units, (selected.start + selected.end) / 2
    is_own = units.utterance == voice.recordings.names.index(selected.recording)
    return np.flatnonzero(is_own & (units.start <= middle) & (middle < units.end)).item()


def test_each_cost_is_paid_where_the_recordings_show_its_cause(demo_voice):
    voice = open_voice(demo_voice)
    speech = speak(voice, SENTENCE)
    assert {name for one in speech.selected for name in one.costs} == {
        "sound",
        "neighbours",
        "drawl",
        "stress",
        "join",
    }
    for before, one in itertools.pairwise(speech.selected):
        phone = speech.units.labels[one.unit]
        if phone != "pau":
            assert (one.costs["join"] < 1e-4) == (
                (before.recording, before.end) == (one.recording, one.start)
            )
            side = -1 if before.unit != one.unit else 1
            neighbour = voice.types[voice.units.type[unit_of(voice, one) + side]].name
            assert (one.costs["neighbours"] == 0) == (neighbour == speech.units.labels[one.unit + side])


def test_the_costs_of_two_halves_follow_the_distance_that_lookup_gives(demo_voice):
    voice = open_voice(demo_voice)
    voice.pooled_model = None  # Without it, the targets are the trees' own centres.
    pairs = []
    for sentence in (SENTENCE, DEMO / "demo_116.TextGrid"):
        targets = targets_of(voice, sentence)
        for first, second in itertools.pairwise(speak(voice, sentence).selected):
            if first.unit == second.unit and not targets.is_pause[first.unit] and second.costs["join"] < 1e-4:
                row = {column.field.name: column.decoded()[first.unit] for column in targets.features.columns}
                found = voice.lookup(targets.name(first.unit), row, count=len(targets.listed(first.unit)))
                halves = first.costs["sound"] + second.costs["sound"]
                for distance in found.costs[found.units == unit_of(voice, first)]:
                    pairs.append((distance / voice.scales.misfit, halves))
    assert len(pairs) > 10
    # Each half keeps only its widest axes, so the two fall a little short of the whole.
    shares = [halves / whole for whole, halves in pairs]
    assert max(shares) < 1.01 and np.mean(shares) > 0.8


def test_a_heavier_join_weight_gives_fewer_joins_and_a_worse_fit(demo_voice):
    speeches = [speak(demo_voice, SENTENCE, join_weight=weight) for weight in (0, 1, 10)]
    joins = [len(speech.joins) for speech in speeches]
    misfits = [
        sum(one.costs["sound"] + one.costs["neighbours"] for one in speech.selected) for speech in speeches
    ]
    assert joins[0] > joins[1] > joins[2] and misfits[0] < misfits[1] < misfits[2]


def test_speak_and_lookup_agree_on_unseen_neighbours_and_unmarked_stress(demo_voice):
    voice = open_voice(demo_voice)
    targets = targets_of(voice, "DX AH T | IY EM")
    assert targets.blends
    for target, type_ in enumerate(targets.types):
        row = {column.field.name: column.decoded()[target] for column in targets.features.columns}
        assert row["R:SylStructure.parent.stress"] is None
        offered = targets.listed(target)[:10]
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
