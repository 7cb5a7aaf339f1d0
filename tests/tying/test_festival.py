import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import soundfile

from tests.support import DEMO, absent, demo_names, festival, peer, shared
from voiceclust import Executor, export, read_corpus, read_htsvoice, tie
from voiceclust.errors import VoiceclustError
from voiceclust.formats.alignment import Alignment, Tier
from voiceclust.formats.htsvoice import write_htsvoice
from voiceclust.signal.acoustics import analyse
from voiceclust.speech.phoneset.english import ARPABET
from voiceclust.speech.utterance import UtteranceBuilder
from voiceclust.tying.clustering import Mdl
from voiceclust.tying.festival import export_festival
from voiceclust.tying.labels import utterance_labels

TEXT = "The singer's extra strength, however, abruptly created a problem. Was it an instrument? Hmm; yes!"
# Prints each segment's name, stress, word, punctuation, end and label.
SCRIPT = """
(voice_my_voice)
(set! utt (utt.synth (Utterance Text "%s")))
(mapcar
  (lambda (segment label)
    (mapcar (lambda (feature) (format t "%%s " (item.feat segment feature)))
      '(name R:SylStructure.parent.stress R:SylStructure.parent.parent.id
        R:SylStructure.parent.parent.R:Token.parent.punc end))
    (format t "%%s\\n" label))
  (utt.relation.items utt 'Segment) (my_voice::labels utt))
(utt.save.wave utt "festival.wav" 'riff)
"""


def as_an_aligner_would_label(rows):
    phones, words, punctuation = [], [], []
    for place, (name, stress, word, punc, *_) in enumerate(rows):
        phone = {"ax": "AH"}.get(name, name.upper())
        phones.append(phone + stress if ARPABET.is_vowel(phone) else phone)
        if words and words[-1][0] == word:
            words[-1][2] += 1
        else:
            words.append([word, place, place + 1])
            punctuation.append("" if punc == "0" else punc)
    alignment = Alignment("a", Path("a"), Tier.untimed(phones), Tier.of(words), punctuation=punctuation)
    return UtteranceBuilder(ARPABET)(alignment)


@pytest.fixture(scope="module")
def voice(tmp_path_factory):
    path = tmp_path_factory.mktemp("tied") / "my voice.htsvoice"
    corpus = read_corpus(DEMO, only=demo_names(1, 25))
    corpus = corpus.with_features({"style": lambda utterance: "ab"[int(utterance.name[-1]) % 2]})
    tie(corpus, path, stopping=Mdl(), executor=Executor(workers=1))
    return path


def test_festival_writes_our_labels_and_sounds_as_the_engine_does_with_them(voice, tmp_path):
    script = export_festival(voice, tmp_path / 'a "folder"')[0]
    rows = [line.split() for line in festival(SCRIPT % TEXT, script, cwd=tmp_path).splitlines()]
    labels = utterance_labels([as_an_aligner_would_label(rows)], ARPABET, ["style"])[0]
    assert [row[-1] for row in rows] == labels
    (tmp_path / "a.lab").write_text("\n".join(labels) + "\n")
    subprocess.run([peer("hts_engine"), "-m", voice, "-ow", "engine.wav", "a.lab"], cwd=tmp_path, check=True)
    ours, engine = (soundfile.read(tmp_path / f"{name}.wav")[0] for name in ("festival", "engine"))
    assert len(ours) == len(engine) == pytest.approx(float(rows[-1][-2]) * 16000, abs=2)
    # Festival's older engine draws other noise, so only the spectra agree.
    ours, engine = (analyse(samples.astype(np.float32))[:, :10] for samples in (ours, engine))
    assert (ours - engine).var() < 0.1 * engine.var(axis=0).mean()


def test_text2wave_reads_several_sentences_after_the_folder_has_moved(voice, tmp_path):
    export("festival", voice, tmp_path / "out")
    script = (tmp_path / "out").rename(tmp_path / "moved") / "festvox/my_voice.scm"
    command = [peer("text2wave"), "-eval", script, "-eval", "(voice_my_voice)", "-o", tmp_path / "a.wav"]
    done = subprocess.run(
        command, input=f"{TEXT}\n\n...\n\nIn 1984.", text=True, capture_output=True, check=True
    )
    assert not done.stderr
    assert soundfile.info(tmp_path / "a.wav").duration > 6


def test_a_voice_on_festival_s_own_labels_keeps_them(tmp_path):
    slt = Path("/usr/share/festival/voices/us/cmu_us_slt_arctic_hts/hts/cmu_us_slt_arctic_hts.htsvoice")
    script = export_festival(slt if slt.exists() else absent(slt), tmp_path, name="copy")[0]
    say = '(voice_{0}) (utt.save.wave (utt.synth (Utterance Text "Hello there.")) "{0}.wav" \'riff)'
    for name in ("copy", "cmu_us_slt_arctic_hts"):
        festival(say.format(name), script, cwd=tmp_path)
    copy, original = (
        soundfile.read(tmp_path / f"{name}.wav")[0] for name in ("copy", "cmu_us_slt_arctic_hts")
    )
    assert np.array_equal(copy, original)


def test_a_voice_that_festival_would_make_babble_is_refused(tmp_path):
    voice = read_htsvoice(shared("data/hts/small/small.htsvoice"))
    write_htsvoice(tmp_path / "ja", replace(voice, settings={"FULLCONTEXT_FORMAT": "HTS_TTS_JPN"}))
    with pytest.raises(VoiceclustError, match="Japanese labels, which Festival does not write"):
        export_festival(tmp_path / "ja", tmp_path / "out")
    assert not (tmp_path / "out").exists()
