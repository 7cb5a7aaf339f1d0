"""Which recording belongs to which labels, when names repeat in different folders."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from voiceclust.corpus.discovery import plain_name, utterance_name


class Recordings:
    def __init__(self, paths: Sequence[Path]):
        # Of one name in one folder, the folder's usual kind of file is the recording: a stray x.wav among
        # FLAC files is more likely something spoken from x's labels.
        kinds = Counter((path.parent, path.suffix.lower()) for path in paths)
        self._named: dict[str, dict[tuple[str, Path], Path]] = defaultdict(dict)
        for path in sorted(paths, key=lambda path: -kinds[path.parent, path.suffix.lower()]):
            name = utterance_name(path.stem)
            self._named[name.lower()].setdefault((name, path.parent), path)

    def _called(self, name: str, taken: set[str]) -> dict[Path, Path]:
        """By folder. Letter case may differ, unless other labels are spelt just that way."""
        found = self._named.get(name.lower(), {})
        loose = {folder: path for (own, folder), path in found.items() if own not in taken}
        return loose | {folder: path for (own, folder), path in found.items() if own == name}

    def pair(self, labels: Sequence[tuple[str, Path]]) -> list[list[Path]]:
        """For each name and label folder, its recording: none, one, or several that are equally likely."""
        names = {name for name, _ in labels}
        candidates = [self._called(name, names) for name, _ in labels]
        sizes = Counter(folder for _, folder in labels)
        shared = Counter(
            (folder, other) for (_, folder), found in zip(labels, candidates, strict=True) for other in found
        )
        parts = cache(lambda folder: {plain_name(part).lower() for part in folder.parts})
        likeness = {(folder, other): len(parts(folder) & parts(other)) for folder, other in shared}
        # An audio folder serves the label folders most like it. A label folder whose recordings mostly lie
        # in one place takes none from a place less like it: that would be another speaker's.
        closest: Counter[Path] = Counter()
        for (_, other), score in likeness.items():
            closest[other] = max(closest[other], score)
        home: Counter[Path] = Counter()
        for (folder, other), score in likeness.items():
            if 2 * shared[folder, other] >= sizes[folder]:
                home[folder] = max(home[folder], score)
        paired = []
        for (_, folder), found in zip(labels, candidates, strict=True):
            near = [other for other in found if likeness[folder, other] >= max(closest[other], home[folder])]
            most = max((shared[folder, other] for other in near), default=0)
            near = [other for other in near if 2 * shared[folder, other] > most]  # the rest hold strays
            best = max((likeness[folder, other] for other in near), default=0)
            paired.append([found[other] for other in near if likeness[folder, other] == best])
        return paired
