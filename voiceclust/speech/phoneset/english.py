"""The English phone sets: Festival's radio, and ARPAbet and TIMIT with the same features."""

from voiceclust.speech.phoneset import PAUSE, PhoneSet

FEATURES = ("vc", "vlng", "vheight", "vfront", "vrnd", "ctype", "cplace", "cvox")

# Length, height, frontness and rounding.
_VOWELS = {
    "iy": "l11-", "ih": "s11-", "uw": "l13+", "uh": "s13+", "ey": "d21-", "eh": "s21-", "ah": "s22-",
    "ax": "a22-", "ow": "d23+", "oy": "d23+", "ae": "s31-", "ay": "d32-", "aw": "d32-", "aa": "l33-",
    "ao": "l33+",
}  # fmt: skip
# Manner, place and voicing.
_CONSONANTS = {
    "p": "sl-", "b": "sl+", "t": "sa-", "d": "sa+", "k": "sv-", "g": "sv+", "ch": "ap-", "jh": "ap+",
    "f": "fb-", "v": "fb+", "th": "fd-", "dh": "fd+", "s": "fa-", "z": "fa+", "sh": "fp-", "zh": "fp+",
    "hh": "fg-", "hv": "fg+", "m": "nl+", "n": "na+", "nx": "nd+", "ng": "nv+", "l": "la+", "r": "ra+",
    "w": "rl+", "y": "rp+",
}  # fmt: skip
_BOTH = {
    "er": "+a22-r00",
    "axr": "+a22-ra+",
    "dx": "-a000sa+",
    "el": "+s000la+",
    "em": "+s000nl+",
    "en": "+s000na+",
}
_SILENCES = (PAUSE, "h#", "brth")
_PHONES = {
    **{phone: tuple(f"+{values}000") for phone, values in _VOWELS.items()},
    **{phone: tuple(f"-0000{values}") for phone, values in _CONSONANTS.items()},
    **{phone: tuple(values) for phone, values in _BOTH.items()},
}
_SILENT = tuple("-000000-")
# As in Festival's lexicon, secondary stress counts as stress.
_STRESS = {"0": "0", "1": "1", "2": "1"}

# TIMIT's closures count as stops, and so does `epi`, the short silence inside a word.
_TIMIT_ONLY = {
    **{f"{stop}cl": _PHONES[stop] for stop in "pbtdkg"},
    "q": tuple("-0000sg-"), "epi": tuple("-0000s0-"), "eng": tuple("+s000nv+"),
    "ix": tuple("+a12-000"), "ux": tuple("+l12+000"), "ax-h": _PHONES["ax"],
}  # fmt: skip

RADIO = PhoneSet(
    "radio",
    FEATURES,
    {**_PHONES, **dict.fromkeys(_SILENCES, _SILENT)},
    _SILENCES,
    _STRESS,
    in_festival=True,
    ignores_case=True,
)
ARPABET = PhoneSet(
    "arpabet",
    FEATURES,
    {**{phone.upper(): row for phone, row in _PHONES.items()}, PAUSE: _SILENT},
    marks=_STRESS,
    ignores_case=True,
)
TIMIT = PhoneSet(
    "timit", FEATURES, {**_PHONES, **_TIMIT_ONLY, PAUSE: _SILENT}, marks=_STRESS, ignores_case=True
)


def has_cmudict_phones(phoneset: PhoneSet, *, or_timit: bool = False) -> bool:
    """Whether a set has the phones in which CMUdict, Festival and Flite spell English.

    TIMIT has those too, but it also has closures, which no lexicon gives.
    """
    return phoneset.name in (ARPABET.name, RADIO.name) or (or_timit and phoneset.name == TIMIT.name)
