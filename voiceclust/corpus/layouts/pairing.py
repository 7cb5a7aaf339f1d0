"""Which recording belongs to which labels or transcript, when names repeat in different folders."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from voiceclust.corpus.discovery import plain_name, suffix_of, utterance_name
from voiceclust.corpus.segment import Segment


class RecordingIndex:
    """A corpus's recordings by name, whatever the letter case."""

    def __init__(self, paths: Sequence[Path]):
        # Of one name in one folder, the folder's usual kind of file is the recording: a stray x.wav among
        # FLAC files is more likely something spoken from x's labels.
        kinds = Counter((path.parent, suffix_of(path)) for path in paths)
        self._named: dict[str, dict[tuple[str, Path], Path]] = defaultdict(dict)
        for path in sorted(paths, key=lambda path: -kinds[path.parent, suffix_of(path)]):
            name = utterance_name(path.stem)
            self._named[name.lower()].setdefault((name, path.parent), path)

    def __len__(self) -> int:
        return len(self._named)

    def __contains__(self, name: str) -> bool:
        return name.lower() in self._named

    def recordings(self) -> list[Path]:
        """One file for each recording, however many formats it is kept in."""
        return [path for found in self._named.values() for path in found.values()]

    def listed_as(self, written: str, list_folder: Path) -> list[Path]:
        """The recordings that a list in `list_folder` may mean by a name or a path, such as `digits/1`.

        The path may be from another machine, so the recording whose folders end most like it is taken.
        """
        *folders, _ = re.split(r"[/\\]", plain_name(written).lower())
        found = self._called(listed_name(written), set())

        def closeness(folder: Path) -> tuple[int, bool, int]:
            own = [plain_name(part).lower() for part in folder.parts]
            alike = next(
                (count for count in range(len(folders), 0, -1) if own[-count:] == folders[-count:]), 0
            )
            return alike, folder.is_relative_to(list_folder), -len(own)

        if len(found) < 2:
            return list(found.values())
        best = max(map(closeness, found))
        return [path for folder, path in found.items() if closeness(folder) == best]

    def paired(self, segments: Sequence[Segment]) -> list[Segment]:
        """The segments, each with its recording: none, one, or several that are equally likely."""
        names = {segment.name for segment in segments}
        folders = [segment.file.parent for segment in segments]
        candidates = [self._called(segment.name, names) for segment in segments]
        sizes = Counter(folders)
        # These two are keyed by a folder of labels and a folder of recordings.
        shared_names = Counter(
            (folder, other) for folder, found in zip(folders, candidates, strict=True) for other in found
        )
        parts = cache(lambda folder: {plain_name(part).lower() for part in folder.parts})
        likeness = {(folder, other): len(parts(folder) & parts(other)) for folder, other in shared_names}
        # An audio folder serves the label folders most like it. A label folder whose recordings mostly lie
        # in one place takes none from a place less like it: that would be another speaker's.
        closest: Counter[Path] = Counter()
        home: Counter[Path] = Counter()
        for (folder, other), score in likeness.items():
            closest[other] = max(closest[other], score)
            if 2 * shared_names[folder, other] >= sizes[folder]:
                home[folder] = max(home[folder], score)

        def likeliest(folder: Path, found: dict[Path, Path]) -> list[Path]:
            near = [other for other in found if likeness[folder, other] >= max(closest[other], home[folder])]
            most = max((shared_names[folder, other] for other in near), default=0)
            near = [other for other in near if 2 * shared_names[folder, other] > most]  # the rest hold strays
            best = max((likeness[folder, other] for other in near), default=0)
            return [found[other] for other in near if likeness[folder, other] == best]

        return [
            segment.with_recordings(likeliest(folder, found)) if found else segment
            for segment, folder, found in zip(segments, folders, candidates, strict=True)
        ]

    def _called(self, name: str, taken: set[str]) -> dict[Path, Path]:
        """By folder. Letter case may differ, unless one of the names `taken` is spelt just that way."""
        found = self._named.get(name.lower(), {})
        loose = {folder: path for (own, folder), path in found.items() if own not in taken}
        return loose | {folder: path for (own, folder), path in found.items() if own == name}


def listed_name(written: str) -> str:
    """The utterance that a list means by a name or a recording's path.

    >>> listed_name("wavs/LJ001-0001.wav")
    'LJ001-0001'
    """
    return utterance_name(written.strip().replace("\\", "/").rpartition("/")[2])
