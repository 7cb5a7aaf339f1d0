import numpy as np
import pytest
from scipy.signal import butter, sosfilt

from tests.support import DEMO
from voiceclust.formats.audio import read_audio
from voiceclust.signal.acoustics import LOG_F0, analyse, sptk
from voiceclust.signal.libraries import world
from voiceclust.tying.envelope import analyse_frames, band_hertz
from voiceclust.tying.filters import aperiodicity_of, log_power_basis, low_pass_filters

DECIBELS = 10 / np.log(10)


def rows_of(samples, f0, rate=16000):
    centres = np.arange(len(f0)) * rate // 200
    return analyse_frames(samples, centres, f0, sample_rate=rate, size=40, alpha=0.42, bandwidth=rate / 2)


def test_the_envelope_is_world_s_as_sptk_s_mel_cepstra():
    samples = read_audio(DEMO / "demo_001.flac", 16000)
    log_f0 = analyse(samples)[:, LOG_F0].astype(float)
    f0 = np.where(log_f0 > 0, np.exp(log_f0), 0)
    theirs = world().cheaptrick(samples.astype(float), f0, np.arange(len(f0)) / 200, 16000)
    errors = (rows_of(samples, f0)[:, :40] - sptk().sp2mc(theirs, 39, 0.42))[f0 > 0]
    up_to_5_khz = (errors @ log_power_basis(40, 0.42, 65))[:, :40]
    assert DECIBELS * np.abs(up_to_5_khz).mean() < 0.5


@pytest.mark.parametrize("period", [29, 131, 340])
def test_pulses_of_unit_power_have_a_flat_envelope_and_little_noise(period):
    pulses = np.sqrt(period) * (np.arange(16000) % period == 0)
    rows = rows_of(pulses - pulses.mean(), np.full(200, 16000 / period))[30:-30]
    assert DECIBELS * np.abs(rows[:, :40] @ log_power_basis(40, 0.42, 65))[:, 5:].max() < 2
    assert DECIBELS * np.median(rows[:, 40:43], axis=0).max() < -10


def test_noise_shows_in_the_bands_where_it_lies():
    pulses = np.sqrt(100) * (np.arange(16000) % 100 == 0)
    hiss = sosfilt(
        butter(8, 3400, "high", fs=16000, output="sos"), np.random.default_rng(0).normal(size=16000)
    )
    noise = np.exp(rows_of(pulses + hiss, np.full(200, 163.0))[10:-10, 40:].mean(axis=0))
    assert noise[band_hertz(16000) <= 1600].max() < 0.03
    assert noise[-1] == pytest.approx(0.5, abs=0.1)


def test_a_low_pass_filter_gives_back_its_aperiodicity():
    wanted = 10 ** (np.linspace(-25, -1, 129)[None] / 20)
    given = aperiodicity_of(low_pass_filters(wanted, 31), 129)
    assert np.abs(20 * np.log10(given / wanted)).max() < 1
