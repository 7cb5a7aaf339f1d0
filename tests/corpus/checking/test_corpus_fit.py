import numpy as np
import pytest

from tests.corpus.corpora import copy, demo, put, small_corpus
from tests.support import shared, voiceclust
from voiceclust import VoiceclustError, build, check
from voiceclust.formats.alignment import Tier
from voiceclust.formats.labels.praat import format_textgrid


def spread_evenly(number):
    phones = demo(number).phones
    edges = np.linspace(0, phones.ends[-1], len(phones) + 1)
    return Tier(phones.labels, edges[:-1], edges[1:])


def spread_between_the_pauses(number):
    phones = demo(number).phones
    edges = np.array([0, *np.linspace(phones.ends[0], phones.starts[-1], len(phones) - 1), phones.ends[-1]])
    return Tier(phones.labels, edges[:-1].round(2), edges[1:].round(2))


def late(number):
    phones = demo(number).phones
    return Tier(phones.labels, phones.starts + 0.1, phones.ends + 0.1)


def of_another_recording(number):
    phones = demo(number + 1).phones
    stretch = demo(number).phones.ends[-1] / phones.ends[-1]
    return Tier(phones.labels, phones.starts * stretch, phones.ends * stretch)


def relabelled(folder, labels_of, count=30):
    for number in range(1, count + 1):
        copy(number, audio=folder / f"u{number}.flac")
        put(folder / f"u{number}.TextGrid", format_textgrid({"phones": labels_of(number)}))
    return folder


@pytest.mark.parametrize(
    ("labels_of", "count", "symptom"),
    [
        (spread_evenly, 30, "spread evenly"),
        (spread_evenly, 4, "spread evenly"),
        (spread_between_the_pauses, 30, "spread evenly"),
        (late, 30, "ms earlier"),
        (of_another_recording, 30, "hardly more alike"),
    ],
)
def test_labels_that_are_wrong_throughout_are_an_error(labels_of, count, symptom, tmp_path):
    (error,) = check(relabelled(tmp_path, labels_of, count)).errors
    assert error.kind == "labels wrong throughout" and symptom in error.message


def test_build_and_tie_stop_at_them(tmp_path):
    folder = relabelled(tmp_path / "corpus", spread_evenly)
    with pytest.raises(VoiceclustError, match="spread evenly"):
        build(folder, tmp_path / "wrong.voice")
    done = voiceclust("tie", folder, "-o", tmp_path / "wrong.htsvoice", check=False)
    assert done.returncode and "spread evenly" in done.stderr
    assert not list(tmp_path.glob("wrong.*"))


def test_a_pause_that_covers_the_speech_is_an_error():
    (error,) = check(shared("cases/labels/collapsed-alignment/c")).errors
    assert "pauses are louder" in error.message


@pytest.mark.parametrize("count", [1, 3, 7, 12])
def test_small_corpora_pass(count, tmp_path):
    assert check(small_corpus(tmp_path, count)).errors == []


def test_real_speech_passes():
    assert check(shared("data/ljspeech/lj100")).errors == []
