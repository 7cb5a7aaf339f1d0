import os
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import soundfile
from scipy.signal import lfilter

from tests.support import DEMO, ROOT, peer, shared, voiceclust
from voiceclust import speak as speak_in_python
from voiceclust.corpus.reading import read_corpus
from voiceclust.errors import VoiceclustError
from voiceclust.executor import Executor
from voiceclust.formats.audio import read_audio
from voiceclust.formats.htsvoice import read_htsvoice, write_htsvoice
from voiceclust.signal.acoustics import CEPSTRUM, LOG_F0, POWER, RATE, analyse
from voiceclust.synthesis.tied_voice import TiedVoice
from voiceclust.tying.clustering import Leaves, Mdl
from voiceclust.tying.filters import aperiodicity_of
from voiceclust.tying.labels import full_context_labels, write_full_context_labels
from voiceclust.tying.tie import tie

NAMES = [f"demo_{number:03}" for number in range(1, 34)]
SERIAL = Executor(workers=1)


@pytest.fixture(scope="module")
def corpora():
    return read_corpus(DEMO, only=NAMES[:30]), read_corpus(DEMO, only=NAMES[30:])


@pytest.fixture(scope="module")
def tied(corpora):
    return tie(corpora[0], executor=SERIAL)


def without_variance(voice):
    return replace(voice, streams=[replace(stream, global_variance=None) for stream in voice.streams])


def speak(voice, label, folder, *flags):
    write_htsvoice(folder / "voice.htsvoice", voice)
    command = [peer("hts_engine"), "-m", folder / "voice.htsvoice", "-ow", folder / "out.wav", *flags, label]
    subprocess.run(command, check=True)
    return read_audio(folder / "out.wav", RATE)


def test_the_engine_s_sound_has_the_held_out_recording_s_spectrum_pitch_and_level(tied, corpora, tmp_path):
    label = write_full_context_labels(corpora[1], tmp_path)[0]
    made, real = (
        analyse(speak(without_variance(tied.voice), label, tmp_path, "-vp")),
        analyse(read_audio(DEMO / "demo_031.flac", RATE)),
    )
    made, real = (frames[: min(len(made), len(real))] for frames in (made, real))
    loud = real[:, POWER] > real[:, POWER].max() - 7
    error = ((made - real)[loud, CEPSTRUM] ** 2).mean()
    assert error < 0.5 * real[loud, CEPSTRUM].var(axis=0).mean()
    voiced = (made[:, LOG_F0] > 0) & (real[:, LOG_F0] > 0)
    assert voiced.sum() > 0.8 * (real[:, LOG_F0] > 0).sum()
    assert np.median(np.abs(made - real)[voiced, LOG_F0]) < 0.08
    samples = speak(tied.voice, label, tmp_path)
    assert len(samples) == pytest.approx(80 * len(real), rel=0.15)
    decibels = 10 * np.log10(np.exp(analyse(samples)[:, POWER]).mean() / np.exp(real[:, POWER]).mean())
    assert decibels == pytest.approx(-6, abs=3)


def test_global_variance_restores_contrast(tied, corpora, tmp_path):
    label = write_full_context_labels(corpora[1], tmp_path)[0]
    plain = without_variance(tied.voice)
    with_it, without = (
        analyse(speak(voice, label, tmp_path))[:, 10:25].var(axis=0) for voice in (tied.voice, plain)
    )
    assert with_it.sum() > 1.1 * without.sum()


def test_the_default_beats_mdl_on_held_out_speech(tied, corpora):
    by_mdl = tie(corpora[0], stopping=Mdl(), executor=SERIAL)
    ours, theirs = (voice.likelihood(corpora[1], executor=SERIAL) for voice in (tied, by_mdl))
    assert ours.frames == theirs.frames
    assert ours.total > theirs.total + 0.2


@pytest.mark.parametrize("rule", [{"leaves": 1}, {"leaves": 7}, {"threshold": 150}])
def test_other_stopping_rules_give_voices_that_speak(rule, tmp_path):
    corpus = read_corpus(DEMO, only=NAMES[:3])
    voice = tie(corpus, workers=1, **rule).voice
    if "leaves" in rule:
        assert [len(pdfs) for pdfs in voice.streams[0].model.pdfs] == [rule["leaves"]] * 5
    assert len(speak(voice, write_full_context_labels(corpus, tmp_path)[0], tmp_path)) > RATE


def test_a_rule_may_be_a_keyword_or_an_object_but_there_is_only_one(tmp_path):
    for name, rule in {"a": {"mdl": 0.5}, "b": {"stopping": Mdl(0.5)}, "c": {"mdl": 2}}.items():
        tie(DEMO, tmp_path / name, only=NAMES[:3], workers=1, **rule)
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes() != (tmp_path / "c").read_bytes()
    with pytest.raises(VoiceclustError, match="only one of"):
        tie(DEMO, mdl=1, leaves=5)


def test_workers_change_no_byte(tmp_path):
    (tmp_path / "list").write_text("\n".join(NAMES[:6]))
    for workers in "12":
        voiceclust("tie", DEMO, "--only", "list", "--workers", workers, "-o", workers, cwd=tmp_path)
    assert (tmp_path / "1").read_bytes() == (tmp_path / "2").read_bytes()


def test_the_user_s_state_aligned_labels_and_merlin_questions(tmp_path):
    folder = shared("data/hts/labels/arctic_slt_aligned")
    (tmp_path / "a.lab").write_bytes((folder / "arctic_a0009_state.lab").read_bytes())
    (tmp_path / "a.wav").write_bytes((folder / "arctic_a0009.wav").read_bytes())
    questions = shared("data/hts/questions/merlin_radio_dnn_416.hed")
    done = voiceclust("tie", tmp_path, "--questions", questions, "-o", tmp_path / "own.htsvoice")
    assert "match no label" in done.stderr
    voice = read_htsvoice(tmp_path / "own.htsvoice")
    asked = {q.name.partition("<=")[0] for tree in voice.streams[0].model.trees for q in tree.questions}
    assert asked and all(f'"{name}' in questions.read_text() for name in asked)
    assert speak(voice, folder / "arctic_a0001_phone.lab", tmp_path).std() > 0.003


def test_questions_for_other_labels_are_refused(corpora):
    with pytest.raises(VoiceclustError, match="are they for labels like"):
        tie(corpora[0], questions=shared("data/hts/questions/en_hts_qst001.hed"))


@pytest.mark.parametrize("option", ["--folds=1", "--mdl=nan", "--threshold=-1"])
def test_impossible_stopping_rules_are_refused_before_the_corpus_is_read(option, tmp_path):
    done = voiceclust("tie", tmp_path / "absent", "-o", tmp_path / "voice", option, check=False)
    assert (done.returncode, "must be a number from" in done.stderr) == (1, True)


def test_digital_silence_and_phones_shorter_than_five_frames(tmp_path):
    speech = read_audio(DEMO / "demo_001.flac", RATE, 0.4, 0.6)
    soundfile.write(tmp_path / "a.wav", np.pad(speech, 6400), RATE)
    (tmp_path / "a.lab").write_text(
        "0 4000000 sil\n4000000 4050000 t\n4050000 6000000 aa\n6000000 9000000 sil\n"
    )
    voice = tie(tmp_path, executor=SERIAL).voice
    assert all(np.isfinite(pdfs).all() for model in voice.models().values() for pdfs in model.pdfs)
    label = write_full_context_labels(tmp_path, tmp_path / "out")[0]
    samples = np.abs(speak(voice, label, tmp_path))
    assert 0.001 < samples.max() < 0.9


def test_the_recipe_goes_from_recordings_to_sound(tmp_path):
    peer("hts_engine")
    (corpus := tmp_path / "my corpus").mkdir()
    for path in (path for name in NAMES[:11] for path in DEMO.glob(f"{name}.*")):
        (corpus / path.name).write_bytes(path.read_bytes())
    environment = {**os.environ, "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    command = ["sh", ROOT / "recipes/hts-voice.sh", corpus, tmp_path / "out", "--mdl", "1"]
    subprocess.run(command, check=True, env=environment)
    spoken = sorted((tmp_path / "out/wav").iterdir())
    assert [path.stem for path in spoken] == ["demo_001", "demo_011"]
    assert all(read_audio(path, RATE).std() > 0.003 for path in spoken)


def test_a_large_corpus_s_shortcut_is_nearly_as_likely_as_three_folds(tied, corpora, monkeypatch):
    monkeypatch.setattr("voiceclust.tying.clustering._MANY_ROWS", 0)
    quick = tie(corpora[0], executor=SERIAL)
    single = tie(corpora[0], stopping=Leaves(1), executor=SERIAL)
    ours, theirs, worst = (one.likelihood(corpora[1], executor=SERIAL).total for one in (quick, tied, single))
    assert ours != theirs
    assert ours - worst > 0.85 * (theirs - worst)


def test_vowels_get_pulses_and_fricatives_noise(tied, corpora):
    utterance, labels = corpora[0].utterances[0], full_context_labels(corpora[0])[0]
    filters = tied.voice.streams[2].model.lookup(labels)[:, 2, : tied.voice.streams[2].vector_length]
    noise = dict(zip(utterance.phones.labels, aperiodicity_of(filters, 17)[:, 1], strict=True))
    vowels = [value for phone, value in noise.items() if corpora[0].phoneset.is_vowel(phone)]
    assert np.median(vowels) < 0.3 < 0.7 < noise["S"]


def test_the_file_reads_text_knows_its_corpus_and_holds_no_path(small_corpus, tmp_path):
    styles = {name: "ab"[number % 2] for number, name in enumerate(NAMES[:20])}
    for name in (name for name, style in styles.items() if style == "b"):
        samples = soundfile.read(small_corpus / f"{name}.flac")[0]
        soundfile.write(small_corpus / f"{name}.flac", lfilter([0.5, -0.45], 1, samples) * 3, RATE)
    corpus = read_corpus(small_corpus).with_features({"style": styles})
    tie(corpus, path := tmp_path / "a.htsvoice", stopping=Mdl(), executor=SERIAL)
    assert not any(str(place).encode() in path.read_bytes() for place in (tmp_path, ROOT, Path.home()))
    voice = TiedVoice(path)
    assert (voice.phoneset, list(voice.own_features)) == (corpus.phoneset, ["style"])
    assert {clip.sound_digest for clip in corpus.survey().clips} == set(voice.sound_digests)
    dull, bright = (
        analyse(speak_in_python(voice, text="A good morning.", features={"style": style}).samples)[
            :, 1
        ].mean()
        for style in "ab"
    )
    assert dull > bright + 0.1
    write_htsvoice(tmp_path / "copy", read_htsvoice(path))
    assert (tmp_path / "copy").read_bytes() == path.read_bytes()


def test_transcripts_are_enough(tmp_path):
    peer("espeak-ng")
    for one in read_corpus(DEMO, only=NAMES[:25]).utterances:
        (tmp_path / f"{one.name}.txt").write_text(" ".join(one.words.labels))
        shutil.copy(DEMO / f"{one.name}.flac", tmp_path)
    voiceclust(
        "tie", tmp_path, "--language", "en-us", "--mdl=1", "--workers=1", "-o", tmp_path / "a.htsvoice"
    )
    speech = speak_in_python(tmp_path / "a.htsvoice", text="She sees.")
    frames = analyse(speech.samples)
    tilt = {phone: frames[round(100 * (start + end)), 1] for phone, start, end in speech.units.rows()}
    assert tilt["s"] < tilt["iː"] - 0.5


def test_labels_spread_evenly_stop_it(small_corpus):
    for one in read_corpus(small_corpus).utterances:
        edges = np.linspace(0, one.phones.ends[-1] * 1e7, len(one.phones) + 1)
        rows = zip(edges, edges[1:], one.phones.labels, strict=False)
        one.path.with_suffix(".lab").write_text("".join("{:.0f} {:.0f} {}\n".format(*row) for row in rows))
        one.path.unlink()
    with pytest.raises(VoiceclustError, match="labels"):
        tie(small_corpus, small_corpus / "a.htsvoice", executor=SERIAL)
    assert not (small_corpus / "a.htsvoice").exists()


@pytest.mark.parametrize("victim", ["q.hed", "demo_001.flac", "demo_002.TextGrid"])
def test_no_input_is_replaced(victim, small_corpus):
    (small_corpus / "q.hed").write_text('QS "C-S" {*-S+*}\n')
    before = (small_corpus / victim).read_bytes()
    with pytest.raises(VoiceclustError, match=victim):
        tie(small_corpus, small_corpus / victim, questions=small_corpus / "q.hed", executor=SERIAL)
    assert (small_corpus / victim).read_bytes() == before
