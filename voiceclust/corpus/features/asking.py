"""The user's choice of the features that trees may ask about."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from voiceclust.errors import VoiceclustError, suggestion
from voiceclust.speech.context import standard_features
from voiceclust.speech.phoneset import PhoneSet


@dataclass(frozen=True)
class Asking:
    """Patterns of features: a whole name, the end of a path such as `stress`, or either with `*` in it."""

    ask: tuple[str, ...] | None = None  # of the standard features; the user's own need not be named
    ignore: tuple[str, ...] = ()

    @classmethod
    def of(cls, ask: str | Iterable[str] | None, ignore: str | Iterable[str] | None) -> "Asking":
        return cls(None if ask is None else _patterns(ask), _patterns(ignore or ()))

    def among(self, features: Sequence[str], phoneset: PhoneSet) -> list[str]:
        """Those of `features` that are chosen, in their order."""
        dropped = _matching(self.ignore, features)
        if self.ask is not None:
            dropped |= set(standard_features(phoneset)) - _matching(self.ask, features)
        if dropped.issuperset(features):
            raise VoiceclustError("no feature is left for trees to ask about")
        return [feature for feature in features if feature not in dropped]


def _patterns(given: str | Iterable[str]) -> tuple[str, ...]:
    texts = [given] if isinstance(given, str) else given
    return tuple(pattern for text in texts for pattern in text.replace(",", " ").split())


def _matching(patterns: Iterable[str], features: Sequence[str]) -> set[str]:
    matched: set[str] = set()
    for pattern in patterns:
        found = [feature for feature in features if fnmatchcase(feature, pattern)]
        found = found or [feature for feature in features if fnmatchcase(feature, f"*.{pattern}")]
        if not found:
            raise VoiceclustError(f"trees have no feature {pattern!r}{suggestion(pattern, features)}")
        matched.update(found)
    return matched
