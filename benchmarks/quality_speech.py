"""The sound that users get, on sentences that no default was chosen on.

Needs the `opinion` and `recogniser` extras, and: pip install ctranslate2 piper-tts librosa
Set $RELEASE to a checkout of an earlier voiceclust to score its voices too, and $NISQA to one of NISQA.
"""

import shutil
import subprocess
from pathlib import Path

import soundfile

import voiceclust as vc
from benchmarks.corpora import prompts, wagons_voice
from benchmarks.duration_rivals import ljspeech
from benchmarks.harness import places_from_arguments
from benchmarks.recogniser import WAV2VEC2, WHISPER, WHISPER_BASE
from benchmarks.scoreboard import Scoreboard
from benchmarks.speaker_corpora import speaker_folder
from benchmarks.transcribed import russian_texts, spoken_words, with_metadata
from voiceclust.formats.audio import read_audio
from voiceclust.formats.festival import sexpr

UNRECORDED_SENTENCES, SPANISH_SENTENCES = 150, 40
ENGLISH_RECOGNISERS = WAV2VEC2, WHISPER_BASE
SPEAK_IN_FESTIVAL = """(begin (voice_msu_ru_nsh_clunits)
  (mapcar (lambda (name)
      (set! utterance (utt.load nil (format nil "festival/utts/%s.utt" name)))
      (utt.save.wave (Wave_Synth utterance) (format nil "%s/%s.wav" {folder} name) 'riff))
    '({names})))"""


def russian_board(places, title="Russian", from_labels=True):
    folder = places.russian()
    texts = prompts(folder / "etc/test.data")
    labels = {name: folder / f"festival/utts/{name}.utt" for name in texts} if from_labels else None
    return Scoreboard(places, title, texts, "ru", [WHISPER], labels), list(prompts(folder / "etc/train.data"))


def russian(places):
    board, train = russian_board(places)
    board.release(places.russian(), {"only": train})
    board.ours("voiceclust", vc.build(places.russian(), only=train))


def russian_peers(places):
    (board, _), folder = russian_board(places), wagons_voice(places)
    board.recordings(vc.read_corpus(folder, only=board.texts))
    wagon = "wagon's voice in Festival"
    script = SPEAK_IN_FESTIVAL.format(
        folder=sexpr.string(str(board.folder(wagon))), names=sexpr.atoms(board.texts)
    )
    subprocess.run(["festival", "-b", "festvox/msu_ru_nsh_clunits.scm", script], cwd=folder, check=True)
    board.row(wagon)


def ten_minutes(places):
    board, train = russian_board(places, "ten minutes of Russian")
    board.release(places.russian(), {"only": train[::9]})
    board.ours("voiceclust", vc.build(places.russian(), only=train[::9]))


def packed(places):
    board, train = russian_board(places)
    voice = vc.pack(vc.build(places.russian(), only=train), places.work / "packed.voice", size="25MB")
    board.ours("packed to 25 MB", voice)


def from_text(places):
    (board, train), (labelled, texts) = russian_board(places, from_labels=False), russian_texts(places)
    folder = with_metadata(
        places.work / "russian-transcribed-train", labelled.audio, {name: texts[name] for name in train}
    )
    board.ours("from text, with espeak-ng", vc.build(folder, language="ru"))
    board.ours("from text, letters only", vc.build(folder))


def spanish(places):
    """A voice from 200 telephone prompts and their text reads other prompts, which have no digits."""
    source, folder = speaker_folder(places, "allison-es", most=1000), places.work / "spanish"
    texts = dict(line.split("|", 1) for line in (source / "metadata.csv").read_text("utf-8").splitlines())
    if not folder.exists():  # Earlier releases cannot read G.722.
        folder.mkdir()
        shutil.copy(source / "metadata.csv", folder)
        for path in source.glob("*.g722"):
            soundfile.write(folder / f"{path.stem}.wav", read_audio(path, 16_000), 16_000)
    sentences = [
        name
        for name, text in texts.items()
        if 5 <= len(text.split()) <= 30 and not any(map(str.isdigit, text))
    ]
    test = {
        name: texts[name] for name in sentences[:: len(sentences) // SPANISH_SENTENCES][:SPANISH_SENTENCES]
    }
    options = {"only": [name for name in texts if name not in test][::2][:200], "language": "es"}
    board = Scoreboard(places, "Spanish", test, "es", [WHISPER])
    board.release(folder, options)
    board.ours("voiceclust", vc.build(folder, **options))


def english_texts(labels):
    """Without the words that the corpus left unaligned, which are spoken as pauses."""
    texts = {name: " ".join(word for word, _ in spoken_words(path)) for name, path in labels.items()}
    return {name: text.replace("<unk>", "") for name, text in texts.items()}


def other_chapters(places, title, **options):
    """The labels of sentences of LJ Speech that are far from lj100."""
    others = [
        path
        for path in sorted(ljspeech(places).rglob("*.TextGrid"))[500::50]
        if "<unk>" not in path.read_text()
    ]
    labels = {path.stem: path for path in others[:UNRECORDED_SENTENCES]}
    return Scoreboard(places, title, english_texts(labels), "en", ENGLISH_RECOGNISERS, labels, **options)


def lj100(places):
    board, folder = other_chapters(places, "lj100"), places.shared / "data/ljspeech/lj100"
    board.release(folder, {})
    board.piper()
    board.ours("voiceclust", vc.build(folder))


def fast(places):
    board, folder = (
        other_chapters(places, "lj100 at rate 2", opinions=False),
        places.shared / "data/ljspeech/lj100",
    )
    board.release(folder, {}, rate=2)
    board.ours("voiceclust", vc.build(folder), rate=2)


def short(places):
    """Phrases of one to four words, such as a screen reader or a speech aid says."""
    phrases = Path(__file__).with_name("short-phrases.txt").read_text().splitlines()
    texts, folder = (
        {f"{number:03}": text for number, text in enumerate(phrases)},
        places.shared / "data/ljspeech/lj100",
    )
    board = Scoreboard(places, "short phrases", texts, "en", ENGLISH_RECOGNISERS, opinions=False)
    board.release(folder, {})
    board.piper()
    board.ours("voiceclust", vc.build(folder))


if __name__ == "__main__":
    parts = {
        part.__name__: part
        for part in (lj100, short, fast, ten_minutes, spanish, russian, russian_peers, packed, from_text)
    }
    places, chosen = places_from_arguments(__doc__, parts)
    for part in chosen:
        parts[part](places)
