"""What passes between the server and its own worker processes, through their pipes."""

import pickle
import struct
from typing import Any, NamedTuple

LENGTH = struct.Struct("<I")  # It stands before each message.


class OpenVoice(NamedTuple):
    name: str
    language: str | None
    sample_rate: int


class Order(NamedTuple):
    """What a client wants spoken."""

    voice: str
    text: str
    sound_format: str
    ssml: bool = False
    rate: float = 1
    has_timings: bool = False
    may_be_silent: bool = False  # A part of a longer text need not hold a word.


class Chunk(NamedTuple):
    """The next phrase of an order."""

    sound: bytes
    timings: dict[str, Any]


class WorkerError(OSError):
    """The server failed, through no fault of the request."""


def packed(message: object) -> bytes:
    data = pickle.dumps(message)
    return LENGTH.pack(len(data)) + data
