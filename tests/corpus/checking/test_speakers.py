import json
import shutil

import numpy as np
import pytest
import soundfile
from scipy import signal

from tests.corpus.corpora import copy, demo, put
from tests.support import DEMO, demo_names, shared, voiceclust
from voiceclust import VoiceclustError, build, check, read_corpus
from voiceclust.corpus.checking import speakers
from voiceclust.corpus.checking.speakers import find_speakers
from voiceclust.formats.alignment import Tier
from voiceclust.formats.audio import read_audio
from voiceclust.formats.labels.praat import format_textgrid
from voiceclust.signal.clips import Clip

RATE = 16_000


def two_halves(folder, change=lambda samples: samples, speed=1.0):
    """40 demo utterances, of which every second one is changed. A lower speed makes a larger person."""
    for number, name in enumerate(demo_names(1, 40), 1):
        if number % 2:
            copy(number, folder / f"{name}.TextGrid", folder / f"{name}.flac")
            continue
        phones, samples = demo(number).phones, change(read_audio(DEMO / f"{name}.flac", RATE))
        soundfile.write(folder / f"{name}.flac", samples / 4, round(RATE * speed))
        tier = Tier(phones.labels, phones.starts / speed, phones.ends / speed)
        put(folder / f"{name}.TextGrid", format_textgrid({"phones": tier}))
    return folder


@pytest.fixture(scope="module")
def two_speakers(tmp_path_factory):
    return two_halves(tmp_path_factory.mktemp("two"), speed=0.8)


def test_check_lists_each_speakers_recordings(two_speakers):
    done = voiceclust("check", two_speakers, "--json", "--workers", 1, check=False)
    errors, names = json.loads(done.stdout)["errors"], demo_names(1, 40)
    assert done.returncode == 1 and {error["kind"] for error in errors} == {"several speakers"}
    assert sorted(error["utterances"] for error in errors) == [names[::2], names[1::2]]


def test_build_and_tie_stop_and_name_the_ways_out(two_speakers, tmp_path):
    with pytest.raises(VoiceclustError, match=r"(?s)demo_001, demo_003.*--only.*--speaker all"):
        build(two_speakers, tmp_path / "a.voice")
    done = voiceclust("tie", two_speakers, "-o", tmp_path / "a.htsvoice", check=False)
    assert done.returncode and "demo_002, demo_004" in done.stderr
    assert not list(tmp_path.iterdir())


def test_both_ways_out_pass(two_speakers, tmp_path):
    assert check(two_speakers, only=demo_names(1, 40)[1::2]).errors == []
    assert check(read_corpus(two_speakers, speaker="all")).errors == []
    voiceclust("build", two_speakers, "--speaker", "all", "-o", tmp_path / "a.voice", "--workers", 1)


def test_a_second_look_reads_no_frames(two_speakers, monkeypatch):
    corpus = read_corpus(two_speakers)
    found = find_speakers(corpus.utterances, corpus.survey().clips)
    monkeypatch.delattr(Clip, "frames")
    assert find_speakers(corpus.utterances, corpus.survey().clips) == found != []


def noisy(samples):
    return samples + np.random.default_rng(0).normal(0, samples.std() / 10, len(samples))


def through_a_telephone(samples):
    return signal.sosfilt(signal.butter(4, [300, 3400], "bandpass", fs=RATE, output="sos"), samples)


def in_a_room(samples):
    response = np.random.default_rng(0).normal(0, 0.03, RATE // 2) * np.logspace(0, -3, RATE // 2)
    return samples + signal.fftconvolve(samples, response)[: len(samples)]


@pytest.mark.parametrize("change", [noisy, through_a_telephone, in_a_room])
def test_one_speaker_on_two_days_passes(change, tmp_path):
    assert check(two_halves(tmp_path, change)).errors == []


def test_another_pattern_with_the_same_average_sound_is_not_another_speaker():
    random = np.random.default_rng(0)
    utterances = np.repeat(np.arange(30), 20)
    examples = speakers._Examples(utterances, utterances * 0, np.empty(0), np.empty(0))
    residuals = random.normal(size=(600, 4))
    residuals[200:400, 0] += 0.8  # the same person's single words
    residuals[400:, 1] += 3  # another person
    groups = speakers._far_apart(examples, residuals, [np.arange(30) // 10 == third for third in range(3)])
    assert sorted(np.flatnonzero(group).tolist() for group in groups) == [[*range(20)], [*range(20, 30)]]


def test_two_women_are_told_apart(tmp_path):
    for path in [*DEMO.glob("demo_0[0-3]*"), *shared("data/ljspeech/lj100").glob("LJ001-00[01]*")]:
        shutil.copy(path, tmp_path)
    assert [{name[:2] for name in error.utterances} for error in check(tmp_path).errors] == [{"de"}, {"LJ"}]
