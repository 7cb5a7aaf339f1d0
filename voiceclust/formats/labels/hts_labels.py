"""What HTK's names for models say: triphones, and HTS full contexts by phone or by state."""

import re
from collections import ChainMap
from dataclasses import replace

from voiceclust.errors import VoiceclustError
from voiceclust.formats.alignment import Alignment, Structure, Tier
from voiceclust.formats.labels.hts_fields import ContextFields

_STATE = re.compile(r"(.+)\[([0-9]{1,3})\]")
_CENTRE = re.compile(r"[^-]*+-(.[^+]*+)\+(.+)")
_BIPHONE = re.compile(r"(?:[^-]++-)?(.[^+]*+)(?:\+.+)?")
_AFTER_TRIPHONE = re.compile(r"[=/:]..|.[@|#&][0-9x]")
# Of the English format: place in the syllable; stress, accent and place in the word; place in the phrase.
_ENGLISH = re.compile(
    r"@([0-9x]++)_\w++/A:[^/]*+/B:(\w++)-(\w++)-\w++@(\w++)-[^/]*+/C:[^/]*+/D:[^/]*+/E:[^+/]++\+\w++@(\w++)\+",
    re.ASCII,
)


def centre_phone(label: str) -> str:
    if not (match := _CENTRE.match(label)):
        raise VoiceclustError(f"the label {label[:60]!r} has no phone between - and +, as a^b-c+d=e has")
    return match[1]


def with_contexts(alignment: Alignment) -> Alignment:
    """Take each phone's name out of its context."""
    tier = alignment.phones
    centres = [_CENTRE.fullmatch(label) for label in tier.labels]
    if not any(centres):
        return alignment
    if not any(centre and _AFTER_TRIPHONE.search(centre[2]) for centre in centres):
        names = [match[1] if (match := _BIPHONE.fullmatch(label)) else label for label in tier.labels]
        return replace(alignment, phones=replace(alignment.phones, labels=names))
    if None in centres:
        odd = tier.labels[centres.index(None)]
        raise VoiceclustError(f"has {odd[:40]!r} among full-context labels", alignment.path)
    names = [centre[1] for centre in centres if centre]
    fields = ContextFields(tier.labels, names)
    return replace(
        alignment,
        phones=replace(tier, labels=names),
        contexts=tier.labels,
        structure=_english_structure(tier.labels),
        format="HTS full-context",
        own=ChainMap(dict(alignment.own), fields) if alignment.own else fields,  # type: ignore[arg-type]
        context_fields=fields,
    )


def with_merged_states(alignment: Alignment) -> Alignment:
    """One interval for a[2], a[3] and a[4]."""
    tier = alignment.phones
    states = [(match[1], int(match[2])) for label in tier.labels if (match := _STATE.fullmatch(label))]
    if len(states) < len(tier):
        return alignment
    firsts = [
        place
        for place, (label, state) in enumerate(states)
        if place == 0 or label != states[place - 1][0] or state <= states[place - 1][1]
    ]
    labels = [states[first][0] for first in firsts]
    return replace(
        alignment,
        phones=tier.runs(firsts, labels) if alignment.timed else Tier.untimed(labels),
        own={name: [values[first] for first in firsts] for name, values in alignment.own.items()},
    )


def _english_structure(contexts: list[str]) -> Structure | None:
    syllable_of_phone: list[int] = []
    word_of_syllable: list[int] = []
    phrase_of_word: list[int] = []
    syllables: dict[str, list[str]] = {"stress": [], "accented": []}
    phrase = -1
    for context in contexts:
        if not (fields := _ENGLISH.search(context)):
            return None
        in_syllable, stress, accent, in_word, in_phrase = fields.groups()
        if not (in_syllable.isdecimal() and stress.isdecimal()):
            syllable_of_phone.append(-1)
            continue
        if in_syllable == "1" or not word_of_syllable:
            if in_word == "1" or not phrase_of_word:
                phrase += in_phrase == "1" or not phrase_of_word
                phrase_of_word.append(phrase)
            word_of_syllable.append(len(phrase_of_word) - 1)
            syllables["stress"].append(stress)
            syllables["accented"].append(accent)
        syllable_of_phone.append(len(word_of_syllable) - 1)
    return Structure.with_breaks(syllable_of_phone, word_of_syllable, phrase_of_word, syllables, {})
