"""How each channel of a frame is moving."""

import numpy as np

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
