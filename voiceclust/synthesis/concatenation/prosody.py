"""Giving a joined phrase its tune, and the pitch and the speed that the listener asked for."""

import numpy as np

from voiceclust.signal.embedding import JOIN_LOG_F0
from voiceclust.synthesis.concatenation.speed_and_pitch import repitched, retimed
from voiceclust.synthesis.concatenation.targets import Slots, Targets
from voiceclust.synthesis.intonation import SEMITONE, UNBOUNDED

_MOST_BEND = 10  # In semitones.
_TOLERANCE = 1.0  # A phrase whose cuts are all within so many semitones of its tune is left as it is.
SHORTEST = 0.8  # A phone is stretched to at least this share of its predicted length.
_LEAST_STRETCH, _MOST_STRETCH = 1.08, 2.5
_RUN_UP = 0.05  # The pitch tracker needs so many seconds before the first place that may change.
# In fast speech, each kind of sound is sped up by the speed to this power. Consonants carry most of the words.
VOWEL, CONSONANT, PAUSE = 1.2, 0.8, 1.4


def with_tune(
    samples: np.ndarray, edges: np.ndarray, targets: Targets, slots: Slots, units: np.ndarray
) -> np.ndarray:
    """A phrase's samples, with the pitch bent where it leaves the bounds of the tune. The slots begin at `edges`."""
    if targets.pitch_bounds is None:
        return samples
    voice, numbers = targets.voice, slots.target[:, None]
    cuts = slots.part[:, None] + [0, 1]
    lowest, highest = targets.pitch_bounds[
        :, numbers, cuts
    ]  # Each is (slots, 2): at its start and at its end.
    middle = voice.scales.pitch / JOIN_LOG_F0
    pitch = targets.tables.semitones[units[:, None], cuts]
    is_speech = ~slots.is_pause[:, None]
    if not (is_speech & (np.abs(pitch.clip(lowest, highest) - pitch) > _TOLERANCE)).any():
        return samples

    sample_rate = voice.recordings.sample_rate
    bounded = np.flatnonzero((highest - lowest < 2 * UNBOUNDED).all(axis=1) & is_speech[:, 0])
    if not len(bounded):
        return samples
    first = max(edges[bounded[0]] - round(_RUN_UP * sample_rate), 0)
    times = np.column_stack([edges[:-1], edges[1:]]).ravel() - first

    def change(places: np.ndarray, log_f0: np.ndarray) -> np.ndarray:
        own = (log_f0 - middle) / SEMITONE
        wanted = own.clip(np.interp(places, times, lowest.ravel()), np.interp(places, times, highest.ravel()))
        return (wanted - own).clip(-_MOST_BEND, _MOST_BEND) * SEMITONE

    ending = repitched(samples[first:], sample_rate, voice.recordings.ranges, change)
    return np.concatenate([samples[:first], ending])


def unhurried(
    samples: np.ndarray, edges: np.ndarray, targets: Targets, slots: Slots
) -> tuple[np.ndarray, np.ndarray]:
    """A phrase with its swallowed phones stretched, and the new edges of its slots."""
    if targets.usual_seconds is None:
        return samples, edges
    sample_rate, lengths = targets.voice.recordings.sample_rate, np.diff(edges)
    numbers = slots.target
    shortest = SHORTEST * targets.usual_seconds[numbers] * sample_rate
    factors = shortest / np.maximum(np.bincount(numbers, lengths)[numbers], 1)
    factors = np.where(factors > _LEAST_STRETCH, np.minimum(factors, _MOST_STRETCH), 1)
    if (factors == 1).all():
        return samples, edges
    new_edges = np.rint(np.append(0, (lengths * factors).cumsum())).astype(np.intp)
    return retimed(samples, sample_rate, edges, new_edges, targets.voice.scales.low_f0), new_edges


def pause_speed(speed: float) -> float:
    """How many times faster than usual the pauses pass."""
    return speed**PAUSE if speed > 1 else speed


def at_speed_and_pitch(
    samples: np.ndarray, edges: np.ndarray, targets: Targets, slots: Slots, length: int, semitones: float
) -> tuple[np.ndarray, np.ndarray]:
    """A phrase in `length` samples and at another pitch, and the new edges of its slots."""
    recordings = targets.voice.recordings
    sample_rate, ranges = recordings.sample_rate, recordings.ranges
    speed = max(len(samples), 1) / max(length, 1)
    urgency = np.where(slots.is_pause, PAUSE, np.where(slots.is_vowel, VOWEL, CONSONANT))
    lengths = np.diff(edges) / (speed**urgency if speed > 1 else 1)
    new_edges = np.rint(np.append(0, lengths.cumsum()) * length / max(lengths.sum(), 1e-9)).astype(np.intp)
    if length < len(samples):  # The shorter sound is the quicker to work on.
        samples = retimed(samples, sample_rate, edges, new_edges, ranges.lowest_f0)
    if semitones:
        samples = repitched(
            samples, sample_rate, ranges, lambda _, log_f0: np.full(len(log_f0), semitones * SEMITONE)
        )
    if length > len(samples):
        samples = retimed(
            samples, sample_rate, edges, new_edges, ranges.lowest_f0 * min(2 ** (semitones / 12), 1)
        )
    return samples, new_edges
