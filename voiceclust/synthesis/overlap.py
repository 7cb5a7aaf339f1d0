"""Laying one stretch of sound over another without a click."""

from functools import lru_cache

import numpy as np


@lru_cache(maxsize=2048)
def rising(length: int) -> np.ndarray:
    """From 0 to 1. With itself backwards it adds up to 1."""
    return (0.5 - 0.5 * np.cos(np.pi * (np.arange(length) + 0.5) / max(length, 1))).astype(np.float32)


def best_shift(tail: np.ndarray, head: np.ndarray) -> int:
    """Where in `head` a window looks most like `tail`."""
    energies = np.correlate(head * head, np.ones(len(tail), np.float32))
    return int((np.correlate(head, tail) / np.sqrt(energies + np.float32(1e-12))).argmax())
