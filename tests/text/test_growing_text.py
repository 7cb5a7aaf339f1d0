from hypothesis import given, settings
from hypothesis import strategies as st

from voiceclust.text.english import is_abbreviation
from voiceclust.text.growing_text import whole_sentences
from voiceclust.text.tokens import stretches

PARTS = [
    "Good morning. ", "Dr. ", "Lee ", "approx. ", "25 000 ", "3. ", "Mai ", "and so on, ", '"Why?" ', "No. ", "7 ",
    "\n", "\n\n", "a line that is long enough to have been wrapped ", "**Stop. Now.** ", "J. ", "It is 3.5. ", "好。",
]  # fmt: skip


def sentences(text):
    return [[token.text for token in tokens] for tokens in stretches(text, is_abbreviation)]


@settings(max_examples=300)
@given(st.lists(st.sampled_from(PARTS), max_size=8).map("".join), st.integers(1, 12))
def test_a_text_in_chunks_gives_the_sentences_of_the_whole(text, size):
    found, waiting = [], ""
    for start in range(0, len(text), size):
        ready, waiting = whole_sentences(waiting + text[start : start + size], is_abbreviation)
        found += sentences(ready)
    assert found + sentences(waiting) == sentences(text)


def test_a_sentence_is_ready_as_soon_as_its_end_is_sure():
    assert whole_sentences("Good morning. ")[0] == "Good morning. "
    assert whole_sentences("Yes. ")[0] == ""
    assert whole_sentences('Yes. "It is ')[0] == "Yes. "
