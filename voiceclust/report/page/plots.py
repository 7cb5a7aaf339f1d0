"""Plots as SVG, for an image's address. They hold no user's text, which Matplotlib would read as markup."""

import base64
import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

_ACCENT, _MUTED = "#1f7a70", "#5b6773"
_BARS = 40
_STYLE: Any = {
    "svg.fonttype": "none", "svg.hashsalt": "voiceclust", "font.size": 9, "text.usetex": False,
    "axes.spines.top": False, "axes.spines.right": False, "axes.edgecolor": "#b8c2cc",
    "axes.labelcolor": _MUTED, "xtick.color": _MUTED, "ytick.color": _MUTED,
}  # fmt: skip


@contextmanager
def _axes(height: float, across: str, up: str) -> Iterator[Any]:
    with rc_context(_STYLE):
        figure = Figure((6, height))
        axes = figure.add_axes((0.11, 0.5 / height, 0.87, 1 - 0.6 / height))
        axes.set(xlabel=across, ylabel=up)
        yield axes


def _address(axes: Any) -> str:
    axes.figure.savefig(svg := io.BytesIO(), format="svg", dpi=150, transparent=True, metadata={"Date": None})
    return "data:image/svg+xml;base64," + base64.b64encode(svg.getbuffer()).decode()


def leaf_histogram(values: np.ndarray, across: str) -> str:
    """Whole numbers, or nearly. A long tail is gathered into the last bar."""
    values = np.rint(values)
    top = min(values.max(), max(2 * np.percentile(values, 90), 10))
    width = np.ceil((top - values.min() + 1) / _BARS)
    if top < values.max():
        across += f" (the last bar has all from {top:,.0f} up)"
    with _axes(2.6, across, "leaves") as axes:
        edges = np.arange(values.min() - 0.5, top + width, width)
        axes.hist(values.clip(max=top), edges, color=_ACCENT, rwidth=0.88)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))
        return _address(axes)


def predicted_against_actual(predicted: np.ndarray, actual: np.ndarray) -> str:
    """From seconds."""
    with _axes(5.2, "actual duration, ms", "predicted duration, ms") as axes:
        top = 1030 * max(actual.max(), predicted.max())
        axes.plot([0, top], [0, top], color=_MUTED, linewidth=0.8, linestyle="--")
        axes.scatter(1000 * actual, 1000 * predicted, 9, _ACCENT, alpha=0.25, linewidths=0, rasterized=True)
        axes.set(xlim=(0, top), ylim=(0, top))
        return _address(axes)
