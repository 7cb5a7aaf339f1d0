"""Text cut into tokens with their punctuation, and into sentences, by rules that hold in most languages."""

import io
import re
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import chain, pairwise
from typing import NamedTuple

MAX_TOKEN_LETTERS = 60  # a longer run without a space is read in pieces
MAX_STRETCH_TOKENS, MAX_STRETCH_LETTERS = 40, 300
SHORT_LINE = 45  # wrapped prose has longer lines, so a shorter one is a heading or an item
SENTENCE_ENDS = frozenset(".!?…。！？؟۔।॥።։")
CYRILLIC_VOWELS = "аеёиоуыэюяіїєАЕЁИОУЫЭЮЯІЇЄ"

_SPOKEN_SIGNS = frozenset("%‰&@#§/\\")  # punctuation to Unicode, but words to a reader
_SILENT_SYMBOLS = frozenset("`´^|~")
_JOINERS = "\u200c\u200d"  # part of the spelling in Persian and the scripts of India
# Where one token ends and the next begins with no space between them. 1,000 and 10:30 stay whole.
_TIGHT_BREAK = re.compile(r"(--+|\.\.+|[—―…;!?()\[\]{}<>\"“”«»_*。，、！？；：]+|(?<!\d)[,:–]|[,:–](?!\d))")
_STRESS_MARK = re.compile(f"\\+([{CYRILLIC_VOWELS}])|([{CYRILLIC_VOWELS}])\u0301")
_TITLE = re.compile(r"[B-DF-HJ-NP-TV-Z][b-df-hj-np-tv-xz]{1,3}|Prof|Sra|Mme|vs")  # Mr, Mrs, Dr, St
_DOTTED = re.compile(r"(?:[^\W\d_]\.)+[^\W\d_]")  # U.S, e.g


class Token(NamedTuple):
    """What stands between spaces, without the punctuation around it."""

    text: str
    punctuation: str = ""  # all that stands between it and the next token
    stressed: int | None = None  # the place in `text` of a vowel that the writer marked
    is_abbreviation: bool = False  # its full stop is not counted as punctuation
    start: int = 0  # its place in the text as the caller gave it
    end: int = 0


def tokenize(text: str, offset: int = 0) -> list[Token]:
    """The tokens of a text. A Cyrillic vowel is marked as stressed by `+` before it or an acute accent on it.

    >>> [(token.text, token.punctuation) for token in tokenize('Dr. Lee paid $3.50 - "twice"!')]
    [('Dr', ''), ('Lee', ''), ('paid', ''), ('$3.50', '-"'), ('twice', '"!')]
    """
    texts: list[str] = []
    following: list[list[str]] = []
    spans: list[tuple[int, int]] = []
    for written, chunk in (
        (run, one) for run in re.finditer(r"\S+", text) for one in _visible(run[0]).split()
    ):
        cursor = max(written.start(), spans[-1][1] if spans and spans[-1][1] < written.end() else 0)
        for place, piece in enumerate(_TIGHT_BREAK.split(chunk)):
            is_break = place % 2 == 1 and chunk not in ("<", ">")
            before, core, after = (piece, "", "") if is_break else _peeled(piece)
            if following:
                following[-1].append(before)
            for start in range(0, len(core), MAX_TOKEN_LETTERS):
                texts.append(core[start : start + MAX_TOKEN_LETTERS])
                following.append([])
                if (found := text.find(texts[-1], cursor, written.end())) >= 0:
                    cursor = found + len(texts[-1])
                spans.append((found, cursor) if found >= 0 else (cursor, written.end()))
            if core:
                following[-1].append(after)
    tokens = []
    for (own, next_text), marks in zip(pairwise([*texts, ""]), following, strict=True):
        punctuation = "".join(marks)
        if punctuation == "." and _is_abbreviation(own, next_text):
            tokens.append(_with_stress(own, "")._replace(is_abbreviation=True))
        else:
            tokens.append(_with_stress(own, punctuation))
    placed = zip(tokens, spans, strict=True)
    return [token._replace(start=offset + start, end=offset + end) for token, (start, end) in placed]


def stretches(text: str | Iterable[str]) -> Iterator[list[Token]]:
    """Sentences, each as soon as its last line has come. One that is too long is cut, at a comma if it has one.

    `text` is a string or its lines. An empty or short line ends a sentence too.
    """
    waiting: list[Token] = []
    pieces = [text] if isinstance(text, str) else text
    offset = 0
    for line in chain.from_iterable(io.StringIO(piece, newline="") if piece else [""] for piece in pieces):
        offset += len(line)
        for token in _tokens_of_line(line, offset - len(line)):
            waiting.append(token)
            if SENTENCE_ENDS.intersection(token.punctuation):
                yield from bounded(waiting)
                waiting = []
            elif _is_too_long(waiting):
                *finished, waiting = bounded(waiting)
                yield from finished
        if waiting and len(line.strip()) < SHORT_LINE and not line.rstrip().endswith(","):
            yield waiting
            waiting = []
    if waiting:
        yield waiting


def bounded(tokens: Iterable[Token]) -> Iterator[list[Token]]:
    """Runs of the tokens that are within the limits of a stretch, ending at punctuation where there is some."""
    run: list[Token] = []
    for token in tokens:
        while run and _is_too_long([*run, token]):
            ends = [place + 1 for place, earlier in enumerate(run) if earlier.punctuation]
            end = ends[-1] if ends else len(run)
            yield run[:end]
            run = run[end:]
        run.append(token)
    if run:
        yield run


def _is_too_long(tokens: list[Token]) -> bool:
    return len(tokens) > MAX_STRETCH_TOKENS or sum(len(token.text) for token in tokens) > MAX_STRETCH_LETTERS


def _tokens_of_line(line: str, offset: int) -> Iterator[Token]:
    """A very long line is taken a part at a time, so that its first sentence need not wait for the rest."""
    # A part ends between two words in lower case, where nothing depends on what follows.
    for part in re.finditer(r".{1000,}?[^\W\dA-Z_] (?=[^\W\dA-Z_])|.+", line, re.DOTALL):
        yield from tokenize(part[0], offset + part.start())


def _visible(text: str) -> str:
    """Without control characters, soft hyphens, byte-order marks and the like."""
    if not text.isprintable():
        text = "".join(map(_visible_character, text))
    return unicodedata.normalize("NFC", text).replace("\ufe0f", "")  # which only asks for an emoji's colours


def _visible_character(character: str) -> str:
    category = unicodedata.category(character)
    if category == "Cc" or character == "\u200b":
        return " "
    if category == "Cs":  # an undecodable byte of a command line
        return "\ufffd"
    return "" if category == "Cf" and character not in _JOINERS else character


def _is_punctuation(character: str) -> bool:
    if character in _SILENT_SYMBOLS or character in _JOINERS:
        return True
    return unicodedata.category(character)[0] == "P" and character not in _SPOKEN_SIGNS


def _peeled(piece: str) -> tuple[str, str, str]:
    """The punctuation before, the token, and the punctuation after."""
    start, end = 0, len(piece)
    while start < end and _is_punctuation(piece[start]):
        start += 1
    while end > start and _is_punctuation(piece[end - 1]):
        end -= 1
    if start and piece[start - 1] in "-." and piece[start : start + 1].isdecimal():  # -5 and .5
        start -= 1
    return piece[:start], piece[start:end], piece[end:]


def _is_abbreviation(text: str, next_text: str) -> bool:
    """Whether a full stop between these two tokens leaves the sentence open."""
    if not next_text:  # a wrapped line may end between a title and its name
        return text in ("Mr", "Mrs", "Ms", "Dr")
    is_initial = len(text) == 1 and text.isupper() and text not in "IЯ"
    is_short_form = len(text) <= 4 and next_text[0].islower() and not text.isdecimal()
    return is_initial or is_short_form or bool(_TITLE.fullmatch(text) or _DOTTED.fullmatch(text))


def _with_stress(text: str, punctuation: str) -> Token:
    if mark := _STRESS_MARK.search(text):
        return Token(_STRESS_MARK.sub(r"\1\2", text), punctuation, mark.start())
    return Token(text, punctuation)
