import subprocess
import sys
from contextlib import suppress

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from tests.support import DEMO
from voiceclust import VoiceclustError
from voiceclust.formats.audio import audio_length, read_audio, resample
from voiceclust.formats.audio_output import audio_output, is_synthetic, write_audio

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
    (path := tmp_path / "a.wav").unlink(missing_ok=True)
    write_audio(path, clean[:2000], RATE)
    assert audio_length(path) == (0.125, RATE)
    content = bytearray(path.read_bytes())
    content[place : place + len(patch)] = patch
    path.write_bytes(content)
    with suppress(VoiceclustError):
        assert read_audio(path, RATE).ndim == 1


@pytest.mark.parametrize("speech_channel", [0, 1])
def test_a_pause_in_the_middle_does_not_choose_the_hum(clean, speech_channel, tmp_path):
    speech = np.concatenate([clean, np.zeros(6 * RATE, np.float32), clean])
    hum = 0.03 * np.sin(2 * np.pi * 50 * np.arange(len(speech)) / RATE)
    channels = [speech, hum] if speech_channel == 0 else [hum, speech]
    soundfile.write(tmp_path / "a.wav", np.column_stack(channels), RATE, "FLOAT")
    np.testing.assert_array_equal(read_audio(tmp_path / "a.wav", RATE), speech)


@pytest.mark.parametrize("scale", [2**15, 2**23, 2**31])
def test_floats_that_count_whole_samples_are_scaled_down(clean, scale, tmp_path):
    soundfile.write(tmp_path / "a.wav", clean * scale, RATE, "FLOAT")
    np.testing.assert_array_equal(read_audio(tmp_path / "a.wav", RATE, 0, 0.5), clean[: RATE // 2])


@pytest.mark.parametrize(
    ("suffix", "container"),
    {"": "WAV", ".wav": "WAV", ".FLAC": "FLAC", ".aif": "AIFF", ".au": "AU", ".sph": "NIST"}.items(),
)
def test_output_follows_the_extension_and_keeps_every_sample(clean, suffix, container, tmp_path):
    for _ in range(2):  # our own output may be replaced
        with audio_output(path := tmp_path / f"a{suffix}", RATE, synthetic=True) as write:
            for piece in np.array_split(clean, 3):
                write(piece)
    assert soundfile.info(path).format == container
    assert is_synthetic(path) == (container not in ("AU", "NIST"))
    np.testing.assert_array_equal(read_audio(path, RATE), clean)


@pytest.mark.parametrize("suffix", [".ogg", ".opus", ".mp3"])
def test_lossy_output_takes_any_rate(clean, suffix, tmp_path):
    write_audio(path := tmp_path / f"a{suffix}", resample(clean, RATE, 20_000), 20_000, synthetic=True)
    assert is_synthetic(path)
    assert np.corrcoef(read_audio(path, RATE, 0, 3), clean[: 3 * RATE])[0, 1] > 0.95


def test_a_format_that_we_cannot_write_is_refused(clean, tmp_path):
    with pytest.raises(VoiceclustError, match=r"cannot be written as \.m4a"):
        write_audio(tmp_path / "a.m4a", clean, RATE)
    assert not list(tmp_path.iterdir())


def test_a_stream_arrives_piece_by_piece(tmp_path):
    program = """import sys, numpy
from voiceclust.formats.audio_output import audio_output
with audio_output("-", 8000) as write:
    write(numpy.full(100, 0.5))
    sys.stdin.read()
    write(numpy.full(50, -0.25))"""
    with subprocess.Popen(
        [sys.executable, "-c", program], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as run:
        first = run.stdout.read(44 + 2 * 100)
        run.stdin.close()
        (tmp_path / "a.wav").write_bytes(first + run.stdout.read())
    assert read_audio(tmp_path / "a.wav", 8000).tolist() == [0.5] * 100 + [-0.25] * 50
