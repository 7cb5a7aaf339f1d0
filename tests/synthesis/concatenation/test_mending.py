"""The filter is checked against SPTK's spectra, and mending against held-out recordings."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import welch

from tests.support import DEMO, demo_names
from voiceclust import build, evaluate, speak
from voiceclust.signal.acoustics import ALPHA, ORDER
from voiceclust.signal.libraries import sptk
from voiceclust.synthesis.concatenation import mending
from voiceclust.synthesis.concatenation.mending import filtered
from voiceclust.synthesis.concatenation.targets import Targets
from voiceclust.synthesis.planning import plan_of_labels
from voiceclust.synthesis.voices import synthesiser_of


@given(st.integers(0, 3000), st.sampled_from([2000, 8000, 22_050, 48_000]))
def test_no_change_gives_the_samples_back(length, rate):
    samples = np.random.default_rng(length).uniform(-1, 1, length).astype(np.float32)
    assert filtered(samples, rate, np.zeros(1), np.zeros((1, ORDER + 1))) == pytest.approx(samples, abs=1e-5)


@pytest.mark.parametrize("rate", [16_000, 44_100])
def test_each_stretch_gets_the_spectrum_of_its_own_change(rate):
    random = np.random.default_rng(0)
    noise, changes = random.normal(0, 0.1, 4 * rate).astype(np.float32), np.zeros((2, ORDER + 1))
    changes[:, :8] = random.normal(0, 0.25, (2, 8))
    result = filtered(noise, rate, np.array([0, 2 * rate]), changes)
    for change, first in zip(changes, (rate // 10, 2 * rate + rate // 10), strict=True):
        (hertz, before), (_, after) = (
            welch(one[first:][: 9 * rate // 5], rate, nperseg=512) for one in (noise, result)
        )
        expected = np.interp(hertz, np.linspace(0, 8000, 257), np.log(sptk().mc2sp(change, ALPHA, 512)))
        is_analysed = (hertz > 150) & (hertz < 7000)
        assert np.log(after / before)[is_analysed] == pytest.approx(expected[is_analysed], abs=0.2)


def test_mending_brings_a_small_voice_nearer_to_held_out_speech(monkeypatch):
    voice = build(DEMO, only=demo_names(1, 25), workers=1)
    # Sharpening moves away from the mean on purpose.
    for name in ("VOWEL_SHARPENING", "CONSONANT_SHARPENING"):
        monkeypatch.setattr(mending, name, 0)
    mended = evaluate(voice, DEMO, only=demo_names(111, 120), workers=1).sentences
    monkeypatch.setattr(mending, "HALF_MISS", 1e9)
    plain = evaluate(voice, DEMO, only=demo_names(111, 120), workers=1).sentences
    assert sum(one["mcd_db"] < other["mcd_db"] for one, other in zip(mended, plain, strict=True)) >= 9


def test_no_phone_stays_much_shorter_than_predicted():
    """Ten sentences cannot have a unit of the right length for every phone."""
    voice = synthesiser_of(build(DEMO, only=demo_names(1, 10), workers=1))
    shares, recorded_shares = [], []
    for name in demo_names(111, 120):
        plan = plan_of_labels(voice, DEMO / f"{name}.TextGrid")
        usual, speech = (
            Targets.of(voice.voice, voice.tables, plan).usual_seconds,
            speak(voice, plan.utterance),
        )
        pieces = speech.selected
        recorded = np.bincount(
            [one.unit for one in pieces], [one.end - one.start for one in pieces], len(usual)
        )
        shares += list((speech.units.ends - speech.units.starts)[usual > 0] / usual[usual > 0])
        recorded_shares += list(recorded[usual > 0] / usual[usual > 0])
    assert min(recorded_shares) < 0.6 and min(shares) > 0.73
