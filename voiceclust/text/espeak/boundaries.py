"""Finding which of a clause's phones belong to which written token.

espeak-ng does not say. It prints "of the" as one word and "21" as two, and it changes sounds to suit their
neighbours. So the clause's phones are compared with those of the tokens read alone. That decides only the
boundaries: the phones themselves are always the clause's.
"""

from collections.abc import Callable
from difflib import SequenceMatcher
from itertools import accumulate, pairwise
from typing import NamedTuple

from voiceclust.text.espeak.phones import SpokenWord, sounds_of
from voiceclust.text.tokens import Token

ReadAlone = Callable[[Token], list[SpokenWord]]

_MOST_JOINED = 3  # The program joins so many tokens at most, as in "out of the".
_LEAST_LIKENESS = (
    0.3  # A token that is less like its own reading than this has probably been given another's.
)


class _Guess(NamedTuple):
    """Where among the spoken phones one token ends and the next begins."""

    best: int
    least: int
    most: int


def words_by_token(spoken: list[SpokenWord], tokens: list[Token], alone: ReadAlone) -> list[list[SpokenWord]]:
    """Divide the spoken words of a line among its tokens."""
    if len(tokens) == 1:
        return [spoken]
    return _word_by_word(spoken, tokens, alone) or _aligned(spoken, list(map(alone, tokens)))


def _word_by_word(
    spoken: list[SpokenWord], tokens: list[Token], alone: ReadAlone
) -> list[list[SpokenWord]] | None:
    """Give each token the next word or words. None means that they did not come out even.

    Reading every token alone would double the time to the first sound, so only doubtful ones are.
    """
    divided: list[list[SpokenWord]] = []
    place = 0
    while len(divided) < len(tokens) and place < len(spoken):
        ahead, word = tokens[len(divided) : len(divided) + _MOST_JOINED], spoken[place]
        if _is_evident(ahead[0].text, word):
            divided.append([word])
            place += 1
            continue
        readings = [alone(ahead[0])]
        if len(readings[0]) == 1 and len(readings := _joined_in(word, ahead, alone)) > 1:
            divided += _aligned([word], readings)
            place += 1
            continue
        own = spoken[place : place + len(readings[0])]
        if _likeness(readings, own) < _LEAST_LIKENESS:
            return None
        divided.append(own)
        place += len(own)
    return divided if (len(divided), place) == (len(tokens), len(spoken)) else None


def _is_evident(text: str, word: SpokenWord) -> bool:
    """Whether a token is an ordinary word, and the spoken word is of a length to be all of it and no more."""
    is_ordinary = text.isalpha() and (text.islower() or text.istitle())
    return is_ordinary and len(text) / 3 <= len(word.labels) <= len(text)


def _joined_in(word: SpokenWord, tokens: list[Token], alone: ReadAlone) -> list[list[SpokenWord]]:
    """Give the readings of as many of the tokens as best account for one spoken word."""
    readings = [alone(tokens[0])]
    for token in tokens[1:]:
        is_accounted_for = sum(len(sounds_of(reading)) for reading in readings) >= len(word.labels)
        if is_accounted_for or _likeness([*readings, alone(token)], [word]) <= _likeness(readings, [word]):
            break
        readings.append(alone(token))
    return readings


def _likeness(readings: list[list[SpokenWord]], spoken: list[SpokenWord]) -> float:
    """This is 1 for the same phones. It falls with each phone that differs, and with a difference in length."""
    expected, sounds = [sound for reading in readings for sound in sounds_of(reading)], sounds_of(spoken)
    if expected == sounds:
        return 1.0
    return SequenceMatcher(None, expected, sounds).ratio() - abs(len(expected) - len(sounds)) / max(
        len(sounds), 1
    )


def _aligned(spoken: list[SpokenWord], readings: list[list[SpokenWord]]) -> list[list[SpokenWord]]:
    """Cut the spoken phones where the tokens' own readings meet, or at a printed space nearby."""
    expected = [sounds_of(reading) for reading in readings]
    sounds = sounds_of(spoken)
    matcher = SequenceMatcher(None, [sound for own in expected for sound in own], sounds, autojunk=False)
    word_starts = [0, *accumulate(len(word.labels) for word in spoken)]
    blocks = matcher.get_opcodes()
    guesses = [_carried_over(boundary, blocks) for boundary in accumulate(map(len, expected[:-1]))]
    cuts = [0]
    for cut, own in zip(_at_spaces(guesses, word_starts[1:-1]), expected, strict=False):
        cuts.append(min(max(cut, cuts[-1] + bool(own)), len(sounds)))
    cuts.append(len(sounds))
    # A token that now has more words than it has alone has taken part of its neighbour's word.
    for number in range(1, len(readings)):
        if cuts[number] not in word_starts:
            before = [start for start in word_starts if cuts[number - 1] < start < cuts[number]]
            after = [start for start in word_starts if cuts[number] < start < cuts[number + 1]]
            if before and len(before) >= len(readings[number - 1]):
                cuts[number] = before[-1]
            elif after and len(after) >= len(readings[number]):
                cuts[number] = after[0]
    return [
        [
            word.part(max(start - first, 0), end - first)
            for word, (first, last) in zip(spoken, pairwise(word_starts), strict=True)
            if max(start, first) < min(end, last)
        ]
        for start, end in pairwise(cuts)
    ]


def _carried_over(boundary: int, blocks: list) -> _Guess:
    """Find the place among the spoken phones for one among the expected phones. `blocks` are difflib's opcodes."""
    best, places = 0, []
    for kind, start, end, spoken_start, spoken_end in blocks:
        if start <= boundary <= end:
            share = (boundary - start) / (end - start) if end > start else 1
            best = spoken_start + round(share * (spoken_end - spoken_start))
            places += [best] if kind == "equal" else [spoken_start, spoken_end]
    return _Guess(best, min(places, default=0) - 1, max(places, default=0) + 1)


def _at_spaces(guesses: list[_Guess], spaces: list[int]) -> list[int]:
    """Move boundaries to the printed spaces that they may be at. The closest pairs go first, and each is used once."""
    cuts = [guess.best for guess in guesses]
    pairs = sorted(
        (abs(space - guess.best), number, space)
        for number, guess in enumerate(guesses)
        for space in spaces
        if guess.least <= space <= guess.most
    )
    moved: dict[int, int] = {}
    for _, number, space in pairs:
        keeps_order = all(
            (other < number) == (taken < space) and taken != space for other, taken in moved.items()
        )
        if number not in moved and keeps_order:
            moved[number] = cuts[number] = space
    return cuts
