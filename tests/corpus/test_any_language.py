"""From an aligner's output to speech, as a user runs it."""

import os
import shutil
import subprocess
import sys
from itertools import cycle
from pathlib import Path

import numpy as np
import pytest
import soundfile
from scipy.signal import welch

from tests.corpus.corpora import copy, small_corpus, spelt
from tests.support import ROOT, festival, shared, voiceclust
from voiceclust import build, open_voice, read_corpus, speak
from voiceclust.formats.audio import read_audio, resample
from voiceclust.formats.festival import sexpr
from voiceclust.formats.labels.any_format import read_labels

SENTENCE = "SH IY1 | S EH1 D | DH AH0 | TH IH1 N | T AE1 G | R AE1 NG"
CLUNITS = """
(require_module 'clunits) (require 'clunits)
(defPhoneSet own ((vc + -)) ({phoneset})) (PhoneSet.silences '(pau)) (Parameter.set 'PhoneSet 'own)
(set! clunits_params (append (load "festival/clunits/v.params" t)
  '((db_dir "./") (index_name v) (catalogue_dir "festival/clunits/") (join_method windowed) (sig_dir "wav/")
    (sig_ext ".wav") (coeffs_dir "mcep/") (coeffs_ext ".mcep") (pm_coeffs_dir "mcep/") (pm_coeffs_ext ".mcep"))))
(clunits:load_db clunits_params)
(load "festival/trees/v.tree")
(Parameter.set 'Synth_Method 'Cluster)
(set! utterance (utt.synth (Utterance Phones ({phones}))))
(utt.save.wave utterance "festival.wav" 'riff)
(mapcar (lambda (unit) (format t "%s\\n" (item.name unit))) (utt.relation.items utterance 'Unit))
"""


@pytest.mark.parametrize("notation", ["ipa", "xsampa", "unknown"])
def test_a_voice_builds_speaks_and_runs_in_festival(notation, tmp_path):
    corpus, voice = small_corpus(tmp_path / "corpus", 40, notation), tmp_path / "v.voice"
    voiceclust("build", corpus, "-o", voice, "--workers", 1)
    assert open_voice(voice).phoneset.name == notation.replace("unknown", "learned")
    labels = [spelt(label, notation) for label in SENTENCE.split()]
    voiceclust("speak", voice, " ".join(labels), "-o", corpus / "a.wav", "--textgrid", corpus / "a.TextGrid")
    phones = ["pau", *(label.lstrip('ˈ"') for label in labels if label != "|"), "pau"]
    assert read_labels(corpus / "a.TextGrid")[0].phones.labels == phones
    again = read_corpus(corpus)
    assert len(again.utterances) == 40 and "1 synthetic utterance" in again.summary()

    voiceclust("export", "festival", voice, "-o", tmp_path / "out")
    phoneset = " ".join(f"({sexpr.atom(phone)} -)" for phone in set(phones))
    units = festival(CLUNITS.format(phoneset=phoneset, phones=sexpr.atoms(phones)), cwd=tmp_path / "out")
    assert [unit.rpartition("_")[0] for unit in units.split()] == phones
    assert soundfile.read(tmp_path / "out/festival.wav")[0].std() > 0.01


def test_stereo_deep_float_and_mixed_rate_audio_give_the_same_voice(tmp_path):
    source = shared("data/ljspeech/lj100")
    grids = sorted(source.glob("*.TextGrid"))
    forms = [(22_050, 2, "PCM_24"), (22_050, 1, "FLOAT"), (44_100, 2, "FLOAT"), (48_000, 1, "PCM_24")]
    forms.append((22_050, 1, "PCM_32"))
    for grid, (rate, channels, subtype) in zip(grids[:24], cycle(forms)):
        samples = resample(read_audio(grid.with_suffix(".flac"), 22_050), 22_050, rate)
        soundfile.write(tmp_path / f"{grid.stem}.WAV", np.tile(samples[:, None], channels), rate, subtype)
        shutil.copy(grid, tmp_path)
    voices = build(source, only=[grid.stem for grid in grids[:24]]), build(tmp_path)
    clean, mixed = ([speak(voice, grid) for grid in grids[-10:]] for voice in voices)
    alike = [(one, other) for one, other in zip(clean, mixed, strict=True) if one.sources == other.sources]
    assert len(alike) >= 8
    # A stretched phone moves all later periods a little, so spectra are compared and not samples.
    for pair in alike:
        assert pair[0].seconds == pytest.approx(pair[1].seconds, rel=0.005)
        one, other = (welch(speech.samples, 22_050, nperseg=256)[1][:90] for speech in pair)
        assert np.abs(10 * np.log10(one / other)).mean() < 0.3


def test_the_recipe_takes_an_aligners_two_folders(tmp_path):
    for number in range(1, 21):
        copy(number, tmp_path / f"aligned/ana/{number}.TextGrid", tmp_path / f"my audio/ana/{number}.flac")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    command = [ROOT / "recipes/aligner-voice.sh", "my audio", "aligned", "out", "--workers", "1"]
    subprocess.run(command, cwd=tmp_path, env={**os.environ, "PATH": path}, check=True)
    assert soundfile.info(tmp_path / "out/sample.wav").duration > 1
