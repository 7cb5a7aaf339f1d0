"""SPTK and WORLD. Their Python wrappers import pkg_resources, which setuptools dropped, for next to nothing."""

import importlib
import sys
import types
from typing import Any


def sptk() -> Any:
    """pysptk, which wants pkg_resources only to find an example file."""
    return _imported("pysptk")


def world() -> Any:
    """pyworld, which wants pkg_resources only to learn its own version."""
    return _imported("pyworld")


def _imported(name: str) -> Any:
    if name not in sys.modules and "pkg_resources" not in sys.modules:
        from importlib.metadata import distribution

        stand_in: Any = types.ModuleType("pkg_resources")
        stand_in.get_distribution = distribution
        sys.modules["pkg_resources"] = stand_in
        try:
            importlib.import_module(name)
        finally:
            sys.modules.pop("pkg_resources", None)
    return importlib.import_module(name)
