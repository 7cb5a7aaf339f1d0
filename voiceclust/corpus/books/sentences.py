"""From the phrases that match a text to sentences. Whatever is in doubt at the edge of a gap is left out."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from voiceclust.corpus.books.book_text import NO_BREAK, SENTENCE_BREAK, BookText
from voiceclust.corpus.books.phrases import STEP, Piece

_LONGEST_SENTENCE = 20 / STEP  # A longer one is cut at a pause, and at punctuation if it has any.
_LONGEST_PAUSE = 3 / STEP  # A sentence is also cut at a longer silence.
_LONGEST_NOISE = 0.5 / STEP  # Between two phrases that go on from each other, so much may be a breath.


class Reading(NamedTuple):
    """One or more phrases, which say the text from the place `first` to `last`. Times are in steps."""

    start: int
    end: int
    first: int
    last: int
    unread: tuple[int, ...]  # the optional words that were passed over
    opens_word: bool = True  # It is false if the sound starts in the middle of a word.
    closes_word: bool = True


class Recording(NamedTuple):
    pieces: list[Piece]
    text: BookText  # Several recordings may share one.

    @property
    def steps(self) -> int:
        return self.pieces[-1].last - self.pieces[0].first


class Found(NamedTuple):
    sentences: list[Reading]
    sounds: list[tuple[int, int]]  # the first and last steps of every phrase


def sentences_of(readings: Sequence[Reading], sounds: np.ndarray, text: BookText) -> list[Reading]:
    """`sounds` has the start and end of every phrase of the recording, whether it matched or not."""
    sentences: list[Reading] = []
    for run in _runs(readings, sounds, text):
        for part in _readable_parts(_without_doubtful_ends(run, text), text):
            sentences += map(_joined, _cut(part, text))
    return _without_repeats([one for one in sentences if _says_words(one)], len(text))


def _says_words(reading: Reading) -> bool:
    return reading.last - reading.first > len(reading.unread)


def _runs(readings: Sequence[Reading], sounds: np.ndarray, text: BookText) -> Iterator[list[Reading]]:
    """The runs of phrases with neither text nor sound left out between them."""
    sound_so_far = np.concatenate([[0], np.cumsum(sounds[:, 1] - sounds[:, 0])])
    run: list[Reading] = []
    for one in readings:
        # A phrase that matched only a pause is a noise, unless it holds the middle of a very long word.
        if one.first == one.last and one.opens_word and one.closes_word:
            continue
        if run:
            before = run[-1]
            other_sound = np.diff(sound_so_far[np.searchsorted(sounds[:, 0], [before.end, one.start])])[0]
            goes_on = before.last <= one.first and text.is_optional[before.last : one.first].all()
            if goes_on and other_sound <= _LONGEST_NOISE:
                one = one._replace(first=before.last, unread=(*range(before.last, one.first), *one.unread))
            else:
                yield run
                run = []
        run.append(one)
    if run:
        yield run


def _without_doubtful_ends(run: list[Reading], text: BookText) -> list[Reading]:
    """Where a run starts or stops with no punctuation, a word may have slipped across. That phrase goes."""
    opens = text.break_at(run[0].first, run[0].unread) != NO_BREAK
    closes = text.break_at(run[-1].last, run[-1].unread) != NO_BREAK
    return run[0 if opens else 1 : None if closes else -1]


def _readable_parts(run: list[Reading], text: BookText) -> Iterator[list[Reading]]:
    """Without the phrases that have a word which cannot be read. Each part starts and ends between words."""
    spoilt = [place for place, one in enumerate(run) if text.is_unreadable[one.first : one.last].any()]
    for before, after in pairwise([-1, *spoilt, len(run)]):
        part = run[before + 1 : after]
        opening = [place for place, one in enumerate(part) if one.opens_word]
        closing = [place for place, one in enumerate(part) if one.closes_word]
        if opening and closing and opening[0] <= closing[-1]:
            yield part[opening[0] : closing[-1] + 1]


def _cut(run: list[Reading], text: BookText) -> Iterator[list[Reading]]:
    """Cut a run at the ends of its sentences, and then cut those that are too long."""
    # For each phrase that may begin a sentence: the break in the text before it, and the pause.
    cuts = {
        place: (text.break_at(after.first, before.unread + after.unread), after.start - before.end)
        for place, (before, after) in enumerate(pairwise(run), 1)
        if before.closes_word and after.opens_word
    }
    sure = [
        place for place, (kind, pause) in cuts.items() if kind == SENTENCE_BREAK or pause > _LONGEST_PAUSE
    ]
    waiting = list(pairwise([0, *sure, len(run)]))[::-1]
    while waiting:
        first, last = waiting.pop()
        start, end = run[first].start, run[last - 1].end
        inner = [place for place in range(first + 1, last) if place in cuts]
        if end - start <= _LONGEST_SENTENCE or not inner:
            yield run[first:last]
            continue
        central = [place for place in inner if abs(2 * run[place].start - start - end) < 0.7 * (end - start)]
        best = max(central or inner, key=cuts.__getitem__)
        waiting += [(best, last), (first, best)]


def _joined(phrases: Sequence[Reading]) -> Reading:
    head, tail = phrases[0], phrases[-1]
    unread = tuple(word for one in phrases for word in one.unread)
    return Reading(head.start, tail.end, head.first, tail.last, unread)


def _without_repeats(sentences: Iterable[Reading], words: int) -> list[Reading]:
    """Of two readings of the same words the fuller stays, or else the later, which corrects the first."""
    is_taken, kept = np.zeros(words, bool), []
    for one in sorted(sentences, key=lambda one: (one.first - one.last + len(one.unread), -one.start)):
        said = [word for word in range(one.first, one.last) if word not in one.unread]
        if not is_taken[said].any():
            is_taken[said] = True
            kept.append(one)
    return sorted(kept)
