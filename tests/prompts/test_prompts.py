import math
import random
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

import voiceclust
from tests.support import DEMO, peer
from tests.support import voiceclust as run
from voiceclust import VoiceclustError, VoiceclustWarning, choose_prompts
from voiceclust.prompts.coverage import Coverage, Prompt, features_of
from voiceclust.prompts.sentences import ENGLISH_POOL, easy_sentences, is_english, read_texts

SWAHILI = """SURA YA KWANZA

Mama anapika chakula jikoni. Baba anasoma gazeti
sebuleni. "Unataka chai?" aliuliza. Watoto 3 wanacheza
nje (bustanini). Mvua inanyesha sana leo. Asante sana!
"""
EASY = [
    "Mama anapika chakula jikoni.",
    "Baba anasoma gazeti sebuleni.",
    "Unataka chai?",
    "Mvua inanyesha sana leo.",
    "Asante sana!",
]


@pytest.mark.parametrize(
    "content",
    [SWAHILI.encode(), SWAHILI.replace("\n", "\r\n").encode("utf-8-sig"), (SWAHILI * 2).encode("utf-16")],
    ids=["plain", "windows", "twice"],
)
def test_only_easy_whole_sentences_are_taken_from_prose(content, tmp_path):
    (path := tmp_path / "text.txt").write_bytes(content)
    assert read_texts([path]).easy == EASY


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("kia ora\nka kite\n", ["kia ora", "ka kite"]),
        (f"{'kia ora ' * 6}koe\nka kite\n", [f"{'kia ora ' * 6}koe", "ka kite"]),
        ("今天天气很好。你吃饭了吗？", ["今天天气很好。", "你吃饭了吗？"]),
        ("كيف حالك؟ أنا بخير.", ["كيف حالك؟", "أنا بخير."]),
        ("— ¿Quién es? Soy yo.", ["¿Quién es?", "Soy yo."]),
        ("Word " * 45 + "end. Next one.", ["Next one."]),
    ],
)
def test_lists_and_other_scripts(text, expected):
    assert easy_sentences(text) == expected


@pytest.mark.parametrize(
    "form",
    [
        "a|{}\nb|{}\n",
        "name|text|remark\np1|{}|ok\n\np2|{}|\n",
        '"p1","{}"\n"p2","{}"\n',
        "p1,{}\np2,{}\n",
        "text\tfile\n{}\tp1.wav\n{}\tp2.wav\n",
        "1. {}\n2. {}\n",
    ],
)
def test_named_rows_are_read_however_they_were_saved(form, tmp_path):
    texts = ["Yes, if you like.", "It is 10 past."]
    (path := tmp_path / "rows.csv").write_text(form.format(*texts))
    assert read_texts([path]) == (texts, texts[:1])


def test_english_is_told_from_other_languages():
    assert is_english(["Please close the window before you leave.", "Thank you very much."])
    assert not is_english(["El perro corre por la casa grande.", "Buenos dias, amigo."])
    assert not is_english(EASY)


def test_every_sentence_of_the_pool_is_easy_and_there_once():
    assert read_texts([ENGLISH_POOL]).easy == ENGLISH_POOL.read_text().splitlines()


@given(st.lists(st.text("abcde?", min_size=1, max_size=20), min_size=1, max_size=12))
def test_the_order_is_that_of_trying_every_sentence_each_time(texts):
    pool = [Prompt(text, features_of(text, text), 1 + len(text)) for text in texts]
    coverage, left = Coverage(pool), list(pool)

    def worth(counts):
        capped = {one: min(count, 5) if one[0] == "phone" else count for one, count in counts.items()}
        return sum(coverage.weights[one] * math.log(1 + count) for one, count in capped.items())

    def gain(prompt):
        return (worth(coverage.recorded + prompt.features) - worth(coverage.recorded)) / prompt.seconds

    for prompt in coverage.best_first():
        assert gain(prompt) == pytest.approx(max(map(gain, left)))
        coverage.recorded.update(prompt.features)
        left.remove(prompt)
    assert not left


def test_a_choice_lacks_less_than_chance_does_and_may_be_stopped_early():
    peer("espeak-ng")
    front_end, chosen = voiceclust.make_front_end("en-us"), choose_prompts(minutes=3)
    texts = [text for _, text in chosen.rows]

    def rare_phones(sentences):
        labels = (label for word in front_end.read("\n".join(sentences)) for label in word.pronunciations[0])
        counts = Counter(label.lstrip("ˈˌ") for label in labels)
        return sum(counts[phone] < 5 for phone in chosen.coverage.phones())

    pool = ENGLISH_POOL.read_text().splitlines()
    assert rare_phones(texts) == 0 < rare_phones(random.Random(0).sample(pool, len(texts)))
    assert sum(text.endswith("?") for text in texts) >= 8 and sum(text.count(" ") < 3 for text in texts) >= 8
    assert chosen.minutes == pytest.approx(3, abs=0.1)
    shorter = choose_prompts(minutes=1).rows
    assert shorter == chosen.rows[: len(shorter)]


def test_the_rows_are_a_corpus_and_have_adds_what_it_lacks(tmp_path):
    (text := tmp_path / "text.txt").write_text(SWAHILI + "Mama anapika chakula sana.\n")
    corpus = tmp_path / "corpus"
    run("prompts", text, "--minutes", 0.08, "-o", corpus / "metadata.csv")
    rows = [line.split("|") for line in (corpus / "metadata.csv").read_text().splitlines()]
    for name, _ in rows:
        (corpus / f"{name}.flac").write_bytes((DEMO / "demo_001.flac").read_bytes())
    assert [[one.name, one.text] for one in voiceclust.read_corpus(corpus).segments] == rows
    with pytest.warns(VoiceclustWarning, match="give more text"):
        more = choose_prompts(text, minutes=5, have=corpus).rows
    assert len({name for name, _ in [*rows, *more]}) == len({said for _, said in [*rows, *more]}) == 6
    assert set(more[0][1].lower()) - set("".join(said for _, said in rows).lower()) - set("?!")


def test_what_the_front_end_cannot_say_is_left_out(tmp_path):
    (text := tmp_path / "text.txt").write_text("Tab at bat.\nЖук at bat.\n")
    (lexicon := tmp_path / "words.dict").write_text("tab T AE1 B\nat AE1 T\nbat B AE1 T\n")
    with pytest.warns(VoiceclustWarning, match="give more text"):
        assert choose_prompts(text, minutes=1, lexicon=lexicon).rows == [("prompt_0001", "Tab at bat.")]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"minutes": 0}, "above 0"),
        ({"minutes": float("nan")}, "above 0"),
        ({"minutes": 1, "language": "es"}, "are English"),
        ({"minutes": 1, "texts": "absent.txt"}, "cannot be read"),
        ({"minutes": 1, "texts": DEMO / "demo_001.flac"}, "is not text"),
    ],
)
def test_bad_input_is_named(options, cause):
    with pytest.raises(VoiceclustError, match=cause):
        choose_prompts(**options)
