"""A voice's page, driven in Chromium."""

import random
import shutil

import numpy as np
import pytest
import soundfile
from playwright.sync_api import expect

from tests.support import DEMO, demo_names, voiceclust
from voiceclust import build, open_voice
from voiceclust.report.page import assembly
from voiceclust.report.page.voice_data import VoiceData

FILL_AND_READ = """contexts => contexts.map(([unit, features]) => {
    const form = document.getElementById("context"), units = document.getElementById("unit");
    for (const control of form.querySelectorAll("[name]")) control.value = features[control.name] ?? "";
    units.selectedIndex = [...units.options].findIndex(option => option.text.split(" ")[0] === unit);
    form.dispatchEvent(new Event("input"));
    const all = (selector, read) => [...document.querySelectorAll("#answer " + selector)].map(read);
    return {
        path: all("li", step => [step.title, step.lastChild.textContent === "yes"]),
        rows: all("tbody tr", row => [...row.querySelectorAll("span, td")].map(cell => cell.textContent)),
        notes: all(".notice", note => note.textContent).join(" "),
    };
})"""


def contexts_of(voice, page, count):
    """Recorded contexts, some with features left out, and made-up ones with only the neighbours' names."""
    chance, table = random.Random(0), voice.features()
    offered = page.eval_on_selector_all("#context [name]", "all => all.map(one => one.name)")
    units = [text.split(" ")[0] for text in page.locator("#unit option").all_text_contents()]
    columns = {name: table[name].decoded().tolist() for name in offered}
    for _ in range(count):
        unit, share = chance.randrange(len(table)), chance.choice([1, 1, 0.9, 0.6])
        features = {name: str(column[unit]) for name, column in columns.items() if chance.random() < share}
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
    page = visit(voice, sound=False)
    contexts = list(contexts_of(voice, page, 100))
    answers = page.evaluate(FILL_AND_READ, contexts)
    for (unit, features), answer in zip(contexts, answers, strict=True):
        found = voice.lookup(unit, features, count=count)
        assert list(map(tuple, answer["path"])) == found.path
        assert [row[0] for row in answer["rows"]] == [one.utterance for one in found.candidates]
        numbers = np.array([row[1:] for row in answer["rows"]], float)
        np.testing.assert_allclose(numbers, [one[1:] for one in found.candidates], atol=6e-4)
        assert ("has no units" in answer["notes"]) == found.substitute
    notes = " ".join(answer["notes"] for answer in answers)
    assert "Stopped at" in notes and any(answer["path"] for answer in answers)
    assert kind != "partition" or ("Backed up" in notes and "has no units" in notes)


def test_every_node_lists_what_the_voice_does(demo_voice):
    voice = open_voice(demo_voice)
    data = VoiceData(voice)
    for node in range(len(voice.tree)):
        answering, units, _ = voice.candidates(node, 10)
        assert data.answering[node] == answering
        assert data.candidates[node].tolist() == [*units, *[-1] * (10 - len(units))]


def heard(page, button):
    page.evaluate("heard.length = 0")
    button.click()
    expect(button).to_have_class("play played")
    return np.array(page.evaluate("heard[0]"))


def assert_plays_its_recording(page, row):
    name, start, end = row.locator("span").first.inner_text(), *row.locator("td").all_inner_texts()[:2]
    sound, (recording, rate) = heard(page, row.locator("button")), soundfile.read(DEMO / f"{name}.flac")
    assert rate == 16_000 and abs(len(sound) / rate - (float(end) - float(start))) < 0.002
    # The table's times are rounded, and the ends are faded.
    near = range(max(round(float(start) * rate) - 9, 0), round(float(start) * rate) + 10)
    errors = [np.abs(recording[at : at + len(sound)] - sound)[50:-50].max() for at in near]
    assert min(errors) < np.abs(sound).max() / 60


def test_a_user_looks_a_context_up_and_hears_its_units(visit, demo_voice):
    voice, page = open_voice(demo_voice), visit(demo_voice)
    page.select_option("#unit", label="IH")
    page.get_by_label("Previous phone").first.select_option("S")
    page.select_option('[name="n.name"]', "N")
    found = voice.lookup("IH", {"p.name": "S", "n.name": "N"})
    assert page.locator("#answer tbody span").all_inner_texts() == [one.utterance for one in found.candidates]
    assert_plays_its_recording(page, page.locator("#answer tbody tr").first)

    page.click("text=Show in the tree")
    expect(page.locator("[aria-selected=true]")).to_have_id(f"row-{found.node}")
    assert_plays_its_recording(page, page.locator("#node .distance tbody tr").first)
    page.evaluate("heard.length = 0")
    page.locator("#node").get_by_text("Play all").first.click()
    page.wait_for_function("() => heard.length === 10")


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
    recording = page.locator("#node .distance tbody span").first.inner_text()
    assert recording == voice.recordings.names[voice.array("utterance")[farthest]]

    box, leftmost = page.locator("#map").bounding_box(), points[:, 0].argmin()
    height = (points[leftmost, 1] - points[:, 1].min()) / np.ptp(points[:, 1])
    page.click("#map", position={"x": 10, "y": 10 + (1 - height) * (box["height"] - 22)})
    expect(page.locator("[aria-selected=true]")).to_have_id(f"row-{leaves[leftmost]}")


def test_capped_sound_keeps_to_the_size_and_serves_every_leaf(visit, demo_voice, tmp_path, monkeypatch):
    monkeypatch.setattr(assembly, "PAGE_BYTES", 1_600_000)
    monkeypatch.setattr(assembly, "_LEAST_SOUND_BYTES", 0)
    page, leaves = visit(demo_voice), open_voice(demo_voice).tree.is_leaf.sum()
    assert (tmp_path / "page-0.html").stat().st_size < 1_600_000
    expect(page.locator("#sound")).to_contain_text("Sound is capped")
    expect(page.locator("#sound")).to_contain_text(f"a candidate for {leaves:,} of {leaves:,} leaves")


def test_a_moved_corpus(visit, small_corpus, tmp_path):
    build(small_corpus, voice := tmp_path / "moved.voice")
    shutil.move(small_corpus, elsewhere := tmp_path / "elsewhere")
    done = voiceclust("report", voice, "-o", tmp_path / "silent.html")
    assert "the page has no sound" in done.stderr and "--audio" in done.stderr
    assert str(tmp_path) not in (tmp_path / "silent.html").read_text()
    page = visit(voice)
    expect(page.locator("#sound")).to_contain_text("This page has no sound")
    assert page.locator(".play").count() and not page.locator(".play:enabled").count()

    assert not voiceclust("report", voice, "-o", tmp_path / "found.html", "--audio", elsewhere).stderr
    assert 'class="reel"' in (tmp_path / "found.html").read_text()
    (elsewhere / "demo_003.flac").unlink()
    expect(visit(voice, audio=elsewhere).locator("#sound")).to_contain_text("1 of the recordings could not")
