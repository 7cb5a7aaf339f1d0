import re
import subprocess

import numpy as np
import pytest
import soundfile
from voiceclust.synthesis.selection import select

from tests.support import DEMO, festival, peer, shared, voiceclust
from voiceclust import VoiceclustError, build, export, open_voice, read_corpus
from voiceclust.formats.festival import sexpr
from voiceclust.units.export import festival as festival_export
from voiceclust.units.export.catalogue import Catalogue

FIRST_CANDIDATES = """
(mapcar (lambda (file)
  (set! utterance (utt.load nil file))
  (mapcar (lambda (segment)
      (format t "%s\\n" (caar (car (wagon segment (cadr (assoc_string (item.name segment) clunits_selection_trees)))))))
    (utt.relation.items utterance 'Segment)))
  '({files}))"""


@pytest.fixture(scope="module")
def russian_voice(russian, tmp_path_factory):
    path = tmp_path_factory.mktemp("voice") / "ru.voice"
    build(russian, path, only=[file.stem for file in sorted(russian.glob("festival/utts/*"))[:60]])
    return path


@pytest.mark.parametrize("target", ["festival", "flite"])
def test_festival_runs_the_exported_trees(russian, russian_voice, tmp_path, target):
    trees, catalogue, *_ = export(target, russian_voice, tmp_path)
    voice = open_voice(russian_voice)
    utterances = read_corpus(russian, only=["ru_0101", "ru_0100", "ru_0099"]).utterances
    files = sexpr.atoms(str(utterance.path) for utterance in utterances)
    setup = '(load "festvox/msu_ru_nsh_phoneset.scm") (msu_ru_nsh::select_phoneset)'
    theirs = festival(setup + FIRST_CANDIDATES.format(files=files), trees, cwd=russian).split()
    phones = [phone for utterance in utterances for phone in utterance.phones.labels]
    listed = {line.split()[0] for line in catalogue.read_text().splitlines()}
    assert {f"{phone}_{number}" for phone, number in zip(phones, theirs, strict=True)} <= listed
    if target == "festival":
        numbers = Catalogue(voice).numbers
        assert theirs == [
            str(numbers[voice.candidates(node)[1][0]]) for node in select(voice, utterances).nodes
        ]
    else:
        assert set(re.findall(r"^ *\(\(\S+ (is|in|<|>|=|matches) ", trees.read_text(), re.MULTILINE)) == {
            "is",
            "<",
        }
        assert "csoft" not in trees.read_text()


def test_text2wave_speaks_with_a_voice_from_textgrids(tmp_path):
    folder = tmp_path / 'a "quoted" folder'
    build(shared("data/ljspeech/lj100"), tmp_path / "lj-100.voice")
    voiceclust("export", "festival", tmp_path / "lj-100.voice", "-o", folder)
    (tmp_path / "text").write_text("The boy enjoyed a measure of cheese, about noon.")
    command = [
        peer("text2wave"),
        "-eval",
        folder / "festvox/lj_100.scm",
        "-eval",
        "(voice_lj_100)",
        "text",
        "-o",
        "out.wav",
    ]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert done.stderr == ""
    samples, rate = soundfile.read(tmp_path / "out.wav")
    assert 2 < len(samples) / rate < 5
    assert samples.std() > 0.02


def test_a_large_voice_is_cut_to_festivals_heap(demo_voice, tmp_path, monkeypatch):
    monkeypatch.setattr(festival_export, "MAX_LISTED_UNITS", 20_000)
    trees = export("festival", demo_voice, tmp_path)[0]
    assert 10_000 < len(re.findall(r"\(\d+ [\d.e-]+\)", trees.read_text())) < 25_000


def test_every_unit_has_a_predecessor_unless_it_is_a_first_pause(tmp_path):
    entries = Catalogue(build(shared("data/ljspeech/lj100"))).entries
    for before, entry in zip([None, *entries], entries, strict=False):
        follows = before and (before.file, round(before.end, 6)) == (entry.file, round(entry.start, 6))
        assert follows or entry.start == entry.end or (entry.start == 0 and entry.name.startswith("pau_"))
    assert len({entry.name for entry in entries}) == len(entries)


def test_what_festival_cannot_select_is_refused(tmp_path):
    build(DEMO, tmp_path / "half.voice", unit="half")
    with pytest.raises(VoiceclustError, match="whole phones"):
        export("festival", tmp_path / "half.voice", tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_an_export_never_replaces_the_corpuss_recordings(small_corpus, tmp_path):
    (small_corpus / "wav").mkdir()
    for path in small_corpus.glob("*.flac"):
        soundfile.write(small_corpus / "wav" / f"{path.stem}.wav", *soundfile.read(path), "FLOAT")
        path.unlink()
    build(small_corpus, tmp_path / "v")
    with pytest.raises(VoiceclustError, match="own recordings"):
        export("festival", tmp_path / "v", small_corpus)
    assert np.all([soundfile.info(path).subtype == "FLOAT" for path in small_corpus.glob("wav/*")])
