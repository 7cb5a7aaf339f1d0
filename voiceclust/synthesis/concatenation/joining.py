"""Joining pieces of recordings. Only the sound near a join is touched."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from voiceclust.synthesis.concatenation.smoothing import MARGIN_SECONDS, bend_pitch, smooth_spectra
from voiceclust.synthesis.overlap import best_shift, rising

_FADE = 0.007  # seconds on each side of a join
_MOST_REACH = 0.011


class Piece(NamedTuple):
    """An unbroken stretch of one recording."""

    samples: np.ndarray  # with `margin_of(rate)` more at each end
    log_f0: tuple[float, float]  # at its start and its end; NaN where unvoiced


def margin_of(rate: int) -> int:
    return round(MARGIN_SECONDS * rate)


def join(pieces: list[Piece], rate: int, low_f0: float) -> tuple[np.ndarray, list[int]]:
    """The pieces as one sound, and where in it each one's start lies. Their samples are changed.

    The spectra and the pitches on the two sides of a join are brought together. Then the later piece is moved by up
    to half a period, to where its waveform best continues the earlier one's, and is faded in over it.
    """
    margin, fade = margin_of(rate), max(round(_FADE * rate), 1)
    reach = round(min(0.6 / low_f0, _MOST_REACH) * rate)
    sounds = [piece.samples for piece in pieces]
    smooth_spectra(sounds, margin, rate)
    for before, after in pairwise(pieces):
        bend_pitch(before.samples, after.samples, after.log_f0[0] - before.log_f0[1], margin, rate)

    whole = np.empty(sum(map(len, sounds)), np.float32)
    end = len(sounds[0]) - 2 * margin  # of what has been joined; `fade` more samples lie ready after it
    whole[: end + fade], starts = sounds[0][margin : margin + end + fade], [0]
    for sound in sounds[1:]:
        length = len(sound) - 2 * margin
        overlap = min(fade, end)
        tail = whole[end - overlap : end + fade]
        shift = (
            best_shift(tail, sound[margin - overlap - reach : margin + min(reach, length // 2) + fade])
            - reach
        )
        added = sound[margin + shift - overlap : margin + length + fade]
        tail += rising(len(tail)) * (added[: len(tail)] - tail)
        whole[end + fade : end - overlap + len(added)] = added[len(tail) :]
        starts.append(end - shift)
        end += length - shift
    return whole[:end], starts
