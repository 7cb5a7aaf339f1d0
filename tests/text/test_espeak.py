import os
import pickle
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support import ROOT, peer
from voiceclust import VoiceclustError
from voiceclust.errors import VoiceclustWarning
from voiceclust.text.espeak import process as espeak_process
from voiceclust.text.espeak.process import EspeakProcess
from voiceclust.text.front_end import FrontEnd, make_front_end
from voiceclust.text.words import unreadable


@pytest.fixture(autouse=True)
def program():
    return peer("espeak-ng")


def said(language, text, lexicon=None):
    return ["".join(word.pronunciations[0]) for word in make_front_end(language, lexicon).read(text)]


def by_itself(language, text):
    command = ["espeak-ng", "-q", "--ipa", "-v", language, text]
    return subprocess.run(command, capture_output=True, encoding="utf-8", check=True).stdout


@pytest.mark.parametrize(
    ("language", "text"),
    [("es", "Tiene 23 mensajes nuevos."), ("fr", "les amis, en avance"), ("de", "Guten Tag")],
)
def test_the_phones_are_the_programs_own_in_context(language, text):
    assert said(language, text) == by_itself(language, text).replace("-", "").split()


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("hi", "उसका फ़ैसला ज़मीन पर है"),
        ("en-us", "They close the door, and we use one of the keys (for a day)."),
        ("el", "Είδα την πόλη και τον κήπο."),
        ("uz", "bog' katta"),
        ("fr", "Il y a 12 000 arbres dans les îles."),
        ("bg", "Говорих за него до обяд, но без успех."),
        ("ko", "오늘은 날씨가 좋아요."),
        ("hy", "Այսօր տաք է։"),
        ("ta", "இன்று மழை பெய்கிறது."),
        ("cs", "Přijel 3. května s bratrem."),
    ],
)
def test_a_clause_is_read_as_it_was_written(language, text):
    assert "".join(said(language, text)) == "".join(by_itself(language, text).replace("-", "").split())


def test_words_that_the_program_joins_get_their_own_phones():
    assert said("en-us", "out of the box for a day") == ["ˌaʊɾ", "əv", "ðə", "bˈɑːks", "fɚɹ", "ə", "dˈeɪ"]
    assert said("ru", "путь в ЕС далёк")[1] == "v"


@pytest.mark.parametrize(
    ("language", "text", "other_form", "ending"),
    [
        ("bn", "গা\u09dcি", "গা\u09a1\u09bcি", "ɽi"),
        ("ar", "مُدَر\u0651\u0650س", "مُدَر\u0650\u0651س", "is"),
        ("fr", "café", "cafe\u0301", "fˈe"),
        ("uk", "сім’я", "сімʼя", "a"),
    ],
)
def test_every_encoding_of_a_word_is_said_alike(language, text, other_form, ending):
    assert said(language, text) == said(language, other_form)
    assert said(language, text)[0].endswith(ending)


def test_placeholders_and_glottal_stops_are_filled_in():
    assert "ʊ" in said("de", "Sturm")[0]
    assert [word.count("ʔ") for word in said("haw", "paʻa paa ʻai")] == [1, 0, 1]
    assert "ʔ" not in "".join(said("it", "l'introduzione"))


def test_a_language_that_it_cannot_read_is_refused_before_a_build():
    with pytest.raises(VoiceclustError, match=r"cannot read the language 'th'.*--lexicon"):
        make_front_end("th")
    with pytest.raises(VoiceclustError, match=r"cannot read most of the transcripts.*--lexicon"):
        make_front_end("ja", transcripts=["東京大学"])
    with pytest.warns(VoiceclustWarning, match="cannot say numbers such as 57"):
        make_front_end("haw", transcripts=["aloha kakahiaka 57"])


@pytest.mark.parametrize("language", ["es", "lb", "haw", "he", "kl", "ne", "si", "tk"])
def test_numbers_are_said_differently_or_named(language):
    front_end = make_front_end(language)
    readings = [front_end.read(str(number)) for number in (*range(101), -3)]
    phones = [tuple(word.pronunciations for word in words) for words in readings if not unreadable(words)]
    assert len(set(phones)) == len(phones)
    assert len(phones) == 102 or language in ("haw", "si", "tk")


def test_letters_have_their_names():
    front_end = make_front_end("cs")
    names = ["".join(front_end.letter_name(one)[0].pronunciations[0]) for one in "sz,"]
    assert names == ["ˈes", "zˈet", "tʃˈaːrka"]
    assert front_end.spelt("z", front_end.phoneset).utterance.phones.labels == ["pau", "z", "e", "t", "pau"]
    assert front_end.spelt("\u16a0", front_end.phoneset) is None


def test_another_version_is_named_when_it_gives_phones_that_the_voice_lacks(recwarn):
    front_end = make_front_end("es", transcripts=["mala"])
    header, arrays = front_end.saved()
    assert header["version"] in subprocess.check_output(["espeak-ng", "--version"], text=True)
    older = FrontEnd.restored(header | {"version": "1.0"}, arrays.__getitem__)
    list(front_end.sentences("mucho", front_end.phoneset))
    list(older.sentences("mala", older.phoneset))
    assert not recwarn
    with pytest.warns(VoiceclustWarning, match=r"built with espeak-ng 1\.0, .* tʃ"):
        list(older.sentences("mucho", older.phoneset))


def test_spoken_words_are_matched_to_written_ones():
    words = make_front_end("en-us").read("Out of the 21 boxes, one.")
    assert [word.spelling for word in words] == ["Out", "of", "the", "21", "21", "boxes", "one"]
    assert [word.punctuation for word in words] == ["", "", "", "", "", ",", "."]


@pytest.mark.parametrize("text", ["[[hello]]", "--hello", "\x01hello", "[\u00ad[hello]]"])
def test_text_is_never_phonemes_options_or_commands(text):
    assert said("en-us", text) == said("en-us", "hello")


def test_markup_is_read_aloud():
    assert "bɹˈeɪk" in said("en-us", '<break time="9s"/>')


@given(st.text(st.sampled_from([*"ab 1.,'-[]<&$\x01\nж你😀\u0301", "\udc80"]), max_size=30))
def test_no_text_puts_the_answers_out_of_step(text):
    make_front_end("en-us").read(text)
    assert espeak_process.shared_process("en-us").phonemes("cat").split() == ["k_ˈæ_t"]


def test_a_long_text_of_wide_characters():
    assert len(said("hi", "नमस्ते " * 150)) == 150


def test_scripts_that_it_only_names_are_unreadable():
    words = make_front_end("en-us").read("a letter: 你好 привет café \ue000")
    assert unreadable(words) == ["你好", "привет", "\ue000"]


def test_a_letter_that_it_drops_beside_a_number_is_named():
    words = make_front_end("ru").read("дом 5\u13ea")
    assert [(word.spelling, bool(word.pronunciations)) for word in words[1:]] == [
        ("5", True),
        ("\u13ea", False),
    ]


def test_russian_stress_marks_and_prepositions():
    assert said("ru", "з+амок зам+ок вол+ос ж+ены жен+ы") == ["zˈɑmʌk", "zamˈok", "vʌɭˈos", "ʒˈɛny", "ʒynˈy"]
    assert said("ru", "к дому в, лес")[::2] == ["k", "v"]


def test_mandarins_four_tones_differ():
    front_end = make_front_end("cmn-latn-pinyin", transcripts=[text := "ma1, ma2, ma3, ma4"])
    vowels = [word.pronunciations[0][1] for word in front_end.read(text)]
    assert len({front_end.phoneset.tone(vowel) for vowel in vowels}) == 4
    assert len({front_end.phoneset.read(vowel)[0] for vowel in vowels}) == 1


def test_a_lexicon_corrects_single_words_and_is_kept(tmp_path):
    (lexicon := tmp_path / "mine.dict").write_text("México\tm ˈe ʃ i k o\n", encoding="utf-8")
    assert said("es", "en méxico hoy", lexicon) == ["en", "mˈeʃiko", "ˈoɪ"]
    pickled = pickle.dumps(make_front_end("es", lexicon))
    lexicon.write_text("México M EH1 K S\n", encoding="utf-8")
    assert "ʃ" in pickle.loads(pickled).read("México")[0].pronunciations[0]
    with pytest.raises(VoiceclustError, match=r"mine\.dict:1: .* needs IPA"):
        make_front_end("es", lexicon)


def test_threads_get_their_own_answers():
    process, texts = EspeakProcess("en-us"), [f"{number}, and {number + 1}" for number in range(60)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(process.phonemes, texts)) == list(map(process.phonemes, texts))


def started_by(action):
    before = set(psutil.Process().children())
    action()
    return list(set(psutil.Process().children()) - before)


def test_one_process_serves_all_and_is_replaced_if_it_dies_or_hangs(monkeypatch):
    process = EspeakProcess("es")
    [child] = started_by(lambda: [process.phonemes(word) for word in ("uno", "dos")])
    child.kill()
    [child] = started_by(lambda: process.phonemes("tres"))
    child.send_signal(signal.SIGSTOP)
    with monkeypatch.context() as patch, pytest.raises(VoiceclustError, match="gave no answer"):
        patch.setattr(espeak_process, "PATIENCE_SECONDS", 0.1)
        process.phonemes("cuatro")
    assert not child.is_running()
    assert process.phonemes("dos").split() == ["d_ˈo_s"]


def test_the_process_ends_with_python():
    code = (
        "import psutil; from voiceclust.text.front_end import FrontEnd, make_front_end;"
        "make_front_end('es'); print(psutil.Process().children()[0].pid)"
    )
    done = subprocess.run([sys.executable, "-X", "dev", "-c", code], cwd=ROOT, capture_output=True, text=True)
    assert not done.stderr
    assert not psutil.pid_exists(int(done.stdout))


def test_messages(monkeypatch):
    with pytest.raises(VoiceclustError, match="has no language 'spa'"):
        make_front_end("spa")
    with pytest.raises(VoiceclustError, match="not a language code"):
        make_front_end("../es")
    monkeypatch.setenv("PATH", os.devnull)
    with pytest.raises(VoiceclustError, match="apt install espeak-ng"):
        EspeakProcess("es").phonemes("hola")
