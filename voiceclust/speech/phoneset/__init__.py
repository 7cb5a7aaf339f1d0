"""Phone sets: each phone's distinctive features, and how labels spell it."""

import re
import unicodedata
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, fields
from functools import cached_property, lru_cache
from typing import Any

from voiceclust.errors import counted
from voiceclust.speech.phoneset.tones import split_tone

PAUSE = "pau"
UNALIGNED = "spn"
IPA, XSAMPA = "ipa", "xsampa"
SILENCE_NAMES = frozenset(
    ["", "sil", "sp", "pau", "ssil", "h#", "#", "_", "silb", "sile", "sp1", "silence", "pause", "!sil",
     "<p:>", "<p>", "<sil>", "<sp>", "<pau>", "<s>", "</s>", "<eps>", "[sil]", "{sil}", "{sp}", "{pause}"]
)  # fmt: skip
_UNALIGNED_NAMES = {UNALIGNED, "nsn", "<unk>", "<oov>", "<usb>", "<nib>", "<noise>", "+spn+", "+nsn+"}
_LIQUIDS = {"l", "r", "tap", "trill"}  # manners that stand in for each other better than others do
# How much a shared feature counts in finding the nearest phone; any other counts 1.
_WEIGHTS = {"vc": 8, "ctype": 4, "vheight": 2, "vfront": 2, "cplace": 2, "cregion": 2, "cvox": 2}


@lru_cache(maxsize=4096)
def described(symbol: str, notation: str) -> Mapping[str, str] | None:
    """The features that IPA or X-SAMPA gives a symbol, if it is one sound there."""
    if notation not in (IPA, XSAMPA):
        return None
    from voiceclust.speech.phoneset import ipa, xsampa

    in_ipa = symbol if notation == IPA else xsampa.to_ipa(symbol)
    return ipa.describe(in_ipa) if in_ipa else None


@dataclass(frozen=True)
class PhoneSet:
    """`phones` gives each phone's values of `features`, which have Festival's names without the `ph_`.

    The first of `silences` is the name that every pause gets, other than the `noises`.
    """

    name: str
    features: tuple[str, ...]
    phones: Mapping[str, tuple[str, ...]]
    silences: tuple[str, ...] = (PAUSE,)
    marks: Mapping[str, str] = field(default_factory=dict)  # a label's ending, and the stress that it means
    in_festival: bool = False  # whether the user's Festival voice gives the features these very values
    notation: str = ""  # IPA or XSAMPA, which also describe symbols that `phones` lacks
    ignores_case: bool = False
    tones: tuple[str, ...] = ()  # the notations of tones.py in which labels add a tone to a phone
    noises: Mapping[str, str] = field(default_factory=dict)  # a breath's or noise's label, and its silence

    def __repr__(self) -> str:
        return f"<PhoneSet {self.name!r}: {counted(len(self.phones), 'phone')}>"

    @property
    def pause(self) -> str:
        return self.silences[0]

    def value(self, phone: str, feature: str) -> str:
        """A phone's value of a feature. As in Festival, it is "0" where none is defined."""
        if feature not in self.features:
            return "0"
        if phone in self.phones:
            return self.phones[phone][self.features.index(feature)]
        return (described(phone, self.notation) or {}).get(feature, "0")

    def is_vowel(self, phone: str) -> bool:
        return self.value(phone, "vc") == "+"

    def describes(self, phone: str) -> bool:
        return phone in self.phones or phone in self.silences or bool(described(phone, self.notation))

    def read(self, label: str) -> tuple[str, str | None]:
        """The phone that a label means, and its stress if the label gives one."""
        if label in self.noises:
            return self.noises[label], None
        if label in self.phones and label not in self.silences:
            return label, None
        if label.lower() in _UNALIGNED_NAMES and label not in self.silences:
            return UNALIGNED, None
        if (kind := noise_kind(label)) and kind in self.noises.values():
            return kind, None
        if kind or label in self.silences or label.lower() in SILENCE_NAMES:
            return self.pause, None
        label = split_tone(label, self.tones)[0]
        label = unicodedata.normalize("NFC", label)
        for phone, stress in ((label, None), self._without_stress(label)):
            if self._key(phone) in self._phone_of_key:
                return self._phone_of_key[self._key(phone)], stress
        is_sure = self.tones or (self.marks and not self.phones) or described(phone, self.notation)
        return (phone, stress) if is_sure and phone else (label, None)

    def tone(self, label: str) -> str | None:
        """The tone that a label adds to its phone. In a set without `tones`, it stays in the phone's name."""
        if not self.tones or label in self.phones or self.read(label)[0] in self.silences:
            return None
        return split_tone(label, self.tones)[1]

    def _without_stress(self, label: str) -> tuple[str, str | None]:
        from voiceclust.speech.phoneset import ipa, xsampa

        if label[-1] in self.marks:
            return label[:-1], self.marks[label[-1]]
        leading = {IPA: ipa.STRESS, XSAMPA: xsampa.STRESS}.get(self.notation, ipa.STRESS | xsampa.STRESS)
        if label[0] in leading:
            return label[1:], leading[label[0]]
        return (label[:-1], ipa.STRESS[label[-1]]) if label[-1] in "ˈˌ" else (label, None)

    def _key(self, phone: str) -> str:
        """A text that is the same for all spellings of a phone."""
        if self.notation == IPA:
            from voiceclust.speech.phoneset import ipa

            return ipa.spelling(phone)
        return unicodedata.normalize("NFC", phone.lower() if self.ignores_case else phone)

    @cached_property
    def _phone_of_key(self) -> dict[str, str]:
        """The phone for each key. If two phones have one key, the first in the list is used."""
        return {self._key(phone): phone for phone in reversed(list(self.phones))}

    def nearest(self, phone: str, among: list[str]) -> str:
        """The one of `among` that shares most features with `phone`; the first of equals."""
        notation = self.notation if described(phone, self.notation) else ""

        def features_of(one: str) -> Mapping[str, str]:
            listed = dict(zip(self.features, self.phones.get(one, ()), strict=False))
            return described(one, notation) or listed

        wanted = features_of(phone)

        def likeness(other: str) -> tuple[bool, int, int]:
            has = features_of(other)
            shared = sum(_WEIGHTS.get(name, 1) for name, value in wanted.items() if has.get(name) == value)
            manners = {has.get("ctype"), wanted.get("ctype")}
            if len(manners) == 2 and manners <= _LIQUIDS:
                shared += _WEIGHTS["ctype"] // 2
            same_kind = (other in self.silences) == (phone in self.silences)
            return same_kind, shared, len(set(phone.lower()) & set(other.lower()))

        return max(among, key=likeness)

    def to_header(self) -> dict[str, Any]:
        header = {one.name: getattr(self, one.name) for one in fields(self)}
        header |= {key: dict(header[key]) for key in ("phones", "marks", "noises")}
        return {key: value for key, value in header.items() if value or key not in ("tones", "noises")}

    @classmethod
    def from_header(cls, header: Mapping[str, Any]) -> "PhoneSet":
        phones = {phone: tuple(values) for phone, values in header["phones"].items()}
        tuples = {key: tuple(header.get(key, ())) for key in ("features", "silences", "tones")}
        return cls(**{**header, **tuples, "phones": phones})


BREATH, NOISE = "brth", "noise"

_WORDS = {
    **dict.fromkeys(["brth", "breath", "breathing", "inhale", "exhale", "inbreath"], BREATH),
    **dict.fromkeys(
        ["noise", "laugh", "laughter", "cough", "sigh", "sniff", "sneeze", "smack", "lipsmack", "vocnoise"],
        NOISE,
    ),
}
_IN_BRACKETS = {"br": BREATH, "ap": BREATH, **dict.fromkeys(["lg", "cg", "ns", "ls", "click"], NOISE)}
_BRACKETED = re.compile(r"[<\[{(+*]+(\w+)[>\]})+*]+")
# Bare names for a breath that are a rhyme or a cluster in alphabets which also have one of these others.
_UNLESS_BESIDE = {"AP": ("AT", "AK", "AM", "IP"), "br": ("pr", "gr", "kr"), "BR": ("PR", "GR", "KR")}


def noise_kind(label: str) -> str | None:
    """BREATH or NOISE, for a label that can mean nothing else.

    >>> noise_kind("<Breath>"), noise_kind("{LG}"), noise_kind("ls")
    ('brth', 'noise', None)
    """
    if bracketed := _BRACKETED.fullmatch(label.lower()):
        return _WORDS.get(bracketed[1]) or _IN_BRACKETS.get(bracketed[1])
    return _WORDS.get(label.lower())


def noises_among(labels: Collection[str]) -> dict[str, str]:
    """The kind of each noise among all the labels of a corpus."""
    noises = {label: kind for label in sorted(labels) if (kind := noise_kind(label))}
    toneless = {label.rstrip("0123456789") for label in labels}
    for label, others in _UNLESS_BESIDE.items():
        if label in labels and toneless.isdisjoint(others):
            noises[label] = BREATH
    return noises
