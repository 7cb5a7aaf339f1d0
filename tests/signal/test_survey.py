import os
import shutil
import tracemalloc
from itertools import pairwise

import numpy as np
import pytest
import soundfile

from tests.support import DEMO
from voiceclust import Executor, VoiceclustError
from voiceclust.formats.audio import read_audio, resample
from voiceclust.signal.acoustics import CEPSTRUM, LOG_F0, POWER, RATE, analyse
from voiceclust.signal.cache import recording_digest, require_unchanged
from voiceclust.signal.survey import SoundOptions, survey_recordings
from voiceclust.trees.threads import serial_blas

DEMO_FILES = sorted(DEMO.glob("*.flac"))


@pytest.fixture(scope="module")
def speech():
    return [read_audio(path, RATE) for path in DEMO_FILES[:8]]


@pytest.fixture
def survey_of(tmp_path, monkeypatch):
    monkeypatch.setenv("VOICECLUST_CACHE", str(tmp_path / "cache"))

    def survey(recordings, rate=RATE, subtype="PCM_16", **options):
        paths = [tmp_path / f"{number}.wav" for number in range(len(recordings))]
        for path, samples in zip(paths, recordings, strict=True):
            soundfile.write(path, samples, rate, subtype)
        return survey_recordings(paths, Executor(1), options=SoundOptions(**options))

    return survey


def median_f0(all_frames):
    log_f0 = np.concatenate([frames[:, LOG_F0] for frames in all_frames])
    return np.exp(np.median(log_f0[log_f0 > 0]))


def decibels(samples):
    return 20 * np.log10(samples.std())


def test_an_ordinary_corpus_is_left_as_it_is():
    survey = survey_recordings(DEMO_FILES[:40], Executor(1))
    assert survey.summary().endswith("from the cache; pitch sought from 60 to 500 Hz")
    clip = survey.clips[3]
    np.testing.assert_array_equal(clip.samples(RATE), read_audio(clip.path, RATE))
    with serial_blas():  # as the survey's workers round
        np.testing.assert_array_equal(clip.frames(), analyse(read_audio(clip.path, RATE)))


@pytest.mark.parametrize("f0", [47, 300, 556])
def test_the_pitch_range_follows_the_speaker(speech, survey_of, f0):
    played_at = round(RATE * f0 / median_f0(map(analyse, speech)))
    survey = survey_of(speech, played_at)
    assert median_f0(clip.frames() for clip in survey.clips) == pytest.approx(f0, rel=0.03)


def test_a_given_pitch_range_is_used_and_a_senseless_one_refused(speech, survey_of):
    survey = survey_of(speech[:2], pitch_range=(60, 120))
    assert median_f0(clip.frames() for clip in survey.clips) < 120
    with pytest.raises(VoiceclustError, match="pitch range must lie within"):
        SoundOptions(pitch_range=(400, 200))


@pytest.mark.parametrize("rate", [8000, 11_025])
def test_a_narrow_band_gives_the_same_frames_however_it_is_stored(speech, survey_of, rate):
    narrow = [resample(samples, RATE, rate) for samples in speech]
    own = survey_of(narrow, rate)
    own_frames = own.clips[0].frames()
    stored = survey_of([resample(samples, rate, RATE) for samples in narrow])
    assert own.ranges.bandwidth == stored.ranges.bandwidth == rate // 2
    assert f"bandwidth {rate / 2000:.2g} kHz" in stored.summary()
    loud = own_frames[:, POWER] > np.median(own_frames[:, POWER])
    assert np.abs(stored.clips[0].frames() - own_frames)[loud, CEPSTRUM].mean() < 0.01


def test_one_narrow_recording_does_not_narrow_the_rest(speech, survey_of):
    survey = survey_of([resample(resample(speech[0], RATE, 8000), 8000, RATE), *speech[1:]])
    assert (survey.ranges.bandwidth, survey.narrower) == (8000, 1)


@pytest.mark.parametrize("quiet_takes", [2, 4, 6])
def test_a_step_between_recording_days_is_evened(speech, survey_of, quiet_takes):
    days = [samples * 10 ** (-15 / 20) if n < quiet_takes else samples for n, samples in enumerate(speech)]
    survey = survey_of(days)
    levels = np.array([decibels(clip.samples(RATE)) for clip in survey.clips])
    assert abs(levels[:quiet_takes].mean() - levels[quiet_takes:].mean()) < 2
    assert "level evened in" in survey.summary()
    changed = next(clip for clip in survey.clips if clip.gain != 1)
    expected = analyse(changed.samples(RATE))
    loud = expected[:, POWER] > np.median(expected[:, POWER])
    np.testing.assert_allclose(changed.frames()[loud, :LOG_F0], expected[loud, :LOG_F0], atol=0.05)
    assert {clip.gain for clip in survey_of(days, keep_levels=True).clips} == {1}


def test_raising_a_recording_never_clips_it(speech, survey_of):
    clicked = speech[0] / 10
    clicked[1000] = 0.5
    clip = survey_of([clicked, *speech[1:]]).clips[0]
    assert clip.gain > 1.9
    assert np.abs(clip.samples(RATE)).max() < 1.02


def test_held_out_recordings_are_brought_to_the_training_level(speech, survey_of):
    options = survey_of(speech[:6]).options
    clip = survey_of([speech[7] / 8], **vars(options)).clips[0]
    assert decibels(clip.samples(RATE)) == pytest.approx(decibels(speech[7]), abs=3)


def test_an_offset_is_removed_from_samples_and_frames(speech, survey_of):
    centred = speech[0] - speech[0].mean()
    survey = survey_of([centred + 0.2, *speech[1:3]], subtype="FLOAT")
    assert "DC offset removed from 1" in survey.summary()
    np.testing.assert_allclose(survey.clips[0].samples(RATE), centred, atol=1e-5)
    np.testing.assert_allclose(survey.clips[0].frames()[:, POWER], analyse(centred)[:, POWER], atol=0.05)


def test_takes_without_speech_are_useless_even_if_they_are_most(speech, survey_of):
    noise, times = np.random.default_rng(0).normal(size=2 * RATE), np.arange(2 * RATE) / RATE
    rumble = np.convolve(noise, np.ones(60) / 60, "same")
    empty = [0 * noise, 0 * noise + 0.1, noise / 2000, noise / 20, rumble / 100, np.sin(754 * times) / 20, []]
    survey = survey_of([*speech[:3], *empty])
    assert [bool(clip.useless) for clip in survey.clips] == [False] * 3 + [True] * len(empty)
    assert "7 without speech left out (3.wav, 4.wav, 5.wav, ...)" in survey.summary()
    assert {clip.gain for clip in survey.clips} == {1}


@pytest.mark.parametrize("damage", [b"", b"\x93NUMPY", None])
def test_a_damaged_cache_entry_is_analysed_again(speech, survey_of, damage, tmp_path):
    first = survey_of(speech[:2])
    frames = first.clips[0].frames()
    assert survey_of(speech[:2]).analysed == 0
    for entry in filter(os.path.isfile, (tmp_path / "cache").rglob("*")):
        content = bytearray(entry.read_bytes())
        content[len(content) // 2] ^= 1
        entry.write_bytes(content if damage is None else damage)
    np.testing.assert_array_equal(first.clips[0].frames(), frames)
    assert survey_of(speech[:2]).clips == first.clips


def test_a_long_recording_takes_little_more_memory_than_its_frames(speech, survey_of, tmp_path):
    survey_of(speech[:1])  # loads the libraries
    long = np.concatenate(speech * 20)
    soundfile.write(tmp_path / "long.wav", long, RATE)
    tracemalloc.start()
    clip = survey_recordings([tmp_path / "long.wav"], Executor(1)).clips[0]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < long.nbytes
    frames, at_once = clip.frames(), analyse(long)
    np.testing.assert_allclose(frames[:, :LOG_F0], at_once[:, :LOG_F0], atol=1e-3)
    assert np.mean(np.abs(frames[:, LOG_F0] - at_once[:, LOG_F0]) < 0.02) > 0.98


def test_stretches_of_one_file_are_analysed_as_files_of_their_own_would_be(speech, survey_of, tmp_path):
    soundfile.write(tmp_path / "long.wav", np.concatenate(speech[:3]), RATE)
    edges = np.cumsum([0, *map(len, speech[:3])]) / RATE
    stretches = survey_recordings([tmp_path / "long.wav"] * 3, Executor(1), spans=list(pairwise(edges)))
    for stretch, own in zip(stretches.clips, survey_of(speech[:3]).clips, strict=True):
        assert stretch.sound_digest == own.sound_digest
        np.testing.assert_array_equal(stretch.frames(), own.frames())


@pytest.mark.parametrize("repeats", [1, 50])
def test_an_edit_shows_though_length_and_date_stay(speech, repeats, tmp_path):
    soundfile.write(path := tmp_path / "a.wav", np.tile(speech[0], repeats), RATE)
    digest, before = recording_digest(path), path.stat()
    require_unchanged(shutil.copy(path, tmp_path / "copy.wav"), digest)
    soundfile.write(tmp_path / "edited.wav", np.tile(speech[0][::-1], repeats), RATE)
    (tmp_path / "edited.wav").replace(path)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    with pytest.raises(VoiceclustError, match=r"a\.wav: has changed"):
        require_unchanged(path, digest)


def test_the_sound_digest_outlasts_a_change_of_format(speech, survey_of):
    as_flac = [clip.sound_digest for clip in survey_recordings(DEMO_FILES[:2], Executor(1)).clips]
    assert [clip.sound_digest for clip in survey_of(speech[:2], subtype="FLOAT").clips] == as_flac
    assert len(set(as_flac)) == 2
