"""What a voice's page plays, in Chromium and in Firefox."""

import shutil
import socket
from dataclasses import replace

import numpy as np
import pytest
import soundfile
import soxr
from playwright.sync_api import expect

from tests.report.listening import LISTENER, RATE, assert_is_stretch
from tests.support import DEMO, demo_names, peer, voiceclust
from voiceclust import build, open_voice, pack, write_report
from voiceclust.errors import VoiceclustWarning
from voiceclust.report import page as page_module

AROUND = 0.3


@pytest.fixture(scope="module")
def voice():
    return build(DEMO, only=demo_names(1, 20))


def recording_of(voice, unit, folder=DEMO):
    """As the file has it, at the level that the voice gives it."""
    number, recordings = voice.units.utterance[unit], voice.recordings
    samples, rate = soundfile.read(folder / recordings.files[number])
    return soxr.resample((samples - recordings.offsets[number]) * recordings.gains[number], rate, RATE)


def assert_plays(voice, unit, alone, around, folder=DEMO):
    recording, units = recording_of(voice, unit, folder), voice.units
    start, end = units.start[unit], units.end[unit]
    assert_is_stretch(alone, recording, start, end)
    last = units.end[units.utterance == units.utterance[unit]].max()
    assert_is_stretch(around, recording, max(start - AROUND, 0), min(end + AROUND, last))


def heard(page, button):
    page.evaluate("heard.length = 0")
    button.click()
    page.wait_for_function("() => heard.length")
    return np.array(page.evaluate("heard[0]"))


def first_row(page):
    """Its unit, and its sound alone and with what is around it."""
    row = page.locator("#answer tbody tr").first
    return int(row.get_attribute("data-unit")), *(
        heard(page, button) for button in row.locator("button").all()
    )


def test_a_unit_plays_alone_and_with_the_sound_around_it(visit, voice):
    assert_plays(voice, *first_row(visit(voice)))


def test_a_quiet_corpus_at_another_rate_plays_as_the_voice_has_it(visit, small_corpus):
    for number, path in enumerate(sorted(small_corpus.glob("*.flac"))):
        samples, rate = soundfile.read(path)
        soundfile.write(path, soxr.resample(samples, rate, 22_050) * (0.1 if number % 3 else 0.5), 22_050)
    voice = build(small_corpus)
    assert max(voice.recordings.gains) > 2 * min(voice.recordings.gains)
    assert_plays(voice, *first_row(visit(voice)), small_corpus)


def test_a_packed_voice_plays_without_files(visit, voice, tmp_path):
    pack(replace(voice, front_end_header=None), tmp_path / "packed.voice")  # reading text takes long to learn
    unit, alone, _ = first_row(visit(tmp_path / "packed.voice"))
    assert_is_stretch(alone, recording_of(voice, unit), voice.units.start[unit], voice.units.end[unit])


def test_what_plays_is_shown_and_can_be_stopped(visit, voice):
    page = visit(voice)
    page.evaluate("() => { AudioBufferSourceNode.prototype.start = function () { heard.push(this); }; }")
    page.evaluate("() => { AudioBufferSourceNode.prototype.stop = () => stopped++; }")
    page.locator("#answer").get_by_text("Play all").click()
    rows = page.locator("#answer tbody tr")
    for place in range(2):
        expect(rows.nth(place)).to_have_class("playing")
        expect(page.locator("#playing")).to_contain_text(rows.nth(place).locator("span").inner_text())
        page.evaluate(f"heard[{place}].dispatchEvent(new Event('ended'))")
    page.click("#stop")
    expect(page.locator("#player")).to_be_hidden()
    assert page.evaluate("[heard.length, stopped]") == [10, 10] and not page.locator(".playing").count()


def test_firefox_plays_the_same(voice, tmp_path):
    from marionette_driver import Wait
    from marionette_driver.marionette import Marionette

    path = write_report(voice, tmp_path / "page.html").path
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    firefox = Marionette(
        bin=peer("firefox-esr"),
        port=port,
        headless=True,
        workspace=str(tmp_path),
        gecko_log=str(tmp_path / "log"),
    )
    try:
        firefox.start_session()
        firefox.timeout.implicit = 30
        firefox.navigate(path.as_uri())
        firefox.execute_script(LISTENER, sandbox=None)
        row, sounds = firefox.find_element("css selector", "#answer tbody tr"), []
        for button in row.find_elements("css selector", "button"):
            button.click()
            wait = Wait(firefox, timeout=30)
            sounds.append(
                wait.until(lambda _: firefox.execute_script("return window.heard.pop()", sandbox=None))
            )
        assert_plays(voice, int(row.get_attribute("data-unit")), *map(np.array, sounds))
        assert not firefox.find_element("id", "fault").is_displayed()
    finally:
        firefox.cleanup()


def test_capped_sound_keeps_to_the_size_and_serves_every_leaf(visit, demo_voice, tmp_path, monkeypatch):
    monkeypatch.setattr(page_module, "PAGE_BYTES", 2_400_000)
    monkeypatch.setattr(page_module, "_LEAST_SOUND_BYTES", 0)
    page, leaves = visit(demo_voice), open_voice(demo_voice).tree.is_leaf.sum()
    assert (tmp_path / "page-0.html").stat().st_size < 2_400_000
    expect(page.locator("#sound")).to_contain_text("Sound is capped")
    expect(page.locator("#sound")).to_contain_text(f"a candidate for {leaves:,} of {leaves:,} leaves")


@pytest.mark.filterwarnings("ignore::voiceclust.errors.VoiceclustWarning")
def test_a_moved_corpus(visit, small_corpus, tmp_path):
    build(small_corpus, voice := tmp_path / "moved.voice")
    shutil.move(small_corpus, elsewhere := tmp_path / "elsewhere")
    done = voiceclust("report", voice, "-o", tmp_path / "silent.html")
    assert "the page has no sound" in done.stderr and "--audio" in done.stderr
    assert str(tmp_path) not in (tmp_path / "silent.html").read_text()
    page = visit(voice)
    expect(page.locator("#sound")).to_contain_text("This page has no sound")
    assert page.locator("td:text('no sound')").count() and not page.locator(".play").count()

    assert not voiceclust("report", voice, "-o", tmp_path / "found.html", "--audio", elsewhere).stderr
    assert 'class="chunk"' in (tmp_path / "found.html").read_text()
    (elsewhere / "demo_003.flac").unlink()
    expect(visit(voice, audio=elsewhere).locator("#sound")).to_contain_text("1 of the recordings could not")
    shutil.copy(elsewhere / "demo_001.flac", elsewhere / "demo_002.flac")
    with pytest.warns(VoiceclustWarning, match="2 of the recordings are left out") as warned:
        written = write_report(voice, tmp_path / "a.html", audio=elsewhere)
    assert written.warnings == (str(warned[0].message),)
