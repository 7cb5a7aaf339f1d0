"""Models that a release saved still open, whole, and answer as they did. Never regenerate these files."""

import json
import zipfile
from pathlib import Path

import pytest

import voiceclust
from tests.support import DEMO
from voiceclust.formats.model_file import FORMAT_VERSION

FOLDER = Path(__file__).parent
PHONES = "DH AH0 | B EY1 K ER0 | SH AA1 P"


def answers(path):
    if path.suffix == ".voice":
        voice = voiceclust.open_voice(path, audio=DEMO)
        return [
            *voice.lookup("AH0", {"p.name": "DH"}, count=3).units.tolist(),
            len(voiceclust.speak(voice, PHONES).units),
        ]
    if path.suffix == ".durations":
        return voiceclust.durations.predict(path, PHONES).seconds.tolist()
    return list(voiceclust.classify_cases(path, FOLDER / "cases.csv").predicted)


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
@pytest.mark.parametrize(
    "name", ["demo.voice", "tree.durations", "ensemble.durations", "breaks.c45", "breaks.cart"]
)
def test_a_saved_model_answers_as_it_did(version, name, tmp_path):
    path = FOLDER / str(version) / name
    assert answers(path) == pytest.approx(json.loads((path.parent / "answers.json").read_text())[name])
    assert voiceclust.tree_text(path).count("\n") > 2


def test_a_model_from_a_later_release_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "future", "w") as archive:
        archive.writestr("header.json", json.dumps({"kind": "voice", "version": FORMAT_VERSION + 1}))
    with pytest.raises(voiceclust.VoiceclustError, match="upgrade voiceclust"):
        voiceclust.open_voice(tmp_path / "future")
