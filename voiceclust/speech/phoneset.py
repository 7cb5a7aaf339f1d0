"""Phone sets: each phone's distinctive features, and how labels spell it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

PAUSE = "pau"
UNALIGNED = "spn"
_SILENCE_NAMES = {"", "sil", "sp", "pau", "ssil", "h#", "#", "silb", "sile", "<p:>", "<sil>"}


@dataclass(frozen=True)
class PhoneSet:
    """`phones` gives each phone's values of `features`, which have Festival's names without the `ph_`.

    The first of `silences` is the name that every kind of pause gets.
    """

    name: str
    features: tuple[str, ...]
    phones: Mapping[str, tuple[str, ...]]
    silences: tuple[str, ...] = (PAUSE,)
    marks: Mapping[str, str] = field(default_factory=dict)  # a label's ending, and the stress that it means
    in_festival: bool = False  # whether the user's Festival voice defines this very set

    @property
    def pause(self) -> str:
        return self.silences[0]

    def value(self, phone: str, feature: str) -> str:
        """As in Festival, "0" for what is not defined."""
        is_defined = phone in self.phones and feature in self.features
        return self.phones[phone][self.features.index(feature)] if is_defined else "0"

    def is_vowel(self, phone: str) -> bool:
        return self.value(phone, "vc") == "+"

    def read(self, label: str) -> tuple[str, str | None]:
        """The phone that a label means, and its stress if the label gives one."""
        if label in self.phones and label not in self.silences:
            return label, None
        if label in self.silences or label.lower() in _SILENCE_NAMES:
            return self.pause, None
        if label.lower() == UNALIGNED:
            return UNALIGNED, None
        phone, stress = (label[:-1], self.marks[label[-1]]) if label[-1] in self.marks else (label, None)
        spellings = [
            spelling for spelling in (phone, phone.upper(), phone.lower()) if spelling in self.phones
        ]
        return (spellings[0], stress) if spellings else (label, None)

    def nearest(self, phone: str, among: list[str]) -> str:
        """The one of `among` that shares most features with `phone`; the first of equals."""

        def likeness(other: str) -> tuple[bool, float, int]:
            weights = {"vc": 4, "ctype": 2}
            shared = sum(
                weights.get(f, 1) for f in self.features if self.value(phone, f) == self.value(other, f)
            )
            same_kind = (other in self.silences) == (phone in self.silences)
            return same_kind, shared * (phone in self.phones), len(set(phone.lower()) & set(other.lower()))

        return max(among, key=likeness)

    def to_header(self) -> dict[str, Any]:
        return {**vars(self), "phones": dict(self.phones), "marks": dict(self.marks)}

    @classmethod
    def from_header(cls, header: Mapping[str, Any]) -> "PhoneSet":
        phones = {phone: tuple(values) for phone, values in header["phones"].items()}
        tuples = {key: tuple(header[key]) for key in ("features", "silences")}
        return cls(**{**header, **tuples, "phones": phones})
