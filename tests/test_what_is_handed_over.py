"""A packed voice and an export hold only what speaking needs."""

import shutil

import numpy as np
import pytest
import soundfile

from tests.support import DEMO, demo_names
from voiceclust import VoiceclustError, build, durations, export, open_voice, pack, read_corpus, speak, tie
from voiceclust.formats.festival.est_track import read_track
from voiceclust.formats.labels.any_format import read_labels
from voiceclust.trees.routing import route

NAMES = demo_names(1, 16)
EXPORTS = [("festival", "festival"), ("flite", "festival"), ("festival", "voiceclust")]


@pytest.fixture(scope="module")
def private(tmp_path_factory):
    """A corpus with a table of notes, a banned word and a recording that is banned whole; and its voice."""
    folder = tmp_path_factory.mktemp("annas-laptop") / "corpus"
    folder.mkdir()
    for name in NAMES:
        for path in DEMO.glob(f"{name}.*"):
            shutil.copy(path, folder / path.name.replace("demo_003", "dear_diary"))
    names = [name.replace("demo_003", "dear_diary") for name in NAMES]
    rows = [
        f"{name},{'calm' if n % 2 else 'brisk'},SECRET {n // 4},{70123 + 7 * n}\n"
        for n, name in enumerate(names)
    ]
    (table := folder.parent / "table.csv").write_text("name,style,note,patient\n" + "".join(rows))
    words = read_labels(folder / "demo_002.TextGrid")[0].words
    _, start, end = max((row for row in words.rows() if row[0]), key=lambda row: row[2] - row[1])
    (bans := folder.parent / "bans.txt").write_text(
        f"demo_002 {start} {end}\ndear_diary 0 {soundfile.info(folder / 'dear_diary.flac').duration}\n"
    )
    corpus = read_corpus(folder, utterance_features=table)
    return corpus, build(corpus, folder.parent / "anna.voice", ban=bans), (start, end)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_packed_voice_has_none_of_the_banned_sound(private, tmp_path):
    _, voice, (start, end) = private
    recordings = pack(voice.path, tmp_path / "packed.voice").recordings
    number, first, last = recordings.names.index("demo_002"), round(start * 16_000), round(end * 16_000)
    assert recordings.sample_rate == 16_000
    assert not recordings.samples(number, first, last - first).any()
    assert recordings.samples(number, first - 400, 400).any()


@pytest.mark.parametrize("target", ["festival", "flite"])
def test_an_export_has_none_of_the_banned_sound(private, target, tmp_path):
    corpus, voice, (start, end) = private
    export(target, build(corpus), tmp_path, name="anna")  # This earlier export was made before the bans.
    export(target, voice.path, tmp_path)
    samples, rate = soundfile.read(tmp_path / "wav/demo_002.wav")
    assert not samples[round(start * rate) : round(end * rate)].any()
    assert samples[: round(start * rate)].any()
    track = read_track(tmp_path / "mcep/demo_002.mcep")
    cepstra = track.frames[(start + 0.01 < track.times) & (track.times < end - 0.01), :12]
    assert len(cepstra) > 1 and (cepstra == cepstra[0]).all()
    assert list(tmp_path.rglob("dear_diary*")) == []


def test_a_packed_voice_has_no_notes_and_no_name_of_a_banned_recording(private, tmp_path):
    corpus, voice, _ = private
    model = durations.train(corpus)
    pack(voice.path, tmp_path / "packed.voice", durations=model)
    content, packed = (tmp_path / "packed.voice").read_bytes(), open_voice(tmp_path / "packed.voice")
    assert b"SECRET" not in content and b"dear_diary" not in content
    assert not {*packed.features()["patient"].data.tolist()} >= {*voice.features()["patient"].data.tolist()}
    leaves = route(packed.tree, packed.features(), roots=packed.roots[packed.units.type])
    np.testing.assert_array_equal(leaves, voice.units.leaf)
    for features in ({}, {"style": "calm", "patient": 70170}, {"note": "SECRET 1"}):
        whole = speak(voice, text="The boat leaves at nine.", features=features, durations=model)
        same = speak(packed, text="The boat leaves at nine.", features=features)
        np.testing.assert_array_equal(same.samples, whole.samples)
        assert same.sources == whole.sources
    with pytest.raises(VoiceclustError, match="has no note 'SECRET 9'"):
        speak(packed, text="No.", features={"note": "SECRET 9"})


@pytest.mark.parametrize(("target", "engine"), EXPORTS)
def test_no_export_holds_a_path_or_a_note(private, target, engine):
    corpus, voice, _ = private
    folder = corpus.folder.parent / f"{target}-{engine}"
    export(target, voice.path, folder, engine=engine)
    for word in (b"annas-laptop", b"SECRET", b"dear_diary"):
        assert [path for path, content in contents(folder).items() if word in content] == []


def test_an_exported_hts_voice_holds_no_path(private):
    folder = private[0].folder
    tie(folder, folder.parent / "anna.htsvoice", only=NAMES[3:9])
    export("festival", folder.parent / "anna.htsvoice", folder.parent / "hts")
    assert [
        path for path, content in contents(folder.parent / "hts").items() if b"annas-laptop" in content
    ] == []


def test_a_borrowed_front_end_is_named_by_no_path_that_shows_the_home_folder(private, tmp_path, monkeypatch):
    (definition := tmp_path / "home/anna/theirs/festvox/theirs.scm").parent.mkdir(parents=True)
    definition.write_text("(define (voice_theirs) t)")
    monkeypatch.setenv("HOME", str(tmp_path / "home/anna"))
    options = {"name": "v", "engine": "voiceclust", "front_end": definition}
    beside = export("festival", private[1], tmp_path / "home/anna/mine", **options)[0].read_text()
    assert '"../theirs"' in beside and "anna" not in beside
    with pytest.warns(UserWarning, match="set v_voiceclust::front_end"):
        assert "anna" not in export("festival", private[1], tmp_path / "usb", **options)[0].read_text()


@pytest.mark.parametrize("target", ["festival", "flite"])
def test_a_withdrawn_recording_leaves_the_export_unless_another_voice_there_uses_it(target, tmp_path):
    export(target, build(DEMO, only=NAMES[:3], workers=1), tmp_path, name="a", workers=1)
    export(target, build(DEMO, only=NAMES[:2], workers=1), tmp_path, name="b", workers=1)
    export(target, build(DEMO, only=NAMES[:1], workers=1), tmp_path, name="a", workers=1)
    assert {path.stem for path in tmp_path.rglob("demo_*")} == set(NAMES[:2])


def test_a_tied_voice_learns_no_banned_word(small_corpus):
    words = read_labels(grid := small_corpus / "demo_002.TextGrid")[0].words
    word, start, end = max((row for row in words.rows() if row[0]), key=lambda row: row[2] - row[1])
    grid.write_text(grid.read_text().replace(f'"{word}"', '"zorblax"'))
    assert b"zorblax" in tie(small_corpus, only=NAMES[:3], leaves=5, workers=1).voice.appendix
    (small_corpus / "banned-units.tsv").write_text(f"demo_002\t{start}\t{end}\n")
    assert b"zorblax" not in tie(small_corpus, only=NAMES[:3], leaves=5, workers=1).voice.appendix
