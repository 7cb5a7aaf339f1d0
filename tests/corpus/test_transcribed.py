"""Corpora that have only transcripts, from the folder to aligned utterances."""

import numpy as np
import pytest
import soundfile

from tests.corpus.corpora import copy, demo, put, small_corpus
from tests.support import DEMO, peer, voiceclust
from voiceclust import Executor, VoiceclustError, read_corpus
from voiceclust.errors import VoiceclustWarning

COUNT = 30


def said(number):
    return " ".join(filter(None, demo(number).words.labels))


def word_starts(tier):
    return [start for word, start, _ in tier.rows() if word not in ("", "<unk>")]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("transcribed")
    for number in range(1, COUNT + 2):
        copy(number, audio=folder / f"wavs/u{number}.flac")
    rows = [f"u{number}|{said(number)}.\n" for number in range(1, COUNT + 1)]
    put(folder / "metadata.csv", "".join([*rows, "lost|It was never recorded.\n"]))
    put(folder / "names.txt", "u1\nu2\n")  # reads as phones without times
    return folder


def test_letters_are_the_phones_by_default(folder):
    corpus = read_corpus(folder, executor=Executor(1))
    first = corpus.utterances[0]
    assert [word for word in first.words.labels if word] == said(1).split()
    assert "".join(first.phones.labels).replace("pau", "") == said(1).replace(" ", "")
    assert "1 untranscribed recording" in corpus.summary()
    assert "left out 1 utterance (no recording): lost" in corpus.summary()
    assert next(corpus.front_end.sentences("at", corpus.phoneset)).utterance.phones.labels == [
        "pau",
        "a",
        "t",
        "pau",
    ]


def test_every_command_aligns(folder, tmp_path):
    peer("espeak-ng")
    done = voiceclust("features", folder, "--language", "en-us", "-o", tmp_path / "t", "--workers", 1)
    assert "phone set ipa" in done.stdout


def test_labels_stay_unless_alignment_is_asked_for(tmp_path):
    small_corpus(tmp_path, COUNT)
    with pytest.warns(VoiceclustWarning, match="--language en-us is not used.*give --align"):
        assert read_corpus(tmp_path, language="en-us").phoneset.name == "arpabet"
    afresh = read_corpus(tmp_path, align=True, executor=Executor(1))
    assert afresh.alignments and "t" in afresh.labels and "T" not in afresh.labels


def test_labels_in_other_phones_than_the_language_s_give_way(tmp_path):
    peer("espeak-ng")
    small_corpus(tmp_path, COUNT, "unknown")
    assert read_corpus(tmp_path, language="en-us", executor=Executor(1)).phoneset.name == "ipa"
    with pytest.raises(VoiceclustError, match="--language gives IPA"):
        read_corpus(tmp_path, language="en-us", labels=tmp_path)


def test_the_segments_of_a_recording_become_one_utterance(tmp_path):
    pieces, segments, texts, expected, start = [], [], [], [], 0.0
    for number in range(1, COUNT + 1):
        samples, rate = soundfile.read(DEMO / f"demo_{number:03}.flac")
        segments.append(f"s{number} talk {start} {start + len(samples) / rate}\n")
        texts.append(f"s{number} {said(number)}\n")
        expected += [start + time for time in word_starts(demo(number).words)]
        pieces += [samples, samples[: rate // 2]]  # speech that no segment covers
        start += len(samples) / rate + 0.5
    soundfile.write(tmp_path / "talk.wav", np.concatenate(pieces), rate)
    put(tmp_path / "data/segments", "".join(segments))
    put(tmp_path / "data/text", "".join(texts))
    corpus = read_corpus(tmp_path, executor=Executor(1))
    (talk,) = corpus.utterances
    assert talk.name == "talk" and corpus.require_audio()
    errors = np.abs(np.subtract.outer(word_starts(talk.words), expected)).min(axis=1)
    assert len(errors) > 0.8 * len(expected) and np.median(errors) < 0.04
    gap = float(segments[0].split()[-1]) + 0.25
    assert not talk.usable[np.searchsorted(talk.phones.ends, gap)]
