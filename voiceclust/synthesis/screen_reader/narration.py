"""A message as sound and marks, in the order in which they are played. Each is made only when it is asked for."""

import logging
import unicodedata
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from voiceclust.synthesis.any_voice import AnyVoice
from voiceclust.synthesis.screen_reader.settings import Settings
from voiceclust.synthesis.screen_reader.ssml import Mark, Passage
from voiceclust.synthesis.speaking import speak_pieces
from voiceclust.synthesis.speech import Speech
from voiceclust.synthesis.utterances import NothingToSayError
from voiceclust.text.tokens import Token, stretches
from voiceclust.units.inventory import PARTS
from voiceclust.units.voice import Voice

Event = np.ndarray | Mark  # samples from -1 to 1, or a mark that has been reached

UNREADABLE_HERTZ, CAPITAL_HERTZ = 330, 1320
_TONE_SECONDS, _TONE_LEVEL = 0.08, 0.25
# The punctuation that each mode leaves unnamed.
_UNNAMED = {"all": "", "most": ".,!?'’", "some": ".,!?'’;:\"“”‘«»()-–—…"}

_log = logging.getLogger(__name__)


class _Written(NamedTuple):
    """A token, and where it stands in its passage."""

    token: str
    start: int
    end: int  # where the next begins, so past its punctuation


@dataclass(frozen=True)
class Narrator:
    """Reads one message."""

    voice: AnyVoice
    settings: Settings
    is_english: bool

    @property
    def sample_rate(self) -> int:
        return self.voice.recordings.rate if isinstance(self.voice, Voice) else self.voice.rate

    def read(self, passages: list[Passage]) -> Iterator[Event]:
        for passage in passages:
            if passage.is_spelt or self.settings.is_spelling:
                yield from self._spell(passage)
            else:
                yield from self._prose(_with_punctuation_named(passage, self.settings.punctuation))
            yield np.zeros(round(passage.silence * self.sample_rate), np.float32)

    def key(self, name: str) -> Iterator[np.ndarray]:
        """A key as the server names it: `a`, `kp-enter`, `control_alt_delete`."""
        for part in name.split("_") if name.strip("_") else name:
            if part.startswith("kp-"):
                yield from self._briefly("keypad")
                part = part.removeprefix("kp-")
            yield from self.character(part) if len(part) == 1 else self._briefly(part.replace("-", " "))

    def character(self, character: str) -> Iterator[np.ndarray]:
        """One that the voice cannot read is called by its Unicode name."""
        if character.isupper() and self.settings.capitals == "spell" and self.is_english:
            yield from self._briefly("capital")
        elif character.isupper() and self.settings.capitals != "none":
            yield self.tone(CAPITAL_HERTZ)
        pieces, unreadable = self._begin(character)
        if pieces is None or unreadable:
            yield from self._briefly(unicodedata.name(character, "") if len(character) == 1 else character)
        else:
            yield from _without_silence(pieces)

    def tone(self, hertz: float) -> np.ndarray:
        times = np.arange(round(_TONE_SECONDS * self.sample_rate)) / self.sample_rate
        return _TONE_LEVEL * np.hanning(len(times)) * np.sin(2 * np.pi * hertz * times)

    def _spell(self, passage: Passage) -> Iterator[Event]:
        marks = deque(passage.marks)
        for offset, character in enumerate(passage.text):
            yield from _marks_up_to(marks, offset)
            yield from self.character(" " if character.isspace() else character)
        yield from marks

    def _briefly(self, name: str) -> Iterator[np.ndarray]:
        """Without the pause that ends a sentence."""
        pieces, unreadable = self._begin(name.lower())
        if pieces is not None:
            yield from _without_silence(pieces)
        if pieces is None or unreadable:
            yield self._in_place_of(name)

    def _prose(self, passage: Passage) -> Iterator[Event]:
        marks = deque(passage.marks)
        for sentence in _sentences(passage.text):
            yield from self._sentence(passage.text, sentence, marks)
        yield from marks

    def _sentence(self, text: str, words: list[_Written], marks: deque[Mark]) -> Iterator[Event]:
        """A word that cannot be read parts the sentence, and a tone takes its place."""
        yield from _marks_up_to(marks, words[0].start)
        pieces, unreadable = self._begin(" ".join(text[words[0].start : words[-1].end].split()))
        places = [place for place, word in enumerate(words) if word.token in unreadable]
        if not places:
            yield from map(self._in_place_of, unreadable)
            yield from self._with_marks(pieces or iter(()), words, marks)
            return
        for before, after in pairwise([-1, *places, len(words)]):
            if before + 1 < after:
                yield from self._sentence(text, words[before + 1 : after], marks)
            if after < len(words):
                yield from _marks_up_to(marks, words[after].start)
                yield self._in_place_of(words[after].token)

    def _begin(self, sentence: str) -> tuple[Iterator[Speech] | None, list[str]]:
        """Its pieces, or None if there is nothing to say; and the words that they leave out."""
        unreadable: list[str] = []
        rate, pitch = self.settings.rate, self.settings.pitch
        pieces = speak_pieces(
            self.voice, text=sentence, rate=rate, pitch=pitch, on_unreadable=unreadable.append
        )
        try:
            return chain([next(pieces)], pieces), unreadable
        except NothingToSayError:
            return None, unreadable

    def _in_place_of(self, word: str) -> np.ndarray:
        _log.warning("a word could not be read, and a tone took its place")
        _log.debug("the word was %r", word)  # it may be private
        return self.tone(UNREADABLE_HERTZ)

    def _with_marks(
        self, pieces: Iterator[Speech], words: list[_Written], marks: deque[Mark]
    ) -> Iterator[Event]:
        """Orca marks every word. To keep the sentence whole, its sound is cut at the marks, and not its text."""
        waiting = deque(words)
        units_left = 0  # of the word that is being played
        for piece in pieces:
            played = 0
            if marks and marks[0].offset <= words[-1].start:
                for start in self._unit_starts(piece):
                    while units_left <= 0 and waiting:
                        word = waiting.popleft()
                        if marks and marks[0].offset <= word.start:
                            yield piece.samples[played:start]
                            played = start
                            yield from _marks_up_to(marks, word.start)
                        units_left += self._unit_count(word.token)
                    units_left -= 1
            yield piece.samples[played:]

    def _unit_starts(self, piece: Speech) -> list[int]:
        """The first sample of each unit that is not a pause."""
        pauses = set(self.voice.phoneset.silences)
        if isinstance(self.voice, Voice):
            pauses = {type_.name for type_ in self.voice.types if type_.phone in pauses}
        return [round(start * piece.rate) for label, start, _ in piece.units.rows() if label not in pauses]

    def _unit_count(self, token: str) -> int:
        """As the token is read alone, which may differ a little from its reading in the sentence."""
        assert self.voice.front_end is not None
        words = [word for word in self.voice.front_end.read(token) if word.pronunciations]
        units_a_phone = PARTS[self.voice.unit] if isinstance(self.voice, Voice) else 1
        return units_a_phone * sum(len(word.pronunciations[0]) for word in words)


def _without_silence(pieces: Iterator[Speech]) -> Iterator[np.ndarray]:
    return (np.trim_zeros(piece.samples, "b") for piece in pieces)


def _marks_up_to(marks: deque[Mark], offset: int) -> Iterator[Mark]:
    while marks and marks[0].offset <= offset:
        yield marks.popleft()


def _sentences(text: str) -> Iterator[list[_Written]]:
    """The front end's own sentences, so that the sound is that of `speak`."""
    located = _located(text)
    for (tokens, starts), (_, following) in pairwise(chain(located, [([], [len(text)])])):
        ends = [*starts[1:], following[0]]
        yield [_Written(token.text, *span) for token, *span in zip(tokens, starts, ends, strict=True)]


def _located(text: str) -> Iterator[tuple[list[Token], list[int]]]:
    """Each sentence's tokens, and where each begins in the text."""
    cursor = 0
    for tokens in stretches(text):
        starts = []
        for token in tokens:
            start, cursor = _span(text, token, cursor)
            starts.append(start)
        yield tokens, starts


def _span(text: str, token: Token, cursor: int) -> tuple[int, int]:
    """A token lacks the invisible characters and stress marks of its text, so it is found letter by letter."""
    places = []
    for letter in token.text:
        if (place := text.find(letter, cursor)) >= 0:
            places.append(place)
            cursor = place + 1
    start = places[0] if places else cursor
    has_plus_before = token.stressed == 0 and text[start - 1 : start] == "+"
    return start - 1 if has_plus_before else start, cursor


def _with_punctuation_named(passage: Passage, mode: str) -> Passage:
    """The server does this itself, in the client's language, unless its `SymbolsPreproc` is turned down."""
    if mode not in _UNNAMED:
        return passage

    def named(character: str) -> str:
        if unicodedata.category(character)[0] not in "PS" or character in _UNNAMED[mode]:
            return character
        return f" {unicodedata.name(character).lower()} "

    parts = [named(character) for character in passage.text]
    offsets = np.cumsum([0, *map(len, parts)]).tolist()
    return Passage("".join(parts), [Mark(offsets[mark.offset], mark.name) for mark in passage.marks])
