from itertools import count, islice

import pytest
from hypothesis import given
from hypothesis import strategies as st

from voiceclust.text.tokens import MAX_STRETCH_LETTERS, MAX_STRETCH_TOKENS, stretches, tokenize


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
    tokens = tokenize("вол+ос, - за\u0301мок +Окна 2+2")
    expected = [("волос", ",-", 3), ("замок", "", 1), ("Окна", "", 0), ("2+2", "", None)]
    assert [(token.text, token.punctuation, token.stressed) for token in tokens] == expected


@given(st.text(st.sampled_from([*"ab Ж1.,-'(\n\x00\u00ad\u0301—*<$\ufeff", "\r"]), max_size=40))
def test_a_token_knows_its_place_in_the_text_as_it_was_given(text):
    for tokens in stretches(text.splitlines(keepends=True)):
        for token in tokens:
            assert text[token.start : token.end].replace("\u00ad", "").replace("\ufeff", "") == token.text


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("(-3) -$5 .5 well -5", "-3 -$5 .5 well -5"),
        ("a != b, a<b, 2*3, x -> y", "a != b a<b 2*3 x -> y"),
        ("> **Bold** _and_ <me@host.org>\n* item\n=======", "Bold and me@host.org item"),
        ("see http://a.org/?q=1,2.", "see http://a.org/?q=1,2"),
        ("वह है| और", "वह है और"),
    ],
)
def test_signs_stay_unless_they_only_lay_the_text_out(text, tokens):
    assert [token.text for token in tokenize(text)] == tokens.split()
