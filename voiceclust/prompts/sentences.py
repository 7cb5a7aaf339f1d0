"""The sentences of some texts that a person can read aloud at first sight."""

import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from voiceclust.corpus.aligning.languages import identified_language
from voiceclust.errors import StrPath
from voiceclust.formats.files import read_text
from voiceclust.formats.tables.delimited import NAME_HEADING, PROSE_MARKS, parse_named_rows
from voiceclust.text import cmudict
from voiceclust.text.tokens import (
    MAX_STRETCH_TOKENS,
    SENTENCE_ENDS,
    Token,
    ends_sentence,
    has_sign_or_digit,
    stretches,
    tokenize,
)

ENGLISH = "en-us"
ENGLISH_POOL = Path(__file__).with_name("english.txt")
MAX_TEXT_BYTES = 32 << 20
MOST_SENTENCES = 8000  # These last many hours. A longer text is sampled evenly.
_MOST_WORDS, _MOST_CHARACTERS = 18, 130  # Such a sentence takes one breath.
_NUMBERED_NAME = re.compile(r"(?=\D*\d)[\w./-]{1,100}")
_QUOTES = '"“”„«»‹›「」『』'
_HARD_MARKS = re.compile(rf"[()\[\]{{}}（）…|{_QUOTES}]|\.\.|--|\w\.\w")
_LINE_BREAK = re.compile(r"\n[ \t]*(?=(\w))")
_WORDS_TO_TELL_ENGLISH = 200


class Texts(NamedTuple):
    """What some files offer. Each sentence is there once."""

    listed: list[str]  # These are the rows of files of name|text, all of them and in their order.
    easy: list[str]  # These are the sentences that are easy to read, from files of either kind.


def read_texts(paths: Sequence[StrPath]) -> Texts:
    """Read prose, lists with a sentence on each line, or rows of name|text."""
    listed: list[str] = []
    easy: list[str] = []
    for path in paths:
        text = read_text(path, limit=MAX_TEXT_BYTES)
        if rows := _texts_of_rows(text):
            listed += rows
            text = "\n\n".join(rows)
        easy += easy_sentences(text)
    easy = list({sentence_key(sentence): sentence for sentence in easy}.values())
    return Texts(list(dict.fromkeys(listed)), evenly_sampled(easy, MOST_SENTENCES))


def _texts_of_rows(text: str) -> list[str]:
    """The texts of a table in which most rows have a name, such as prompt_0001. Prose gives none."""
    before_bars = set(re.findall(r"(?m)^([^\s|]+)\|", text))

    def is_name(cell: str) -> bool:
        is_heading = NAME_HEADING.fullmatch(cell)
        return not is_heading and bool(cell in before_bars or _NUMBERED_NAME.fullmatch(cell))

    header, rows, name_column, separator = parse_named_rows(text, is_name)
    texts = []
    for row in rows:
        cells = [cell for place, cell in enumerate(row.cells) if place != name_column and cell.strip()]
        if separator in PROSE_MARKS and len(cells) >= len(header or ()):  # No quotes protect its commas.
            cells = [separator.join(cells)]
        if cells and is_name(row.cell(name_column)):
            # Of LJ Speech's two texts, the longer has its numbers written out.
            texts.append(" ".join(max(cells, key=len).split()))
    return texts if 2 * len(texts) > sum(bool(line.strip(" \t,;|")) for line in text.split("\n")) else []


def evenly_sampled(items: list[str], most: int) -> list[str]:
    return items if len(items) <= most else [items[step * len(items) // most] for step in range(most)]


def sentence_key(sentence: str) -> str:
    """What two writings of one sentence share.

    >>> sentence_key("Yes,  please."), sentence_key("Yes, please?")
    ('yes please', 'yes please?')
    """
    return " ".join(token.text for token in tokenize(sentence)).casefold() + "?" * is_question(sentence)


def is_question(sentence: str) -> bool:
    return sentence.rstrip(_QUOTES + "!'’ ").endswith(("?", "？", "؟", "፧", "\u037e"))


def is_english(sentences: list[str]) -> bool:
    """Both tests are needed. CMUdict has many foreign words, and the identifier must name some language."""
    text = " ".join(evenly_sampled(sentences, 50))
    words = list(dict.fromkeys(token.text.lower() for token in tokenize(text)))[:_WORDS_TO_TELL_ENGLISH]
    return bool(words) and cmudict.are_english(words) and identified_language(text) == ENGLISH


def easy_sentences(text: str) -> list[str]:
    """Whole, short sentences, with nothing in them that two readers would say differently.

    >>> easy_sentences('CHAPTER ONE\\n\\n"Who is there?" she asked. It was 10 past. Dr. Lee came in. He sat down.')
    ['Who is there?', 'He sat down.']
    """
    found = list(_whole_sentences(text))
    # Where a text has capitals and full stops, what lacks one is a heading or a part of a sentence.
    found = _as_most_are(found, lambda sentence, _: not sentence[0].islower())
    found = _as_most_are(found, lambda _, tokens: ends_sentence(tokens[-1].punctuation))
    has_small_letters = text != text.upper()
    return [sentence for sentence, tokens in found if _is_easy(sentence, tokens, has_small_letters)]


def _whole_sentences(text: str) -> Iterator[tuple[str, list[Token]]]:
    lines = [line.rstrip(_QUOTES + " \t") for line in text.split("\n") if line.strip()]
    has_few_stops = 4 * sum(map(text.count, SENTENCE_ENDS)) <= len(lines)
    if not has_few_stops:
        # The front end would end a sentence at each line of a narrow column.
        text = _LINE_BREAK.sub(lambda gap: " " if gap[1].islower() else gap[0], text)
    if has_few_stops or 2 * sum(ends_sentence(line[-1:]) for line in lines) > len(lines):
        text = text.replace("\n", "\n\n")  # This is a list, in which each line ends a sentence.
    was_cut = False
    for tokens in stretches(text):
        first, last = tokens[0], tokens[-1]
        sentence = " ".join((first.before + text[first.start : last.end] + last.after).split())
        if not was_cut and (sentence := sentence.strip(_QUOTES + "—–- ")):
            yield sentence, tokens
        is_long = len(tokens) > MAX_STRETCH_TOKENS // 2
        was_cut = is_long and not ends_sentence(last.punctuation)


def _as_most_are(
    found: list[tuple[str, list[Token]]], test: Callable[[str, list[Token]], bool]
) -> list[tuple[str, list[Token]]]:
    passing = [one for one in found if test(*one)]
    return passing if 2 * len(passing) > len(found) else found


def _is_easy(sentence: str, tokens: list[Token], has_small_letters: bool) -> bool:
    def is_plain(token: Token) -> bool:
        is_acronym = has_small_letters and len(token.text) > 1 and token.text.isupper()
        return not (has_sign_or_digit(token.text) or token.is_abbreviation or is_acronym)

    is_short = len(tokens) <= _MOST_WORDS and len(sentence) <= _MOST_CHARACTERS
    return is_short and not _HARD_MARKS.search(sentence) and all(map(is_plain, tokens))
