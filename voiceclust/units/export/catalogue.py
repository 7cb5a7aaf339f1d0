"""A voice's units under the names that Festival and Flite know them by."""

import re
from collections import Counter

import numpy as np

from voiceclust.errors import VoiceclustError
from voiceclust.formats.festival.clunits import Entry, format_catalogue, format_selection_trees
from voiceclust.speech.festival_questions import festival_names
from voiceclust.units.voice import Voice


class Catalogue:
    def __init__(self, voice: Voice):
        if voice.unit != "phone":
            raise VoiceclustError(
                f"Festival and Flite select whole phones; build the voice without --unit {voice.unit}"
            )
        self.voice = voice
        phones = [type_.phone for type_ in voice.types]
        self.spellings = festival_names(voice.phoneset, {*phones})
        self.types = [self.spellings[phone][0] for phone in phones]
        for name in self.types:
            if len(name.split()) != 1:
                raise VoiceclustError(f"a catalogue cannot hold the phone {name!r}, which has a space in it")
        self.files = (
            voice.recordings.names if voice.recordings.is_festvox else _file_ids(voice.recordings.names)
        )
        for name in self.files:
            if len(name.split()) != 1:
                raise VoiceclustError(
                    f"a catalogue cannot name the recording {name!r}; rename it without spaces"
                )
        type_ = voice.array("type")
        order, sizes = np.argsort(type_, kind="stable"), np.bincount(type_)
        self.numbers = np.empty(len(type_), np.intp)  # within the type
        self.numbers[order] = np.arange(len(type_)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
        self._counts = Counter(dict(zip(self.types, sizes.tolist(), strict=True)))
        self.entries: list[Entry] = []
        # Pruned units stay: Festival joins to a unit with no predecessor for free, and plays it from time 0.
        for unit, (number, follows) in enumerate(
            zip(self.numbers.tolist(), voice.units.follows.tolist(), strict=True)
        ):
            self._add(f"{self.types[type_[unit]]}_{number}", unit, follows)

    def _add(self, name: str, unit: int, follows: bool) -> None:
        utterance, start, end = (self.voice.array(key).item(unit) for key in ("utterance", "start", "end"))
        start, pause = max(start, 0.0), self.voice.phoneset.pause
        if not follows and (start > 0 or not name.startswith(f"{pause}_")):
            # In no leaf, so never chosen. Without pauses of its own, a voice lends it the unit's type.
            before = pause if pause in self._counts else name.rpartition("_")[0]
            self.entries.append(Entry(f"{before}_{self._next(before)}", self.files[utterance], start, start))
        self.entries.append(Entry(name, self.files[utterance], start, max(end, start)))

    def _next(self, type_: str) -> int:
        self._counts[type_] += 1
        return self._counts[type_] - 1

    def lend(self, type_: str, units: np.ndarray) -> list[int]:
        """List some units again, for a type that has none of its own. Returns their numbers."""
        numbers = [self._next(type_) for _ in units]
        for number, unit in zip(numbers, units.tolist(), strict=True):
            self._add(f"{type_}_{number}", unit, follows=False)
        return numbers

    def texts(self, name: str, trees: dict[str, str]) -> dict[str, str]:
        """The trees and the catalogue, by their paths in a Festvox folder."""
        return {
            f"festival/trees/{name}.tree": format_selection_trees(trees),
            f"festival/clunits/{name}.catalogue": format_catalogue(name, self.entries),
        }


def _file_ids(names: list[str]) -> list[str]:
    """The names with no spaces or folders in them; numbered, if that makes two alike."""
    plain = [re.sub(r"[^A-Za-z0-9_-]", "_", name) for name in names]
    is_unique = len({name.lower() for name in plain}) == len(plain)
    return plain if is_unique else [f"{name}_{number}" for number, name in enumerate(plain)]
