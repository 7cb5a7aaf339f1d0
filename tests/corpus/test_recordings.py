import numpy as np
import pytest
import soundfile

from tests.corpus.corpora import copy, demo, put, small_corpus
from voiceclust import Executor, VoiceclustError, read_corpus
from voiceclust.corpus.own_frames import find_frame_files
from voiceclust.corpus.preparing import ready_for_voice
from voiceclust.formats.alignment import Tier
from voiceclust.formats.labels.htk_labels import format_htk


def test_a_silent_take_is_left_out_and_named(tmp_path):
    samples, rate = soundfile.read(small_corpus(tmp_path, 6) / "u3.flac")
    soundfile.write(tmp_path / "u3.flac", 0 * samples, rate)
    corpus = read_corpus(tmp_path, pitch_range=(70, 350))
    ready = ready_for_voice(corpus, Executor(1))
    names = [one.name for one in ready.utterances]
    assert names == [take.path.stem for take in ready.survey().takes] == ["u1", "u2", "u4", "u5", "u6"]
    for summary in (corpus.summary(), ready.summary()):
        assert "left out (u3.flac)" in summary and "70 to 350 Hz" in summary


def test_padded_frames_are_refused(tmp_path):
    seconds = {"a": 0.6, "b": 2.0, "c": 3.1, "d": 9.5}

    def find(count):
        for name, length in seconds.items():
            np.save(tmp_path / f"{name}.npy", np.ones((count(length), 2)))
        return find_frame_files(tmp_path, list(seconds), list(seconds.values()))

    assert len(find(lambda length: int(length * 50 - 0.5))) == 4  # as wav2vec 2.0 gives them
    assert len(find(lambda length: int(length * 22050 - 1024) // 256 + 1)) == 4
    for padded in (lambda _: 1500, lambda length: -(-int(length * 50) // 64) * 64):
        with pytest.raises(VoiceclustError, match="cut off any padding"):
            find(padded)


def test_labels_spread_evenly_stop_a_voice(tmp_path):
    for number in range(1, 13):
        phones = demo(number).phones
        edges = np.linspace(0, phones.ends[-1], len(phones) + 1)
        put(tmp_path / f"u{number}.lab", format_htk(Tier(phones.labels, edges[:-1], edges[1:])))
        copy(number, audio=tmp_path / f"u{number}.flac")
    with pytest.raises(VoiceclustError, match="the labels do not fit the recordings"):
        ready_for_voice(read_corpus(tmp_path), Executor(1))
