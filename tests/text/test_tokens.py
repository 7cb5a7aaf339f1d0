from itertools import count, islice

import pytest
from hypothesis import given
from hypothesis import strategies as st

from voiceclust.text.numbers import number_language, written_out
from voiceclust.text.tokens import MAX_STRETCH_LETTERS, MAX_STRETCH_TOKENS, Token, stretches, tokenize


def sentences(text):
    return [" ".join(token.text for token in stretch) for stretch in stretches(text)]


def test_sentences_end_at_stops_and_short_lines_but_not_at_abbreviations_or_wrapped_lines():
    text = (
        "A title\r\n\r\nMr. J. Lee met Dr. Ng in the U.S. at 10:30, and then Mrs.\r\n"
        'Orr left. "Why?" So did I. 你好。再见\n'
    )
    first = "Mr J Lee met Dr Ng in the U.S at 10:30 and then Mrs Orr left"
    assert sentences(text) == ["A title", first, "Why", "So did I", "你好", "再见"]
    assert sentences(text.splitlines()) == sentences(text.splitlines(keepends=True)) == sentences(text)


def test_a_sentence_comes_before_the_next_line_is_asked_for():
    def lines():
        yield "This line is long enough to be wrapped prose, but it has an end.\n"
        raise AssertionError("read too far")

    assert next(stretches(lines()))[-1].text == "end"


def test_an_endless_stream_without_stops_is_cut():
    endless = (f"{number} " + "word " * 20 for number in count())
    assert [len(stretch) for stretch in islice(stretches(endless), 3)] == [MAX_STRETCH_TOKENS] * 3


@given(st.lists(st.sampled_from([*"ab Ж1.,-'(\n\x00\u00ad—", "long" * 30, "a b " * 300]), max_size=60))
def test_stretches_are_bounded_and_lose_no_letter(pieces):
    text = "".join(pieces)
    found = list(stretches(text))
    for stretch in found:
        assert 0 < len(stretch) <= MAX_STRETCH_TOKENS
        assert sum(len(token.text) for token in stretch) <= MAX_STRETCH_LETTERS
    kept = "".join(token.text for stretch in found for token in stretch)
    assert list(filter(str.isalnum, kept)) == list(filter(str.isalnum, text))


def test_marks_of_stress():
    expected = [Token("волос", ",-", 3), Token("замок", "", 1), Token("Окна", "", 0), Token("2+2")]
    tokens = tokenize("вол+ос, - за\u0301мок +Окна 2+2")
    assert [token._replace(start=0, end=0) for token in tokens] == expected


@pytest.mark.parametrize(
    ("language", "text", "words"),
    [
        ("en", "1,204", "one thousand two hundred four"),
        ("en", "-0.50%", "minus zero point five zero percent"),
        ("en", "1984", "nineteen eighty four"),
        ("en", "1960s", "nineteen sixties"),
        ("en", "22nd", "twenty second"),
        ("en", "$1.01", "one dollar one cent"),
        ("en", "9:05", "nine oh five"),
        ("en", "9:00", "nine o'clock"),
        ("en", "007", "zero zero seven"),
        ("en", "1.2.3", "one point two point three"),
        ("es", "1.021,5", "mil veintiuno coma cinco"),
        ("ru", "25", "двадцать пять"),
        (None, "25", "25"),
    ],
)
def test_numbers(language, text, words):
    assert written_out(text, language) == words.split()


def test_a_vocabulary_shows_the_language_of_its_numbers():
    swahili = {"moja", "mbili", "tatu", "nne", "tano", "sita", "saba", "nane", "tisa", "kumi"}
    assert number_language(swahili.__contains__) == "sw"
    assert number_language({"uno", "dos", "one"}.__contains__) is None
