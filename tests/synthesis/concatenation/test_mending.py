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
    for name in (
        "VOWEL_SHARPENING",
        "CONSONANT_SHARPENING",
    ):  # Sharpening moves away from the mean on purpose.
        monkeypatch.setattr(mending, name, 0)
    mended = evaluate(voice, DEMO, only=demo_names(111, 120), workers=1).mcd_db
    monkeypatch.setattr(mending, "HALF_MISS", 1e9)
    assert mended < 0.97 * evaluate(voice, DEMO, only=demo_names(111, 120), workers=1).mcd_db


def test_a_swallowed_phone_is_stretched(demo_voice):
    speech = speak(demo_voice, text="Thank you. Judge the huge azure oyster. Zoom out. Pull the thick rope.")
    recorded = np.bincount(
        [one.unit for one in speech.selected], [one.end - one.start for one in speech.selected]
    )
    is_speech = np.array(speech.units.labels[: len(recorded)]) != "pau"
    ratios = ((speech.units.ends - speech.units.starts)[: len(recorded)] / np.maximum(recorded, 1e-3))[
        is_speech
    ]
    assert ratios.max() > 1.3 and np.median(ratios) == pytest.approx(1, abs=0.05)
