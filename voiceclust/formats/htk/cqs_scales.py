"""What a CQS question can capture from a label, and how the captured words are ordered."""

import re
from collections.abc import Callable
from dataclasses import dataclass

_MOST_SPELT_OUT = 200  # the usual whole numbers stop here, either side of 0
_SEMITONES_ABOVE_C = {"C": 0, "D": 2, "E": 4, "F": 5, "G": 7, "A": 9, "B": 11}
_ACCIDENTALS = {"": 0, "b": -1, "#": 1}
_PITCHES = {
    f"{letter}{accidental}{octave}": float(12 * (octave + 1) + semitones + shift)  # C4 is 60, as in MIDI
    for octave in range(10)
    for letter, semitones in _SEMITONES_ABOVE_C.items()
    for accidental, shift in _ACCIDENTALS.items()
}


@dataclass(frozen=True)
class Scale:
    word: str  # a regular expression
    value: Callable[[str], float | None]  # None for a word that is not on the scale
    usual_words: Callable[[float], dict[str, float]]  # with their values, given the least value seen
    is_named: bool = False  # a limit is called by its word, such as C4, and not by its value


def _number(word: str) -> float | None:
    return float(word) if re.fullmatch(r"-?\d{1,15}(\.\d*)?", word) else None


def _whole_numbers(least: float) -> dict[str, float]:
    first = int(max(min(least, 0), -_MOST_SPELT_OUT))
    return {str(number): number for number in range(first, _MOST_SPELT_OUT)}


def _interval(word: str) -> float | None:
    """Semitones up (p, for plus) or down (m, for minus)."""
    return _number(word.replace("m", "-").removeprefix("p"))


def _intervals(least: float) -> dict[str, float]:
    steps = range(49)  # four octaves
    return {f"m{step}": -step for step in steps} | {f"p{step}": step for step in steps}


_NOTES = Scale(r"[A-G][b#]?\d", _PITCHES.get, lambda least: _PITCHES, is_named=True)

# By the capture as Merlin and NNSVS write it.
SCALES = {
    r"(\d+)": Scale(r"\d+", _number, _whole_numbers),
    r"([\d\.]+)": Scale(r"[\d.]+", _number, _whole_numbers),
    r"([-\d]+)": Scale(r"[-\d]+", _number, _whole_numbers),
    r"(\NOTE)": _NOTES,
    r"([A-Z][b]?[0-9]+)": _NOTES,
    r"([pm]\d+)": Scale(r"[pm]\d+", _interval, _intervals, is_named=True),
}
