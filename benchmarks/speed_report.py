"""Writing a voice's page and its text, and opening the page in Chromium."""

import shutil
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import Job, Places, voiceclust
from benchmarks.speed_units import _inputs
from voiceclust import build
from voiceclust.report import write_report


def _opening(page: Path, chromium: str) -> Iterator[Job]:
    """In a browser that is already running, until the tree is drawn and all the sound has loaded."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=chromium, args=["--disable-gpu", "--disable-quic"]
        )

        def open_page() -> None:
            with browser.new_page(offline=True) as tab:
                tab.goto(page.as_uri())
                tab.wait_for_selector(".row")

        yield Job(f"open that page, {page.stat().st_size / 1e6:.1f} MB", function=open_page)
        browser.close()


def jobs(places: Places, size: str) -> Iterator[Job]:
    work = places.work / f"units-{size}"  # the voice is that of the topic `units`
    work.mkdir(exist_ok=True)
    voice, page, text = work / "bench.voice", work / "bench.html", work / "bench.txt"
    if not voice.exists():
        corpus, train, _ = _inputs(places, size, work)
        build(corpus, voice, only=train)
    yield Job(
        "a voice's trees as text", voiceclust("report", voice, "-o", text), lambda: write_report(voice, text)
    )
    yield Job("a voice's page", voiceclust("report", voice, "-o", page), lambda: write_report(voice, page))
    if chromium := shutil.which("chromium"):
        if not page.exists():
            write_report(voice, page)
        yield from _opening(page, chromium)
