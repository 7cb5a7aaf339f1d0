"""Tones, breaths and full-context fields, from labels to features."""

import json
import subprocess
import tarfile
from collections import Counter

import pytest

from tests.corpus.corpora import put
from tests.support import peer, shared
from voiceclust.corpus.reading import read_corpus, read_utterance
from voiceclust.speech.context import IN_SYLLABLE, NEXT_SYLLABLE, Context, available_features
from voiceclust.speech.phoneset import PhoneSet
from voiceclust.speech.phoneset.choice import choose_phoneset
from voiceclust.speech.phoneset.english import ARPABET
from voiceclust.speech.utterance import UtteranceBuilder


def read(text, wanted=None):
    phoneset = choose_phoneset(Counter(text.replace("| ", "").split()), None, wanted)
    return read_utterance(text, PhoneSet.from_header(json.loads(json.dumps(phoneset.to_header())))), phoneset


@pytest.mark.parametrize(
    ("text", "phones", "tones"),
    [
        ("sil zh ang1 sh ang3 x ie4", "pau zh ang sh ang x ie", "0 1 1 3 3 4 4"),
        ("zh āng sh ǎng x iè x ié", "zh ang sh ang x ie x ie", "3 3 15 15 2 2 4 4"),
        ("ʂ a˥˩ ŋ | m a˨˩˦ | t ə", "ʂ a ŋ m a t ə", "51 51 51 214 214 0 0"),
        ("ɓ aː˨ˀ˥ | m a⁵⁵", "ɓ aː m a", "2ˀ5 2ˀ5 55 55"),
        ("b ɔ́ | b à | ń | t ɔ̃̀", "b ɔ b a n t ɔ̃", "4 4 2 2 4 2 2"),
        (
            "ng ườ i | v iệ t | nh ỏ | t ô i",
            "ng ươ i v iê t nh o t ô i",
            "huyen huyen huyen nang nang nang hoi hoi 0 0 0",
        ),
        ("m a_H | S a_L_H", "m a S a", "4 4 24 24"),
        ("M AA1 | M AA3 | L IY4", "M AA M AA L IY", "1 1 3 3 4 4"),
        ("k ˌaːɜ c | b ˈaː6 n | s ˈɜ1", "k aː c b aː n s ɜ", "3 3 3 6 6 6 1 1"),
    ],
)
def test_tone_is_a_feature_of_the_syllable(text, phones, tones):
    utterance, _ = read(text)
    assert (utterance.phones.labels, utterance.own["tone"]) == (phones.split(), tones.split())


@pytest.mark.parametrize(
    "text", ["d e:6 | b a6 | 2: 9", "p1 p2 p3 p4 p5", "ch č á š é ř í ž", "ʂ ó ń n o", "sh a ky N t1"]
)
def test_other_digits_and_accents_stay_in_the_name(text):
    utterance, _ = read(text)
    assert (utterance.phones.labels, utterance.own) == (text.replace("| ", "").split(), {})


def test_trees_may_ask_about_the_next_syllables_tone():
    utterance, phoneset = read("zh ang1 sh ang3 x ie4")
    table = Context([utterance], phoneset).table(available_features([utterance], phoneset))
    assert table[NEXT_SYLLABLE + "tone"].decoded().tolist() == ["3", "3", "4", "4", "0", "0"]


def test_a_stray_digit_does_not_turn_stress_into_tone():
    assert not read("M AA1 N AH0 " * 20 + "AH3")[1].tones


def test_a_table_that_lists_toned_phones_keeps_them(tmp_path):
    table = put(tmp_path / "t.csv", "phone,vc\nm,-\na1,+\na4,+\n")
    assert read("m a1 m a4", table)[0].phones.labels == ["m", "a1", "m", "a4"]


def test_espeaks_vietnamese_has_one_phone_for_six_tones():
    command = [peer("espeak-ng"), "-q", "--ipa", "--sep=_", "-v", "vi", "ma mà má mả mã mạ ba"]
    printed = subprocess.run(command, capture_output=True, check=True, encoding="utf-8").stdout
    utterance, _ = read(" | ".join(word.replace("_", " ") for word in printed.split()[:6]), "ipa")
    assert len(set(utterance.phones.labels)) == 2
    assert sorted(set(utterance.own["tone"])) == list("123456")


def test_a_set_saved_without_tones_keeps_them_in_its_names():
    rows = {"m": ["-", "0"], "a˥˩": ["+", "51"], "a˧˥": ["+", "35"], "pau": ["-", "0"]}
    header = {
        "name": "ipa",
        "features": ["vc", "tone"],
        "phones": rows,
        "silences": ["pau"],
        "notation": "ipa",
    }
    old, text = PhoneSet.from_header(header), "m a˥˩ m a˧˥"
    toned, new = read(text)
    for utterance in (read_utterance(text, old), UtteranceBuilder(old).respelt(toned, new)):
        assert utterance.phones.labels == text.split()
        assert Context([utterance], old).column("n.ph_tone").decoded().tolist() == ["51", "0", "35", "0"]
    again = UtteranceBuilder(new).respelt(read_utterance(text, old), old)
    assert (again.phones.labels, again.own["tone"]) == (toned.phones.labels, toned.own["tone"])


def test_a_typed_tone_overrules_the_mark():
    utterance = read_utterance("m a˥˩ m a˥˩[tone=35]", read("m a˥˩ a˧˥")[1])
    assert Context([utterance], ARPABET).column("tone").decoded().tolist() == ["51", "51", "51", "35"]


@pytest.mark.parametrize(
    ("label", "kind"), [("AP", "brth"), ("br", "brth"), ("<breath>", "brth"), ("{LG}", "noise")]
)
def test_a_noise_is_a_pause_of_its_own_kind(label, kind):
    utterance, phoneset = read(f"SP s ow {label} SP t uw {label} m iy")
    assert (phoneset.name, phoneset.value(kind, "ctype")) == ("radio", "0")
    assert utterance.phones.labels == ["pau", "s", "ow", kind, "pau", "t", "uw", kind, "m", "iy"]
    assert utterance.structure.phrase_of_word.tolist() == [0, 1, 2]
    assert UtteranceBuilder(ARPABET).respelt(utterance, phoneset).phones.labels[3] == "pau"


def test_a_rhyme_or_cluster_is_no_breath():
    assert not read("S AP1 G AT3 br a gr a")[1].noises


def test_what_labels_do_not_say_is_unknown_unlike_in_festival():
    context = Context([read_utterance(text, ARPABET) for text in ("DH AH0", "G OW")], ARPABET)
    assert context.column(IN_SYLLABLE + "stress").decoded().tolist() == ["0", "0", None, None]
    assert context.column(IN_SYLLABLE + "ssyl_out").known.tolist() == [True, True, False, False]
    assert not context.column(IN_SYLLABLE + "parent.pos").known.any()
    assert context.festival_column(IN_SYLLABLE + "stress").decoded().tolist() == ["0"] * 4


def test_japanese_fields_agree_with_one_another(tmp_path):
    with tarfile.open(shared("data/hts/labels/jsut.tar.xz")) as archive:
        archive.extractall(tmp_path, [m for m in archive if m.name.endswith(".lab")][:20], filter="data")
    corpus = read_corpus(tmp_path)
    table = Context(corpus.utterances, corpus.phoneset).table(corpus.feature_names)
    names = ("mora_from_accent", "mora_in_phrase", "mora_in_phrase_back", "phrase_moras", "accent_type")
    from_accent, place, back, moras, accent = (
        table[name].data[table["name"].decoded() != "pau"] for name in names
    )
    assert (from_accent == place - accent).all() and from_accent.min() < 0
    assert (place + back - 1 == moras).all()


def test_english_fields_agree_with_the_structure():
    utterance = read_utterance(shared("data/labels/hts_full_phone.lab"), ARPABET)
    context = Context([utterance], ARPABET)
    assert (
        context.column("syl_phones").data.tolist()
        == context.column(IN_SYLLABLE + "syl_numphones").data.tolist()
    )
    assert {"content", "det"} <= set(utterance.own["word_class"])
    assert "L-H%" in utterance.own["phrase_end_tone"]
