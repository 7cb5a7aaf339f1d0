import pytest

from tests.corpus.corpora import copy, put
from tests.support import ROOT, peer, voiceclust
from voiceclust import VoiceclustError, build, check, read_corpus
from voiceclust.corpus.aligning import languages


def english(folder, count=24):
    peer("espeak-ng")
    sentences = (ROOT / "recipes/demo-sentences.txt").read_text("utf-8").splitlines()
    for number, sentence in enumerate(sentences[:count], 1):
        copy(number, audio=folder / f"u{number}.flac")
        put(folder / f"u{number}.txt", sentence)
    return folder


def test_english_does_not_pass_as_german(tmp_path):
    folder = english(tmp_path / "corpus")
    assert [error.kind for error in check(folder, language="de").errors] == ["wrong language"]
    with pytest.raises(VoiceclustError, match="give --language en-us, or add --keep-language"):
        build(read_corpus(folder, language="de"), tmp_path / "a.voice")
    arguments = ["build", folder, "--language", "de", "-o", tmp_path / "a.voice", "--workers", 1]
    assert voiceclust(*arguments, check=False).returncode == 1
    voiceclust(*arguments, "--keep-language")


@pytest.mark.parametrize(("language", "count"), [("en-us", 24), ("en-GB", 24), ("en-us", 2)])
def test_the_right_language_passes_in_any_accent(language, count, tmp_path):
    assert check(english(tmp_path, count), language=language).errors == []


@pytest.mark.parametrize("guess", ["de", "zxx"])
def test_a_wrong_guess_at_the_language_stops_nothing(guess, tmp_path, monkeypatch):
    monkeypatch.setattr(languages, "identified_language", lambda text: guess)
    assert check(english(tmp_path), language="en-us").errors == []
