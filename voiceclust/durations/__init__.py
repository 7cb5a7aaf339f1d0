"""Segment durations: a readable tree or an ensemble, from labels alone."""

from voiceclust.durations.festival import export_festival
from voiceclust.durations.model import DurationModel, load
from voiceclust.durations.prediction import predict, predict_all
from voiceclust.durations.scores import Evaluation, Score
from voiceclust.durations.testing import test
from voiceclust.durations.timing import Timing
from voiceclust.durations.training import train

__all__ = [
    "DurationModel",
    "Evaluation",
    "Score",
    "Timing",
    "export_festival",
    "load",
    "predict",
    "predict_all",
    "test",
    "train",
]
