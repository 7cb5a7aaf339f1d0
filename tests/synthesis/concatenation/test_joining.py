import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from voiceclust.synthesis.concatenation.joining import Piece, join, margin_of

RATE = 16_000


def buzz(f0, seconds, phase=0.0, tilt=1.0, rate=RATE):
    times = np.arange(round(seconds * rate) + 2 * margin_of(rate)) / rate
    harmonics = np.arange(1, 12)[:, None]
    return (
        (0.1 * np.sin(2 * np.pi * harmonics * (f0 * times + phase)) / harmonics**tilt)
        .sum(axis=0)
        .astype(np.float32)
    )


def test_joins_keep_a_tone_in_phase():
    random = np.random.default_rng(0)
    pieces = [
        Piece(buzz(110, random.uniform(0.03, 0.1), random.random()), (np.nan, np.nan)) for _ in range(12)
    ]
    samples, period = join(pieces, RATE, 100)[0], RATE / 110
    later = np.interp(np.arange(len(samples) - 200) + period, np.arange(len(samples)), samples)
    assert np.std(samples[:-200] - later) < 0.1 * np.std(samples)


def test_the_pitch_meets_halfway():
    def tone(f0):
        return Piece(
            np.sin(2 * np.pi * f0 * np.arange(4000) / RATE).astype(np.float32), (np.log(f0), np.log(f0))
        )

    samples, _ = join([tone(200), tone(230)], RATE, 150)
    upward = np.flatnonzero((samples[:-1] < 0) & (samples[1:] >= 0))
    f0 = RATE / np.diff(upward + samples[upward] / (samples[upward] - samples[upward + 1]))
    assert (f0[0], f0[-1]) == pytest.approx((200, 230), abs=0.1)
    assert np.abs(np.diff(f0)).max() < 5


@given(
    st.lists(st.floats(0, 0.25), min_size=1, max_size=6),
    st.sampled_from([2000, 8000, 22_050, 48_000]),
    st.integers(0, 99),
)
def test_sound_away_from_joins_is_untouched(lengths, rate, seed):
    random, margin = np.random.default_rng(seed), margin_of(rate)
    originals = [buzz(random.uniform(60, 90), seconds, random.random(), rate=rate) for seconds in lengths]
    pieces = [Piece(original.copy(), tuple(random.uniform(4, 4.2, 2))) for original in originals]
    samples, starts = join(pieces, rate, random.uniform(40, 400))
    assert np.abs(samples).max(initial=0) < 2
    near = round(0.065 * rate)
    for original, start in zip(originals, starts, strict=True):
        middle = original[margin + near : -margin - near]
        assert np.array_equal(samples[start + near :][: len(middle)], middle)
