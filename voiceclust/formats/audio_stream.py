"""Encoding sound for a stream, in which nothing that was sent can be changed."""

from typing import TYPE_CHECKING, NamedTuple, Protocol

import numpy as np

from voiceclust.formats.audio_output import SYNTHETIC_MARK, as_16_bit, nearest_rate, wav_header

if TYPE_CHECKING:
    from av import AudioFrame

RAW = "raw"  # These are 16-bit samples at the sound's own rate, with no header.
MEDIA_TYPES = {
    "mp3": "audio/mpeg",
    "opus": "audio/ogg",
    "aac": "audio/aac",
    "flac": "audio/flac",
    "wav": "audio/wav",
    "pcm": "audio/pcm",
}
_PCM_RATE = 24_000  # "pcm" has no header, and OpenAI's clients play it at this rate.
_BIT_RATE = 64_000


class _Codec(NamedTuple):
    """The names and options are FFmpeg's."""

    container: str
    name: str
    rates_of: str  # This is the subtype whose sampling rates it takes.
    options: dict[str, str]
    container_options: dict[str, str]


# At their usual effort, the encoders would take several times as long as the synthesis.
_CODECS = {
    "mp3": _Codec("mp3", "libmp3lame", "MPEG_LAYER_III", {"compression_level": "7"}, {}),
    "opus": _Codec("ogg", "libopus", "OPUS", {"compression_level": "3"}, {"page_duration": "100000"}),
    "aac": _Codec("adts", "aac", "MPEG_LAYER_III", {"aac_coder": "fast"}, {}),
    "flac": _Codec("flac", "flac", "", {}, {}),
}


class StreamEncoder(Protocol):
    def encode(self, samples: np.ndarray) -> bytes:
        """Take mono samples from -1 to 1, and give the bytes that are ready."""

    def finish(self) -> bytes: ...


def stream_encoder(sound_format: str, rate: int) -> StreamEncoder:
    """An encoder for synthetic speech, in `RAW` or one of the `MEDIA_TYPES`."""
    if sound_format in _CODECS:
        return _Compressed(_CODECS[sound_format], rate)
    header = wav_header(rate) if sound_format == "wav" else b""
    return _Plain(header, rate, _PCM_RATE if sound_format == "pcm" else rate)


class _Plain:
    def __init__(self, header: bytes, rate: int, stream_rate: int):
        import soxr

        self._header = header
        self._resampler = None if rate == stream_rate else soxr.ResampleStream(rate, stream_rate, 1)

    def encode(self, samples: np.ndarray, is_last: bool = False) -> bytes:
        if self._resampler is not None:
            samples = self._resampler.resample_chunk(samples.astype(np.float32), is_last)
        header, self._header = self._header, b""
        return header + as_16_bit(samples).tobytes()

    def finish(self) -> bytes:
        return self.encode(np.zeros(0), is_last=True)


class _Sink:
    """It cannot seek, so FFmpeg writes as it would to a pipe."""

    def __init__(self) -> None:
        self._parts: list[bytes] = []

    def write(self, data: bytes) -> None:
        self._parts.append(data)

    def taken(self) -> bytes:
        parts, self._parts = self._parts, []
        return b"".join(parts)


class _Compressed:
    def __init__(self, codec: _Codec, rate: int):
        import av

        self._rate, self._sink, self._samples = rate, _Sink(), 0
        options = {"flush_packets": "1", **codec.container_options}
        self._container = av.open(self._sink, "w", codec.container, container_options=options)
        self._container.metadata["comment"] = SYNTHETIC_MARK
        stream = self._container.add_stream(
            codec.name, nearest_rate(codec.rates_of, rate), codec.options, layout="mono", bit_rate=_BIT_RATE
        )
        assert isinstance(stream, av.AudioStream)
        self._stream = stream

    def encode(self, samples: np.ndarray) -> bytes:
        import av

        if len(samples):
            frame = av.AudioFrame.from_ndarray(as_16_bit(samples)[None], "s16", "mono")
            frame.sample_rate, frame.pts = self._rate, self._samples
            self._samples += len(samples)
            self._write(frame)
        return self._sink.taken()

    def finish(self) -> bytes:
        self._write(None)
        self._container.close()
        return self._sink.taken()

    def _write(self, frame: "AudioFrame | None") -> None:
        self._container.mux(self._stream.encode(frame))
