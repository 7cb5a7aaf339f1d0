from contextlib import suppress

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from tests.support import DEMO
from voiceclust import VoiceclustError
from voiceclust.formats.audio import audio_length, read_audio, resample, write_wav

RATE = 16_000


@pytest.fixture(scope="module")
def clean():
    return read_audio(DEMO / "demo_001.flac", RATE)


@pytest.mark.parametrize("subtype", ["PCM_16", "PCM_24", "FLOAT"])
@pytest.mark.parametrize("gains", [[1], [1, 1], [1, -1], [1, 0], [0, 1]])
def test_channels_and_sample_formats_give_the_clean_samples(clean, gains, subtype, tmp_path):
    soundfile.write(tmp_path / "a.wav", np.outer(clean, gains), RATE, subtype)
    np.testing.assert_allclose(read_audio(tmp_path / "a.wav", RATE), clean, atol=1e-4)


def test_a_laryngograph_channel_is_not_mixed_in(clean, tmp_path):
    other = 0.3 * np.sin(np.arange(len(clean)) / 20)
    soundfile.write(tmp_path / "a.wav", np.column_stack([clean, other]), RATE, "FLOAT")
    np.testing.assert_array_equal(read_audio(tmp_path / "a.wav", RATE, 1, 2), clean[RATE : 2 * RATE])


@given(st.sampled_from([16_000, 22_050, 48_000]), st.floats(-1, 4), st.floats(0, 1))
def test_a_stretch_is_that_part_of_the_whole(clean, tmp_path_factory, rate, start, length):
    path = tmp_path_factory.getbasetemp() / f"at-{rate}.wav"
    if not path.exists():
        soundfile.write(path, resample(clean, RATE, rate), rate, "FLOAT")
    whole = np.pad(read_audio(path, RATE), (RATE, 6 * RATE))
    expected = whole[RATE + round(start * RATE) : RATE + round((start + length) * RATE)]
    np.testing.assert_allclose(read_audio(path, RATE, start, start + length), expected, atol=1e-3)


@given(st.integers(0, 60), st.binary(min_size=1, max_size=4))
def test_a_mutated_header_gives_samples_or_our_error(clean, tmp_path, place, patch):
    write_wav(path := tmp_path / "a.wav", clean[:2000], RATE)
    assert audio_length(path) == (0.125, RATE)
    content = bytearray(path.read_bytes())
    content[place : place + len(patch)] = patch
    path.write_bytes(content)
    with suppress(VoiceclustError):
        assert read_audio(path, RATE).ndim == 1
