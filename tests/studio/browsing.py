"""Chromium on the studio's page, with a file as its microphone."""

from contextlib import contextmanager

import soundfile
from playwright.sync_api import expect, sync_playwright

from tests.studio.speaker import RATE
from tests.support import QUIET_CHROMIUM, peer

# The file plays from when the microphone is turned on, so its speech must wait for the next press of the key.
LEAD_SECONDS = 1.5


class Booth:
    def __init__(self, page, microphone):
        self.page, self._microphone = page, microphone

    def wait_for(self, step):
        expect(self.page.locator("#recorder")).to_have_attribute("data-step", step)

    def turn_on(self, samples):
        """Chromium reads the file anew whenever the microphone is opened, and a reload closes it."""
        soundfile.write(self._microphone, samples, RATE)
        self.page.reload()
        expect(self.page.locator("#sentence")).not_to_be_empty()
        self.page.keyboard.press("Space")
        self.wait_for("ready")

    def start(self, samples):
        """Record, with the keyboard alone, until the samples have been heard."""
        self.turn_on(samples)
        self.page.keyboard.press("Space")
        self.wait_for("recording")
        self.page.wait_for_timeout(1000 * len(samples) / RATE)

    def record(self, samples):
        """Gives the verdict."""
        self.start(samples)
        self.page.keyboard.press("Space")
        self.wait_for("ready")
        return self.page.locator("#verdict-text").inner_text()


@contextmanager
def booth(address, microphone):
    """A fault in a script, or a request to anywhere else, fails the test."""
    flags = [
        "--use-fake-ui-for-media-stream",
        "--use-fake-device-for-media-stream",
        f"--use-file-for-fake-audio-capture={microphone}%noloop",
    ]
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=peer("chromium"), args=QUIET_CHROMIUM + flags)
        page, faults = browser.new_page(viewport={"width": 1280, "height": 900}), []
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("console", lambda said: "Security Policy" in said.text and faults.append(said.text))
        page.on(
            "request",
            lambda asked: asked.url.startswith((address, "blob:", "data:")) or faults.append(asked.url),
        )
        page.on("dialog", lambda dialog: dialog.accept())
        page.goto(address)
        yield Booth(page, microphone)
        browser.close()
    assert not faults
