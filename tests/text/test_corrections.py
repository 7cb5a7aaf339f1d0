import pickle
from dataclasses import replace

import pytest
import soundfile

from tests.support import DEMO, ROOT, demo_names, peer, voiceclust
from voiceclust import VoiceclustError, make_front_end, open_voice, pack, read_corpus, speak
from voiceclust.errors import VoiceclustWarning


@pytest.fixture(scope="module")
def english():
    return read_corpus(DEMO, only=demo_names(1, 20)).front_end


@pytest.fixture
def lexicon(tmp_path):
    def written(*rows):
        (tmp_path / "words").write_text("\n".join(rows), encoding="utf-8")
        return tmp_path / "words"

    return written


def said(front_end, text):
    return [" ".join(word.pronunciations[0]) for word in front_end.read(text)]


def test_turkish_capitals(lexicon):
    front_end = make_front_end(lexicon=lexicon("sır s ɯ r", "ırk ɯ r k", "irk i r k"))
    assert said(front_end, "Irk İrk SIR") == ["ɯ r k", "i r k", "s ɯ r"]


def test_words_with_signs_in_them(lexicon):
    front_end = make_front_end(
        lexicon=lexicon("ka k a", "ka: k aː", "ka' k a ʔ", "'ka ʔ k a", "k:a kː a", "k+ k i")
    )
    assert said(front_end, "ka: ka' ka, 'ka k:a k+") == ["k aː", "k a ʔ", "k a", "ʔ k a", "kː a", "k i"]
    assert [word.punctuation for word in front_end.read("ka: ka:, ka")] == ["", ",", ""]


def test_words_with_no_spaces_around_them(lexicon):
    front_end = make_front_end(lexicon=lexicon("หมา m aː", "ดู d uː", "นก n o k", "ดูน x"))
    words = front_end.read("หมาดูนก")
    assert [(word.spelling, word.start, word.end) for word in words] == [
        ("หมา", 0, 3),
        ("ดู", 3, 5),
        ("นก", 5, 7),
    ]


def test_an_entry_of_several_words(lexicon):
    front_end = make_front_end(lexicon=lexicon("san,s a n", "pa,p a", "San Pa,s a m p a"))
    assert said(front_end, "san pa, san, pa") == ["s a m p a", "s a n", "p a"]


def test_a_listed_word_is_found_before_an_ending_and_beside_a_sign(english, lexicon):
    corrected = english.with_lexicon(lexicon("Siobhan SH IH0 V AO1 N", "Xu SH UW1 S", "Bok B UH1 K"))
    assert said(corrected, "Siobhan's Xu’s Bok's Bok'll") == [
        "SH IH0 V AO1 N Z", "SH UW1 S IH0 Z", "B UH1 K S", "B UH1 K L",
    ]  # fmt: skip
    assert said(corrected, "Bok-Xu Bok/Xu") == ["B UH1 K", "SH UW1 S", "B UH1 K", "S L AE1 SH", "SH UW1 S"]


def test_respellings_come_before_the_rules(english, lexicon):
    rows = [
        "Dr.\tdrive",
        "SQL\tS Q L",
        "IT\tI T",
        "Hbf.\tmain station",
        "w00t\t2 cheers",
        "dollars\tB AH1 K S",
    ]
    corrected = pickle.loads(pickle.dumps(english.with_lexicon(lexicon(*rows))))
    assert said(corrected, "Dr. Lee, SQL, it, IT, w00t") == said(
        english, "drive Lee, S Q L, it, I T, two cheers"
    )
    assert said(corrected, "$2")[-1] == "B AH1 K S"
    [sentence] = corrected.sentences("Bonn Hbf. Now", corrected.phoneset)
    assert [(word.spelling, word.start, word.end) for word in sentence.words[1:3]] == [
        ("main", 5, 9),
        ("station", 5, 9),
    ]


def test_a_slip_is_named_with_its_line(english, lexicon):
    with pytest.warns(
        VoiceclustWarning, match="words:2: 'Xu' has 'SHH', which is not one of the voice's phones"
    ):
        corrected = english.with_lexicon(lexicon("Bok,B UH1 K,", "Xu,SHH UW1"))
    assert said(corrected, "Bok Xu") == ["B UH1 K", *said(english, "Xu")]


def test_corrections_for_espeak_ng_and_for_letters(lexicon):
    peer("espeak-ng")
    with pytest.warns(VoiceclustWarning, match="words:4: 'bad' has 'B'"):
        french = make_front_end("fr", lexicon("Aix\t/ɛks/", "≠\tdiffère de", "Oz\tɔz", "bad\tB AE1 D"))
    assert said(french, "d'Aix Oz") == ["d ɛ k s", "ɔ z"]
    assert [word.spelling for word in french.read("1≠2")] == ["1", "diffère", "de", "2"]
    letters = make_front_end(transcripts=["kia ora"]).with_lexicon(lexicon("Q\tk i o", "7\tkoa ra"))
    assert said(letters, "Q 7") == ["k i o", "k o a", "r a"]


@pytest.mark.parametrize("is_packed", [True, False])
def test_speak_corrects_packed_voices_and_hts_voices(is_packed, demo_voice, lexicon, tmp_path):
    voice, words = ROOT / "tests/saved/2/demo.htsvoice", lexicon("Siobhan,B EY1 K ER0", "Hbf.,the shop")
    if is_packed:
        pack(demo_voice, voice := tmp_path / "packed.voice")
    voiceclust("speak", voice, "--text", "Hbf. Siobhan", "--lexicon", words, "-o", tmp_path / "listed.wav")
    voiceclust("speak", voice, "--text", "the shop baker", "-o", tmp_path / "plain.wav")
    assert (
        soundfile.read(tmp_path / "listed.wav")[0].tolist()
        == soundfile.read(tmp_path / "plain.wav")[0].tolist()
    )


def test_a_lexicon_lets_a_voice_without_a_front_end_read(demo_voice, lexicon):
    voice = replace(open_voice(demo_voice), front_end_header=None)
    speech = speak(voice, text="Xu", lexicon=lexicon("Xu SH UW1"))
    assert speech.phones.labels == ["pau", "SH", "UW", "pau"]
    with pytest.raises(VoiceclustError, match="a lexicon is for text"):
        speak(voice, "SH UW", lexicon=lexicon("Xu SH UW1"))


def test_a_corpus_is_told_the_language_of_its_numbers():
    corpus = read_corpus(DEMO, only=demo_names(1, 3), numbers="es")
    assert [word.spelling for word in corpus.front_end.read("2")] == ["dos"]
