"""Dividing phones whose boundaries are known among their states."""

import numpy as np


def even_durations(lengths: np.ndarray, states: int) -> np.ndarray:
    """The frames that each state takes when phones of these `lengths` are divided evenly: (phones, states).

    >>> even_durations(np.array([3, 7]), 3).tolist()
    [[1, 1, 1], [2, 2, 3]]
    """
    return np.diff(lengths[:, None] * np.arange(states + 1) // states, axis=1)


def best_durations(scores: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """The frames that each state takes on the best left-to-right path through each phone: (phones, states).

    `scores` is (frames, states), for phones of these `lengths` end to end. Every state takes at least a frame.

    >>> best_durations(np.array([[0.0, -1], [0, -1], [-1, 0], [-1, 0], [-1, 0]]), np.array([3, 2])).tolist()
    [[2, 1], [1, 1]]
    """
    frames, states = scores.shape
    ends, frame = np.cumsum(lengths), np.arange(frames)
    starts = ends - lengths
    within_phone = frame - np.repeat(starts, lengths)
    # Up to a constant, a path scores one term for each boundary between states: the running sum, up to there, of
    # how much better the earlier state fits than the later. So Viterbi is one running maximum a boundary.
    # The maximum must restart at each phone. Complex numbers compare by their real part first, so the phone's
    # number goes there and the score in the imaginary part, and NumPy does all the phones in one call.
    phone_and_score = np.repeat(np.arange(len(lengths)), lengths).astype(complex)
    earlier_boundaries = np.zeros(frames)  # their best score, if they all lie before this frame
    best_last_frames = []  # for each state: its best last frame at or before each frame
    for state in range(states - 1):
        advantage = np.cumsum(scores[:, state] - scores[:, state + 1], dtype=np.float64)
        phone_and_score.imag = np.where(within_phone >= state, earlier_boundaries + advantage, -np.inf)
        highest = np.maximum.accumulate(phone_and_score).imag
        best_last_frames.append(np.maximum.accumulate(np.where(phone_and_score.imag == highest, frame, 0)))
        earlier_boundaries = np.roll(highest, 1)
    last_frames = [ends - 1]  # traced back from the last state
    for best_last_frame in reversed(best_last_frames):
        last_frames.append(best_last_frame[last_frames[-1] - 1])
    return np.diff(np.column_stack([starts - 1, *reversed(last_frames)]), axis=1)
