"""What the names in an HTK label file say: triphones, and HTS full contexts by phone or by state."""

import re
from dataclasses import replace

from voiceclust.errors import VoiceclustError
from voiceclust.formats.alignment import Alignment, Structure, Tier

_STATE = re.compile(r"(.+)\[([0-9]{1,3})\]")
_CENTRE = re.compile(r"[^-]++-(.[^+]*+)\+(.+)")
_BIPHONE = re.compile(r"(?:[^-]++-)?(.[^+]*+)(?:\+.+)?")
_AFTER_TRIPHONE = re.compile(r"[=/:]..")
# Of the English format: place in the syllable; stress, accent and place in the word; place in the phrase.
_ENGLISH = re.compile(
    r"@([0-9x]++)_\w++/A:[^/]*+/B:(\w++)-(\w++)-\w++@(\w++)-[^/]*+/C:[^/]*+/D:[^/]*+/E:([^+/]++)\+\w++@(\w++)\+",
    re.ASCII,
)


def with_contexts(alignment: Alignment) -> Alignment:
    """Merge states into phones and take each phone's name out of its context."""
    tier = _merged_states(alignment.phones)
    alignment = replace(alignment, phones=tier if alignment.timed else Tier.untimed(tier.labels))
    centres = [_CENTRE.fullmatch(label) for label in tier.labels]
    if not any(centres):
        return alignment
    if not any(centre and _AFTER_TRIPHONE.search(centre[2]) for centre in centres):
        names = [match[1] if (match := _BIPHONE.fullmatch(label)) else label for label in tier.labels]
        return replace(alignment, phones=replace(alignment.phones, labels=names))
    if None in centres:
        odd = tier.labels[centres.index(None)]
        raise VoiceclustError(f"has {odd[:40]!r} among full-context labels", alignment.path)
    return replace(
        alignment,
        phones=replace(alignment.phones, labels=[centre[1] for centre in centres if centre]),
        contexts=tier.labels,
        structure=_english_structure(tier.labels),
        format="HTS full-context",
    )


def _merged_states(tier: Tier) -> Tier:
    if not (len(tier) and tier.labels[0].endswith("]")):
        return tier
    states = [(match[1], int(match[2])) for label in tier.labels if (match := _STATE.fullmatch(label))]
    if len(states) < len(tier):
        return tier
    firsts = [
        place
        for place, (label, state) in enumerate(states)
        if place == 0 or label != states[place - 1][0] or state <= states[place - 1][1]
    ]
    return tier.runs(firsts, [states[first][0] for first in firsts])


def _english_structure(contexts: list[str]) -> Structure | None:
    syllable_of_phone: list[int] = []
    word_of_syllable: list[int] = []
    phrase_of_word: list[int] = []
    syllables: dict[str, list[str]] = {"stress": [], "accented": []}
    classes: list[str] = []
    phrase = -1
    for context in contexts:
        if not (fields := _ENGLISH.search(context)):
            return None
        in_syllable, stress, accent, in_word, word_class, in_phrase = fields.groups()
        if not (in_syllable.isdecimal() and stress.isdecimal()):
            syllable_of_phone.append(-1)
            continue
        if in_syllable == "1" or not word_of_syllable:
            if in_word == "1" or not classes:
                phrase += in_phrase == "1" or not classes
                phrase_of_word.append(phrase)
                classes.append(word_class)
            word_of_syllable.append(len(classes) - 1)
            syllables["stress"].append(stress)
            syllables["accented"].append(accent)
        syllable_of_phone.append(len(word_of_syllable) - 1)
    return Structure.with_breaks(
        syllable_of_phone, word_of_syllable, phrase_of_word, syllables, {"gpos": classes}
    )
