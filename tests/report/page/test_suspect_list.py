"""The list of suspect units, and the bans that it saves."""

import numpy as np
from playwright.sync_api import expect

from voiceclust import build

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
