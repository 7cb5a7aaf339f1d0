"""A voice's page, driven in Chromium."""

import random

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.support import DEMO, demo_names
from voiceclust import build, open_voice, read_corpus
from voiceclust.report.voice_page import VoiceData

UNITS = "rows => rows.map(row => Number(row.dataset.unit))"
FILL_AND_READ = """contexts => contexts.map(([unit, features]) => {
    const form = document.getElementById("context");
    for (const control of form.querySelectorAll("[name]")) control.value = features[control.name] ?? "";
    document.getElementById("unit").value = unit;
    form.dispatchEvent(new Event("input"));
    const all = (selector, read) => [...document.querySelectorAll("#answer " + selector)].map(read);
    return {
        path: all("li", step => [step.title, step.querySelector(".branch").textContent]),
        units: all("tbody tr", row => Number(row.dataset.unit)),
        costs: all("tbody tr", row => Number(row.querySelectorAll(".number")[2].textContent)),
        notes: all("p", note => note.textContent).join(" "),
    };
})"""
ANSWERS = {True: "yes", False: "no", None: "both"}


def contexts_of(voice, page, count):
    """Recorded contexts, some with features left out, and made-up ones with only the neighbours' names."""
    chance, table = random.Random(0), voice.features()
    offered = page.eval_on_selector_all("#context [name]", "all => all.map(one => one.name)")
    units = [text.split(" ")[0] for text in page.locator("#unit option").all_text_contents()]
    columns = {name: table[name].decoded().tolist() for name in offered}
    for _ in range(count):
        unit, share = chance.randrange(len(table)), chance.choice([1, 1, 0.9, 0.6, 0.2, 0])
        features = {
            name: str(column[unit])
            for name, column in columns.items()
            if column[unit] is not None and chance.random() < share
        }
        yield voice.types[voice.array("type")[unit]].name, features
        phones = ["0", *voice.phoneset.phones]
        yield (
            chance.choice(units),
            {f"{place}.name": chance.choice(phones) for place in ("p", "n", "pp", "nn")},
        )


@pytest.mark.parametrize("kind", ["nearest", "partition", "diphone"])
def test_the_form_answers_as_lookup_does(visit, demo_voice, halves_voice, kind):
    if kind == "diphone":
        voice, count = build(DEMO, only=demo_names(1, 40), unit="diphone", candidates=4), 4
    else:
        voice, count = open_voice(demo_voice) if kind == "nearest" else halves_voice, 10
    page = visit(voice, sound=False, raw=True)
    contexts = list(contexts_of(voice, page, 100))
    answers = page.evaluate(FILL_AND_READ, contexts)
    for (unit, features), answer in zip(contexts, answers, strict=True):
        found = voice.lookup(unit, features, count=count)
        np.testing.assert_allclose(answer["costs"], found.costs, atol=6e-4)
        if np.diff(found.costs).min(initial=1) > 1e-5:  # between ties, rounding decides
            assert answer["units"] == found.units.tolist()
        shares = [*found.leaves.values(), 0]
        if shares[0] - shares[1] > 1e-9:
            assert answer["path"] == [[question, ANSWERS[said]] for question, said in found.path]
        if found.blend is not None:
            assert f"The mean of {len(found.leaves):,} lea" in answer["notes"]
        assert ("has no units" in answer["notes"]) == found.substitute
    notes = " ".join(answer["notes"] for answer in answers)
    assert "left open" in notes and "Reached" in notes
    assert {said for answer in answers for _, said in answer["path"]} == {"yes", "no", "both"}
    assert kind != "partition" or ("Backed up" in notes and "has no units" in notes)


def test_every_node_lists_what_the_voice_does(demo_voice):
    voice = open_voice(demo_voice)
    data = VoiceData(voice)
    for node in range(len(voice.tree)):
        answering, units, _ = voice.lists.at(node, 10)
        assert data.answering[node] == answering
        assert data.candidates[node].tolist() == [*units, *[-1] * (10 - len(units))]


def test_a_user_looks_a_context_up_and_finds_it_in_the_tree(visit, demo_voice):
    voice, page = open_voice(demo_voice), visit(demo_voice, sound=False)
    page.select_option("#unit", label="IH")
    page.get_by_label("Previous phone").first.select_option("S")
    page.select_option('[name="n.name"]', "N")
    found = voice.lookup("IH", {"p.name": "S", "n.name": "N"})
    assert page.locator("#answer tbody span").all_inner_texts() == [one.utterance for one in found.candidates]

    page.click("text=Show in the tree")
    expect(page.locator("[aria-selected=true]")).to_have_id(f"row-{found.node}")
    expect(page.locator("#tree")).to_be_focused()


def test_coverage_leads_to_a_tree_and_the_map_to_a_leaf(visit, demo_voice):
    voice, page = open_voice(demo_voice), visit(demo_voice, sound=False)
    type_ = [one.name for one in voice.types].index("T")
    units = np.flatnonzero(voice.array("type") == type_)
    button = page.locator(f'#coverage [data-tree="{type_}"]')
    assert button.inner_text().split() == ["T", str(voice.array("kept")[units].sum())]
    button.click()
    expect(page.locator("[aria-selected=true]")).to_have_id(f"row-{voice.roots[type_]}")

    points, leaves = voice.array("points")[units].astype(float), voice.array("leaf")[units]
    farthest = units[((points - voice.tree.value[leaves]) ** 2).sum(axis=1).argmax()]
    recording = page.locator("#side .distance tbody span").first.inner_text()
    assert recording == voice.recordings.names[voice.array("utterance")[farthest]]

    box, leftmost = page.locator("#map").bounding_box(), points[:, 0].argmin()
    height = (points[leftmost, 1] - points[:, 1].min()) / np.ptp(points[:, 1])
    page.click("#map", position={"x": 10, "y": 10 + (1 - height) * (box["height"] - 22)})
    expect(page.locator("[aria-selected=true]")).to_have_id(f"row-{leaves[leftmost]}")


def test_no_value_counts_unseen_and_clear_empties_the_form(visit, demo_voice):
    page = visit(demo_voice, sound=False)
    at_first, kind = page.inner_text("#answer"), page.locator('[name="p.ph_cplace"]')
    page.click("summary:text('All features')")
    kind.select_option("l")
    page.click("summary:text('All features')")
    page.select_option('[name="p.name"]', "S")
    expect(kind).to_be_visible()
    expect(page.locator("#answer")).to_contain_text("overrides what that phone's name implies")
    page.click("#clear")
    expect(kind).to_have_value("")
    assert page.inner_text("#answer") == at_first


def test_own_features_are_worded_and_can_be_given(visit):
    corpus = read_corpus(DEMO, only=demo_names(1, 30))

    def lengths(utterance):
        seconds = utterance.phones.ends - utterance.phones.starts
        return ["long" if one > 0.08 else "short" for one in seconds]

    voice = build(corpus.with_features({"length_mark": lengths}))
    is_asking = ~voice.tree.is_leaf & (voice.tree.column == voice.features().names.index("length_mark"))
    phone = voice.types[voice.descent.type_of(np.where(is_asking, voice.tree.weight, 0).argmax())].name
    page = visit(voice, sound=False, tree=phone)
    expect(page.locator("#importance")).to_contain_text("Length mark of the phone")
    at_first = page.eval_on_selector_all("#answer [data-unit]", UNITS)
    page.get_by_label("Length mark of the phone").select_option("long")
    found = voice.lookup(phone, {"length_mark": "long"})
    assert page.eval_on_selector_all("#answer [data-unit]", UNITS) == found.units.tolist() != at_first
