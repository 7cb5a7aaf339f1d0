"""wagon, wagon_test and make_wagon_desc, and a folder that offers them to Festvox's scripts."""

import importlib
from typing import Any

_MODULES = {"wagon": "build", "wagon_test": "testing", "make_wagon_desc": "describe", "make_estdir": "estdir"}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    """Each tool is imported on demand: a voice's build starts wagon thousands of times."""
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_MODULES[name]}"), name)
