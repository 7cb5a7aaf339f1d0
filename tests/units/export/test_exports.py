import re
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import soundfile

from tests.support import DEMO, ROOT, absent, demo_names, festival, peer, shared, voiceclust
from voiceclust import Executor, VoiceclustError, build, export, lts, open_voice, pack, read_corpus
from voiceclust.formats.festival import sexpr
from voiceclust.formats.festival.wagon_tree import read_wagon_trees
from voiceclust.formats.labels.any_format import read_labels
from voiceclust.formats.labels.xlabel import format_xlabel
from voiceclust.speech.context import Context
from voiceclust.trees.routing import route
from voiceclust.units.export import festival as festival_export
from voiceclust.units.export.catalogue import Catalogue

SERIAL = Executor(workers=1)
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


@pytest.mark.filterwarnings("ignore:Flite cannot read text")
@pytest.mark.parametrize("target", ["festival", "flite"])
def test_festival_runs_the_exported_trees(russian, russian_voice, tmp_path, target):
    trees, catalogue, *_ = export(target, russian_voice, tmp_path, executor=SERIAL)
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
        table = Context(utterances, voice.phoneset).table_for(voice.tree.fields)
        roots = voice.roots[[voice.type_names.resolve(phone).type for phone in phones]]
        leaves = route(voice.tree, table, roots=roots).tolist()
        assert theirs == [str(numbers[voice.lists.stored(leaf)[0]]) for leaf in leaves]
    else:
        assert set(re.findall(r"^ *\(\(\S+ (is|in|<|>|=|matches) ", trees.read_text(), re.MULTILINE)) == {
            "is",
            "<",
        }
        assert "csoft" not in trees.read_text()


def spoken_by_text2wave(folder, name):
    (folder / "text").write_text("The boy enjoyed a measure of cheese, about noon.")
    definition = folder / f"festvox/{name}.scm"
    command = [peer("text2wave"), "-eval", definition, "-eval", f"(voice_{name})", "-o", folder / "out.wav"]
    done = subprocess.run([*command, folder / "text"], capture_output=True, text=True, check=True)
    assert done.stderr == ""
    samples, rate = soundfile.read(folder / "out.wav")
    assert 2 < len(samples) / rate < 6
    return samples


def test_text2wave_speaks_with_a_voice_from_textgrids_after_its_folder_is_moved(tmp_path):
    build(shared("data/ljspeech/lj100"), tmp_path / "lj-100.voice")
    voiceclust("export", "festival", tmp_path / "lj-100.voice", "-o", tmp_path / 'a "quoted" folder')
    folder = (tmp_path / 'a "quoted" folder').rename(tmp_path / "it's moved")
    assert spoken_by_text2wave(folder, "lj_100").std() > 0.02
    loading = f'(load {sexpr.string(str(folder / "festvox/lj_100.scm"))}) (format t "%s" lj_100::dir)'
    assert festival(loading, cwd=tmp_path) == f"{folder}/"


def test_open_packed_trimmed_and_first_version_voices_speak_in_festival(small_corpus, tmp_path):
    voice = build(small_corpus, executor=SERIAL)
    export("festival", voice, tmp_path / "open", executor=SERIAL)
    trimmed = pack(replace(voice, front_end_header=None), tmp_path / "voice", size="600kB")
    assert len(trimmed.units) < len(voice.units)
    shutil.rmtree(small_corpus)
    export("festival", tmp_path / "voice", tmp_path / "packed", executor=SERIAL)
    old = ROOT / "tests/saved/1/demo.voice"
    export("festival", old, tmp_path / "old", name="voice", audio=DEMO, executor=SERIAL)
    for folder in ("open", "packed", "old"):
        assert spoken_by_text2wave(tmp_path / folder, "voice").std() > 0.01


def test_questions_about_own_features_give_way_and_the_export_says_so(small_corpus, tmp_path):
    for name in demo_names(1, 20)[::2]:  # a style that can be heard
        samples, rate = soundfile.read(small_corpus / f"{name}.flac")
        soundfile.write(small_corpus / f"{name}.flac", np.diff(samples, prepend=0), rate)
    rows = [
        f"{name},{'thin' if number % 2 == 0 else 'full'}" for number, name in enumerate(demo_names(1, 20))
    ]
    (tmp_path / "styles.csv").write_text("\n".join(["utterance,style", *rows]))
    voiceclust(
        "build",
        small_corpus,
        "--workers",
        "1",
        "--utterance-features",
        tmp_path / "styles.csv",
        "-o",
        tmp_path / "v",
    )
    for target in ("festival", "flite"):
        with pytest.warns(UserWarning, match="cannot ask about style"):
            trees = export(target, tmp_path / "v", tmp_path / target, executor=SERIAL)[0]
        assert "style" not in trees.read_text()
        assert any(len(saved.tree) > 1 for saved in read_wagon_trees(trees).values())
    assert spoken_by_text2wave(tmp_path / "festival", "v").std() > 0.001


def test_breaths_and_noises_keep_their_own_units(small_corpus, tmp_path):
    for number, path in enumerate(sorted(small_corpus.glob("*.TextGrid"))):
        phones = read_labels(path)[0].phones
        phones.labels[0] = "<breath>" if number % 2 else "<laugh>"
        path.with_suffix(".lab").write_text(format_xlabel(phones))
        path.unlink()
    voice = build(small_corpus, executor=SERIAL)
    for target in ("festival", "flite"):
        trees = export(target, voice, tmp_path / target, executor=SERIAL)[0]
        assert {"pau", "brth", "noise", "ax"} - {*read_wagon_trees(trees)} <= (
            {"ax"} if target == "festival" else set()
        )
    assert spoken_by_text2wave(tmp_path / "festival", "voice").std() > 0.01


def test_a_festvox_voices_edited_recording_is_refused(tmp_path):
    for place in ("festvox", "lab", "wav"):
        (tmp_path / place).mkdir()
    for name in demo_names(1, 3):
        soundfile.write(tmp_path / f"wav/{name}.wav", *soundfile.read(DEMO / f"{name}.flac"))
        (tmp_path / f"lab/{name}.lab").write_text(
            format_xlabel(read_labels(DEMO / f"{name}.TextGrid")[0].phones)
        )
    voice = build(tmp_path, executor=SERIAL)
    assert len(export("festival", voice, tmp_path)) == 3
    samples, rate = soundfile.read(tmp_path / "wav/demo_002.wav")
    soundfile.write(tmp_path / "wav/demo_002.wav", samples[::-1], rate)
    with pytest.raises(VoiceclustError, match=r"demo_002\.wav"):
        export("festival", voice, tmp_path)


def test_a_large_voice_is_cut_to_festivals_heap(demo_voice, tmp_path, monkeypatch):
    monkeypatch.setattr(festival_export, "MAX_LISTED_UNITS", 20_000)
    trees = export("festival", demo_voice, tmp_path, executor=SERIAL)[0]
    assert 10_000 < len(re.findall(r"\(\d+ [\d.e-]+\)", trees.read_text())) < 25_000


def test_every_unit_has_a_predecessor_unless_it_is_a_first_pause(tmp_path):
    entries = Catalogue(build(shared("data/ljspeech/lj100"))).entries
    for before, entry in zip([None, *entries], entries, strict=False):
        follows = before and (before.file, round(before.end, 6)) == (entry.file, round(entry.start, 6))
        assert follows or entry.start == entry.end or (entry.start == 0 and entry.name.startswith("pau_"))
    assert len({entry.name for entry in entries}) == len(entries)


def test_what_festival_cannot_select_is_refused(tmp_path):
    build(DEMO, tmp_path / "half.voice", unit="half", only=demo_names(1, 5))
    with pytest.raises(VoiceclustError, match=r"whole phones.*--engine voiceclust"):
        export("festival", tmp_path / "half.voice", tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_an_export_never_replaces_the_corpuss_recordings(small_corpus, tmp_path):
    (small_corpus / "wav").mkdir()
    for path in small_corpus.glob("*.flac"):
        soundfile.write(small_corpus / "wav" / f"{path.stem}.wav", *soundfile.read(path), "FLOAT")
        path.unlink()
    build(small_corpus, tmp_path / "v")
    with pytest.raises(VoiceclustError, match="is the corpus"):
        export("festival", tmp_path / "v", small_corpus)
    assert np.all([soundfile.info(path).subtype == "FLOAT" for path in small_corpus.glob("wav/*")])


def test_models_that_have_no_export_are_refused_plainly(tmp_path):
    words = (f"{a}a{b} {a.upper()} AE1 {b.upper()}\n" for a in "bdkmpst" for b in "bdgmnpt")
    (tmp_path / "words.dict").write_text("".join(words))
    lts(tmp_path / "words.dict", tmp_path / "words.lts")
    with pytest.raises(VoiceclustError, match="is a letter-to-sound model, which cannot be exported"):
        export("festival", tmp_path / "words.lts", tmp_path / "out")


def test_an_htsvoice_goes_to_festival_and_not_to_flite(tmp_path):
    voices = list(Path("/usr/share/festival/voices").glob("us/*/hts/*.htsvoice")) or absent(
        "an English .htsvoice"
    )
    assert export("festival", voices[0], tmp_path, name="v") == [
        tmp_path / "festvox/v.scm",
        tmp_path / "hts/v.htsvoice",
    ]
    with pytest.raises(VoiceclustError, match=r"is an \.htsvoice; only a voice from `build`"):
        export("flite", voices[0], tmp_path)
