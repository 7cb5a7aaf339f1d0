"""Keeping the place, searching, the keyboard, and small windows."""

import pytest
from playwright.sync_api import expect

SELECTED = "[aria-selected=true]"
SHOWN = """() => [
    ...["#side", "#answer", "#matches", "[aria-selected=true]"].map(one => document.querySelector(one).textContent),
    ...[...document.querySelectorAll("select, input:not([name])")].map(one => [one.value, one.checked]).sort(),
]"""
CUT_OFF = """all => all.filter(one => one.scrollWidth > one.clientWidth || one.scrollHeight > one.clientHeight + 2)
    .map(one => one.textContent)"""


@pytest.fixture
def page(visit, demo_voice):
    return visit(demo_voice, sound=False)


def test_back_reload_and_a_bookmark_return_to_the_place(page, tmp_path):
    at_first = page.evaluate(SHOWN)
    page.select_option("#trees", index=3)
    page.fill("#search", "next phone")
    page.click("#next")
    page.check("#raw")
    page.select_option("#unit", "IH")
    page.select_option('[name="n.name"]', "N")
    shown, address = page.evaluate(SHOWN), page.url

    def assert_shows(wanted):
        page.wait_for_selector(".row")
        page.wait_for_function(
            f"wanted => JSON.stringify(({SHOWN})()) === JSON.stringify(wanted)", arg=wanted
        )

    page.reload()
    assert_shows(shown)
    (other := tmp_path / "other.html").write_text("<link rel=icon href=data:,>elsewhere")
    page.goto(other.as_uri())
    page.go_back()
    assert_shows(shown)
    page.go_back()
    assert_shows(at_first)
    page.goto(other.as_uri())
    page.goto(address)
    assert_shows(shown)
    page.goto(address.partition("#")[0] + "#tree=gone&node=99999&unit=gone&f.n.name=gone&ticks=gone")
    assert_shows(at_first)


def test_the_search_follows_the_tree_and_knows_the_charts_names(page):
    page.fill("#search", "phone")
    page.select_option("#trees", index=3)
    page.click("#collapse")
    tree, counter = page.input_value("#trees"), page.inner_text("#matches")
    page.fill("#search", "")
    page.fill("#search", "phone")
    assert counter.startswith("1 of") and page.inner_text("#matches") == counter
    page.click("#next")
    assert page.input_value("#trees") == tree and page.inner_text("#matches").startswith("2 of")
    for name in page.locator("#importance th").all_text_contents()[::4]:
        page.fill("#search", name)
        assert page.inner_text("#matches").startswith("1 of"), name


def test_the_keyboard_alone_walks_the_tree_and_its_path(page):
    page.locator("#coverage button").nth(1).press("Enter")
    expect(page.locator("#tree")).to_be_focused()
    root = page.get_attribute(SELECTED, "id")
    page.press("#expand", "Enter")
    page.focus("#tree")
    visited = [root]
    for key in ("PageDown", "End", "PageUp", "Home", "End"):
        page.keyboard.press(key)
        expect(page.locator(SELECTED)).to_be_in_viewport()
        visited.append(page.get_attribute(SELECTED, "id"))
    assert len({*visited}) == 4 and visited[4] == root
    assert page.locator(".row").last.get_attribute("id") == visited[-1]
    page.keyboard.press("Tab")
    expect(page.locator("#node .path button").first).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.locator(SELECTED)).to_have_id(root)
    expect(page.locator("#tree")).to_be_focused()


def test_a_leafs_whole_path_is_in_sight_on_a_laptop(page):
    page.click("#expand")
    page.press("#tree", "End")
    for step in (page.locator("#node .path li").first, page.locator("#node .path li").last):
        expect(step).to_be_in_viewport(ratio=1)


def test_no_question_is_cut_off_on_a_phone(page):
    page.set_viewport_size({"width": 390, "height": 800})
    page.click("#expand")
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    for _ in range(30):
        page.press("#tree", "PageDown")
        assert page.eval_on_selector_all(".row .words", CUT_OFF) == []
