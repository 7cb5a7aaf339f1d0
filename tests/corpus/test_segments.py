"""Kaldi's segments of one long recording give what the same sentences give as files of their own."""

import numpy as np
import pytest
import soundfile

import voiceclust
from tests.corpus.corpora import demo, put
from tests.support import DEMO
from voiceclust import VoiceclustError, build, read_corpus
from voiceclust.corpus.aligning import segments
from voiceclust.formats import audio
from voiceclust.formats.labels.any_format import read_labels

NAMES = {f"s{number:02}": number for number in range(1, 37)}
TRAINING, HELD_OUT = list(NAMES)[:32], list(NAMES)[32:]
TEXT = "the baker opened his shop"


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    """The corpus as segments and as files, and each segment's start."""
    kaldi, files = tmp_path_factory.mktemp("kaldi"), tmp_path_factory.mktemp("files")
    pieces, rows, starts = [], [], {}
    for name, number in NAMES.items():
        samples, rate = soundfile.read(DEMO / f"demo_{number:03}.flac", dtype="int16")
        soundfile.write(files / f"{name}.wav", samples, rate)
        pieces.append(samples[rate : rate + rate // 2])  # speech that no segment covers
        starts[name] = sum(map(len, pieces)) / rate
        pieces.append(samples)
        rows.append(f"{name} talk {starts[name]} {starts[name] + len(samples) / rate}\n")
    rows[-1] = f"{name} talk {starts[name]} -1\n"
    soundfile.write(kaldi / "talk.wav", np.concatenate(pieces), rate)
    put(kaldi / "data/segments", "".join(rows))
    texts = "".join(f"{name} {' '.join(demo(number).words.labels)}\n" for name, number in NAMES.items())
    put(kaldi / "data/text", texts)
    put(files / "text", texts)
    return kaldi, files, starts


@pytest.fixture(scope="module")
def voices(folders):
    return [build(folder, only=TRAINING, workers=1) for folder in folders[:2]]


def test_each_segment_is_an_utterance_that_sounds_as_its_own_file_does(voices, tmp_path):
    of_segments, of_files = voices
    assert of_segments.recordings.names == TRAINING
    for name, array in of_files.arrays.items():
        np.testing.assert_array_equal(of_segments.arrays[name], array, name)
    of_segments.save(tmp_path / "a.voice")
    voiceclust.pack(tmp_path / "a.voice", tmp_path / "packed.voice")
    expected = voiceclust.speak(of_files, text=TEXT).samples
    for name in ("a.voice", "packed.voice"):
        np.testing.assert_array_equal(voiceclust.speak(tmp_path / name, text=TEXT).samples, expected)


def test_check_and_tie_find_the_same(folders):
    of_segments, of_files = (voiceclust.check(folder, workers=1) for folder in folders[:2])
    assert of_segments.errors == [] and of_segments.seconds == pytest.approx(of_files.seconds)
    scores = [[(one.utterance, one.score) for one in found.utterances] for found in (of_segments, of_files)]
    assert scores[0] == scores[1] and len(scores[0]) == len(NAMES)
    tied = [voiceclust.tie(folder, only=TRAINING[:12], workers=1).summary() for folder in folders[:2]]
    assert tied[0] == tied[1]


def test_held_out_segments_of_the_same_recording_are_scored_after_one_alignment(folders, voices, monkeypatch):
    expected = voiceclust.evaluate(voices[1], folders[1], only=HELD_OUT, workers=1)
    sizes, align_segments = [], segments.align_segments
    monkeypatch.setattr(
        segments, "align_segments", lambda *given: sizes.append(len(given[0])) or align_segments(*given)
    )
    scores = voiceclust.evaluate(voices[0], folders[0], only=HELD_OUT, workers=1)
    assert (scores.sentences, sizes) == (expected.sentences, [len(NAMES)])
    with pytest.raises(VoiceclustError, match="is in the voice"):
        voiceclust.evaluate(voices[0], folders[0], only=TRAINING[:1], workers=1)
    model = voiceclust.durations.train(folders[0], only=TRAINING, workers=1)
    assert voiceclust.durations.test(model, folders[0], workers=1).trained_on == len(TRAINING)


def test_a_ban_names_a_segment_or_a_time_in_the_recording(folders, tmp_path):
    kaldi, _, starts = folders
    bans = put(tmp_path / "bans", f"s01 0.5\ntalk.wav {starts['s02'] + 0.6:.3f}\ns36 0.5\n")
    first, second, unchosen = build(kaldi, only=TRAINING, ban=bans, workers=1).bans
    assert (first.recording, second.recording, unchosen.recording) == ("s01", "s02", "s36")
    assert first.start <= 0.5 < first.end and second.start <= 0.601 and second.end >= 0.599


def test_only_a_segment_is_read_and_never_its_whole_recording(folders, tmp_path, monkeypatch):
    monkeypatch.setenv("VOICECLUST_CACHE", str(tmp_path))
    sizes, resample = [], audio.resample
    monkeypatch.setattr(
        audio,
        "resample",
        lambda samples, own, rate: sizes.append(len(samples) / own) or resample(samples, own, rate),
    )
    voiceclust.speak(build(voiceclust.check(folders[0], workers=1).corpus), text=TEXT)
    assert len(sizes) > len(NAMES) and max(sizes) < 10 < soundfile.info(folders[0] / "talk.wav").duration


def test_align_writes_one_textgrid_for_the_recording(folders, tmp_path):
    kaldi, _, starts = folders
    (path,) = voiceclust.align(kaldi, tmp_path / "grids", workers=1).written
    (talk,) = read_labels(path)
    expected = [
        starts[name] + start for name in NAMES for word, start, _ in demo(NAMES[name]).words.rows() if word
    ]
    found = [start for word, start, _ in talk.words.rows() if word not in ("", "<unk>")]
    assert path.name == "talk.TextGrid" and np.median(np.abs(np.subtract(found, expected))) < 0.04
    assert talk.phones.labels[np.searchsorted(talk.phones.ends, starts["s02"] - 0.25)] == "spn"


def test_a_ctm_of_segments_has_times_from_their_starts(folders, tmp_path):
    rows = [
        f"{name} 1 {a:.3f} {b - a:.3f} {phone or 'sil'}\n"
        for name in NAMES
        for phone, a, b in demo(NAMES[name]).phones.rows()
    ]
    corpus = read_corpus(folders[0], labels=put(tmp_path / "ali.ctm", "".join(rows)))
    assert [one.span[0] for one in corpus.segments] == list(folders[2].values())
    assert voiceclust.check(corpus, workers=1).errors == []
