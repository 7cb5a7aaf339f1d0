"""The labels for breaths and other noises. Each of the two kinds is a pause of its own."""

import re
from collections.abc import Collection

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
