"""Cutting text into tokens and sentences, by rules that hold in most languages.

Nothing is rewritten here. A token keeps its place in the text and the punctuation around it, so that a clause can
be put together again as it was written.
"""

import io
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain, pairwise
from typing import NamedTuple

from voiceclust.speech.sentence_kinds import FULL_STOPS, QUESTION_MARKS

MAX_TOKEN_LETTERS = 60  # A longer run without a space is read in pieces.
MAX_UNSPACED_LETTERS = 200  # In a script without spaces, a token is a whole phrase.
MAX_STRETCH_TOKENS, MAX_STRETCH_LETTERS = 40, 300
SHORT_LINE = 45  # Wrapped prose has longer lines, so a shorter one is a heading or an item.
SENTENCE_ENDS = FULL_STOPS | QUESTION_MARKS
CLAUSE_ENDS = SENTENCE_ENDS | frozenset(",;:，、；：،؛፣፤၊՝")
CYRILLIC_VOWELS = "аеёиоуыэюяіїєАЕЁИОУЫЭЮЯІЇЄ"
# These ranges have Thai, Lao, Tibetan and Burmese; Khmer; kana; and the Chinese characters.
_UNSPACED_SCRIPTS = (
    (0xE00, 0x109F),
    (0x1780, 0x17FF),
    (0x3040, 0x30FF),
    (0x3400, 0x9FFF),
    (0x20000, 0x3FFFF),
)

Pronunciation = tuple[str, ...]  # The labels are those of the front end's phone set, with stress and tone.

_SPOKEN_PUNCTUATION = frozenset(
    "%‰‱٪％&＆@＠#＃§¶†‡/\\*_′″"
)  # Unicode calls these punctuation, but people say them.
_QUOTING_SYMBOLS = frozenset("`´΄")
_JOINERS = "\u200c\u200d"  # These are part of the spelling in Persian and the scripts of India.
_CHUNK = re.compile(r"(?:(?<![\d.,:/])\d{1,3}(?:[ \u00a0\u2009\u202f]\d{3})++(?!\d)|\S)+")  # 25 000 is one.
_ADDRESS = re.compile(r"(?:[a-z]{3,8}://|www\.)[^\s<>\"()\[\]]+")
# These marks part two tokens even without a space. 1,000 and 10:30 stay whole, and so do != and :=.
_TIGHT_BREAK = re.compile(
    r"--+(?!>)|\.\.+|[—―…;?()\[\]{}\"“”«»•。，、！？；：।॥።፣፡။၊،؛؟]|!(?!=)|(?<!\d)[,:–](?!=)|[,:–](?![\d=])"
)
# Each group of this pattern is a sign that only lays the text out, and is silent.
_LAYOUT = re.compile(
    r"""^((?:[ \t>]|[*\#]++[ \t])++)(?=\**[^\W\d]|["'“\[(]|$(?<=[ \t]))  # A quote or an item begins.
    | (={4,}|~{4,}|\*{4,}|_{4,}|\#{4,}|\+{4,})                       # A rule is drawn.
    | (?<![\w*])(\*{1,3})(?=\w)[^*\n]{0,200}[^*\s](\*{1,3})(?![\w*]) # Words are emphasised.
    | (?<!\w)(_{1,3})(?=[^\W_])[^_\n]{0,200}[^_\s](_{1,3})(?!\w)
    | (?<![\w<])(<)[^\W\d][^<>\s]{0,200}(>)                          # An address stands in brackets.
    """,
    re.VERBOSE | re.MULTILINE,
)
_BAR_FOR_DANDA = re.compile(r"(?<=[\u0900-\u0dff])( ?)\|")  # Many keyboards of India lack the full stop.
_NUMBER_PREFIX = re.compile(r"(?<![\w.\-–%)\]])(?:[-–]\.?|\.)$")  # This is the start of -5, .5 and -$5.
_STRESS_MARK = re.compile(f"\\+([{CYRILLIC_VOWELS}])|([{CYRILLIC_VOWELS}])\u0301")
_TITLE = re.compile(r"[B-DF-HJ-NP-TV-Z][b-df-hj-np-tv-xz]{1,3}|Prof|Sra|Mme|vs")  # Mr, Mrs, Dr and St match.
_DOTTED = re.compile(r"(?:[^\W\d_]\.)+[^\W\d_]")  # U.S and e.g match.


class Token(NamedTuple):
    """A written word, number or sign, without the punctuation around it."""

    text: str
    start: int = 0  # The token stands at `[start:end]` of the text as the caller gave it.
    end: int = 0
    before: str = ""  # This is the punctuation that opens it, such as a bracket.
    after: str = " "  # This is the punctuation and the space that follow it, as they were written.
    punctuation: str = ""  # These are all the marks up to the next token, but for an abbreviation's stop.
    stressed: int | None = None  # The writer marked the vowel at this place in `text`.
    is_abbreviation: bool = False
    # The steps between tokenising and reading fill in the rest.
    written: str = ""  # If the token is a word of a rewriting, this is the text that was rewritten.
    is_letter: bool = False  # It is to be said by its name.
    pronunciations: tuple[Pronunciation, ...] = ()  # A lexicon has settled how it is said.

    def said_as(self, words: str) -> list["Token"]:
        """Give a token for each of the words, all at this one's place. A capital alone is a letter's name.

        >>> [(token.text, token.punctuation) for token in tokenize("km!")[0].said_as("square kilometers")]
        [('square', ''), ('kilometers', '!')]
        """
        if words == self.text:
            return [self]
        written = self.written or self.text
        return self.replaced_by(
            [
                Token(
                    word, self.start, self.end, written=written, is_letter=len(word) == 1 and word.isupper()
                )
                for word in words.split()
            ]
        )

    def replaced_by(self, parts: list["Token"]) -> list["Token"]:
        """Give the parts this token's punctuation, at their two ends."""
        if not parts:
            return [self]
        parts = [parts[0]._replace(before=self.before), *parts[1:]]
        after = self.after.removeprefix(".") if self.is_abbreviation else self.after
        return [*parts[:-1], parts[-1]._replace(after=after or " ", punctuation=self.punctuation)]


class Place(NamedTuple):
    """A token with its neighbours. At either end of the sentence, the neighbour has no text."""

    previous: Token
    token: Token
    following: Token

    @property
    def text(self) -> str:
        return self.token.text

    @property
    def word_before(self) -> str:
        """This is empty if punctuation stands between the two."""
        return "" if self.previous.punctuation else self.previous.text

    @property
    def word_after(self) -> str:
        return "" if self.token.punctuation else self.following.text


def places(tokens: list[Token]) -> Iterator[Place]:
    return map(Place, [Token(""), *tokens], tokens, [*tokens[1:], Token("")])


@lru_cache(maxsize=4096)
def is_sign(character: str) -> bool:
    """Whether a character means something but is neither a letter nor a digit, as `%`, `≠`, `½` and emoji are."""
    category = unicodedata.category(character)
    if category[0] == "S":
        return character not in _QUOTING_SYMBOLS
    return category in ("No", "Nl", "Co", "Cn") or character in _SPOKEN_PUNCTUATION


def has_sign_or_digit(text: str) -> bool:
    return not text.isalpha() and any(character.isdecimal() or is_sign(character) for character in text)


def is_unspaced(text: str) -> bool:
    """Whether a text has any letter of a script that puts no spaces between words."""
    return max(text) >= "\u0e00" and any(
        first <= ord(letter) <= last for letter in text for first, last in _UNSPACED_SCRIPTS
    )


def is_punctuation(character: str) -> bool:
    if character in _QUOTING_SYMBOLS:
        return True
    return unicodedata.category(character)[0] == "P" and character not in _SPOKEN_PUNCTUATION


def tokenize(text: str, offset: int = 0, is_listed: Callable[[str], object] | None = None) -> list[Token]:
    """Cut a text into tokens. A Cyrillic vowel is marked as stressed by `+` before it or an acute accent on it.

    Args:
        text: the text as it was written.
        offset: the place of its first character in a longer text.
        is_listed: tells whether a word with its full stop, such as "approx.", is a known abbreviation.

    >>> [(token.text, token.punctuation) for token in tokenize('Dr. Lee paid -$3.50 - "twice"!')]
    [('Dr', ''), ('Lee', ''), ('paid', ''), ('-$3.50', '-"'), ('twice', '"!')]
    """
    text, origins = _visible(text)
    text = without_layout(text)
    spans = [span for chunk in _CHUNK.finditer(text) for span in _spans(text, *chunk.span())]
    tokens: list[Token] = []
    before = "".join(text[: spans[0][0]].split()) if spans else ""
    for (start, end), (next_start, next_end) in pairwise([*spans, (len(text), len(text))]):
        own, gap = text[start:end], text[end:next_start]
        after, opening = _parted(gap, is_last=next_start == next_end)
        token = Token(
            own, offset + origins[start], offset + origins[end - 1] + 1, before, after, "".join(gap.split())
        )
        if token.punctuation == "." and _is_abbreviation(
            own, text[next_start:next_end], not tokens, is_listed
        ):
            token = token._replace(punctuation="", is_abbreviation=True)
        if not own.isascii() and (mark := _STRESS_MARK.search(own)):
            token = token._replace(text=_STRESS_MARK.sub(r"\1\2", own), stressed=mark.start())
        tokens.append(token)
        before = opening
    return tokens


def stretches(
    text: str | Iterable[str], is_listed: Callable[[str], object] | None = None
) -> Iterator[list[Token]]:
    """Yield each sentence as soon as its last line has come. One that is too long is cut, at a comma if it has one.

    `text` is a string or its lines. An empty or short line ends a sentence too. A stretch goes on past a full stop
    that may mark an ordinal number, as in the German "3. Mai", since only a reader of the language can tell.
    """
    waiting: list[Token] = []
    offset = 0
    pieces = [text] if isinstance(text, str) else text
    for line in chain.from_iterable(io.StringIO(piece, newline="") if piece else [""] for piece in pieces):
        for token, following in pairwise(chain(_tokens_of_line(line, offset, is_listed), [None])):
            assert token is not None
            waiting.append(token)
            if ends_sentence(token.punctuation) and not (following and may_be_ordinal(token)):
                yield from _bounded(waiting)
                waiting = []
            elif _is_too_long(waiting):
                *finished, waiting = _bounded(waiting)
                yield from finished
        offset += len(line)
        if waiting and len(line.strip()) < SHORT_LINE and not line.rstrip().endswith(","):
            yield waiting
            waiting = []
    if waiting:
        yield waiting


def ends_sentence(punctuation: str) -> bool:
    return not SENTENCE_ENDS.isdisjoint(punctuation)


def closing_marks(following: str) -> str:
    """Of the text that follows a word, give the punctuation and the space that belong with that word.

    >>> closing_marks('!" (Yes'), closing_marks(" ? » Oui"), closing_marks(",2")
    ('!" ', ' ? » ', ',')
    """
    length = 0
    while length < len(following) and (following[length].isspace() or is_punctuation(following[length])):
        length += 1
        if following[length - 1] == "\n":
            break
    marks = following[:length]
    return marks[: marks.rfind(" ") + 1] if " " in marks and not marks.endswith("\n") else marks


def may_be_ordinal(token: Token) -> bool:
    return token.punctuation == "." and re.fullmatch(r"\d{1,3}|[IVX]{2,5}", token.text) is not None


def _bounded(tokens: list[Token]) -> Iterator[list[Token]]:
    """Cut tokens into runs within the limits of a stretch, at the end of a clause where there is one."""
    if not _is_too_long(tokens):
        yield tokens
        return
    run: list[Token] = []
    for token in tokens:
        while run and _is_too_long([*run, token]):
            marked = [place + 1 for place, earlier in enumerate(run) if earlier.punctuation]
            clause_ends = [end for end in marked if CLAUSE_ENDS.intersection(run[end - 1].punctuation)]
            end = (clause_ends or marked or [len(run)])[-1]
            yield run[:end]
            run = run[end:]
        run.append(token)
    yield run


def _is_too_long(tokens: list[Token]) -> bool:
    return len(tokens) > MAX_STRETCH_TOKENS or sum(len(token.text) for token in tokens) > MAX_STRETCH_LETTERS


def _tokens_of_line(line: str, offset: int, is_listed: Callable[[str], object] | None) -> Iterator[Token]:
    """A very long line is taken a part at a time, so that its first sentence need not wait for the rest."""
    # A part ends between two words in lower case, where nothing depends on what follows.
    for part in re.finditer(r".{1000,}?[^\W\dA-Z_] (?=[^\W\dA-Z_])|.+", line, re.DOTALL):
        yield from tokenize(part[0], offset + part.start(), is_listed)


def _visible(text: str) -> tuple[str, Sequence[int]]:
    """Take out soft hyphens, byte-order marks and the like, and say where each remaining character stood."""
    if text.rstrip("\r\n").isprintable():
        return text, range(len(text))
    kept = [(place, seen) for place, character in enumerate(text) if (seen := _visible_character(character))]
    return "".join(seen for _, seen in kept), [place for place, _ in kept]


def _visible_character(character: str) -> str:
    category = unicodedata.category(character)
    if (category == "Cc" and character != "\n") or character == "\u200b":
        return " "
    if category == "Cs":  # Python gives this for a byte of a command line that it cannot decode.
        return "\ufffd"
    is_part_of_flag = "\U000e0020" <= character <= "\U000e007f"
    return "" if category == "Cf" and character not in _JOINERS and not is_part_of_flag else character


def without_layout(text: str) -> str:
    """Turn the signs that only lay a text out into spaces. Every character keeps its place."""

    def blanked(match: re.Match[str]) -> str:
        characters = list(match[0])
        for group, marks in enumerate(match.groups(), 1):
            if marks:
                start = match.start(group) - match.start()
                characters[start : start + len(marks)] = " " * len(marks)
        return "".join(characters)

    return _LAYOUT.sub(blanked, _BAR_FOR_DANDA.sub(r"\1।", text))


def _spans(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """Find the tokens in `text[start:end]`, which lies between two spaces."""
    if end - start <= MAX_TOKEN_LETTERS and text[start:end].isalpha():
        yield start, end
        return
    address = _ADDRESS.search(text, start, end)
    edges = [start]
    for mark in _TIGHT_BREAK.finditer(text, start, end):
        if not (address and address.start() < mark.start() < address.end()):
            edges += mark.span()
    edges.append(end)
    for first, last in zip(edges[::2], edges[1::2], strict=True):
        yield from _pieces(text, *_without_punctuation(text, first, last))


def _without_punctuation(text: str, start: int, end: int) -> tuple[int, int]:
    def is_silent(character: str) -> bool:
        return is_punctuation(character) or character in _JOINERS or character in "\ufe0e\ufe0f"

    while start < end and is_silent(text[start]) and not text.startswith(("!=", ":=", "->", "-="), start):
        start += 1
    while end > start and is_silent(text[end - 1]) and not text.endswith("<-", start, end):
        end -= 1
    is_amount = start < end and (text[start].isdecimal() or unicodedata.category(text[start]) == "Sc")
    if is_amount and (prefix := _NUMBER_PREFIX.search(text, max(start - 2, 0), start)):
        start = prefix.start()
    return start, end


def _pieces(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """Cut a run that is too long to be a word, but not between a letter and its accent."""
    while start < end:
        limit = MAX_UNSPACED_LETTERS if is_unspaced(text[start]) else MAX_TOKEN_LETTERS
        cut = min(start + limit, end)
        while start + limit // 2 < cut < end and unicodedata.category(text[cut])[0] == "M":
            cut -= 1
        yield start, cut
        start = cut


def _parted(gap: str, is_last: bool) -> tuple[str, str]:
    """Divide what lies between two tokens into what follows the first and what opens the second."""
    if gap == " ":
        return " ", ""
    closing, space, opening = re.sub(r"\s+", " ", gap + " " if is_last else gap).rpartition(" ")
    return (closing + space, opening) if space else (opening, "")


def _is_abbreviation(
    text: str, next_text: str, is_first: bool, is_listed: Callable[[str], object] | None
) -> bool:
    """Whether a full stop between these two tokens leaves the sentence open."""
    if not next_text:  # A wrapped line may end between a title and its name.
        return text in ("Mr", "Mrs", "Ms", "Dr")
    goes_on = next_text[0].title() != next_text[0]  # The next word lacks the capital of a new sentence.
    if text.isdecimal():  # It is an ordinal, unless it numbers an item.
        return goes_on and len(text) <= 4 and not is_first
    if (goes_on or next_text[0].isdecimal() or text[0].isupper()) and is_listed and is_listed(text + "."):
        return True
    is_initial = len(text) == 1 and (
        (text.isupper() and text not in "IЯ") or (text.islower() and len(next_text) == 1)
    )
    is_short_form = len(text) <= 4 and (
        goes_on or (next_text[0].isdecimal() and (text.istitle() or len(text) <= 2))
    )
    return is_initial or is_short_form or bool(_TITLE.fullmatch(text) or _DOTTED.fullmatch(text))
