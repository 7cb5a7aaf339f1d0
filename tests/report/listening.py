"""Hearing what a page plays, in any browser."""

import numpy as np

# Keeps what the page hands to the loudspeaker.
LISTENER = """
    window.heard = [];
    window.stopped = 0;
    const { start, stop } = AudioBufferSourceNode.prototype;
    AudioBufferSourceNode.prototype.start = function (time) {
        window.heard.push(Array.from(this.buffer.getChannelData(0)));
        start.call(this, time);
    };
    AudioBufferSourceNode.prototype.stop = function () {
        window.stopped++;
        stop.call(this);
    };
"""
RATE = 16_000
_FADED = 50  # samples at either end


def assert_is_stretch(sound, recording, start, end):
    """`sound` is `recording` between two times, to 8 bits."""
    first, last = round(start * RATE), round(end * RATE)
    assert len(sound) == last - first
    error = np.abs(recording[first:last] - sound)[_FADED:-_FADED].max()
    assert error < np.abs(sound).max() / 60
