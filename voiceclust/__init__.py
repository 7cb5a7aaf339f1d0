"""Decision-tree clustering for speech synthesis. docs/python.md lists the public API.

Names are imported when first used, so that a command starts without the ones it does not need.
"""

import importlib
from typing import TYPE_CHECKING, Any

from voiceclust.errors import VoiceclustError

if TYPE_CHECKING:
    from voiceclust.executor import Executor
    from voiceclust.models import export
    from voiceclust.speech.corpus import Corpus, read_corpus
    from voiceclust.trees.table import Column, Table
    from voiceclust.units.build import build
    from voiceclust.units.evaluation import evaluate
    from voiceclust.units.speaking import speak
    from voiceclust.units.tables import distances, features
    from voiceclust.units.voice import Voice, open_voice

__version__ = "0.1.0"
__all__ = [
    "Column", "Corpus", "Executor", "Table", "Voice", "VoiceclustError", "build", "distances", "evaluate", "export",
    "features", "open_voice", "read_corpus", "speak",
]  # fmt: skip

_MODULES = {
    "executor": ["Executor"],
    "models": ["export"],
    "speech.corpus": ["Corpus", "read_corpus"],
    "trees.table": ["Column", "Table"],
    "units.build": ["build"],
    "units.evaluation": ["evaluate"],
    "units.speaking": ["speak"],
    "units.tables": ["distances", "features"],
    "units.voice": ["Voice", "open_voice"],
}


def __getattr__(name: str) -> Any:
    for module, names in _MODULES.items():
        if name in names:
            return getattr(importlib.import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
