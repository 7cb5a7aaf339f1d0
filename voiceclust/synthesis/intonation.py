"""The tune that a sentence's punctuation asks for, where the corpus could not teach it.

Only the end of each phrase is prescribed, from its last stressed syllable on, and only as a bound. A yes-no question
must rise to a height, a comma must not sink as far as a full stop does, and a full stop must not stay high.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from voiceclust.speech.phoneset import PhoneSet
from voiceclust.speech.sentence_kinds import FULL_STOPS, QUESTION_MARKS, SentenceKind
from voiceclust.speech.utterance import TONE, Utterance

SEMITONE = float(np.log(2) / 12)  # In log F0.
UNBOUNDED = 36.0  # No speaker goes so many semitones from the middle of their voice.


class Bounds(NamedTuple):
    """The lowest and the highest pitch, in semitones from the speaker's median, at an ending's start and at its end."""

    lowest: tuple[float, float] = (-UNBOUNDED, -UNBOUNDED)
    highest: tuple[float, float] = (UNBOUNDED, UNBOUNDED)


RISE = Bounds(lowest=(-5, 7))
LEVEL = Bounds(lowest=(-7, 0))
FALL = Bounds(highest=(12, -2))
_LONGEST_ENDING = 3  # In syllables.
_REACHED = 0.8  # The last bound is reached after this share of the ending, because its very end is faint.
_SONORANTS = ("n", "l", "r", "trill")  # These manners of consonant carry a pitch as vowels do.


@dataclass(frozen=True, eq=False)
class Tune:
    """Bounds on the pitch along a sentence. Places count in phones, so 2.5 is the middle of the third phone."""

    kinds: np.ndarray  # (phones,): the `SentenceKind` of each.
    places: np.ndarray  # (points,), rising. The bounds run straight from each point to the next.
    lowest: np.ndarray  # (points,), in semitones from the speaker's median.
    highest: np.ndarray

    def at(self, places: np.ndarray) -> np.ndarray:
        """(2, ...): the lowest and the highest pitch at some places."""
        return np.array([np.interp(places, self.places, bound) for bound in (self.lowest, self.highest)])


def tune_of(utterance: Utterance, phoneset: PhoneSet, kinds: np.ndarray) -> Tune:
    """The tune of an utterance that has punctuation. `kinds` are its `sentence_kinds`."""
    structure, points = utterance.structure, []
    word_of_phone, marks = structure.word_of_phone.tolist(), structure.words["punc"]
    for last, (word, following) in enumerate(zip(word_of_phone, [*word_of_phone[1:], -1], strict=True)):
        if word < 0 or following >= 0 or marks[word] == "0":
            continue
        if FULL_STOPS.isdisjoint(marks[word]) and QUESTION_MARKS.isdisjoint(marks[word]):
            bounds = LEVEL
        else:
            bounds = RISE if kinds[last] == SentenceKind.QUESTION else FALL
        # Where the pitch tells words apart, bending it could say another word.
        if TONE not in utterance.own and (ending := _ending(utterance, phoneset, last)):
            start, end = ending.start, ending.stop
            (low_start, low_end), (high_start, high_end) = bounds
            points += [
                (start - 0.01, -UNBOUNDED, UNBOUNDED),
                (start, low_start, high_start),
                (start + _REACHED * (end - start), low_end, high_end),
                (last + 1.5, low_end, high_end),
                (last + 1.51, -UNBOUNDED, UNBOUNDED),
            ]
    return Tune(kinds, *np.array(points or [(0, -UNBOUNDED, UNBOUNDED)]).T)


def _ending(utterance: Utterance, phoneset: PhoneSet, last: int) -> range:
    """The phones from the last stressed vowel of the phrase that ends at `last` to the last that can carry a pitch."""
    labels, syllables = utterance.phones.labels, utterance.structure.syllable_of_phone
    stresses = utterance.structure.syllables.get("stress")
    vowels: list[int] = []
    for phone in range(last, -1, -1):
        if syllables[phone] < 0:
            break
        if phoneset.is_vowel(labels[phone]):
            vowels.append(phone)
            if len(vowels) == _LONGEST_ENDING or (stresses and stresses[syllables[phone]] == "1"):
                break
    if not vowels:
        return range(0)
    stop = vowels[0] + 1
    while stop <= last and phoneset.value(labels[stop], "ctype") in _SONORANTS:
        stop += 1
    return range(vowels[-1], stop)
