import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import welch

from tests.support import DEMO, absent, peer, shared
from voiceclust import speak
from voiceclust.corpus.reading import read_utterance
from voiceclust.errors import VoiceclustError
from voiceclust.formats.audio import read_audio
from voiceclust.formats.htsvoice import HtsVoice, TiedModel, VoiceStream, write_htsvoice
from voiceclust.signal.libraries import world
from voiceclust.synthesis.tied_voice import TiedVoice
from voiceclust.tying.generation import likeliest_durations
from voiceclust.tying.labels import write_full_context_labels

RELEASED = Path(__file__).with_name("first-release.htsvoice")  # tied by voiceclust 0.1.0 from the demo
SLT = Path("/usr/share/festival/voices/us/cmu_us_slt_arctic_hts/hts/cmu_us_slt_arctic_hts.htsvoice")


@pytest.fixture(scope="module")
def slt():
    return TiedVoice(SLT if SLT.exists() else absent(SLT))


@pytest.fixture(scope="module")
def sentence(slt):
    return read_utterance(shared("data/hts/labels/arctic_slt_aligned/arctic_a0009_phone.lab"), slt.phoneset)


def engine(voice, label, folder):
    """The samples, spectrum track and log F0 that hts_engine gives."""
    outputs = ["-ow", folder / "wav", "-om", folder / "mgc", "-of", folder / "lf0"]
    subprocess.run([peer("hts_engine"), "-m", voice.path, *outputs, label], check=True)
    log_f0 = np.fromfile(folder / "lf0", np.float32)
    spectrum = np.fromfile(folder / "mgc", np.float32).reshape(len(log_f0), -1)
    return read_audio(folder / "wav", voice.sample_rate), spectrum, log_f0


def decibels(samples):
    return 10 * np.log10(welch(samples, nperseg=64)[1][1:-1])


def median_f0(samples, rate):
    f0 = world().dio(samples.astype(np.float64), rate)[0]
    return np.median(f0[f0 > 0])


def test_another_maker_s_voice_gets_the_engine_s_tracks_and_spectrum(slt, sentence, tmp_path):
    samples, spectrum, log_f0 = engine(slt, sentence.path, tmp_path)
    labels = slt.labels(sentence)
    ours = slt.parameters(labels, likeliest_durations(slt.contents.duration.lookup(labels)[:, 0]))
    np.testing.assert_allclose(ours.spectrum, spectrum, atol=1e-4)
    np.testing.assert_allclose(ours.f0, np.exp(log_f0), atol=1e-2)
    speech = speak(slt, sentence)
    spoken, phones = speech.samples, speech.phones
    assert len(spoken) == len(samples) == round(phones.ends[-1] * slt.sample_rate)
    assert np.abs(decibels(spoken) - decibels(samples)).mean() < 1.5


def test_rate_and_pitch_change_only_themselves(slt, sentence):
    plain, fast, high = (speak(slt, sentence, **o).samples for o in ({}, {"rate": 1.5}, {"pitch": 4}))
    assert (len(fast), len(high)) == (round(len(plain) / 1.5), len(plain))
    semitones = 12 * np.log2(
        np.array([median_f0(one, slt.sample_rate) for one in (fast, high)])
        / median_f0(plain, slt.sample_rate)
    )
    assert semitones == pytest.approx([0, 4], abs=0.4)


def test_times_are_followed(slt, sentence):
    speech = speak(slt, sentence, follow_times=True)
    samples, phones = speech.samples, speech.phones
    assert phones.ends == pytest.approx(sentence.phones.ends, abs=0.003)
    assert len(samples) == round(phones.ends[-1] * slt.sample_rate)


def test_a_long_utterance_is_cut_without_a_click(slt, sentence, monkeypatch):
    whole = speak(slt, sentence).samples
    monkeypatch.setattr("voiceclust.synthesis.vocoder._FRAMES_AT_ONCE", 300)
    pieces = speak(slt, sentence).samples
    assert len(pieces) == len(whole)
    assert np.abs(decibels(pieces) - decibels(whole)).max() < 1.5


def test_labels_of_another_kind_are_refused(slt, sentence):
    japanese = "xx^sil-s+a=r/A:0+1+3/B:xx-xx_xx/I:1-3@1+3&1-5|1+27/J:1_7/K:3+5-27"
    for other in (read_utterance("hh ax l ow", slt.phoneset), replace(sentence, contexts=[japanese])):
        with pytest.raises(VoiceclustError, match="English labels of Festival"):
            speak(slt, other)


@pytest.mark.parametrize("pairs", [[0.3, 0.5, 1.4, 1.7], [0.3, 0.6, 1.2, 2.0, 2.3]])
@pytest.mark.parametrize("option", ["ALPHA=0.42,GAMMA=1,LN_GAIN=1", "ALPHA=0.3,GAMMA=2,LN_GAIN=0"])
def test_line_spectral_pairs_give_the_engine_s_spectrum(pairs, option, tmp_path):
    def model(*row):
        return TiedModel([np.array([row], np.float32)], '{*}[2]\n "leaf_1"\n')

    gain = 5 if option.endswith("1") else 50
    spectrum = model(gain, *pairs, *[1] * (1 + len(pairs)))
    streams = [
        VoiceStream("LSP", 1 + len(pairs), False, [[1]], spectrum, option=option),
        VoiceStream("LF0", 1, True, [[1]], model(5, 1, 0)),
    ]
    write_htsvoice(tmp_path / "lsp", HtsVoice(16000, 80, model(400, 1), streams))
    (tmp_path / "a.lab").write_text("0 100000 x^x-a+x=x/A:1\n")
    voice = TiedVoice(tmp_path / "lsp")
    ours = speak(voice, read_utterance(tmp_path / "a.lab", voice.phoneset)).samples
    assert np.abs(decibels(ours) - decibels(engine(voice, tmp_path / "a.lab", tmp_path)[0])).mean() < 1


def test_a_voice_of_the_first_release_speaks_plain_labels_as_the_engine_speaks_its_own(tmp_path):
    voice = TiedVoice(RELEASED)
    label = write_full_context_labels(DEMO, tmp_path, only=["demo_120"])[0]
    samples = engine(voice, label, tmp_path)[0]
    for source in (label, DEMO / "demo_120.TextGrid"):
        ours = speak(voice, read_utterance(source, voice.phoneset)).samples
        assert len(ours) == len(samples)
        assert np.abs(decibels(ours) - decibels(samples)).mean() < 1.5


def test_one_syllable_does_not_get_a_sentence_s_variance(slt, sentence):
    labels = slt.labels(sentence)
    whole, short = (
        slt.parameters(part, likeliest_durations(slt.contents.duration.lookup(part)[:, 0])).spectrum
        for part in (labels, labels[2:3])
    )
    assert short.var(axis=0).sum() < whole.var(axis=0).sum() / 4


@given(st.integers(0, 10**6))
def test_a_damaged_voice_speaks_or_names_its_file(tmp_path_factory, seed):
    content, random = bytearray(RELEASED.read_bytes()), np.random.default_rng(seed)
    reach = random.choice([content.index(b"[DATA]"), len(content)])
    for place in random.integers(reach, size=random.integers(1, 4)):
        content[place] = random.choice([*b"0179-", random.integers(256)])
    (path := tmp_path_factory.getbasetemp() / "damaged").write_bytes(content)
    try:
        voice = TiedVoice(path)
        samples = speak(voice, read_utterance(DEMO / "demo_120.TextGrid", voice.phoneset)).samples
    except VoiceclustError as error:
        assert "damaged" in str(error) or "demo_120" in str(error)
    else:
        assert np.abs(samples).max() <= 1
