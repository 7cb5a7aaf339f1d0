"""Speaking a script of SSML: its rates, pitches, volumes, breaks and marks, with any kind of voice.

A sentence is always planned whole, so a tag inside it does not change its intonation. It is rendered once for each
rate and pitch that it has, and each stretch of words is cut from its own rendering.
"""

import math
from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise, takewhile

import numpy as np

from voiceclust.synthesis.plan import FASTEST, MOST_SEMITONES, SLOWEST, Plan, PlannedWord, SpeechSettings
from voiceclust.synthesis.predictors import Predictor, predicted
from voiceclust.synthesis.speech import Speech, SpokenMark
from voiceclust.synthesis.synthesiser import Synthesiser
from voiceclust.text.ssml.script import Prosody, Script

# A break keeps some of the voice's own pause: the decay after a word, and the closure or breath before the next.
# Each has a limit in seconds, and a limit as a share of the break.
_DECAY, _DECAY_SHARE = 0.15, 0.7
_ONSET, _ONSET_SHARE = 0.06, 0.3
_FADE = 0.008  # Seconds of cross-fade at each cut.


class Performance:
    """Give it the script's sentences in order, and then call `up_to` for what follows the last."""

    def __init__(
        self, voice: Synthesiser, script: Script, predictors: list[Predictor], settings: SpeechSettings
    ):
        self._voice, self._script, self._predictors, self._settings = voice, script, predictors, settings
        self._marks, self._breaks = deque(script.marks), deque(script.breaks)
        self._decay = 0.0  # So much of the next break has been played already.
        self._overhang = np.zeros(0, np.float32)  # The last sound would have gone on with these samples.

    def sentence(self, plan: Plan) -> Iterator[Speech]:
        plan = predicted(plan, self._predictors)
        spans = [word.span for word in plan.words]
        prosodies = [self._script.prosody_at(start) for start, _ in spans]
        cuts = [
            place
            for place in range(1, len(spans))
            if prosodies[place] != prosodies[place - 1]
            or self._script.breaks_between(spans[place - 1][0], spans[place][0])
        ]
        if not (cuts or self._has_break_before(spans[0][0]) or self._is_break_next(spans[-1][1])):
            for piece in self._voice.render(plan, self._settings_for(prosodies[0])):
                yield self._with_marks(replace(piece, samples=_louder(piece.samples, prosodies[0].gain)))
            return
        renderings: dict[SpeechSettings, Speech] = {}
        for first, stop in pairwise([0, *cuts, len(spans)]):
            settings = self._settings_for(prosodies[first])
            if settings not in renderings:
                renderings[settings] = Speech.joined(list(self._voice.render(plan, settings)))
            yield from self._stretch(
                renderings[settings], plan.words, range(first, stop), prosodies[first].gain
            )

    def up_to(self, offset: float = math.inf, onset: float = 0) -> Iterator[Speech]:
        """The breaks and marks before a place. `onset` seconds of the last break are left for the next word."""
        yield from self._silences(offset, onset)
        if marks := self._marks_at(0, offset):
            yield replace(self._silence(0), marks=marks)

    def _stretch(self, whole: Speech, words: list[PlannedWord], own: range, gain: float) -> Iterator[Speech]:
        """Some words of a sentence, with the breaks before them and the pause after them."""
        starts, ends = whole.phones.starts, whole.phones.ends
        first, last = words[own.start], words[own.stop - 1]
        first_offset, last_offset = first.span[0], last.span[1]
        start, end = starts[first.phones.start], ends[last.phones.stop - 1]
        earliest = ends[words[own.start - 1].phones.stop - 1] if own.start else 0.0
        following = words[own.stop] if own.stop < len(words) else None
        latest = starts[following.phones.start] if following else whole.seconds

        if breaks := list(takewhile(lambda one: one.offset <= first_offset, self._breaks)):
            onset = min(start - earliest, _ONSET, _ONSET_SHARE * breaks[-1].seconds)
            yield from self._silences(first_offset, onset)
            start -= onset
        elif own.start == 0:
            start = 0
        has_break = (
            self._has_break_before(following.span[0]) if following else self._is_break_next(last_offset)
        )
        if has_break:
            self._decay = min(latest - end, _DECAY, _DECAY_SHARE * self._breaks[0].seconds)
        piece = self._with_marks(self._cut(whole, start, end + self._decay if has_break else latest, gain))
        if has_break:
            word_end = max(piece.seconds - self._decay, 0)
            piece = replace(piece, marks=piece.marks + self._marks_at(word_end, self._breaks[0].offset))
        yield piece

    def _cut(self, whole: Speech, start: float, end: float, gain: float) -> Speech:
        rate = whole.sample_rate
        first, stop = round(start * rate), min(round(end * rate), len(whole.samples))
        samples = _louder(whole.samples[first : stop + round(_FADE * rate)], gain)
        own = self._faded_in(samples[: stop - first]) if first else samples[:stop]
        self._overhang = samples[stop - first :]
        return replace(whole.between(first, stop), samples=own)

    def _faded_in(self, samples: np.ndarray) -> np.ndarray:
        """The samples, with a cross-fade from the sound before them."""
        length = min(round(_FADE * self._voice.sample_rate), len(samples))
        earlier = np.pad(self._overhang, (0, length))[:length]
        self._overhang = self._overhang[:0]
        shares = np.linspace(0, 1, length, dtype=np.float32)
        return np.concatenate([earlier + shares * (samples[:length] - earlier), samples[length:]])

    def _silences(self, offset: float, onset: float) -> Iterator[Speech]:
        while self._has_break_before(offset):
            place, seconds = self._breaks.popleft()
            seconds -= self._decay + (0 if self._has_break_before(offset) else onset)
            self._decay = 0
            silence = self._silence(max(seconds, 0))
            samples = self._faded_in(silence.samples) if len(silence.samples) else silence.samples
            yield replace(silence, samples=samples, marks=self._marks_at(0, place))

    def _silence(self, seconds: float) -> Speech:
        return Speech.silence(seconds, self._voice.sample_rate, self._voice.phoneset.pause)

    def _has_break_before(self, offset: float) -> bool:
        return bool(self._breaks) and self._breaks[0].offset <= offset

    def _is_break_next(self, offset: int) -> bool:
        """Whether a break comes before the first word after a place."""
        return bool(self._breaks) and not self._script.has_words_between(offset, self._breaks[0].offset)

    def _with_marks(self, piece: Speech) -> Speech:
        """A mark is reached where the next word begins."""
        marks = [
            mark
            for word in piece.words
            if word.offsets
            for mark in self._marks_at(word.start, word.offsets[1] - 1)
        ]
        return replace(piece, marks=marks)

    def _marks_at(self, time: float, last_offset: float) -> list[SpokenMark]:
        marks = []
        while self._marks and self._marks[0].offset <= last_offset:
            offset, name = self._marks.popleft()
            marks.append(SpokenMark(name, offset, float(time)))
        return marks

    def _settings_for(self, prosody: Prosody) -> SpeechSettings:
        """As the standard says, a value beyond what the voice can do becomes the nearest that it can."""
        speed, semitones = self._settings.speed * prosody.rate, self._settings.semitones + prosody.semitones
        return replace(
            self._settings,
            speed=min(max(speed, SLOWEST), FASTEST),
            semitones=min(max(semitones, -MOST_SEMITONES), MOST_SEMITONES),
        )


def _louder(samples: np.ndarray, gain: float) -> np.ndarray:
    """The gain stops where the peaks would be clipped."""
    if gain == 1:
        return samples
    return samples * np.float32(min(gain, 1 / max(float(np.abs(samples).max(initial=0)), 1e-3)))
