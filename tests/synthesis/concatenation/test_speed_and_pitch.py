"""Praat measures what the options did."""

import subprocess

import numpy as np
import pytest

from tests.support import peer
from voiceclust import VoiceclustError, open_voice, speak

TEXT = "The old man was lying alone in a warm room all morning."
MEASURE = """form x
  sentence file
endform
sound = Read from file: file$
To Pitch: 0, 50, 500
f0 = Get quantile: 0, 0, 0.5, "Hertz"
selectObject: sound
To Formant (burg): 0, 5, 5500, 0.025, 50
f3 = Get quantile: 3, 0, 0, "hertz", 0.5
writeInfoLine: f0, " ", f3
"""


def measured(voice, folder, **options):
    """Seconds, and the median pitch and third formant."""
    speech = speak(voice, text=TEXT, output=folder / "out.wav", **options)
    (folder / "measure.praat").write_text(MEASURE)
    printed = subprocess.check_output(
        [peer("praat"), "--run", folder / "measure.praat", folder / "out.wav"], text=True
    )
    assert speech.units.ends[-1] == pytest.approx(len(speech.samples) / speech.rate)
    return np.array([len(speech.samples) / speech.rate, *map(float, printed.split())])


@pytest.mark.parametrize(("rate", "pitch"), [(0.5, 0), (1.4, 0), (3, 0), (1, 6), (1, -6), (2, 3), (0.7, -2)])
def test_rate_and_pitch_change_apart_and_leave_the_formants(demo_voice, tmp_path, rate, pitch):
    voice = open_voice(demo_voice)
    ratios = measured(voice, tmp_path, rate=rate, pitch=pitch) / measured(voice, tmp_path)
    assert ratios == pytest.approx([1 / rate, 2 ** (pitch / 12), 1], rel=0.03)


@pytest.mark.parametrize(
    "options", [{"rate": 0.4}, {"rate": 6.1}, {"rate": np.nan}, {"pitch": -7}, {"pitch": np.nan}]
)
def test_the_limits(demo_voice, options):
    with pytest.raises(VoiceclustError, match="must be"):
        speak(demo_voice, "K AE1 T", **options)


@pytest.mark.parametrize("rate", [2, 6])
def test_fast_speech_shortens_pauses_most_and_consonants_least(demo_voice, rate):
    voice = open_voice(demo_voice)
    text = (
        "The old man was lying alone in a warm room, and the children were playing in the garden all morning."
    )
    plain, fast = (speak(voice, text=text, rate=one).phones for one in (1, rate))
    assert plain.ends[-1] / fast.ends[-1] == pytest.approx(rate, rel=0.02)
    kinds = np.array(
        [0 if one == "pau" else 1 if voice.phoneset.is_vowel(one) else 2 for one in plain.labels]
    )
    before, after = (np.bincount(kinds, one.ends - one.starts) for one in (plain, fast))
    pauses, vowels, consonants = before / after
    assert pauses > vowels > 1.05 * consonants
