import pytest

from tests.support import DEMO, demo_names
from voiceclust import read_corpus
from voiceclust.durations.features import pause_features, speech_features
from voiceclust.formats.htk.hts_questions import Question
from voiceclust.report.hts_models import hts_question
from voiceclust.report.wording import PHONE, SYLLABLE, Wording, level_of
from voiceclust.speech.context import IN_SYLLABLE, IN_WORD, PREVIOUS_SYLLABLE, standard_features
from voiceclust.speech.phoneset.english import RADIO


@pytest.mark.parametrize(
    ("question", "words"),
    [
        ("p.ph_ctype is n", "Is the previous phone a nasal?"),
        ("nn.name is 0", "not: Does the phone after next exist?"),
        ("n.name in a e i", "Is the next phone “a”, “e” or “i”?"),
        ("n.ph_cplace is 0", "not: Does the next phone have any consonant place?"),
        ("p.ph_click is +", "Is the feature click of the previous phone “+”?"),
        ("p.ph_vheight is 2", "Is the vowel height of the previous phone “2”?"),
        (f"p.{IN_SYLLABLE}stress is 1", "Is the previous phone's syllable stressed?"),
        (f"{IN_SYLLABLE}R:Syllable.p.stress is 1", "Is the previous syllable stressed?"),
        (f"{IN_WORD}R:Word.n.pos is in", "Is the part of speech of the next word “in”?"),
        (f"{IN_WORD}word_numsyls < 0.5", "not: Are there any syllables in the word?"),
        (f"{IN_WORD}word_numsyls < 2", "Is there at most one syllable in the word?"),
        (f"{IN_SYLLABLE}ssyl_in is 1", "Is there exactly one stress before the syllable in its phrase?"),
        ("pos_in_syl > 1.5", "Is the number of phones before the phone in its syllable above 1.5?"),
        ("segment_duration < 0.08", "Is the duration of the phone below 0.08?"),
        ("R:SylStructure.daughter1.name is a", "Is R:SylStructure.daughter1.name “a”?"),
        (f"{IN_SYLLABLE}stress is 0", "not: Is the syllable stressed?"),
        ("p.pp.ph_ctype is n", "Is the third phone back a nasal?"),
        (
            f"p.{IN_WORD}R:Word.n.pos is in",
            "Is the part of speech of the word after the previous phone's word “in”?",
        ),
        ("n.tone is 3", "Is the tone of the next phone “3”?"),
        (f"{PREVIOUS_SYLLABLE}tone is 3", "Is the tone of the previous syllable “3”?"),
        ("p.pitch_accent is H*", "Is the pitch accent of the previous phone “H*”?"),
        ("lisp_mine matches a.*", "Does lisp_mine match “a.*”?"),
    ],
)
def test_festivals_questions(question, words):
    feature, operator, *operands = question.split()
    worded = Wording(PHONE, own=["pitch_accent"]).question(feature, operator, operands)
    assert (f"not: {worded.words}" if worded.is_reversed else worded.words) == words


def test_every_feature_of_ours_has_words_of_its_own():
    corpus = read_corpus(DEMO, only=demo_names(1, 2))
    features = {*standard_features(RADIO), *speech_features(corpus), *pause_features(corpus)}
    titles = set(map(Wording(PHONE).title, features))
    assert len(titles) == len(features) and titles.isdisjoint(features)


def test_the_features_tell_what_a_tree_is_about():
    assert level_of(["name", "stress", "pos", "age"]) is None
    assert level_of(["name", f"{IN_WORD}R:Token.parent.punc"]) == PHONE
    assert level_of(["p.stress", "R:SylStructure.parent.gpos"]) == SYLLABLE
    assert Wording(SYLLABLE).question("p.stress", "is", ["1"]).words == "Is the previous syllable stressed?"


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("R-Unvoiced_Stop", "Is the next phone an unvoiced stop?"),
        ("LL-Not_Affricate", "Is the phone before last in the class “Not_Affricate”?"),
        ("C-Syl_Front_Vowel", "Is the vowel of the syllable a front vowel?"),
        ("L-Word_Num-Syls<=2", "Are there at most 2 syllables in the previous word?"),
        ("R-Word_GPOS==aux", "Is the next word's part of speech “aux”?"),
        ("L-ctype=s&cplace=l", "Is the previous phone a stop and labial?"),
        ("C-Syl_Stress==1", "Is the syllable stressed?"),
        ("L-Syl_tone==3", "Is the tone of the previous syllable “3”?"),
        ("R-pitch_accent==H*", "Is the pitch accent of the next phone “H*”?"),
        ("C-day<=2", "Is the day of the phone at most 2?"),
        ("mine", "Does the label match “mine”?"),
    ],
)
def test_hts_questions(name, words):
    assert hts_question(Question(name, patterns=("a", "b")))[:2] == (words, name + " {a,b}")
