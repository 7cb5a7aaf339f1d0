"""Recordings that are silent or clipped."""

from pathlib import Path

import numpy as np

from voiceclust.corpus.faults import Fault
from voiceclust.formats.audio import audio_length, read_audio

_SILENT_PEAK = 10 ** (-50 / 20)
_FLAT_TOPS = 5  # runs of three samples at the peak; a recording that is only normalised touches it once


def sound_faults(audio: Path, name: str) -> list[Fault]:
    """Clipping is sought at the recording's own peak, as it may have been turned down since."""
    rate = audio_length(audio)[1]
    size = np.abs(read_audio(audio, rate))
    peak = float(size.max(initial=0))
    if peak < _SILENT_PEAK:
        level = f"its peak is at {20 * np.log10(peak):.0f} dB" if peak else "every sample is 0"
        return [Fault.at("silent", f"is silent: {level}", audio, name)]
    if peak > 2:
        return [Fault.at("clipped", f"has samples up to {peak:,.0f}, where full scale is 1", audio, name)]
    at_peak = np.flatnonzero(size >= 0.9995 * peak)
    flat = at_peak[:-2][at_peak[2:] - at_peak[:-2] == 2]
    if (runs := np.count_nonzero(np.diff(flat, prepend=-2) > 1)) >= _FLAT_TOPS:
        return [
            Fault.at(
                "clipped", f"is clipped in {runs:,} places, first at {flat[0] / rate:.2f} s", audio, name
            )
        ]
    return []
