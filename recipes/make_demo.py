"""Render the demo corpus: synthetic speech from Festival's slt HTS voice, as FLAC with TextGrids.

apt-get install festival festvox-us-slt-hts festlex-cmu festlex-poslex
python recipes/make_demo.py data/demo
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import soundfile

from voiceclust.formats.alignment import Alignment, Tier
from voiceclust.formats.audio import read_audio
from voiceclust.formats.festival import sexpr
from voiceclust.formats.labels.any_format import read_labels
from voiceclust.formats.labels.praat import format_textgrid
from voiceclust.speech.phoneset.english import RADIO

RATE = 16_000


def aligner_tiers(alignment: Alignment) -> dict[str, Tier]:
    """Words and ARPAbet phones with stress digits, as the Montreal Forced Aligner writes them."""
    phones, structure = alignment.phones, alignment.structure
    labels = []
    for phone, syllable in zip(phones.labels, structure.syllable_of_phone, strict=True):
        stress = structure.syllables["stress"][syllable] if RADIO.is_vowel(phone) else ""
        labels.append("" if phone == RADIO.pause else phone.replace("ax", "ah").upper() + stress)
    word_of_phone = np.append(structure.word_of_syllable, -1)[structure.syllable_of_phone]
    words = np.unique(word_of_phone[word_of_phone >= 0])
    starts = np.array([phones.starts[word_of_phone == word][0] for word in words])
    ends = np.array([phones.ends[word_of_phone == word][-1] for word in words])
    spellings = [structure.words["name"][word].lower() for word in words]
    return {"words": Tier(spellings, starts, ends), "phones": Tier(labels, phones.starts, phones.ends)}


def main(output: Path) -> None:
    sentences = Path(__file__).with_name("demo-sentences.txt").read_text().splitlines()
    names = [f"demo_{number:03}" for number in range(1, len(sentences) + 1)]
    output.mkdir(parents=True, exist_ok=True)
    script = "(voice_cmu_us_slt_arctic_hts)\n" + "".join(
        f"(set! u (utt.synth (Utterance Text {sexpr.string(sentence)})))"
        f'(utt.save u "{name}.utt") (utt.save.wave u "{name}.wav" \'riff)\n'
        for name, sentence in zip(names, sentences, strict=True)
    )
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        (scratch / "render.scm").write_text(script, encoding="utf-8")
        subprocess.run(["festival", "-b", "render.scm"], cwd=scratch, check=True)
        for name in names:
            tiers = aligner_tiers(read_labels(scratch / f"{name}.utt")[0])
            (output / f"{name}.TextGrid").write_text(format_textgrid(tiers), encoding="utf-8")
            soundfile.write(
                output / f"{name}.flac", read_audio(scratch / f"{name}.wav", RATE), RATE, "PCM_16"
            )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
