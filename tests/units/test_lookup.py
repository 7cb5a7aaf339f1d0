import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support import DEMO, demo_names, voiceclust
from voiceclust import Column, Table, VoiceclustError, build, features, open_voice


@pytest.fixture(scope="module")
def voices(demo_voice):
    return [open_voice(demo_voice), build(DEMO, only=demo_names(1, 110), partition=True, min_leaf=5)]


@pytest.fixture(scope="module")
def held_out():
    table = features(DEMO, only=demo_names(100, 120))
    return table.select(table.names[1:])


def rows(table):
    return [
        dict(zip(table.names, cells, strict=True))
        for cells in zip(*(c.decoded().tolist() for c in table.columns), strict=True)
    ]


def test_a_training_context_reaches_its_own_leaf(voices):
    for voice in voices:
        for unit, row in list(enumerate(rows(voice.features())))[::5]:
            assert voice.lookup(row["name"], row, count=1).node == voice.array("leaf")[unit]


@given(st.integers(0, 1), st.integers(0, 1000), st.sampled_from([1, 7, 30, 200]))
def test_lookup_is_total_and_equals_the_batch(voices, held_out, which, seed, count):
    voice, random = voices[which], np.random.default_rng(seed)
    names = ["name", *(name for name in held_out.names if name != "name" and random.random() < 0.9)]
    table = held_out.select(names).take(random.integers(0, len(held_out), 8))
    units, costs = voice.lookup_batch(table, count=count)
    for number, row in enumerate(rows(table)):
        found = voice.lookup(row["name"], row, count=count)
        available = (voice.array("kept") & (voice.array("type") == voice.type_of(found.node))).sum()
        assert len(set(found.units)) == min(count, available)
        assert {voice.types[type_].name for type_ in voice.array("type")[found.units]} == {found.type}
        assert list(found.costs) == sorted(found.costs)
        assert units[number].tolist() == [*found.units, *[-1] * (count - len(found.units))]
        assert costs[number, : len(found.units)] == pytest.approx(found.costs)


def test_a_missing_feature_or_an_unseen_value_stops_the_descent(voices, held_out):
    voice, row = voices[0], next(row for row in rows(held_out) if row["name"] == "T")
    whole = voice.lookup("T", row).path
    asked = [question.split()[0][1:] for question, _ in whole]
    assert len(whole) > 2
    assert voice.lookup("T", {**row, asked[1]: "nonesuch"}).path == whole[: asked.index(asked[1])]
    assert voice.lookup("T").path == []


def test_too_few_units_back_off_to_an_ancestor(voices, held_out):
    voice, row = voices[1], next(row for row in rows(held_out) if row["name"] == "T")
    few, many = voice.lookup("T", row, count=1), voice.lookup("T", row, count=40)
    assert many.path == few.path[: len(many.path)] != few.path
    assert set(many.units) <= set(voice.members(many.node))


def test_a_neighbours_name_implies_its_features_in_any_spelling(voices, held_out):
    voice = voices[0]
    for row in rows(held_out)[::9]:
        bare = {name: value for name, value in row.items() if ".ph_" not in name}
        bare["n.name"] = row["n.name"].lower()
        assert voice.lookup(row["name"].lower(), bare).node == voice.lookup(row["name"], row).node


def test_a_phones_stress_mark_counts_in_a_batch_too(voices, held_out):
    voice, stress = voices[0], "R:SylStructure.parent.stress"
    context = held_out.select([name for name in held_out.names if name not in ("name", stress)])
    marked = [row["name"] + row[stress] * voice.phoneset.is_vowel(row["name"]) for row in rows(held_out)]
    units, _ = voice.lookup_batch(Table([Column.categorical("name", marked), *context.columns]), count=1)
    expected = [voice.lookup(name, row).units[0] for name, row in zip(marked, rows(context), strict=True)]
    assert units[:, 0].tolist() == expected


def test_a_phone_without_units_gives_way_to_a_similar_one(demo_voice):
    done = voiceclust("lookup", demo_voice, "EM", "p.name=T", "--count", "3", "--json")
    answer = json.loads(done.stdout)
    assert answer["substitute"]
    assert f"EM has no units; these are of {answer['type']}" in done.stderr
    assert [sorted(candidate) for candidate in answer["candidates"]] == [
        ["cost", "end", "start", "utterance"]
    ] * 3
    assert open_voice(demo_voice).lookup("DX").type == "D"


def test_an_unknown_feature_suggests_the_nearest(voices):
    with pytest.raises(VoiceclustError, match=r"did you mean 'R:SylStructure\.parent\.stress'"):
        voices[0].lookup("T", {"stress": 1})
    with pytest.raises(VoiceclustError, match=r"did you mean 'n\.name'"):
        voices[0].lookup_batch(Table([Column.categorical("name", ["T"]), Column.categorical("n.nme", ["T"])]))


@given(st.data())
def test_a_damaged_voice_is_named_or_answers_as_before(demo_voice, tmp_path_factory, data):
    content = bytearray(demo_voice.read_bytes())
    place = data.draw(st.integers(0, len(content) - 1) | st.integers(len(content) - 2000, len(content) - 1))
    content[place] ^= 0x55
    path = tmp_path_factory.getbasetemp() / "damaged.voice"
    path.write_bytes(content[: data.draw(st.sampled_from([None, None, place]))])
    try:
        found = open_voice(path).lookup("T", {"n.name": "R"}).candidates
    except VoiceclustError as error:
        assert "damaged.voice" in str(error)
    else:
        assert found == open_voice(demo_voice).lookup("T", {"n.name": "R"}).candidates
