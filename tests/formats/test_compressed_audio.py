import shutil
import subprocess
import sys

import numpy as np
import pytest
import soundfile

from tests.support import DEMO, demo_names, peer, voiceclust
from voiceclust import VoiceclustError, read_corpus
from voiceclust.formats import compressed_audio
from voiceclust.formats.audio import audio_length, read_audio

SPEECH = DEMO / "demo_001.flac"
KINDS = {
    "variable.mp3": "-ar 44100 -q:a 6",
    "no-header.mp3": "-ar 22050 -q:a 6 -write_xing 0",
    "a.ogg": "",
    "a.opus": "-ar 48000",
    "a.m4a": "-ar 44100",
    "lossless.m4a": "-c:a alac",
    "a.aac": "",
    "a.webm": "-ar 48000",
    "no-duration.webm": "-ar 48000 -live 1",
    "fragments.mp4": "-movflags frag_keyframe+empty_moov",
    "a.3gp": "-c:a aac",
    "a.wma": "-b:a 32k",
    "a.caf": "",
    "a.g722": "",
    "really-webm.wav": "-ar 48000 -f webm",
    "really-mp3.wav": "-q:a 6 -f mp3",
    "gsm.wav": "-ar 8000 -c:a gsm_ms",
}


def ffmpeg(source, options, output):
    command = [peer("ffmpeg"), "-nostdin", "-v", "error", "-i", source, *options.split(), output]
    return subprocess.run(command, check=True, capture_output=True).stdout


@pytest.mark.parametrize("name", KINDS)
def test_every_stretch_is_that_of_the_whole_as_ffmpeg_decodes_it(name, tmp_path):
    ffmpeg(SPEECH, KINDS[name], path := tmp_path / name)
    seconds, rate = audio_length(path)
    whole, expected = read_audio(path, rate), np.frombuffer(ffmpeg(path, "-f f32le", "-"), np.float32)
    assert len(whole) == round(seconds * rate)
    # Versions of FFmpeg differ in whether they keep the padding of the last AAC block.
    assert 0 <= len(expected) - len(whole) < 1024
    np.testing.assert_allclose(whole, expected[: len(whole)], atol=1e-3)
    for first in np.random.default_rng(0).integers(len(whole) - 2000, size=40):
        stretch = read_audio(path, rate, first / rate, (first + 2000) / rate)
        np.testing.assert_array_equal(stretch, whole[first : first + 2000])


def test_opus_keeps_the_rate_and_the_times_of_the_recording(tmp_path):
    ffmpeg(SPEECH, "", path := tmp_path / "a.opus")
    assert audio_length(path) == pytest.approx(audio_length(SPEECH), abs=1e-3)
    assert np.corrcoef(read_audio(path, 16_000, 0, 2), read_audio(SPEECH, 16_000, 0, 2))[0, 1] > 0.98


def test_a_dead_channel_is_not_mixed_in(tmp_path):
    ffmpeg(SPEECH, "-af pan=stereo|c1=c0 -c:a alac", path := tmp_path / "a.m4a")
    np.testing.assert_allclose(read_audio(path, 16_000), read_audio(SPEECH, 16_000), atol=1e-4)


def test_joined_mp3_files_are_read_to_the_end(tmp_path):
    parts = [ffmpeg(SPEECH, f"{options} -f mp3", "-") for options in ("-ar 44100", "-ar 22050 -ac 2")]
    (path := tmp_path / "a.mp3").write_bytes(b"".join(parts))
    assert audio_length(path) == (pytest.approx(2 * audio_length(SPEECH)[0], abs=0.25), 44_100)


@pytest.mark.parametrize("cache_is_writable", [True, False])
def test_a_long_recording_is_decoded_once(cache_is_writable, tmp_path, monkeypatch):
    monkeypatch.setenv("VOICECLUST_CACHE", str(cache := tmp_path / "cache"))
    if not cache_is_writable:
        cache.touch()
    ffmpeg(SPEECH, "-af aloop=20:99999 -ar 48000 -t 50 -compression_level 9", path := tmp_path / "a.mp3")
    decodings, decode = [], compressed_audio._decode_into
    monkeypatch.setattr(
        compressed_audio, "_decode_into", lambda *given: decodings.append(1) or decode(*given)
    )
    whole = read_audio(path, 48_000)
    for second in range(49, 0, -7):
        if cache_is_writable:
            compressed_audio._decoded.cache_clear()  # as in another process
        stretch = read_audio(path, 48_000, second, second + 1)
        np.testing.assert_array_equal(stretch, whole[second * 48_000 :][:48_000])
    assert len(decodings) == 1


@pytest.mark.parametrize("name", ["a.m4a", "a.webm", "variable.mp3", "a.aac"])
def test_a_damaged_file_gives_samples_or_our_error(name, tmp_path):
    ffmpeg(SPEECH, f"-t 0.5 {KINDS[name]}", path := tmp_path / name)
    content, random, refused = np.fromfile(path, np.uint8), np.random.default_rng(0), 0
    for length in [0, 10, len(content) // 2, *[len(content)] * 30]:
        damaged = content.copy()
        damaged[random.integers(len(content), size=8)] = random.integers(256, size=8)
        damaged[:length].tofile(path)
        try:
            assert np.isfinite(read_audio(path, 16_000)).all()
        except VoiceclustError as error:
            refused += name in str(error)
    assert refused >= 2


def test_a_recording_that_stops_inside_a_packet_is_read(tmp_path):
    (path := tmp_path / "a.aac").write_bytes(ffmpeg(SPEECH, "-f adts", "-")[:-150])
    assert audio_length(path)[0] == pytest.approx(audio_length(SPEECH)[0], abs=0.2)


def test_a_playlist_is_not_followed(tmp_path):
    shutil.copy(SPEECH, tmp_path / "other.flac")
    (path := tmp_path / "a.m4a").write_text("ffconcat version 1.0\nfile other.flac\n")
    with pytest.raises(VoiceclustError, match="is not readable audio"):
        read_audio(path, 16_000)


def test_a_lossless_copy_is_preferred(tmp_path):
    shutil.copy(SPEECH, tmp_path)
    shutil.copy(SPEECH.with_suffix(".TextGrid"), tmp_path)
    ffmpeg(SPEECH, "", tmp_path / "demo_001.m4a")
    assert read_corpus(tmp_path).audio["demo_001"].suffix == ".flac"


def test_lossless_recordings_need_no_pyav():
    program = (
        "import sys, voiceclust.formats.audio as a; a.read_audio(sys.argv[1], 8000); print(*sys.modules)"
    )
    assert "av" not in subprocess.check_output([sys.executable, "-c", program, SPEECH], text=True).split()


def test_a_corpus_from_telephones_and_browsers_builds_speaks_packs_and_exports(tmp_path):
    (tmp_path / "corpus").mkdir()
    for number, name in enumerate(demo_names(1, 6)):
        options, suffix = [("", "m4a"), ("-live 1", "webm")][number % 2]
        ffmpeg(DEMO / f"{name}.flac", options, tmp_path / f"corpus/{name}.{suffix}")
        shutil.copy(DEMO / f"{name}.TextGrid", tmp_path / "corpus")
    voiceclust("build", "corpus", "-o", "a.voice", "--workers", 1, cwd=tmp_path)
    voiceclust("pack", "a.voice", "-o", "packed.voice", cwd=tmp_path)
    for voice in ("a", "packed"):
        voiceclust("speak", f"{voice}.voice", DEMO / "demo_002.TextGrid", "-o", f"{voice}.wav", cwd=tmp_path)
        assert soundfile.read(tmp_path / f"{voice}.wav")[0].std() > 0.01
    voiceclust("export", "festival", "a.voice", "-o", "exported", cwd=tmp_path)
    assert len(list(tmp_path.glob("exported/wav/*.wav"))) == 6
