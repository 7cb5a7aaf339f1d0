import unicodedata
from string import ascii_lowercase

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support import DEMO, demo_names, peer
from voiceclust import make_front_end, read_corpus
from voiceclust.text import cldr
from voiceclust.text.words import unreadable

ALPHABET = [ascii_lowercase + " o'clock áéíóúñäöüß абвгдеёжзийклмнопрстуфхцчшщъыьэюя"]


@pytest.fixture(autouse=True)
def without_the_systems_cldr(tmp_path, monkeypatch):
    """It has other names for some signs, and only some machines have it."""
    monkeypatch.setenv("XDG_DATA_DIRS", str(tmp_path))
    cldr._annotations.cache_clear()
    yield
    cldr._annotations.cache_clear()


def in_words(language, text):
    """Say a text with a voice from letters, whose words are their own spellings."""
    words = make_front_end(transcripts=ALPHABET, numbers=language).read(text)
    assert not unreadable(words)
    return " ".join(word.spelling for word in words).replace("-", " ")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("1,204", "one thousand two hundred four"),
        ("-0.50%", "minus zero point five zero percent"),
        ("1984 1905 2004", "nineteen eighty four nineteen oh five two thousand four"),
        ("1960s", "nineteen sixties"),
        ("22nd", "twenty second"),
        ("007", "zero zero seven"),
        ("1.2.3", "one point two point three"),
        ("$1.01, -£7.00, $0.20", "one dollar and one cent minus seven pounds twenty cents"),
        ("€2.5 billion or $4m", "two point five billion euros or four million dollars"),
        ("₹20", "twenty rupees"),
        ("9:05, 9:00, 7 pm", "nine oh five nine o'clock seven P M"),
        ("1999-12-31", "December thirty first nineteen ninety nine"),
        ("Tue, Feb. 2", "Tuesday February second"),
        ("1 kg, 2-3 mi, -4°C", "one kilogram two to three miles minus four degrees Celsius"),
        ("2½ cups", "two and a half cups"),
        ("Louis XIV and Act II", "Louis the fourteenth and Act two"),
        ("Dr. Ng, 4 Oak Dr., No. 2", "doctor Ng four Oak drive number two"),
        (
            "a >= b, c != -1, 7 - 2 = 5",
            "a greater than or equal to b c not equal to minus one seven minus two equals five",
        ),
        ("if (!ok) n = 6*7", "if not ok n equals six times seven"),
        ("jo_b@site.org", "jo underscore b at site dot org"),
        ("Done🎉 ∞", "Done party popper infinity"),
    ],
)
def test_english(text, words):
    assert in_words("en", text) == words


@pytest.mark.parametrize(
    ("language", "text", "words"),
    [
        ("es", "1.021,5", "mil veintiuno coma cinco"),
        ("es", "-8 °C", "menos ocho grados Celsius"),
        ("es", "$2 y 3 €", "dos dólares y tres euros"),
        ("es", "-€2 mil", "menos dos mil euros"),
        ("es", "2020-05-04", "cuatro de mayo de dos mil veinte"),
        ("de", "9% & 🐈", "neun Prozent und katze"),
        ("ru", "25", "двадцать пять"),
        ("ru", "2 км, 5 kg", "два километра пять килограмм"),
    ],
)
def test_other_languages(language, text, words):
    assert in_words(language, text).removesuffix("ов") == words


def test_a_number_whose_minus_has_no_word_is_unreadable():
    front_end = make_front_end(transcripts=["তিন"], numbers="bn")
    assert [(word.spelling, bool(word.pronunciations)) for word in front_end.read("৩ -৩")] == [
        ("তিন", True),
        ("-৩", False),
    ]


def test_symbols_are_named_from_the_systems_copy_of_cldr(tmp_path, monkeypatch):
    (folder := tmp_path / "unicode/cldr/common/annotations").mkdir(parents=True)
    (folder / "sw.xml").write_text('<ldml><annotation cp="≠" type="tts">si sawa</annotation></ldml>', "utf-8")
    monkeypatch.setenv("XDG_DATA_DIRS", str(tmp_path))
    cldr._annotations.cache_clear()
    assert in_words("sw", "1 != 2") == "moja si sawa mbili"
    cldr._annotations.cache_clear()


def test_a_vocabulary_shows_the_language_of_its_numbers():
    swahili = {"moja", "mbili", "tatu", "nne", "tano", "sita", "saba", "nane", "tisa", "kumi"}
    assert cldr.number_language(swahili.__contains__) == "sw"
    assert cldr.number_language({"uno", "dos", "one"}.__contains__) is None
    both = {cldr.number_words(language, number) for language in ("en", "gu") for number in range(1, 11)}
    assert cldr.number_language(both.__contains__) == "gu"


@pytest.fixture(scope="module", params=["English", "letters", "en-us", "es", "ru", "hi"])
def front_end(request):
    if request.param == "English":
        return read_corpus(DEMO, only=demo_names(1, 20)).front_end
    if request.param == "letters":
        return make_front_end(transcripts=ALPHABET, numbers="es")
    peer("espeak-ng")
    return make_front_end(request.param)


SIGNS = "$€£¥₹%‰&@#+=<>≠≤±×÷−*/\\^~|_°§©½²∞→👍"
PIECES = [
    "cat",
    "Nuevo",
    "мир",
    "घर",
    "你",
    "ᚠ",
    "é",
    "7",
    "42",
    "٣",
    " ",
    " ",
    ", ",
    ". ",
    "-",
    "(",
    "'",
    *SIGNS,
]


@settings(max_examples=150)
@given(st.lists(st.sampled_from(PIECES) | st.characters(), max_size=12).map("".join))
def test_each_letter_and_digit_of_any_text_is_in_a_word_that_is_said_or_named(front_end, text):
    covered = {place for word in front_end.read(text) for place in range(word.start, word.end)}
    assert {place for place, character in enumerate(text) if character.isalnum()} <= covered


@settings(max_examples=300)
@given(
    st.sampled_from(["", "cat", "5", "casa "]),
    st.sampled_from([*SIGNS, *"7٣жघ你ᚠł"])
    | st.characters(categories=["Lo", "Ll", "Nd", "No", "Sm", "Sc", "So"]),
    st.sampled_from(["", "dog", "8", " 8"]),
)
def test_a_letter_digit_or_sign_changes_what_is_said_or_is_named(front_end, before, character, after):
    """Lying inside a word is not enough, so the phones are compared with those of the text without the character."""

    def phones(words):
        return [label.strip("ˈˌ") for word in words for label in word.pronunciations[0]]

    words = front_end.read(f"so {before}{character}{after}")
    others = [front_end.read(f"so {before}{gap}{after}") for gap in ("", " ")]
    # A Latin letter may rightly be silent, and a zero may be written before a number.
    may_be_silent = (
        unicodedata.name(character, "").startswith("LATIN") or unicodedata.digit(character, 1) == 0
    )
    assert (
        unreadable(words)
        or may_be_silent
        or all(unreadable(other) or phones(words) != phones(other) for other in others)
    )
