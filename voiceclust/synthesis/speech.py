"""What speaking gives, and how it may be asked to speak."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from voiceclust.errors import VoiceclustError
from voiceclust.formats.alignment import Tier

SLOWEST, FASTEST = 0.5, 3
MOST_SEMITONES = 6
_MOST_JOIN_WEIGHT = 10_000


@dataclass(frozen=True)
class Manner:
    """The options of `speak` that shape the sound."""

    rate: float = 1
    pitch: float = 0
    join_weight: float = 1
    follow_times: bool = False

    def __post_init__(self) -> None:
        if not SLOWEST <= self.rate <= FASTEST:
            raise VoiceclustError(f"the rate must be from {SLOWEST} to {FASTEST}, not {self.rate:g}")
        if not abs(self.pitch) <= MOST_SEMITONES:
            raise VoiceclustError(f"the pitch must be within {MOST_SEMITONES} semitones, not {self.pitch:g}")
        if not 0 <= self.join_weight <= _MOST_JOIN_WEIGHT:
            raise VoiceclustError(
                f"the join weight must be from 0 to {_MOST_JOIN_WEIGHT:,}, not {self.join_weight:g}"
            )


@dataclass(frozen=True, eq=False)
class Speech:
    """Synthetic speech."""

    samples: np.ndarray  # mono, from -1 to 1
    rate: int  # samples a second
    units: Tier  # each unit's type, and its times in `samples`
    sources: list[
        str
    ]  # each one's recording and times there; two, with " + " between, if it was joined in its middle
    substitutes: dict[str, str]  # unit types that the voice lacks, and what stood in for them
    joins: np.ndarray  # the times at which one stretch of a recording gives way to another

    @classmethod
    def joined(cls, pieces: Sequence["Speech"]) -> "Speech":
        """The pieces, one after another."""
        if len(pieces) == 1:
            return pieces[0]
        offsets = np.cumsum([0, *(piece.units.ends[-1] for piece in pieces)])
        edges = [piece.units.starts + offset for piece, offset in zip(pieces, offsets, strict=False)]
        starts = np.concatenate(edges)
        labels = [label for piece in pieces for label in piece.units.labels]
        return cls(
            np.concatenate([piece.samples for piece in pieces]),
            pieces[0].rate,
            Tier(labels, starts, np.append(starts[1:], offsets[-1])),
            [source for piece in pieces for source in piece.sources],
            {missing: used for piece in pieces for missing, used in piece.substitutes.items()},
            np.concatenate([piece.joins + offset for piece, offset in zip(pieces, offsets, strict=False)]),
        )
