"""A catalogue in the order that Flite's converter needs, which is stricter than Festival's."""

from collections import defaultdict

from voiceclust.formats.festival.clunits import CatalogueEntry
from voiceclust.units.voice import Voice

NO_UNIT = "0_0"  # between two entries, it says that they are not neighbours


class FliteCatalogue:
    """Units are added one by one, and numbered within their type without a gap, as Flite counts on that."""

    def __init__(self, voice: Voice, files: list[str]):
        self._units, self._files = voice.units, files
        self.entries: list[CatalogueEntry] = []
        self.counts: dict[str, int] = defaultdict(int)  # of each type
        self._last_unit, self._file = -1, ""

    def add(self, type_: str, unit: int) -> int:
        """List a unit under a type. Returns its number there."""
        units, last = self._units, self._last_unit
        recording, start = units.utterance.item(unit), max(units.start.item(unit), 0.0)
        if last < 0 or recording != units.utterance.item(last) or unit <= last:
            self._open(type_, self._files[recording], start)
        elif not (unit == last + 1 and units.follows[unit]):
            self.entries.append(self.entries[-1]._replace(name=NO_UNIT))
        self._last_unit = unit
        return self._append(type_, self._file, start, max(units.end.item(unit), start))

    def _open(self, type_: str, file: str, start: float) -> None:
        """The converter reads a file only forwards, and anew only when the name changes."""
        is_again = bool(self.entries) and self.entries[-1].file == file
        self._file = f"./{file}" if is_again else file
        if start > 0:  # its join frames keep step with its sound only if the first unit is at time 0
            self._append(type_, self._file, 0.0, 0.0)
            self.entries.append(CatalogueEntry(NO_UNIT, self._file, 0.0, 0.0))

    def _append(self, type_: str, file: str, start: float, end: float) -> int:
        number = self.counts[type_]
        self.counts[type_] += 1
        self.entries.append(CatalogueEntry(f"{type_}_{number}", file, start, end))
        return number
