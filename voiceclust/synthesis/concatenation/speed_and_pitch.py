"""Changing the speed and the pitch of speech apart, by overlapping and adding short grains of it."""

import numpy as np

from voiceclust.formats.audio import resample
from voiceclust.signal.acoustics import HOP, RATE, SHIFT, Ranges, track_log_f0
from voiceclust.signal.pitchmarks import pitchmarks
from voiceclust.synthesis.concatenation.joining import best_shift, rising

_HOP_SECONDS = 0.012


def change_speed_and_pitch(
    samples: np.ndarray, sample_rate: int, speed: float, semitones: float, ranges: Ranges
) -> np.ndarray:
    """`ranges` is the speaker's. The result has `len(samples) / speed` samples."""
    if speed > 1:  # the shorter sound is the quicker to work on
        samples = _change_speed(samples, sample_rate, speed, ranges.lowest_f0)
    if semitones:
        samples = _change_pitch(samples, sample_rate, 2 ** (semitones / 12), ranges)
    if speed < 1:
        samples = _change_speed(samples, sample_rate, speed, ranges.lowest_f0 * min(2 ** (semitones / 12), 1))
    return samples


def _change_speed(samples: np.ndarray, sample_rate: int, speed: float, lowest_f0: float) -> np.ndarray:
    """WSOLA (Verhelst and Roelands, 1993): each grain is taken near its time, where it best continues the last."""
    hop, reach, length = (
        round(_HOP_SECONDS * sample_rate),
        round(sample_rate / lowest_f0 / 2),
        round(len(samples) / speed),
    )
    padded = np.pad(samples, (reach, reach + round((speed + 3) * hop)))
    changed, fade_in = np.empty((length // hop + 1, hop), np.float32), rising(hop)
    place = reach  # where the sound would go on from
    for number, grain in enumerate(changed):
        going_on, earliest = padded[place : place + hop], round(number * hop * speed)
        if not earliest <= place <= earliest + 2 * reach:
            place = earliest + best_shift(going_on, padded[earliest : earliest + 2 * reach + hop])
        grain[:] = going_on + fade_in * (padded[place : place + hop] - going_on)
        place += hop
    return changed.ravel()[:length]


def _change_pitch(samples: np.ndarray, sample_rate: int, factor: float, ranges: Ranges) -> np.ndarray:
    """PSOLA (Moulines and Charpentier, 1990): the periods are laid closer or further apart, so formants stay."""
    narrow = resample(samples, sample_rate, RATE)
    log_f0 = track_log_f0(narrow, len(narrow) // HOP + 1, ranges)
    marks = np.unique(np.rint([0, *pitchmarks(samples, sample_rate, log_f0) * sample_rate]).astype(np.intp))
    is_voiced = log_f0[np.minimum(np.rint(marks / sample_rate / SHIFT).astype(np.intp), len(log_f0) - 1)] > 0
    gaps, mark_times, numbers = np.diff(marks).tolist(), marks.astype(float), np.arange(float(len(marks)))
    changed = np.zeros(len(samples), np.float32)
    time, previous_step = 0.0, 0
    while gaps and (place := round(time)) < len(samples):
        nearest = min(int(np.interp(time, mark_times, numbers) + 0.5), len(gaps) - 1)
        step = gaps[nearest] / factor if is_voiced[nearest] else gaps[nearest]
        # A grain reaches to its neighbours, in the recording or in the result, whichever are nearer.
        before = min(gaps[nearest - 1] if nearest else 0, previous_step)
        previous_step = round(time + step) - place
        after, mark = min(gaps[nearest], previous_step, len(samples) - place), marks.item(nearest)
        changed[place - before : place] += rising(before) * samples[mark - before : mark]
        changed[place : place + after] += rising(after)[::-1] * samples[mark : mark + after]
        time += max(step, 1)
    # Fewer periods carry less energy.
    gain = np.sqrt((samples @ samples) / max(changed @ changed, 1e-12))
    return changed * np.float32(min(gain, 1 / max(np.abs(changed).max(initial=0), 1e-6)))
