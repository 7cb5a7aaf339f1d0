"""What listeners would say of some speech, from 1 to 5, as Distill-MOS (Stahl and Gamper, Microsoft) predicts it."""

import contextlib
import io
import sys
import types
from functools import cache
from importlib.util import find_spec
from typing import Any

import numpy as np

from voiceclust.errors import VoiceclustError
from voiceclust.formats.audio import resample

_RATE, _WINDOW = 16_000, 122_880


@cache
def opinion_model() -> Any:
    if find_spec("distillmos") is None or find_spec("torch") is None:
        raise VoiceclustError("predicted opinion scores need PyTorch: install voiceclust's `opinion` extra")
    # Only the package's own file reader uses torchaudio, whose builds each suit just one release of PyTorch.
    stand_in = types.ModuleType("torchaudio")
    sys.modules.setdefault("torchaudio", stand_in)
    try:
        import distillmos
    finally:
        if sys.modules["torchaudio"] is stand_in:
            del sys.modules["torchaudio"]
    with contextlib.redirect_stdout(io.StringIO()):
        return distillmos.ConvTransformerSQAModel().eval()


def predicted_opinion(samples: np.ndarray, sample_rate: int) -> float:
    """The score of the middle 7.68 s, which is as much as the model takes at once."""
    model = opinion_model()
    import torch

    samples = resample(samples.astype(np.float32), sample_rate, _RATE)
    start = max(len(samples) - _WINDOW, 0) // 2
    with torch.no_grad():
        return float(model(torch.from_numpy(samples[start : start + _WINDOW])[None]))
