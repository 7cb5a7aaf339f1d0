"""The kinds of full-context label, under the names that an .htsvoice's FULLCONTEXT_FORMAT gives them."""

import re

from voiceclust.formats.htsvoice import HtsVoice

OURS, ENGLISH, JAPANESE, CUSTOM = "VOICECLUST", "HTS_TTS_ENG", "HTS_TTS_JPN", "CUSTOM"
DESCRIPTIONS = {
    OURS: "voiceclust's labels",
    ENGLISH: "the English labels of Festival and Flite",
    JAPANESE: "Open JTalk's Japanese labels",
    CUSTOM: "labels of its maker's own",
}

# Each is known by the separators of fields that the others lack.
_SIGNS = {
    OURS: re.compile(r"/Y:[^/]*/Z:[^/]*/a:"),
    ENGLISH: re.compile(r"@\w+_\w+/A:.*/I:\w+[=_]\w+/J:\w+\+\w+-\w+$"),
    JAPANESE: re.compile(r"/A:-?\w+\+\w+\+\w+/B:.*/J:\w+_\w+/K:\w+\+\w+-\w+$"),
}


def voice_format(voice: HtsVoice) -> str:
    """The format of the labels that a voice was trained on."""
    name = voice.settings.get("FULLCONTEXT_FORMAT", "").strip()
    return name if name in DESCRIPTIONS else CUSTOM


def label_format(label: str) -> str:
    """The format of one label; CUSTOM if it is none that an engine writes.

    >>> label_format("x^a-b+c=d/A:1")
    'CUSTOM'
    """
    return next((name for name, sign in _SIGNS.items() if sign.search(label)), CUSTOM)
