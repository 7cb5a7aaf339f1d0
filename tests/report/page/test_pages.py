"""The pages of the other kinds of model, and the tree that all pages have, driven in Chromium."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.support import DEMO, absent, demo_names, shared
from voiceclust import read_corpus
from voiceclust.durations.features import DurationContext
from voiceclust.durations.training import train
from voiceclust.formats.htsvoice import read_htsvoice
from voiceclust.report import show, tree_text
from voiceclust.tabular.c45_run import run_c45
from voiceclust.trees.routing import route
from voiceclust.trees.table import Table
from voiceclust.tying.tie import tie

SLT = Path("/usr/share/festival/voices/us/cmu_us_slt_arctic_hts/hts/cmu_us_slt_arctic_hts.htsvoice")
CLUSTERS = """
((p.ph_ctype is n)
 ((n.name is <p:>) ((((0 1.5) (3 1.1)) 1.3)) ((((1 2.5)) 2.5)))
 ((((2 1.0) (4 1.2) (5 1.3)) 1.2)))
"""


def words(page):
    return page.locator(".row .words").all_inner_texts()


def test_branches_open_and_close_by_mouse_and_keys(visit, tmp_path):
    (path := tmp_path / "a.tree").write_text(CLUSTERS)
    page = visit(path)
    assert page.locator(".row .size").all_inner_texts() == [
        "6 units",
        "3 units",
        "2 units",
        "1 unit",
        "3 units",
    ]
    page.click("#collapse")
    assert words(page) == ["Is the previous phone a nasal?"]
    page.click(".row .fold")
    assert words(page)[1:] == ["Is the next phone “<p:>”?", "cluster, score 1.2"]
    for key in ("ArrowDown", "ArrowRight", "ArrowRight"):
        page.keyboard.press(key)
    expect(page.locator("#node")).to_contain_text("Units: 0 3")
    assert page.locator("#node .branch").all_inner_texts() == ["yes", "yes"]
    expect(page.locator(".foot")).to_contain_text("score is the mean distance between two of its units")
    page.check("#raw")
    assert words(page)[:2] == ["(p.ph_ctype is n)", "(n.name is <p:>)"]


def test_search_goes_through_every_tree_of_another_tools_voice(visit):
    page = visit(SLT if SLT.exists() else absent(SLT), tree="MCP[2]")
    counts = {
        f"{name}[{one.state}]": sum(
            one.tree.fields[column].name == "L-Nasal" for column in one.tree.column[~one.tree.is_leaf]
        )
        for name, model in read_htsvoice(SLT).models().items()
        for one in model.trees
    }
    here, selected = counts["MCP[2]"], page.locator("[aria-selected=true] .words")
    page.fill("#search", "PREVIOUS phone a nasal")
    expect(page.locator("#matches")).to_have_text(
        f"1 of {here}, {sum(counts.values()) - here} in other trees"
    )
    for _ in range(here):
        page.press("#search", "Enter")
    expect(page.locator("#trees option:checked")).to_contain_text("MCP[3]")
    expect(selected).to_have_text("Is the previous phone a nasal?")
    expect(selected).to_be_in_viewport()
    page.fill("#search", "(nothing [like this")
    expect(page.locator("#matches")).to_have_text("No match")


def test_a_tied_voice_in_memory_has_occupancies_and_its_file_says_that_it_has_none(visit, tmp_path):
    tied = tie(DEMO, tmp_path / "demo.htsvoice", only=demo_names(1, 12))
    page = visit(tmp_path / "demo.htsvoice", tree="DURATION")
    expect(page.locator("#leaves")).to_contain_text("does not say how much data")
    leaves = read_htsvoice(tmp_path / "demo.htsvoice").duration.trees[0].tree.is_leaf.sum()
    expect(page.locator("#trees option:checked")).to_have_text(f"DURATION: {leaves} leaves")
    phones = tied.hmms.duration.tree.weight[0]
    in_memory = visit(tied, tree="DURATION")
    expect(in_memory.locator(".row .size").first).to_have_text(f"{phones:,.0f} phones")
    names = [text.split(":")[0] for text in in_memory.locator("#trees option").all_text_contents()]
    assert names == sorted(names) and {"LPF[2]", "MCP[6]", "GV[LF0]"} <= {*names}
    in_memory.select_option("#trees", index=names.index("LPF[2]"))
    in_memory.click("#expand")
    in_memory.press("#tree", "End")
    expect(in_memory.locator("#node")).to_contain_text("low-pass filter")


def test_durations_show_each_phones_error(visit, tmp_path):
    model = train(DEMO, only=demo_names(1, 60))
    model.save(tmp_path / "demo.durations")
    page, sample = visit(tmp_path / "demo.durations"), model.held_out
    rows = [row.split() for row in page.locator("#errors tbody tr").all_inner_texts()]
    assert sorted(row[0] for row in rows) == sorted(set(sample.phones))
    for phone, count, _, bias, rmse in rows:
        errors = 1000 * (sample.predicted - sample.actual)[sample.phones == phone]
        wanted = [len(errors), errors.mean(), np.sqrt((errors**2).mean())]
        assert [float(count), float(bias), float(rmse)] == pytest.approx(wanted, abs=0.051)
    assert page.eval_on_selector_all("img", "all => all.map(image => image.naturalWidth > 0)") == [True, True]


def test_a_duration_leaf_gives_the_milliseconds_that_the_model_predicts(visit):
    model = train(DEMO, only=demo_names(1, 30))
    context = DurationContext(read_corpus(DEMO, only=demo_names(31, 31)).utterances, model.phoneset)
    table = Table([context.column(name) for name in model.features])
    seconds, deviations = model.run(table, context.names)
    leaves, page = route(model.tree, table), visit(model)
    for row, phone in enumerate(context.names.decoded().tolist()):
        page.goto(f"{page.url.partition('#')[0]}#node={leaves[row]}&phone={phone}")
        wanted = f"{1000 * seconds[row]:.0f} ± {1000 * deviations[row]:.0f} ms for “{phone}”"
        expect(page.locator("#node h3")).to_contain_text(wanted)
    page.select_option("#phone", "T")  # the last leaf was a pause's
    expect(page.locator("#side")).to_contain_text("“T” never comes here")
    expect(page.locator("#node h3")).to_contain_text(wanted)


def test_classes_show_their_confusion_matrix(visit, tmp_path):
    for suffix in ("names", "data", "test"):
        shutil.copy(shared(f"data/c45/hypo.{suffix}"), tmp_path)
    run = run_c45(tmp_path / "hypo.data", test=tmp_path / "hypo.test")
    page = visit(run.path)
    cells = [
        text.replace("·", "0").replace(",", "")
        for text in page.locator(".matrix td[class]").all_inner_texts()
    ]
    assert list(map(float, cells)) == run.model.confusion.ravel().tolist()
    expect(page.locator("#confusion")).to_contain_text("On the test data")


def test_labels_stay_text(visit, odd_model, odd_labels):
    page = visit(odd_model)
    assert page.inner_text("h1") == "odd &lt; one.c45"
    assert sorted(page.locator(".row .branch").all_inner_texts()) == sorted(odd_labels)
    assert sorted(page.locator(".matrix tbody th").all_inner_texts()) == sorted(
        f"is {one}" for one in odd_labels
    )
    assert page.inner_text("#importance th") == "</style><b>"
    page.fill("#search", "is </script>")
    assert page.inner_text("#node h3") == "is </script> (100%)"


def test_a_very_deep_tree(visit, chain):
    page = visit(chain)
    page.fill("#search", "-77")
    expect(page.locator("#node")).to_contain_text("depth 5000")
    expect(page.locator("[aria-selected=true] .words")).to_be_in_viewport()
    page.click("#expand")
    assert page.locator(".row").count() < 50


def test_a_notebooks_tree_nests_as_the_text_does(browser, demo_voice, odd_model, chain):
    page = browser.new_page()
    depths = """all => all.map(span => {
        let depth = span.parentElement.tagName === "SUMMARY" ? -2 : -1;
        for (let at = span; at; at = at.parentElement) depth += at.tagName === "DETAILS";
        return "|  ".repeat(depth) + span.parentElement.textContent.trim();
    })"""
    for model, options in ((demo_voice, {"tree": "T"}), (odd_model, {}), (chain, {"depth": 40})):
        page.set_content(show(model, **options)._repr_html_())
        lines = tree_text(model, **options).replace("...", "…").splitlines()[1:]
        wanted = [line.replace("  [", " ").removesuffix("]") for line in lines]
        assert page.eval_on_selector_all("span", depths) == wanted
    page.close()
