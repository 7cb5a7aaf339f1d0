import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from tests.corpus.corpora import put, small_corpus, spelt
from tests.support import shared
from voiceclust.corpus.learned_classes import MOST_CLASSES, learn_classes, with_learned_classes
from voiceclust.corpus.reading import read_corpus
from voiceclust.executor import Executor
from voiceclust.speech.phoneset.english import ARPABET

HERE = Executor(1)


@given(st.integers(0, 50), st.integers(0, 99))
def test_classes_nest(count, seed):
    points = np.random.default_rng(seed).normal(size=(count, 3))
    classes = list(map(set, learn_classes([f"p{k}" for k in range(count)], points)))
    assert len(classes) <= MOST_CLASSES and all(1 < len(members) < count for members in classes)
    assert all(b < a or not a & b for k, a in enumerate(classes) for b in classes[k + 1 :])


def test_real_speech_gives_vowels_and_natural_classes():
    corpus = read_corpus(shared("data/ljspeech/lj100"), executor=HERE)
    assert with_learned_classes(corpus, executor=HERE) is corpus
    learned = with_learned_classes(corpus, executor=HERE, everything=True).phoneset
    assert all(learned.is_vowel(phone) == ARPABET.is_vowel(phone) for phone in learned.phones)
    classes = [
        {phone for phone in learned.phones if learned.value(phone, f) == "+"} for f in learned.features
    ]
    assert {"CH", "JH", "S", "SH", "Z", "ZH"} in classes and not learned.in_festival


def test_unknown_symbols_get_their_syllables(tmp_path):
    known = read_corpus(small_corpus(tmp_path / "known", 60))
    unknown = read_corpus(small_corpus(tmp_path / "unknown", 60, "unknown"))
    learned = with_learned_classes(unknown, executor=HERE)

    def syllables(corpus):
        return sum(len(one.structure.word_of_syllable) for one in corpus.utterances)

    assert learned.phoneset.is_vowel(spelt("AA", "unknown"))
    assert syllables(unknown) < 0.9 * syllables(known) < syllables(learned) < 1.1 * syllables(known)


def test_a_stray_symbol_borrows_features(tmp_path):
    for grid in sorted(small_corpus(tmp_path, 20).glob("*.TextGrid"))[:6]:
        put(grid, grid.read_text().replace('"S"', '"SS"'))
    corpus = read_corpus(tmp_path)
    assert "arpabet (which lacks SS)" in corpus.summary()
    assert with_learned_classes(corpus, executor=HERE).phoneset.phones["SS"] == ARPABET.phones["S"]
