"""Voices from recordings of other rates, bandwidths, pitches and levels, as hts_engine and `speak` play them."""

import shutil
import subprocess

import numpy as np
import pytest
import soundfile
import soxr
from scipy.signal import welch

from tests.support import DEMO, demo_names, peer
from voiceclust import Executor, speak, tie
from voiceclust.signal.libraries import world
from voiceclust.tying.clustering import Mdl
from voiceclust.tying.labels import write_full_context_labels


def played(change, folder):
    """Tie ten recordings after `change(samples) -> (samples, rate)`; the rate, and what both players give."""
    (corpus := folder / "corpus").mkdir()
    for name in demo_names(1, 10):
        shutil.copy(DEMO / f"{name}.TextGrid", corpus)
        soundfile.write(corpus / f"{name}.wav", *change(soundfile.read(DEMO / f"{name}.flac")[0]))
    tie(corpus, voice := folder / "a.htsvoice", stopping=Mdl(), executor=Executor(workers=1))
    label = write_full_context_labels(DEMO, folder / "labels", only=["demo_120"])[0]
    subprocess.run([peer("hts_engine"), "-m", voice, "-ow", folder / "engine.wav", label], check=True)
    samples, rate = soundfile.read(folder / "engine.wav")
    return rate, [samples, speak(voice, label).samples]


@pytest.mark.parametrize(
    ("once", "stored", "of_voice"),
    [
        (8000, 8000, 8000),
        (11025, 11025, 11025),
        (8000, 16000, 16000),
        (11025, 16000, 16000),
        (8000, 44100, 44100),
        (16000, 96000, 48000),
    ],
)
def test_a_voice_has_its_corpus_s_rate_and_bandwidth_and_does_not_clip(once, stored, of_voice, tmp_path):
    def change(samples):
        return soxr.resample(soxr.resample(samples, 16000, once), once, stored), stored

    rate, outputs = played(change, tmp_path)
    assert rate == of_voice
    for samples in outputs:
        assert 0.05 < np.abs(samples).max() < 0.99
        hertz, power = welch(samples, rate)
        assert power[hertz > 0.65 * once].sum() < 1e-3 * power.sum()


def test_a_wide_band_is_kept(tmp_path):
    def with_whistle(samples):
        wide = soxr.resample(samples, 16000, 48000)
        return wide + wide * np.cos(2 * np.pi * 12000 * np.arange(len(wide)) / 48000) / 2, 48000

    for samples in played(with_whistle, tmp_path)[1]:
        hertz, power = welch(samples, 48000)
        assert 0.02 < power[(hertz > 10000) & (hertz < 14000)].sum() / power.sum() < 0.4


@pytest.mark.parametrize("hertz", [47, 556])
def test_a_speaker_keeps_an_extreme_pitch_at_full_level(hertz, tmp_path):
    def change(samples):
        f0, times = world().dio(samples, 16000)
        envelope = world().cheaptrick(samples, f0, times, 16000)
        noise = np.ones_like(envelope) * np.where(f0 > 0, 0.01, 1)[:, None]
        shifted = world().synthesize(f0 * hertz / np.median(f0[f0 > 0]), envelope, noise, 16000)[
            : len(samples)
        ]
        return 0.99 * shifted / np.abs(shifted).max(), 16000

    for samples in played(change, tmp_path)[1]:
        f0 = world().dio(samples.astype(float), 16000, f0_floor=hertz / 1.6, f0_ceil=hertz * 1.6)[0]
        assert np.median(f0[f0 > 0]) == pytest.approx(hertz, rel=0.1)
        assert np.abs(samples).max() < 0.99
