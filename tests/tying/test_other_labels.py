"""Voices tied on the user's own full-context labels, in the engines that read such labels."""

import subprocess
import tarfile
from pathlib import Path

import numpy as np
import pytest
import soundfile

from tests.support import DEMO, absent, demo_names, peer, shared
from voiceclust import Executor, read_corpus, speak, tie
from voiceclust.formats.audio import read_audio
from voiceclust.signal.acoustics import analyse
from voiceclust.synthesis.tied_voice import TiedVoice
from voiceclust.tying.clustering import Mdl
from voiceclust.tying.generation import likeliest_durations

DICTIONARY = Path("/var/lib/mecab/dic/open-jtalk/naist-jdic")
SERIAL = Executor(workers=1)
# English phones that stand in for Japanese ones, as there are labels but no recordings.
STAND_INS = {"a": "AA", "i": "IY", "u": "UW", "e": "EH", "o": "OW", "s": "S", "sh": "SH", "k": "K", "t": "T"}
STAND_INS |= {"sil": "pau", "pau": "pau", "cl": "pau"}


def longest_examples():
    corpus, examples = read_corpus(DEMO, only=demo_names(1, 20), executor=SERIAL), {}
    for one in corpus.utterances:
        for phone, start, end in one.phones.rows():
            examples.setdefault(phone, []).append((end - start, corpus.audio[one.name], start, end))
    return {phone: read_audio(max(found)[1], 16000, *max(found)[2:]) for phone, found in examples.items()}


def test_open_jtalk_speaks_with_a_voice_tied_on_its_labels(tmp_path):
    with tarfile.open(shared("data/hts/labels/jsut.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    examples, names = longest_examples(), []
    for label in sorted(tmp_path.glob("jsut/*.lab"))[:20]:
        pieces = []
        for start, end, context in map(str.split, label.read_text().splitlines()):
            example = examples[STAND_INS.get(context.partition("-")[2].partition("+")[0], "N")]
            pieces.append(np.resize(example, (int(end) - int(start)) // 625))
        soundfile.write(label.with_suffix(".wav"), np.concatenate(pieces), 16000)
        names.append(label.stem)
    tie(tmp_path / "jsut", voice := tmp_path / "ja.htsvoice", only=names, stopping=Mdl(), executor=SERIAL)

    command = [
        peer("open_jtalk"),
        "-x",
        DICTIONARY if DICTIONARY.exists() else absent(DICTIONARY),
        "-m",
        voice,
    ]
    command += ["-ow", tmp_path / "out.wav", "-ot", tmp_path / "trace"]
    done = subprocess.run(command, input="あしたはいい天気です。".encode(), capture_output=True, check=True)
    assert not done.stderr
    lines = (
        (tmp_path / "trace").read_text(errors="replace").partition("[Output label]\n")[2].partition("\n\n")[0]
    )
    (tmp_path / "spoken.lab").write_text(lines + "\n")
    samples, ours = read_audio(tmp_path / "out.wav", 16000), speak(voice, tmp_path / "spoken.lab")
    assert len(ours.samples) == len(samples)

    frames, sounds = analyse(samples)[:, 1:13], {}
    for start, end, context in map(str.split, lines.splitlines()):
        sounds[context.partition("-")[2].partition("+")[0]] = frames[(int(start) + int(end)) // 100000]
    real = {phone: analyse(examples[STAND_INS[phone]])[:, 1:13].mean(axis=0) for phone in ("a", "i", "sh")}
    for phone in real:
        assert min(real, key=lambda other: np.linalg.norm(real[other] - sounds[phone])) == phone


@pytest.mark.parametrize(
    "spellings", [{"R": "r\\", "L": "l\\", "N": "N\\"}, {"AH": '"V', "IH": "I'", "S": 's"'}]
)
def test_the_engine_and_our_trees_agree_on_x_sampa_s_backslashes_and_quotes(spellings, tmp_path):
    corpus = read_corpus(DEMO, only=demo_names(1, 15), executor=SERIAL)
    for one in corpus.utterances:
        phones = ["x", "x", *(spellings.get(phone, phone.lower()) for phone in one.phones.labels), "x", "x"]
        labels = ["{}^{}-{}+{}={}/A:1".format(*phones[n : n + 5]) for n in range(len(one.phones))]
        rows = zip(one.phones.starts * 1e7, one.phones.ends * 1e7, labels, strict=True)
        (tmp_path / f"{one.name}.lab").write_text("".join("{:.0f} {:.0f} {}\n".format(*row) for row in rows))
        (tmp_path / f"{one.name}.flac").write_bytes(corpus.audio[one.name].read_bytes())
    trained = tie(tmp_path, voice := tmp_path / "a.htsvoice", stopping=Mdl(0.3), executor=SERIAL)
    every_tree = "".join(model.tree_text for model in trained.voice.models().values())
    assert all(f"-{spelling}+" in every_tree for spelling in spellings.values())

    lines = [line for path in sorted(tmp_path.glob("*.lab")) for line in path.read_text().splitlines()]
    labels = [line.split()[2] for line in lines]
    (tmp_path / "all.txt").write_text("\n".join(labels) + "\n")
    command = [peer("hts_engine"), "-m", voice, "-om", tmp_path / "mgc", "-ot", tmp_path / "trace"]
    subprocess.run([*command, tmp_path / "all.txt"], check=True)
    opened = TiedVoice(voice)
    ours = opened.parameters(labels, likeliest_durations(opened.contents.duration.lookup(labels)[:, 0]))
    np.testing.assert_allclose(ours.spectrum.ravel(), np.fromfile(tmp_path / "mgc", np.float32), atol=1e-3)
    # The file's trees are those that were grown, so it is not only our reader that agrees with the engine.
    grown = trained.hmms.spectrum.trees[2].named("s", 4).lookup(labels)
    written = opened.contents.streams[0].model.trees[2].lookup(labels)
    assert [name.removeprefix("s") for name in grown] == [name.removeprefix("mgc_s4_") for name in written]
