"""How long pauses are, and what fills them."""

import numpy as np

from voiceclust.synthesis.concatenation.joining import rising
from voiceclust.synthesis.concatenation.targets import Targets

# How much of a recorded pause is played, in seconds: the closure or breath before speech, and the decay after it.
LEAD_IN, LEAD_OUT = 0.06, 0.15

# A fade takes the first of these within a pause, and the second where speech is cut.
_PAUSE_FADE, _EDGE_FADE = 0.04, 0.005
_LONGEST_PAUSE = 60.0
_SENTENCE_PAUSE = 1.5  # times the speaker's pause within a sentence


def pause_seconds(targets: Targets, phrases: list[range]) -> list[float]:
    """The length of the pause before each phrase, and of the one after the last.

    Inside the sentence, a pause lasts as the plan says, or else as the speaker's usually do. At its ends only the
    user's own times are followed, so that speech otherwise begins at once.
    """
    usual, wanted = targets.voice.scales.pause_seconds, targets.seconds
    firsts = [0, *(phrase.stop for phrase in phrases)]
    lasts = [*(phrase.start for phrase in phrases), len(targets)]
    lengths = []
    for first, last in zip(firsts, lasts, strict=True):
        is_inner = first > 0 and last < len(targets)
        if first == last:
            lengths.append(0.0)
        elif wanted is not None and (is_inner or targets.is_timed_by_user):
            lengths.append(min(float(wanted[first:last].sum()), _LONGEST_PAUSE))
        elif last == len(targets):
            lengths.append(_SENTENCE_PAUSE * usual)
        else:
            lengths.append(usual if is_inner else 0.0)
    return lengths


class Room:
    """Plays the room's tone forwards and backwards, unbroken from one phrase to the next."""

    def __init__(self, tone: np.ndarray, sample_rate: int):
        self._loop, self._sample_rate = np.concatenate([tone, tone[::-1]]), sample_rate
        self._played = 0

    def around(self, phrase: np.ndarray, leads: tuple[int, int], before: int, after: int) -> np.ndarray:
        """A phrase with so many samples of tone before and after it. Its `leads` in and out fade into the tone."""
        whole = np.zeros(before + len(phrase) + after, np.float32)
        whole[before : before + len(phrase)] = phrase
        first, last = self._played, self._played + len(whole) - 1
        self._fill(whole, before, self._fade(leads[0], phrase), first, 1)
        self._fill(whole[::-1], after, self._fade(leads[1], phrase), last, -1)
        self._played += len(whole)
        return whole

    def _fade(self, lead: int, phrase: np.ndarray) -> int:
        seconds = max(min(lead / self._sample_rate, _PAUSE_FADE), _EDGE_FADE)
        return min(round(seconds * self._sample_rate), len(phrase) // 2)

    def _fill(self, sound: np.ndarray, silent: int, fade: int, place: int, step: int) -> None:
        """Put tone in the first `silent` samples, and fade from it to the sound over the next."""
        tone = self._loop.take((place + step * np.arange(silent + fade)) % len(self._loop))
        shares = np.sqrt(rising(fade))  # two unrelated noises add up by their power
        tone[silent:] *= shares[::-1]
        sound[silent : silent + fade] *= shares
        sound[: silent + fade] += tone
