import numpy as np
import pytest

from tests.support import festival
from voiceclust import VoiceclustError
from voiceclust.corpus.reading import read_corpus, read_utterance
from voiceclust.formats.festival import sexpr
from voiceclust.speech.context import IN_SYLLABLE, IN_WORD, Context, standard_features
from voiceclust.speech.phoneset.english import ARPABET, RADIO

MORE = [
    "seg_onset_stop", "seg_coda_fric", "R:SylStructure.n.name", "n.n.n.name",
    *(IN_SYLLABLE + name for name in ["asyl_in", "asyl_out", "last_accent", "next_accent", "syl_vowel"]),
    IN_SYLLABLE + "p.stress",
    *(IN_SYLLABLE + name for name in ["daughter1.name", "daughtern.R:Segment.n.ph_vc"]),
    IN_SYLLABLE + "R:Syllable.nn.syl_break",
    *(IN_WORD + name for name in ["pbreak", "word_break", "R:Phrase.parent.name", "R:Phrase.n.word_numsyls"]),
]  # fmt: skip


def assert_equal_to_festival(corpus, features, setup, cwd):
    script = f"""{setup}
    (mapcar (lambda (file)
      (set! utterance (utt.load nil file))
      (mapcar (lambda (segment)
          (mapcar (lambda (name) (format t "%s\\t" (item.feat segment name))) '({sexpr.atoms(features)}))
          (format t "\\n"))
        (utt.relation.items utterance 'Segment)))
      '({sexpr.atoms(str(utterance.path) for utterance in corpus.utterances)}))"""
    theirs = np.array([line.split("\t")[:-1] for line in festival(script, cwd=cwd).splitlines()])
    table = Context(corpus.utterances, corpus.phoneset).table(features)
    assert len(table) == len(theirs) > 30_000
    wrong = {
        name: int((table[name].decoded().astype(str) != expected).sum())
        for name, expected in zip(features, theirs.T, strict=True)
    }
    assert {name: count for name, count in wrong.items() if count} == {}


def test_russian_features_equal_festivals(russian):
    corpus = read_corpus(russian)
    described = [field[0] for field in sexpr.parse((russian / "festival/clunits/all.desc").read_text())[0]]
    wanted = [
        name
        for name in described
        if not any(part in name for part in ["lisp_", "pitch", "occurid", "_duration"])
    ]
    features = list(dict.fromkeys([*wanted, *standard_features(corpus.phoneset), *MORE]))
    setup = '(load "festvox/msu_ru_nsh_phoneset.scm") (msu_ru_nsh::select_phoneset)'
    assert_equal_to_festival(corpus, features, setup, russian)


def test_arctic_features_equal_festivals(arctic, tmp_path):
    corpus = read_corpus(arctic)
    assert corpus.phoneset == RADIO
    features = [*standard_features(RADIO), *MORE]
    assert_equal_to_festival(corpus, features, "(require 'radio_phones) (PhoneSet.select 'radio)", tmp_path)


def values(phones, feature):
    column = Context([read_utterance(phones, ARPABET)], ARPABET).column(feature)
    return " ".join(map(str, column.decoded()))


def test_structure_is_derived_from_words_and_pauses():
    phones = "sil EH1 K S T R AH0 | S IH1 NG ER0 sp | sil | G OW1"
    assert values(phones, "name") == "pau EH K S T R AH S IH NG ER pau G OW"
    assert values(phones, "pos_in_syl") == "0 0 1 0 1 2 3 0 1 2 0 0 0 1"
    assert values(phones, IN_SYLLABLE + "stress") == "0 1 1 0 0 0 0 1 1 1 0 0 1 1"
    assert values(phones, IN_SYLLABLE + "syl_break") == "0 0 0 1 1 1 1 0 0 0 3 0 4 4"
    assert values(phones, IN_SYLLABLE + "syl_out") == "0 3 3 2 2 2 2 1 1 1 0 0 0 0"


@pytest.mark.parametrize("phones", ["sil", "K", "spn"])
def test_every_feature_of_a_bare_utterance_is_defined(phones):
    table = Context([read_utterance(phones, ARPABET)], ARPABET).table([*standard_features(ARPABET), *MORE])
    assert len(table) == 1
    assert table["n.name"].decoded()[0] == "0"


def test_an_unknown_feature_suggests_the_nearest():
    with pytest.raises(VoiceclustError, match=r"did you mean 'p\.name'"):
        values("K", "p.nane")
