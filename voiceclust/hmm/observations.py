"""What an HMM observes of a recording, and which utterances it learns from.

Aligning and checking see one observation in each time step of 10 ms.
"""

import math
from collections import Counter
from collections.abc import Hashable, Sequence

import numpy as np

from voiceclust.signal.acoustics import POWER, SHIFT

STEP = 2 * SHIFT  # In seconds. The frames' windows overlap so much that every second frame suffices.
STATES_A_PHONE = 3
_CEPSTRA = 12
_CHANNELS = 1 + _CEPSTRA
WIDTH = 1 + 2 * _CHANNELS
LEVEL = 1  # the column of log power, against the recording's loud frames
STATIC = slice(1, 1 + _CHANNELS)  # the columns that are not deltas
_SPEECH_RANGE = 7  # Frames within 30 dB of the peak are speech. This is that in log power.
_CLICK_FRAMES = 20  # so many of the loudest frames may be a click or a knock
_QUIETEST = -14  # This is 61 dB down. Below it, digital silence and room tone count as the same.
# The weights that the frames before, at and after a frame have in its static value and its two deltas.
WINDOWS = ((1.0,), (-0.5, 0.0, 0.5), (1.0, -2.0, 1.0))


def with_deltas(static: np.ndarray) -> np.ndarray:
    """(frames, channels) as (frames, 3 * channels), by `WINDOWS`. The first and last frames are repeated.

    >>> with_deltas(np.array([[0.0], [1], [4]])).tolist()
    [[0.0, 0.5, 1.0], [1.0, 2.0, 2.0], [4.0, 1.5, -3.0]]
    """
    padded = np.concatenate([static[:1], static, static[-1:]])
    before, after = padded[:-2], padded[2:]
    return np.hstack([static, (after - before) / 2, before - 2 * static + after])


def observe(frames: np.ndarray) -> np.ndarray:
    """(steps, WIDTH): a 1, the level, the first cepstra, and how those are moving.

    Step `i` lasts from `i * STEP` to the next. The leading 1 makes a sum of rows count them as well.
    """
    level = np.maximum(frames[:, POWER] - _loud_power(frames[:, POWER]), _QUIETEST)
    static = np.column_stack([level, frames[:, 1 : _CEPSTRA + 1]]).astype(np.float32)
    if len(static) < 3:
        static = np.repeat(static[:1], 3, axis=0)
    # The frame at a step's middle, smoothed with those at its two edges.
    smooth = (static[:-2:2] + 2 * static[1:-1:2] + static[2::2]) / 4
    return np.column_stack([np.ones(len(smooth), np.float32), with_deltas(smooth)[:, : 2 * _CHANNELS]])


def _loud_power(power: np.ndarray) -> float:
    """That of a recording's loud speech, however much silence there is around it."""
    in_order = np.sort(power)
    peak = in_order[-min(_CLICK_FRAMES, len(power))]
    speech = in_order[np.searchsorted(in_order, peak - _SPEECH_RANGE) :]
    return float(speech[len(speech) * 17 // 20])


def seeded_sample(
    phones: Sequence[Sequence[Hashable]],
    examples: int,
    size: float = 0,
    *,
    sizes: Sequence[float] | None = None,
    largest: float = math.inf,
) -> list[int]:
    """The places of enough utterances to learn from, given each one's `phones`. The order is random but fixed.

    The sample grows to `size`, which counts phones unless each utterance has one of `sizes`. After that, and up
    to `largest`, it takes only utterances with a phone of which it has too few `examples`.

    >>> sorted(seeded_sample(["a", "a", "ab", "a"], examples=1))
    [2]
    """
    chosen, total, counts = [], 0.0, Counter[Hashable]()
    for place in np.random.default_rng(0).permutation(len(phones)).tolist():
        own = phones[place]
        if own and (
            total < size or (total < largest and any(counts[phone] < examples for phone in set(own)))
        ):
            chosen.append(place)
            counts.update(own)
            total += len(own) if sizes is None else sizes[place]
    return chosen
