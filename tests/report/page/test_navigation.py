"""Keeping the place, searching, the keyboard, and small windows."""

from itertools import pairwise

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


@pytest.mark.parametrize("width", [1280, 390])
@pytest.mark.parametrize(
    "link",
    ["#suspect-rows .link", "#coverage button", "text=Show in the tree", "#about-node .link", "#to-suspects"],
)
def test_back_returns_to_the_section_that_one_came_from(page, link, width):
    page.set_viewport_size({"width": width, "height": 600})
    link = page.locator(link).last
    link.evaluate("one => one.scrollIntoView({ block: 'center' })")
    top, selected = page.evaluate("scrollY"), page.inner_text("#node")
    link.click()
    assert abs(page.evaluate("scrollY") - top) > 200
    page.go_back()
    page.wait_for_function("top => Math.abs(scrollY - top) < 2", arg=top, timeout=5000)
    assert page.inner_text("#node") == selected


def test_a_search_with_no_match_keeps_the_place(page):
    place = "() => ['#node', '#rows'].map(one => document.querySelector(one).textContent)"
    page.click("#expand")
    page.press("#tree", "End")
    before, entries = page.evaluate(place), page.evaluate("history.length")
    page.locator("#search").press_sequentially("next phonx")
    expect(page.locator("#matches")).to_have_text("No match")
    page.press("#search", "Enter")
    assert page.evaluate(place) == before
    for _ in "next phonx":
        page.press("#search", "Backspace")
    assert page.evaluate(place) == before and page.evaluate("history.length") <= entries + 1


def test_a_search_for_no_recording_does_not_move_the_page(page):
    page.set_viewport_size({"width": 1280, "height": 1400})
    page.evaluate("scrollTo(0, 1e6)")
    before = page.locator("#recording").bounding_box()
    page.fill("#recording", "no such thing")
    assert page.locator("#recording").bounding_box() == before


@pytest.mark.parametrize("width", [390, 760])
def test_a_deep_tree_still_shows_what_lies_under_what(visit, chain, width):
    page = visit(chain)
    page.set_viewport_size({"width": width, "height": 1000})
    page.click("#expand")
    for _ in range(12):
        page.press("#tree", "PageDown")
    rows = page.eval_on_selector_all(
        ".row", "rows => rows.map(row => [Number(row.ariaLevel), row.querySelector('.fold').offsetLeft])"
    )
    lefts = [left for _, left in sorted({*map(tuple, rows)})]
    assert rows[0][0] > 40 and all(right - left >= 4 for left, right in pairwise(lefts))
    assert lefts[-1] < width * 0.45 and page.eval_on_selector_all(".row .words", CUT_OFF) == []
    expect(page.locator(f"{SELECTED} .depth")).to_have_text(
        str(int(page.get_attribute(SELECTED, "aria-level")) - 1)
    )
