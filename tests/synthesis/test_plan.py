"""Both kinds of voice speak from a plan, and say when each word and phone is heard."""

import gc
import pickle
import weakref
from dataclasses import replace

import numpy as np
import pytest

from tests.support import DEMO, ROOT, demo_names, voiceclust
from voiceclust import (
    VoiceclustWarning,
    build,
    open_any_voice,
    open_voice,
    read_corpus,
    read_htsvoice,
    speak,
    speak_pieces,
    tie,
    tree_text,
)
from voiceclust.synthesis.plan import SpeechSettings
from voiceclust.synthesis.planning import plan_of_labels
from voiceclust.synthesis.voices import synthesiser_of
from voiceclust.units.projection import embed

HTS_VOICE = ROOT / "tests/saved/2/demo.htsvoice"
TEXT = 'The  "baker" has 21 boats.\r\nTake them, then.'


@pytest.fixture(scope="module", params=["phone", "third", "diphone", "hts"])
def voice(request):
    if request.param == "hts":
        return open_any_voice(HTS_VOICE)
    return build(DEMO, only=demo_names(1, 30), unit=request.param, workers=1)


@pytest.mark.filterwarnings("ignore:.*has no units")
@pytest.mark.parametrize("given", [TEXT, TEXT.splitlines(keepends=True)], ids=["whole", "lines"])
def test_each_word_has_its_place_in_the_text_and_the_times_of_its_phones(voice, given):
    speech = speak(voice, text=given, rate=1.2)
    assert [word.text for word in speech.words] == [
        "The",
        "baker",
        "has",
        "21",
        "boats",
        "Take",
        "them",
        "then",
    ]
    assert all(TEXT[slice(*word.offsets)] == word.text for word in speech.words)
    assert speech.phones.ends[-1] == pytest.approx(speech.seconds, abs=1e-3)

    def phones_of(word):
        rows = speech.phones.rows()
        return " ".join(
            phone for phone, start, end in rows if word.start - 1e-6 <= start and end <= word.end + 1e-6
        )

    assert [phones_of(speech.words[place]) for place in (1, 3, 7)] == [
        "B EY K ER",
        "T W EH N T IY W AH N",
        "DH EH N",
    ]
    for word in speech.words:
        assert (
            np.abs(
                speech.samples[round(word.start * speech.sample_rate) : round(word.end * speech.sample_rate)]
            ).max()
            > 0.02
        )


@pytest.mark.filterwarnings("ignore:.*has no units")
def test_labels_give_words_without_offsets(voice):
    words = speak(voice, DEMO / "demo_115.TextGrid").words
    named = [label for label in read_corpus(DEMO, only=["demo_115"]).utterances[0].words.labels if label]
    assert [(word.text, word.offsets) for word in words] == [(name, None) for name in named]


def test_a_piece_counts_its_times_from_its_own_start(demo_voice):
    first, second = speak_pieces(demo_voice, text="One. Two.")
    assert second.words[0].offsets == (5, 8)
    assert speak(demo_voice, text="One. Two.").words[1].start == pytest.approx(
        first.seconds + second.words[0].start
    )


@pytest.mark.parametrize("option", [["--audio", DEMO], ["--join-weight", "2"]])
def test_an_hts_voice_says_which_options_it_cannot_use(option, tmp_path):
    assert (
        "has no effect"
        in voiceclust("speak", HTS_VOICE, "--text", "No", "-o", tmp_path / "a.wav", *option).stderr
    )
    with pytest.warns(VoiceclustWarning, match="has no effect"):
        speak(HTS_VOICE, text="No", **({"audio": DEMO} if "--audio" in option else {"join_weight": 2}))


@pytest.mark.parametrize("file", [None, "1/demo.voice", "2/demo.voice", "2/packed.voice"])
def test_a_recordings_frames_give_its_units_points_back(demo_voice, file):
    voice = open_voice(demo_voice if file is None else ROOT / "tests/saved" / file, audio=DEMO)
    units = pickle.loads(pickle.dumps(voice)).units
    own = np.flatnonzero((units.utterance == 1) & units.kept)
    embeddings = embed(voice.recordings.frames(1), units.start[own], units.end[own])
    points = np.array(
        [voice.projections.point(units.type[unit], row) for unit, row in zip(own, embeddings, strict=True)]
    )
    assert np.linalg.norm(points - units.points[own]) < 0.05 * np.linalg.norm(units.points[own].astype(float))


def test_a_plans_frames_become_the_targets(demo_voice):
    """With no cost for joins, only the frames can lead the search to the recording that they came from."""
    voice = synthesiser_of(demo_voice)
    plan = plan_of_labels(voice, DEMO / "demo_007.TextGrid", follow_times=True)
    plan = replace(plan, is_timed_by_user=False)

    def share(plan):
        selected = [
            one for piece in voice.render(plan, SpeechSettings(join_weight=0)) for one in piece.selected
        ]
        return np.mean([one.recording == "demo_007" for one in selected])

    assert share(plan) < 0.8 and share(replace(plan, frames=voice.voice.recordings.frames(6))) > 0.95


def test_speaking_does_not_keep_a_voice_open(demo_voice):
    voice = open_voice(demo_voice)
    speak(voice, text="No.")
    still_there = weakref.ref(voice)
    del voice
    gc.collect()
    assert still_there() is None


def test_a_tied_voice_speaks_alike_from_memory_and_from_its_file(tmp_path):
    tied = tie(DEMO, path := tmp_path / "a.htsvoice", only=demo_names(1, 3), leaves=5, workers=1)
    for voice in (tied, read_htsvoice(path), open_any_voice(path)):
        np.testing.assert_array_equal(
            speak(voice, text="The sea.").samples, speak(path, text="The sea.").samples
        )
    assert tree_text(open_any_voice(path)) == tree_text(path)
