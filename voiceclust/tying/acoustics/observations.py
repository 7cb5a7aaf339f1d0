"""What the states model in each frame: mel-cepstra and log F0, with their deltas.

A frame gives a row of statistics, laid out as `Streams` says, and rows add up to a state's.
"""

from dataclasses import dataclass

import numpy as np

from voiceclust.hmm.deltas import WINDOWS, with_deltas

STATES = 5
PITCH_COLUMNS = 1 + 3 * len(WINDOWS)  # the count, and each window's voiced count, sum and sum of squares


@dataclass(frozen=True)
class Observed:
    """How many of the cepstra, of their deltas and of their second deltas go into the statistics."""

    counts: tuple[int, int, int]

    @classmethod
    def all_of(cls, cepstra: int) -> "Observed":
        return cls((cepstra, cepstra, cepstra))

    @property
    def size(self) -> int:
        return sum(self.counts)

    @property
    def spectrum(self) -> slice:
        """The spectrum's columns of the statistics."""
        return slice(0, 1 + 2 * self.size)

    @property
    def pitch(self) -> slice:
        """The columns of log F0, which end the row."""
        return slice(self.spectrum.stop, self.spectrum.stop + PITCH_COLUMNS)

    def statistics(self, frames: np.ndarray) -> np.ndarray:
        """A row for each of `Analysis.frames`. A delta of log F0 is voiced only if all three of its frames are."""
        windows = np.split(with_deltas(frames[:, : max(self.counts)]), len(WINDOWS), axis=1)
        spectrum = np.hstack([window[:, :count] for window, count in zip(windows, self.counts, strict=True)])
        pitch = with_deltas(np.where(frames[:, -1:] > 0, frames[:, -1:], np.nan))
        pitch[np.isnan(pitch[:, 2]), 1] = np.nan
        is_voiced, ones = ~np.isnan(pitch), np.ones((len(frames), 1), np.float32)
        pitch[~is_voiced] = 0
        return np.hstack([ones, spectrum, spectrum**2, ones, is_voiced, pitch, pitch**2])


# These hold the broad shape of the spectrum and its movement, which is what tells states and contexts apart.
BROAD_SHAPE = Observed((16, 8, 0))
