"""Festival analyses the text, and voiceclust makes the sound."""

import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile

from tests.support import DEMO, demo_names, festival, peer, voiceclust
from voiceclust import Executor, VoiceclustError, build, export, speak
from voiceclust.formats.labels.any_format import read_labels

SERIAL = Executor(workers=1)
# What Festival's lexicon gives for "A cat sat about.", as the demo corpus would label it.
PHONES = "pau | AH0 | K AE1 T | S AE1 T | AH0 B AW1 T | pau"


@pytest.fixture(autouse=True)
def this_voiceclust(monkeypatch):
    monkeypatch.setenv("VOICECLUST_PROGRAM", str(Path(sys.executable).with_name("voiceclust")))


def text2wave(definition, text, *options):
    output = definition.with_name("out.wav")
    command = [peer("text2wave"), "-eval", definition, "-eval", f"(voice_{definition.stem})", *options]
    done = subprocess.run([*command, "-o", output], input=text, capture_output=True, text=True, timeout=120)
    assert done.stderr == ""
    return soundfile.read(output)[0]


def is_same(theirs, ours):
    return len(theirs) == len(ours) and np.abs(theirs - ours).max() <= 1 / 32768


@pytest.mark.parametrize("unit", ["phone", "half", "third", "diphone"])
def test_text2wave_gives_the_samples_of_speak_with_no_corpus_and_in_another_place(
    small_corpus, tmp_path, unit
):
    voice = build(small_corpus, unit=unit, executor=SERIAL)
    expected = [speak(voice, PHONES, rate=rate).samples for rate in (1, 2)]
    export("festival", voice, tmp_path / "out", name="my voice", engine="voiceclust")
    shutil.rmtree(small_corpus)
    folder = (tmp_path / "out").rename(tmp_path / 'it\'s "moved" $HOME')
    definition = folder / "festvox/my_voice_voiceclust.scm"
    assert is_same(text2wave(definition, "A cat sat about."), expected[0])
    if unit == "phone":
        faster = ("-eval", "(Parameter.set 'Duration_Stretch 0.5)")
        assert is_same(text2wave(definition, "A cat sat about.", *faster), expected[1])
    script = '(voice_my_voice_voiceclust) (set! u (utt.synth (Utterance Text "A cat sat about.")))'
    festival(script + '(utt.save.segs u "times.lab")', definition, cwd=tmp_path)
    phones = read_labels(tmp_path / "times.lab")[0].phones
    assert len(phones) == 13
    assert phones.ends[-1] == pytest.approx(len(expected[0]) / voice.recordings.sample_rate, abs=0.001)


def test_a_festvox_voice_lends_its_text_analysis(russian, tmp_path):
    names = [file.stem for file in sorted(russian.glob("festival/utts/*"))]
    voice = build(russian, only=names[:15], executor=SERIAL)
    prompt = (russian / "etc/txt.done.data").read_text().splitlines()[20]
    text = prompt.split('"')[1]
    expected = speak(voice, russian / f"prompt-utt/{prompt.split()[1]}.utt").samples
    folder = tmp_path / "copy"
    for part in ("festvox", "dict", "lib", "etc"):
        shutil.copytree(russian / part, folder / part)
    export("festival", voice, folder, name="ru", engine="voiceclust")
    folder = folder.rename(tmp_path / "moved")
    script = f"""(voice_ru_voiceclust) (format t "%s" msu_ru_nsh::dir)
        (utt.save.wave (utt.synth (Utterance Text "{text}")) "out.wav" 'riff)"""
    assert festival(script, folder / "festvox/ru_voiceclust.scm", cwd=tmp_path) == f"{folder}/"
    assert is_same(soundfile.read(tmp_path / "out.wav")[0], expected)


def test_a_voice_in_phones_that_festival_lacks_reads_the_text_itself(small_corpus, tmp_path):
    peer("espeak-ng")
    for path in small_corpus.glob("*.TextGrid"):
        path.with_suffix(".txt").write_text(" ".join(read_labels(path)[0].words.labels))
        path.unlink()
    voice = build(small_corpus, language="en-us", executor=SERIAL)
    definition = export("festival", voice, tmp_path / "out", engine="voiceclust")[0]
    text = 'The café (in "town") costs 5%, or `less`.'
    assert is_same(text2wave(definition, text), speak(voice, text=text).samples)


@pytest.fixture(scope="module")
def definition(tmp_path_factory):
    voice = build(DEMO, only=demo_names(1, 10), executor=SERIAL)
    return export("festival", voice, tmp_path_factory.mktemp("out"), name="v", engine="voiceclust")[0]


def session(definition, script):
    """What an interactive Festival prints, which goes on after an error."""
    command = [peer("festival"), "--pipe", definition]
    done = subprocess.run(command, input=script, capture_output=True, text=True, timeout=120)
    return done.stdout, done.stderr


def test_one_process_serves_many_sentences_and_an_error_does_not_end_the_voice(definition):
    say = """(begin (utt.synth (Utterance Text "%s")) (format t "%%s\\n" v_voiceclust::work))"""
    script = "\n".join(["(voice_v_voiceclust)", say % "One.", say % "...", "(mistake)", say % "Two.", ""])
    first, second, third = session(definition, script)[0].split()
    assert first == second != third
    assert not Path(first).exists() and not Path(third).exists()


def test_festival_says_when_voiceclust_is_missing(definition, monkeypatch):
    monkeypatch.setenv("VOICECLUST_PROGRAM", str(definition.with_name("absent")))
    errors = session(definition, '(voice_v_voiceclust)\n(utt.synth (Utterance Text "One."))\n')[1]
    assert "is it installed" in errors


def test_an_installed_voice_can_be_named_for_its_text_analysis(demo_voice, tmp_path):
    arguments = ["export", "festival", demo_voice, "--engine", "voiceclust", "-o", tmp_path, "--front-end"]
    voiceclust(*arguments, "cmu_us_slt_arctic_hts")
    assert text2wave(tmp_path / "festvox/demo_voiceclust.scm", "A cat sat about.").std() > 0.01
    assert "neither a file nor" in voiceclust(*arguments, "two words", check=False).stderr
    with pytest.raises(VoiceclustError, match="needs --engine voiceclust"):
        export("festival", demo_voice, tmp_path, front_end="kal_diphone")
