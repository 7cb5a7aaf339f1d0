"""Finding a speaker's pitch range and a recording's bandwidth, with no assumption about either."""

import numpy as np

from voiceclust.signal.acoustics import FULL_BAND, HIGHEST_F0, LOWEST_F0, RATE

LOWEST_PITCH, HIGHEST_PITCH = 25, 1600  # the widest range that can be tracked

_WINDOWS = 64  # So many windows of a recording are looked at.
_PITCH_WINDOW = 640
_LONGEST_PERIOD, _SHORTEST_PERIOD = RATE // 30, RATE // 1300
_PERIODIC = 0.2  # YIN's threshold
_FEWEST_PITCHES = 10
# The range extends so far past the quartiles (De Looze and Hirst, 2008).
_ROOM_BELOW, _ROOM_ABOVE = 0.75, 1.5

_BANDWIDTHS = (2000, 3000, 4000, 5512, 6000)  # These are half of each usual sampling rate below ours.
_SPECTRUM_WINDOW = 512
_TAPER = np.blackman(_SPECTRUM_WINDOW).astype(np.float32)
# The first suffices for a vote of recordings, and the second for one alone.
_CLIFF_DB, SURE_CLIFF_DB = 22, 35
_EMPTY_DB = 50  # An empty band lies at least so far below the spectrum's peak.


def _spread_windows(samples: np.ndarray, size: int, count: int) -> np.ndarray:
    """Up to `count` windows from end to end, (windows, size), each without its mean."""
    if len(samples) < size:
        samples = np.pad(samples, (0, size - len(samples)))
    windows = np.lib.stride_tricks.sliding_window_view(samples, size)
    windows = windows[:: max(len(windows) // count, size // 4)]
    return windows - windows.mean(axis=1, keepdims=True)


def sample_pitches(samples: np.ndarray) -> list[float]:
    """F0 at some loud and clearly periodic places, by YIN (de Cheveigné and Kawahara, 2002).

    A tracker must be told the range. This need not be, as it may skip every place that is in doubt.
    """
    windows = _spread_windows(samples, _PITCH_WINDOW + _LONGEST_PERIOD, 2 * _WINDOWS).astype(np.float64)
    windows = windows[np.argsort(-windows.var(axis=1))[: len(windows) // 2 + 1]]
    size, lags = 2048, np.arange(_LONGEST_PERIOD + 1)
    spectra = np.fft.rfft(windows, size) * np.fft.rfft(windows[:, :_PITCH_WINDOW], size).conj()
    energy = np.pad(np.cumsum(windows**2, axis=1), ((0, 0), (1, 0)))
    shifted_energy = energy[:, lags + _PITCH_WINDOW] - energy[:, lags]
    # (windows, lags): the squared difference from the window shifted by each lag, over its mean so far.
    difference = shifted_energy[:, :1] + shifted_energy - 2 * np.fft.irfft(spectra)[:, lags] + 1e-12
    difference *= lags / np.cumsum(difference, axis=1)
    is_dip = (difference[:, :-1] < _PERIODIC) & (difference[:, :-1] < difference[:, 1:])
    # A ringing formant makes a shallow dip before the period's deep one.
    is_dip &= difference[:, :-1] < difference[:, _SHORTEST_PERIOD:].min(axis=1, keepdims=True) + _PERIODIC / 4
    is_dip[:, :_SHORTEST_PERIOD] = False
    return (RATE / is_dip.argmax(axis=1)[is_dip.any(axis=1)]).round(1).tolist()


def pitch_range(pitches: list[float]) -> tuple[float, float]:
    """The range in which to track a speaker of whom `pitches` are a sample: the usual one if that holds them.

    The limits move in steps, so that adding a recording to a corpus seldom outdates the cached analysis.

    >>> pitch_range([110, 130] * 5), pitch_range([44, 50] * 5), pitch_range([520, 590] * 5)
    ((60, 500), (30, 250), (170, 1000))
    """
    if len(pitches) < _FEWEST_PITCHES:
        return LOWEST_F0, HIGHEST_F0
    low, high = np.quantile(pitches, [0.25, 0.75])
    floor, ceiling = low * _ROOM_BELOW, high * _ROOM_ABOVE
    if floor >= LOWEST_F0 and ceiling <= HIGHEST_F0:
        return LOWEST_F0, HIGHEST_F0
    # The far limit follows at a distance, which spares the tracker octave errors.
    lowest = floor if floor < LOWEST_F0 else max(low / 2.5, LOWEST_F0)
    highest = ceiling if ceiling > HIGHEST_F0 else min(high * 3, HIGHEST_F0)
    return (
        max((step for step in (30, 42, 60, 85, 120, 170, 240) if step <= lowest), default=LOWEST_PITCH),
        min((step for step in (250, 350, 500, 700, 1000, 1400) if step >= highest), default=HIGHEST_PITCH),
    )


def find_bandwidth(samples: np.ndarray, cliff_db: float = _CLIFF_DB) -> float:
    """Where the spectrum of samples at RATE falls off a cliff, as it does if they once had a lower rate."""
    windows = _spread_windows(samples, _SPECTRUM_WINDOW, _WINDOWS) * _TAPER
    decibels = 10 * np.log10((np.abs(np.fft.rfft(windows, norm="forward")) ** 2).mean(axis=0) + 1e-20)
    hertz = np.fft.rfftfreq(_SPECTRUM_WINDOW, 1 / RATE)
    cliffs = {}
    for edge in _BANDWIDTHS:
        below = decibels[(hertz > 0.75 * edge) & (hertz < 0.88 * edge)].mean()
        beyond = np.sort(decibels[(hertz > 1.08 * edge) & (hertz < 0.92 * FULL_BAND)])
        above = beyond[len(beyond) * 9 // 10]  # This is the top level there, ignoring a stray whistle.
        if below - above > cliff_db and decibels.max() - above > _EMPTY_DB:
            cliffs[edge] = below - above
    # Just past a cliff the drop is as deep as at it, so the lowest edge that comes near the deepest is the one.
    deepest = max(cliffs.values(), default=0)
    return next((edge for edge, drop in cliffs.items() if drop > 0.85 * deepest), FULL_BAND)
