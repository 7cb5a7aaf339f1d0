"""The list of suspect units, and the bans that it saves."""

import os
from dataclasses import replace

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.support import DEMO, demo_names
from voiceclust import build, pack, write_report

UNITS = "rows => rows.map(row => Number(row.dataset.unit))"


def listed(page):
    return page.eval_on_selector_all("#suspect-rows tr", UNITS)


def places(voice, chosen=slice(None)):
    units = voice.units
    names = np.array(voice.recordings.names)[units.utterance[chosen]]
    return set(zip(names.tolist(), units.start[chosen].tolist(), strict=True))


def test_every_pruned_unit_is_listed_and_found_by_type_and_file(visit, halves_voice):
    units, page = halves_voice.units, visit(halves_voice, sound=False, tree="AH/1")
    pruned = np.flatnonzero(~units.kept)
    page.click("#to-suspects")
    expect(page.locator("#suspects")).to_be_focused()
    if page.is_visible("#more-suspects"):
        page.click("#more-suspects")
    assert sorted(listed(page)[: len(pruned)]) == pruned.tolist()

    page.fill("#recording", "DEMO_003.flac")
    assert {*units.utterance[listed(page)]} == {halves_voice.recordings.names.index("demo_003")}
    expect(page.locator("#suspect-rows .file").first).to_have_text("demo_003.flac")

    of_type = pruned[units.type[pruned] == [one.name for one in halves_voice.types].index("AH/1")]
    page.click(f"text=has {len(of_type)} pruned units")
    assert len(of_type) > 5 and {*listed(page)} & {*pruned} == {*of_type}


def test_the_saved_list_bans_just_the_ticked_units(visit, small_corpus, tmp_path):
    for path in list(small_corpus.glob("demo_001.*")):
        path.rename(path.with_stem("take 1"))
    voice = build(small_corpus, prune=0.1)
    page = visit(voice, sound=False)
    banned = {*np.flatnonzero(~voice.units.kept).tolist()}
    assert "take 1" in {name for name, _ in places(voice, list(banned))}
    banned.remove(listed(page)[0])
    page.locator("#suspect-rows input").first.uncheck()
    page.locator("#answer tbody input").first.check()
    banned.add(page.eval_on_selector_all("#answer tbody tr", UNITS)[0])
    page.reload()
    expect(page.locator("#suspect-count")).to_contain_text(f"{len(banned)} ticked")
    with page.expect_download() as saving:
        page.click("#save-bans")
    saving.value.save_as(saved := tmp_path / saving.value.suggested_filename)

    wanted = places(voice) - places(voice, list(banned))
    assert places(build(small_corpus, ban=saved)) == wanted
    (small_corpus / saved.name).write_bytes(2 * saved.read_bytes())  # as when two lists are joined
    assert places(build(small_corpus)) == wanted


NO_STORAGE = "Object.defineProperty(window, 'localStorage', { get() { throw new Error('denied'); } })"
FULL_STORAGE = "Storage.prototype.setItem = () => { throw new Error('full'); }"
TICKED = """rows => rows.filter(row => row.querySelector("input").checked)
    .map(row => row.querySelector("span").textContent + " " + row.querySelector(".number").textContent)"""


def ticked(page):
    """The ticked suspects, each by its recording and start."""
    return set(page.eval_on_selector_all("#suspect-rows tr", TICKED))


def box(page, voice, unit):
    name = f"{voice.recordings.names[voice.units.utterance[unit]]} at {voice.units.start[unit]:.3f} s"
    return page.locator("#suspect-rows").get_by_label(f"Ban {name}")


def save(page, path):
    with page.expect_download() as saving:
        page.click("#save-bans")
    saving.value.save_as(path)
    return [line.split("\t")[:3] for line in path.read_text(encoding="utf-8").splitlines()[1:]]


def reload_with(page, voice, tmp_path, **options):
    """Writes another voice's report over the open page, as a user does a minute later."""
    later = (path := tmp_path / "page-0.html").stat().st_mtime + 60
    write_report(voice, path, **{"sound": False} | options)
    os.utime(path, (later, later))
    page.reload()
    page.wait_for_selector(".row")


@pytest.mark.parametrize("script", ["", NO_STORAGE, FULL_STORAGE])
def test_back_and_reload_keep_every_tick(visit, demo_voice, tmp_path, script):
    page = visit(demo_voice, script, sound=False)
    page.select_option("#trees", index=3)
    page.locator("#suspect-rows input").first.uncheck()
    page.locator("#suspect-rows input").last.check()
    wanted = ticked(page)
    page.go_back()
    page.wait_for_function("() => document.getElementById('trees').selectedIndex !== 3")
    assert ticked(page) == wanted
    page.reload()
    page.wait_for_selector(".row")
    assert ticked(page) == wanted and len(save(page, tmp_path / "saved")) == len(wanted)
    assert page.is_visible("#no-storage") == bool(script)


def test_two_tabs_of_one_voice_share_their_ticks(visit, demo_voice):
    first, second = visit(demo_voice, sound=False), visit(demo_voice, sound=False)
    first.locator("#suspect-rows input").last.check()
    expect(second.locator("#suspect-rows input").last).to_be_checked()
    second.locator("#suspect-rows input").first.uncheck()
    expect(first.locator("#suspect-rows input").first).not_to_be_checked()
    assert ticked(first) == ticked(second)


@pytest.mark.parametrize("script", ["", NO_STORAGE])
def test_a_choice_outlives_a_rebuild_that_renumbers_and_prunes_otherwise(visit, tmp_path, script):
    before, after = build(DEMO, only=demo_names(1, 12), prune=0.1), build(DEMO, only=demo_names(2, 12))
    page = visit(before, script, sound=False)
    page.click("#tick-none")
    unit = next(unit for unit in listed(page) if before.units.utterance[unit])
    box(page, before, unit).check()
    assert len(wanted := ticked(page)) == 1
    reload_with(page, after, tmp_path)
    formerly_pruned = {f"{name} {start:.3f}" for name, start in places(before, ~before.units.kept)}
    assert ticked(page) & formerly_pruned == wanted


def test_another_voice_in_the_same_file_has_none_of_the_ticks(visit, small_corpus, tmp_path):
    import soundfile

    page = visit(build(small_corpus), sound=False)
    page.click("#tick-all")
    for path in small_corpus.glob("*.flac"):  # The names and the times stay the same.
        samples, rate = soundfile.read(path)
        soundfile.write(path, np.convolve(samples, [0.6, 0.3], "same"), rate)
    reload_with(page, other := build(small_corpus), tmp_path)
    assert len(ticked(page)) == (~other.units.kept).sum() < len(listed(page))


def test_a_second_list_keeps_the_bans_of_the_first(visit, small_corpus, tmp_path):
    (bans := small_corpus / "banned-units.tsv").write_text("demo_001 0.35\ndemo_020 0.5\n")
    first = build(small_corpus, only=demo_names(1, 12), prune=0.1)
    bans.write_text("demo_002 0.55\n")  # One row is newer than the build, and two are only in the voice.
    page = visit(first, sound=False)
    page.click("#tick-none")
    box(page, first, unit := listed(page)[0]).check()
    assert len(save(page, bans)) == 4
    (by_hand := tmp_path / "by hand").write_text("demo_001 0.35\ndemo_020 0.5\ndemo_002 0.55\n")
    second = places(build(small_corpus))
    bans.unlink()
    assert second == places(build(small_corpus, ban=by_hand)) - places(first, [unit])


@pytest.mark.parametrize("is_opened_between", [True, False])
def test_a_ban_that_was_removed_by_hand_stays_away(visit, small_corpus, tmp_path, is_opened_between):
    page = visit(build(small_corpus, prune=0.05), sound=False)
    rows = save(page, bans := small_corpus / "banned-units.tsv")
    if is_opened_between:
        reload_with(page, build(small_corpus), tmp_path)
        expect(page.locator("#suspect-count")).to_contain_text(f"with {len(rows)} earlier bans")
    bans.write_text("\t".join(rows[0]))
    reload_with(page, build(small_corpus, prune=0.05), tmp_path)
    again = save(page, bans)
    assert [row for row in rows if row in again] == rows[:1]


def test_a_ban_is_lifted_in_the_page_and_can_be_made_again_by_hand(visit, small_corpus, tmp_path):
    (bans := small_corpus / "Banned-Units.tsv").write_text("demo_001 0.35\n")
    page = visit(build(small_corpus), sound=False)
    page.click("#tick-none")
    page.click("#bans summary")
    page.locator("#ban-rows input").uncheck()
    page.reload()
    assert save(page, bans) == [] and page.get_attribute("#save-bans", "data-file") == bans.name
    reload_with(page, build(small_corpus), tmp_path)
    bans.write_text("demo_001 0.35\n")
    reload_with(page, build(small_corpus), tmp_path)
    expect(page.locator("#suspect-count")).to_contain_text("with 1 earlier ban")


def test_a_page_holds_no_banned_sound(visit, small_corpus):
    (bans := small_corpus / "banned-units.tsv").write_text("demo_001 0 99\n")
    voice = build(small_corpus, only=demo_names(1, 4), unit="half")
    bans.write_text("demo_001 0 99\ndemo_002 0.52\n")
    units, names = voice.units, np.array(voice.recordings.names)[voice.units.utterance]
    half = np.flatnonzero((names == "demo_002") & (units.start <= 0.52) & (units.end > 0.52))[0]
    first_half = half - (voice.types[units.type[half]].part - 1)
    playable = visit(voice).evaluate("async () => Array.from((await loadData()).clipUnits)")
    assert {*range(len(units))} - {*playable} == {first_half, first_half + 1} and "demo_001" not in names


def test_a_packed_voices_list_does_not_take_the_place_of_the_whole_list(visit, small_corpus, tmp_path):
    pack(replace(build(small_corpus), front_end_header=None), tmp_path / "packed.voice")
    page = visit(tmp_path / "packed.voice", sound=False)
    page.click("#tick-all")
    with page.expect_download() as saving:
        page.click("#save-bans")
    assert saving.value.suggested_filename == "more-banned-units.tsv"


def test_names_stay_text_in_the_saved_list_and_copied_rows_work_as_bans(visit, small_corpus, tmp_path):
    for old, new in zip(demo_names(1, 4), ["=1+2", "@a 1", "#3", '"b" c'], strict=True):
        for path in list(small_corpus.glob(f"{old}.*")):
            path.rename(path.with_stem(new))
    voice = build(small_corpus, prune=0.2)
    page, copy = (
        visit(voice, sound=True),
        "one => { getSelection().selectAllChildren(one); return `${getSelection()}`; }",
    )
    saved = tmp_path / "saved"
    names = {row[0] for row in save(page, saved)}
    assert {"'=1+2", "'@a 1", "'#3", '"""b"" c"'} <= names
    assert places(build(small_corpus, ban=saved)) == places(voice, voice.units.kept)

    saved.write_text("\n".join(table.evaluate(copy) for table in page.locator("table.units").all()), "utf-8")
    shown = page.eval_on_selector_all("tr[data-unit]", UNITS)
    assert " pruned" in saved.read_text("utf-8")
    assert places(build(small_corpus, ban=saved)) == places(voice) - places(voice, shown)
