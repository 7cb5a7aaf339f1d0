"""A message as sound and marks, in the order in which they are played. Each is made only when it is asked for."""

import logging
import unicodedata
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, groupby

import numpy as np

from voiceclust.formats.files import StrPath
from voiceclust.synthesis.plan import FASTEST, MOST_SEMITONES, SLOWEST, Plan, SpeechSettings
from voiceclust.synthesis.planning import front_end_of, plans_of_text
from voiceclust.synthesis.predictors import predicted, predictors_for
from voiceclust.synthesis.screen_reader.ssml import Mark, Passage
from voiceclust.synthesis.speaking import NothingToSayError, speak
from voiceclust.synthesis.speech import Speech
from voiceclust.synthesis.synthesiser import Synthesiser
from voiceclust.synthesis.voices import synthesiser_of
from voiceclust.text.tokens import is_sign
from voiceclust.text.words import Word

Event = np.ndarray | Mark  # samples from -1 to 1, or a mark that has been reached

UNREADABLE_HERTZ, CAPITAL_HERTZ = 330, 1320
_TRIAL_PHONES = 8
_TONE_SECONDS, _TONE_LEVEL = 0.08, 0.25
# The punctuation that each mode leaves unnamed.
_UNNAMED = {"all": "", "most": ".,!?'’", "some": ".,!?'’;:\"“”‘«»()-–—…"}

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Settings:
    """The settings that Speech Dispatcher sends before each message, in our terms."""

    speed: float = 1
    semitones: float = 0
    gain: float = 1
    punctuation: str = "none"  # or some, most, all: how much of it is named
    capitals: str = "none"  # or spell, icon: how a capital letter is announced
    is_spelling: bool = False
    voice: str = ""
    language: str = ""

    @classmethod
    def of(cls, sent: Mapping[str, str]) -> "Settings":
        """The server's numbers run from -100 to 100. A volume of 100 is the synthesiser's own.

        >>> settings = Settings.of({"rate": "100", "pitch": "-50", "volume": "0"})
        >>> settings.speed, settings.semitones, settings.gain
        (3.0, -3.0, 0.5)
        """

        def share(name: str, default: int = 0) -> float:
            return max(-100, min(int(sent.get(name, default)), 100)) / 100

        speed = share("rate")
        return cls(
            speed=FASTEST**speed if speed > 0 else SLOWEST**-speed,
            semitones=share("pitch") * MOST_SEMITONES,
            gain=(share("volume", 100) + 1) / 2,
            punctuation=sent.get("punctuation_mode", "none"),
            capitals=sent.get("cap_let_recogn", "none"),
            is_spelling=sent.get("spelling_mode") == "on",
            voice=sent.get("synthesis_voice", ""),
            language=sent.get("language", ""),
        )


@dataclass(frozen=True)
class Narrator:
    """Reads one message."""

    voice: Synthesiser
    settings: Settings
    is_english: bool

    def read(self, passages: list[Passage]) -> Iterator[Event]:
        for passage in passages:
            if passage.is_spelt or self.settings.is_spelling:
                yield from self._spell(passage)
            else:
                yield from self._prose(
                    _with_punctuation_named(passage, self.settings.punctuation, self._name)
                )
            yield np.zeros(round(passage.silence * self.voice.sample_rate), np.float32)

    def key(self, name: str) -> Iterator[np.ndarray]:
        """A key as the server names it: `a`, `kp-enter`, `control_alt_delete`."""
        for part in name.split("_") if name.strip("_") else name:
            if part.startswith("kp-"):
                yield from self._briefly("keypad")
                part = part.removeprefix("kp-")
            yield from self.character(part) if len(part) == 1 else self._briefly(part.replace("-", " "))

    def character(self, character: str) -> Iterator[np.ndarray]:
        """Say a character's name. If the voice's language has none for it, its name in Unicode is read."""
        if character.isupper() and self.settings.capitals == "spell" and self.is_english:
            yield from self._briefly("capital")
        elif character.isupper() and self.settings.capitals != "none":
            yield self.tone(CAPITAL_HERTZ)
        if name := front_end_of(self.voice).spelt(character, self.voice.phoneset):
            yield from self._without_last_pause([Plan(name.utterance)])
        else:
            yield from self._briefly(unicodedata.name(character, "") if len(character) == 1 else character)

    def tone(self, hertz: float) -> np.ndarray:
        times = np.arange(round(_TONE_SECONDS * self.voice.sample_rate)) / self.voice.sample_rate
        return _TONE_LEVEL * np.hanning(len(times)) * np.sin(2 * np.pi * hertz * times)

    def _name(self, sign: str) -> str:
        """Give text that the voice reads as the name of a sign or a mark of punctuation."""
        words = front_end_of(self.voice).letter_name(sign)
        name = " ".join(spelling for spelling, _ in groupby(word.spelling for word in words))
        # A mark of punctuation that stood for itself would be silent again.
        is_said = all(word.pronunciations for word in words) and (name != sign or is_sign(sign))
        return name if is_said else unicodedata.name(sign).lower()

    def _spell(self, passage: Passage) -> Iterator[Event]:
        marks = deque(passage.marks)
        for offset, character in enumerate(passage.text):
            yield from _marks_up_to(marks, offset)
            yield from self.character(" " if character.isspace() else character)
        yield from marks

    def _briefly(self, name: str) -> Iterator[np.ndarray]:
        unreadable: list[Word] = []
        plans = list(self._plans(name.lower(), unreadable.append))
        yield from self._without_last_pause(plans)
        if unreadable or not plans:
            yield self._in_place_of(name)

    def _without_last_pause(self, plans: list[Plan]) -> Iterator[np.ndarray]:
        return (np.trim_zeros(piece.samples, "b") for plan in plans for piece in self._pieces(plan))

    def _prose(self, passage: Passage) -> Iterator[Event]:
        """A word that cannot be read parts its sentence, and a tone takes its place."""
        text, marks = passage.text, deque(passage.marks)
        unreadable: list[Word] = []
        for plan in chain(self._plans(text, unreadable.append), [None]):
            if plan is not None and not unreadable:
                yield from self._with_marks(plan, 0, marks)
                continue
            offsets = [word.offsets for word in plan.words if word.offsets] if plan else []
            start, end = (offsets[0][0], offsets[-1][1]) if offsets else (0, 0)
            for word in unreadable:
                yield from self._part(text, start, min(word.start, end), marks)
                yield from _marks_up_to(marks, word.start)
                yield self._in_place_of(word.spelling)
                start = max(start, word.end)
            yield from self._part(text, start, end, marks)
            unreadable.clear()
        yield from marks

    def _part(self, text: str, start: int, end: int, marks: deque[Mark]) -> Iterator[Event]:
        """A part of a sentence, spoken as a sentence of its own."""
        for plan in self._plans(text[start:end], lambda word: None):
            yield from self._with_marks(plan, start, marks)

    def _with_marks(self, plan: Plan, origin: int, marks: deque[Mark]) -> Iterator[Event]:
        """Orca marks every word. To keep the sentence whole, its sound is cut at the marks, and not its text.

        The plan's offsets count from `origin` in the passage.
        """
        assert plan.words[0].offsets is not None
        yield from _marks_up_to(marks, origin + plan.words[0].offsets[0])
        for piece in self._pieces(plan):
            played = 0
            for word in piece.words:
                if marks and word.offsets and marks[0].offset <= origin + word.offsets[0]:
                    start = round(word.start * piece.sample_rate)
                    yield piece.samples[played:start]
                    yield from _marks_up_to(marks, origin + word.offsets[0])
                    played = start
            yield piece.samples[played:]

    def _plans(self, text: str, on_unreadable: Callable[[Word], object]) -> Iterator[Plan]:
        return plans_of_text(front_end_of(self.voice), self.voice.phoneset, text, on_unreadable)

    def _pieces(self, plan: Plan) -> Iterator[Speech]:
        settings = SpeechSettings(self.settings.speed, self.settings.semitones)
        return self.voice.render(predicted(plan, predictors_for(self.voice)), settings)

    def _in_place_of(self, word: str) -> np.ndarray:
        _log.warning("a word could not be read, and a tone took its place")
        _log.debug("the word was %r", word)  # it may be private
        return self.tone(UNREADABLE_HERTZ)


def warmed_up(file: StrPath) -> Synthesiser:
    """Open a voice, and speak a little so that its first message need not wait. One that cannot speak fails here."""
    voice = synthesiser_of(file)
    front_end_of(voice)
    voice.prepare()
    phones = [phone for phone in voice.phones if phone not in voice.phoneset.silences]
    with suppress(NothingToSayError):  # Not every voice reads numbers.
        speak(voice, text="1, 2", rate=1.5, pitch=1, on_unreadable=lambda word: None)
    speak(voice, " ".join(phones[:_TRIAL_PHONES]), rate=1.5, pitch=1)
    return voice


def _marks_up_to(marks: deque[Mark], offset: int) -> Iterator[Mark]:
    while marks and marks[0].offset <= offset:
        yield marks.popleft()


def _with_punctuation_named(passage: Passage, mode: str, name_of: Callable[[str], str]) -> Passage:
    """Replace punctuation by its names. The server usually does this itself, unless its `SymbolsPreproc` is off."""
    if mode not in _UNNAMED:
        return passage

    def named(character: str) -> str:
        if unicodedata.category(character)[0] not in "PS" or character in _UNNAMED[mode]:
            return character
        return f" {name_of(character)} "

    parts = [named(character) for character in passage.text]
    offsets = np.cumsum([0, *map(len, parts)]).tolist()
    return Passage("".join(parts), [Mark(offsets[mark.offset], mark.name) for mark in passage.marks])
