"""Units as fixed-length vectors, whose squared distances need no matrix."""

import numpy as np

from voiceclust.signal.acoustics import CEPSTRUM, ORDER, POWER, continuous_log_f0

PARTS = 5
DIMENSIONS = 64  # A unit type's vectors are reduced to so many dimensions.
LANDMARKS = 192
# An embedding has the `weighted_channels` of each part, and then the length. These are its columns of log F0.
PITCH_COLUMNS = slice(ORDER + 1, None, ORDER + 2)

# Weights beside the cepstrum's 1. Duration enters as its square root, in which spread hardly grows with length.
_DURATION, _LOG_F0, POWER_WEIGHT = 4.6, 1.0, 0.08
JOIN_ORDER, _JOIN_POWER, JOIN_LOG_F0 = 12, 0.15, 3.0


def part_means(frames: np.ndarray, first: np.ndarray, last: np.ndarray, parts: int) -> np.ndarray:
    """The mean frame of each equal part of each unit, scaled so that distances are per frame.

    Unit i has `frames[first[i]:last[i]]`. The result is (units, parts * channels).
    """
    # A part's edge may fall inside a frame, so each unit is one small product with its overlaps.
    lengths = last - first
    means = np.empty((len(first), parts, frames.shape[1]), np.float32)
    for length in np.unique(lengths).tolist():
        units = np.flatnonzero(lengths == length)
        edges, places = np.linspace(0, length, parts + 1)[:, None], np.arange(length)
        # (parts, length): how much of each frame lies in each part.
        overlap = np.clip(np.minimum(edges[1:], places + 1) - np.maximum(edges[:-1], places), 0, 1)
        weights = (overlap * np.sqrt(parts) / length).astype(np.float32)
        means[units] = weights @ frames[first[units, None] + places]
    return means.reshape(len(first), parts * frames.shape[1])


def weighted_channels(frames: np.ndarray) -> np.ndarray:
    """One recording's cepstrum, power and log F0, at their weights in the embedding."""
    power, log_f0 = POWER_WEIGHT * frames[:, POWER], _LOG_F0 * continuous_log_f0(frames)
    return np.column_stack([frames[:, CEPSTRUM], power, log_f0])


def duration_term(seconds: np.ndarray) -> np.ndarray:
    return (_DURATION * np.sqrt(seconds)).astype(np.float32)


def seconds_of(terms: np.ndarray) -> np.ndarray:
    """The lengths whose `duration_term`s these are."""
    return (terms / _DURATION) ** 2


def join_frames(channels: np.ndarray) -> np.ndarray:
    """What is compared across a join, from rows of `weighted_channels`: JOIN_ORDER cepstra, power and log F0."""
    prosody = channels[:, -2:] * np.array([_JOIN_POWER / POWER_WEIGHT, JOIN_LOG_F0 / _LOG_F0], np.float32)
    return np.column_stack([channels[:, :JOIN_ORDER], prosody])


def squared_distances(centres: np.ndarray, points: np.ndarray) -> np.ndarray:
    """(centres, points), from arrays of (centres, dimensions) and (points, dimensions)."""
    centres, points = centres.astype(np.float32), points.astype(np.float32)
    distances = (-2 * centres) @ points.T
    distances += np.einsum("ij,ij->i", points, points)
    distances += np.einsum("ij,ij->i", centres, centres)[:, None]
    return np.maximum(distances, 0, out=distances)


def principal(points: np.ndarray) -> np.ndarray:
    """Centred points along their DIMENSIONS widest axes, widest first, padded with zeros."""
    points = (points - points.mean(axis=0)).astype(np.float32)
    # With so few points, their own products are the smaller matrix.
    if len(points) <= min(DIMENSIONS, points.shape[1]):
        spreads, places = np.linalg.eigh((points @ points.T).astype(np.float64))
        whole = np.zeros((len(points), DIMENSIONS), np.float32)
        whole[:, : len(points)] = (places * np.sqrt(np.maximum(spreads, 0)))[:, ::-1]
        return whole
    if points.shape[1] > 4 * DIMENSIONS:
        # Neural embeddings are too wide for a covariance matrix. Power iteration finds their widest axes.
        axes = np.random.default_rng(0).standard_normal((points.shape[1], 2 * DIMENSIONS), np.float32)
        for _ in range(3):
            axes = np.linalg.qr(points.T @ (points @ axes))[0]
        points = points @ axes
    axes = np.linalg.eigh((points.T @ points).astype(np.float64))[1][:, : -DIMENSIONS - 1 : -1]
    return np.pad(points @ axes.astype(np.float32), ((0, 0), (0, DIMENSIONS - axes.shape[1])))


def landmarks(units: int, count: int = LANDMARKS) -> np.ndarray:
    """The numbers of `count` units, evenly spread."""
    return np.unique(np.linspace(0, units - 1, count).round().astype(np.intp))


def from_landmarks(distances: np.ndarray, marks: np.ndarray) -> np.ndarray:
    """Points whose squared distances approximate `distances`, which are (landmarks, units).

    This is landmark multidimensional scaling (de Silva and Tenenbaum, 2004).
    """
    distances = np.array(distances, np.float64)
    if len(marks) < 2:
        return np.zeros((distances.shape[1], DIMENSIONS), np.float32)
    among = distances[:, marks]
    means = among.mean(axis=1)
    spreads, axes = np.linalg.eigh(-0.5 * (among - means - means[:, None] + means.mean()))
    kept = np.flatnonzero(spreads > 1e-6 * max(spreads[-1], 1e-300))[-DIMENSIONS:]
    if not len(kept):
        return np.zeros((distances.shape[1], DIMENSIONS), np.float32)
    return principal(-0.5 * (distances.T - means) @ (axes[:, kept] / np.sqrt(spreads[kept])))
