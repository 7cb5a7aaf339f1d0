import re
import subprocess

import soundfile

from tests.support import ROOT, absent, peer, shared
from tests.test_recipes import run


def require_packages(*packages):
    if subprocess.run([peer("dpkg"), "-L", *packages], capture_output=True).returncode:
        absent(" or ".join(packages))


def aligned_utterances(recipe, *arguments):
    """Run a recipe whose last argument is its output folder, in which it must leave a spoken sentence."""
    peer("espeak-ng")
    printed = run(ROOT / "recipes" / recipe, *arguments)
    (spoken,) = arguments[-1].glob("*.wav")
    assert 1 < soundfile.info(spoken).duration < 5
    return int(re.search(r"(\d+) utterances \(aligned from transcripts\)", printed)[1])


def test_russian(tmp_path):
    require_packages("festvox-ru")
    assert aligned_utterances("russian-from-text.sh", tmp_path) >= 615


def test_spanish(tmp_path):
    require_packages("asterisk-core-sounds-es", "asterisk-core-sounds-es-g722", "ffmpeg")
    assert aligned_utterances("spanish-from-text.sh", tmp_path) >= 450


def test_english(tmp_path):
    count = aligned_utterances("english-from-text.sh", shared("data/ljspeech/lj100"), tmp_path)
    assert count >= 85 and len(list(tmp_path.glob("aligned/*.TextGrid"))) == count
