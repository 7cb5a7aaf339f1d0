"""Models that a release saved still open, whole, and answer as they did. Never regenerate these files."""

import json
import zipfile
from pathlib import Path

import numpy as np
import pytest

import voiceclust
from tests.support import DEMO
from voiceclust.formats.model_file import FORMAT_VERSION, ModelFile

FOLDER = Path(__file__).parent
PHONES = "DH AH0 | B EY1 K ER0 | SH AA1 P"
SAVED = [path for path in sorted(FOLDER.glob("[0-9]*/*.*")) if path.name != "answers.json"]


def answers(path):
    if path.suffix == ".voice":
        voice = voiceclust.open_voice(path, audio=DEMO)
        # What the tree lists where the context runs out, which no rule for missing features can change.
        stop = voice.lookup("AH0", {"p.name": "DH"}, count=1).node
        return [*voice.lists.at(stop, 3).units.tolist(), len(voiceclust.speak(voice, PHONES).units)]
    if path.suffix == ".htsvoice":
        return voiceclust.speak(path, text="The baker.").units.ends.tolist()
    if path.suffix == ".durations":
        return voiceclust.durations.predict(path, PHONES).seconds.tolist()
    if path.suffix == ".aligner":
        found = voiceclust.open_aligner(path).align(
            DEMO / "demo_001.flac", "the baker opened her shop before the sun came up."
        )
        return [found.fits, *found.words.ends.tolist()]
    if path.suffix == ".lts":
        return [
            " ".join(word.pronunciations[0])
            for word in voiceclust.make_front_end(lexicon=path).read("bat tik")
        ]
    return list(voiceclust.classify_cases(path, FOLDER / "cases.csv").predicted)


def name_of(path):
    return f"{path.parent.name}/{path.name}"


@pytest.mark.parametrize("path", SAVED, ids=name_of)
def test_a_saved_model_answers_as_it_did(path):
    assert ModelFile(path).version == int(path.parent.name)
    assert answers(path) == pytest.approx(json.loads((path.parent / "answers.json").read_text())[path.name])
    assert path.suffix in (".lts", ".aligner") or voiceclust.tree_text(path).count("\n") > 2


def test_every_version_has_a_model_of_each_kind():
    for version in range(1, FORMAT_VERSION + 1):
        kinds = {path.suffix for path in SAVED if path.parent.name == str(version)}
        assert kinds >= {".voice", ".durations", ".c45", ".cart"}


@pytest.mark.parametrize("path", [path for path in SAVED if path.suffix == ".voice"], ids=name_of)
def test_a_saved_voice_finds_its_own_leaves_and_speaks_its_own_sentence(path):
    voice = voiceclust.open_voice(path, audio=DEMO)
    nodes, _ = voice.descent.route(voice.features(), voice.units.type)
    assert np.array_equal(nodes, voice.units.leaf)
    speech = voiceclust.speak(voice, DEMO / "demo_002.TextGrid", join_weight=10)
    spoken = [
        source for source, name in zip(speech.sources, speech.units.labels, strict=True) if name != "pau"
    ]
    assert {source.split()[0] for source in spoken} == {"demo_002"}
    assert np.abs(speech.samples).max() > 0.1


def test_a_model_from_a_later_release_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "future", "w") as archive:
        archive.writestr("header.json", json.dumps({"kind": "voice", "version": FORMAT_VERSION + 1}))
    with pytest.raises(voiceclust.VoiceclustError, match="upgrade voiceclust"):
        voiceclust.open_voice(tmp_path / "future")
