"""From the units chosen for a phrase to stretches of recordings, and those to one sound."""

from typing import NamedTuple

import numpy as np

from voiceclust.signal.embedding import JOIN_LOG_F0
from voiceclust.synthesis.concatenation.joining import Piece, join, margin_of
from voiceclust.synthesis.concatenation.pauses import LEAD_IN, LEAD_OUT
from voiceclust.synthesis.concatenation.targets import Slots, Targets
from voiceclust.units.voice import Voice


class Stretches(NamedTuple):
    """Where the sound of each of a phrase's slots lies. The arrays are (slots,)."""

    voice: Voice
    units: np.ndarray
    parts: np.ndarray
    recording: np.ndarray
    first: np.ndarray  # samples
    last: np.ndarray

    @classmethod
    def of(cls, targets: Targets, slots: Slots, units: np.ndarray) -> "Stretches":
        """The stretches of the chosen units. Only the edge of a pause that touches the phrase is taken."""
        voice = targets.voice
        parts = slots.part
        start, end = voice.units.start[units], voice.units.end[units]
        middle = (start + end) / 2
        if targets.parts == 2:
            start, end = np.where(parts == 0, start, middle), np.where(parts == 0, middle, end)
        if slots.is_pause[0]:
            start[0] = max(middle[0], end[0] - LEAD_IN)
        if slots.is_pause[-1]:
            end[-1] = min(middle[-1], start[-1] + LEAD_OUT)
        first, last = np.rint(np.array([start, end]) * voice.recordings.sample_rate).astype(np.intp)
        return cls(voice, units, parts, voice.units.utterance[units], first, np.maximum(last, first))

    @property
    def is_join(self) -> np.ndarray:
        """(slots - 1,): for each pair of neighbours, whether they come from different places in the recordings."""
        return (self.recording[1:] != self.recording[:-1]) | (self.first[1:] != self.last[:-1])

    def joined(self) -> tuple[np.ndarray, np.ndarray]:
        """The phrase's samples, and (slots + 1,): where each slot starts in them, and their end."""
        recordings, margin = self.voice.recordings, margin_of(self.voice.recordings.sample_rate)
        opens_piece = np.append(True, self.is_join)
        heads, tails = np.flatnonzero(opens_piece), np.flatnonzero(np.append(opens_piece[1:], True))
        columns = self.recording[heads], self.first[heads], self.last[tails]
        log_f0 = self._log_f0(heads, 0), self._log_f0(tails, 1)
        pieces = [
            Piece(recordings.samples(number, first - margin, last - first + 2 * margin), (at_start, at_end))
            for number, first, last, at_start, at_end in zip(
                *(one.tolist() for one in (*columns, *log_f0)), strict=True
            )
        ]
        samples, starts = join(pieces, recordings.sample_rate, self.voice.scales.low_f0)
        moved = (np.array(starts) - self.first[heads])[np.cumsum(opens_piece) - 1]
        edges = np.append(self.first + moved, len(samples))
        return samples, np.maximum.accumulate(edges.clip(0, len(samples)))

    def _log_f0(self, slots: np.ndarray, side: int) -> np.ndarray:
        """Log F0 at the starts (side 0) or the ends (side 1) of some slots. It is NaN where they are unvoiced."""
        units, cuts, own = self.units[slots], self.parts[slots] + side, self.voice.units
        return np.where(
            own.is_voiced[units, cuts], own.joins[units, cuts, -1].astype(float) / JOIN_LOG_F0, np.nan
        )

    def sources(self) -> list[tuple[str, float, float]]:
        """Each slot's recording, and its start and end there in seconds."""
        names, sample_rate = self.voice.recordings.names, self.voice.recordings.sample_rate
        rows = zip(self.recording.tolist(), self.first.tolist(), self.last.tolist(), strict=True)
        return [(names[number], first / sample_rate, last / sample_rate) for number, first, last in rows]
