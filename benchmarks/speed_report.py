"""Writing a voice's page and its text, and opening the page in Chromium."""

import shutil
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import Job, Places, voiceclust
from benchmarks.speed_units import inputs
from voiceclust import build
from voiceclust.report import write_report

_QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


def _opening(page: Path, chromium: str) -> Iterator[Job]:
    """In an empty tab, until the tree is drawn and all the sound has loaded."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=_QUIET)
        context = browser.new_context(offline=True)

        def new_tab() -> None:
            for tab in context.pages:
                tab.close()
            context.new_page()

        def open_page() -> None:
            context.pages[0].goto(page.as_uri())
            context.pages[0].wait_for_selector(".row")

        yield Job(f"open that page, {page.stat().st_size / 1e6:.1f} MB", function=open_page, before=new_tab)
        browser.close()


def jobs(places: Places, size: str) -> Iterator[Job]:
    work = places.work / f"units-{size}"  # the voice is that of the topic `units`
    work.mkdir(exist_ok=True)
    voice, page, text = work / "bench.voice", work / "bench.html", work / "bench.txt"
    if not voice.exists():
        corpus, train, _ = inputs(places, size, work)
        build(corpus, voice, only=train)
    yield Job(
        "a voice's trees as text", voiceclust("report", voice, "-o", text), lambda: write_report(voice, text)
    )
    yield Job("a voice's page", voiceclust("report", voice, "-o", page), lambda: write_report(voice, page))
    if chromium := shutil.which("chromium"):
        if not page.exists():
            write_report(voice, page)
        yield from _opening(page, chromium)
