"""HTS questions in plain words, from the habits by which their names are made."""

import re

from voiceclust.formats.htk.hts_questions import Question
from voiceclust.report.outline import QuestionText
from voiceclust.report.wording.feature_wording import PHONE, Worded, Wording
from voiceclust.speech.context import NEXT_SYLLABLE, PREVIOUS_SYLLABLE
from voiceclust.speech.utterance import TONE
from voiceclust.tying.labels import FIELDS

_PATHS = {"C": "", "L": "p.", "R": "n.", "LL": "pp.", "RR": "nn."}
_SIDES = {"C": "the", "L": "the previous", "R": "the next"}
_SCALES = {"vheight": "height", "vfront": "frontness"}
_OUR_FIELDS = dict(FIELDS.values()) | {
    f"L-Syl_{TONE}": PREVIOUS_SYLLABLE + TONE,
    f"R-Syl_{TONE}": NEXT_SYLLABLE + TONE,
}
_OWN_FIELD = re.compile(r"([CLR])-(?!(?:Syl|Word|Phrase)(?![a-z]))(\w+)")
_ABOUT_PHONE = re.compile(r"(LL|RR|L|C|R)-(?:Phone_)?(?!Word_|Phrase_|Utt)(.+)")
_COMPARISON = re.compile(r"(.+?)(==|<=)(.+)")
_CLASS = re.compile(r"(?!Not?_)(\w+_)?(Vowel|Consonant|Stop|Fricative|Nasal|Liquid|Glide|Affricate)")
_SPELT_OUT = [
    (r"^Seg_Fw$", "the phone's place from its syllable's start"),
    (r"^Seg_Bw$", "the phone's place from its syllable's end"),
    (r"^([LCR]-[A-Za-z]+)_Num-(\w+)$", r"Num-\2_in_\1"),
    (r"^([LCR]-[A-Za-z]+)_(?=Stress|Accent|GPOS|TOBI)", r"\1's_"),
    (r"^Pos_", "the place of "),
    (r"Num-", "the number of "),
    (r"(?<![A-Za-z])([LCR])-(Syl|Word|Phrase)", lambda match: f"{_SIDES[match[1]]} {match[2]}"),
    (r"(prev|next)-", r"the \1 "),
    (r"_", " "),
    (r"(?<=[a-z])(Syl|Word)", r" \1"),
    (r"(number of (?:\w+ )?(?:Syl|Word))\b", r"\1s"),
    (r"\bSyl(s?)\b", r"syllable\1"),
    (r"\bSegs\b", "phones"),
    (r"\bCont\b", "content"),
    (r"\bprev\b", "previous"),
    (r"\bGPOS\b", "part of speech"),
    (r"in Utterance", "in the utterance"),
    (r"\(Fw\)", ", from the start,"),
    (r"\(Bw\)", ", from the end,"),
    (r"\b(Words?|Phrases?|Stress(ed)?|Accent(ed)?)\b", lambda match: match[0].lower()),
]


def _spelt_out(name: str) -> str:
    for pattern, replacement in _SPELT_OUT:
        name = re.sub(pattern, replacement, name)  # type: ignore[call-overload]
    return name


def hts_question(question: Question) -> QuestionText:
    worded, about = _words(question.name, len(question.patterns))
    about = about.removeprefix("the ").rstrip(",")
    source = f"{question.name} {{{','.join(question.patterns)}}}"
    return QuestionText(worded.words, source, about[:1].upper() + about[1:], is_reversed=worded.is_reversed)


def _words(name: str, patterns: int) -> tuple[Worded, str]:
    """The question, and what it is about."""
    wording = Wording(PHONE)
    if match := _COMPARISON.fullmatch(name):
        field, operator, value = match.groups()
        feature = _OUR_FIELDS.get(field)
        if feature is None and (own := _OWN_FIELD.fullmatch(field)):
            feature, wording = _PATHS[own[1]] + own[2], Wording(PHONE, own=[own[2]])
        if feature is not None:
            operator = "is" if operator == "==" else operator
            return wording.question(feature, operator, [value]), wording.noun(feature)
        noun = _spelt_out(field)
        if operator == "==":
            operator = "=" if value.isdecimal() else "is"
        return Wording(None).question(noun, operator, [value]), noun
    if not (match := _ABOUT_PHONE.fullmatch(name)):
        return Worded(f"Does the label match “{name}”?"), name
    path, rest = _PATHS[match[1]], match[2]
    item = wording.noun(path + "name")
    if rest.startswith("Syl_"):
        item, rest = f"the vowel of {_SIDES.get(match[1], match[1])} syllable", rest.removeprefix("Syl_")
    elif all(pairs := [re.fullmatch(r"(\w+)=(.+)", part) for part in rest.split("&")]):
        meanings = (
            wording.meaning(f"ph_{pair[1]}", pair[2]) or f"of {_SCALES.get(pair[1], pair[1])} {pair[2]}"
            for pair in pairs
            if pair
        )
        return Worded(f"Is {item} {' and '.join(meanings)}?"), item
    if _CLASS.fullmatch(rest):
        kind = rest.replace("_", " ").lower()
        return Worded(f"Is {item} {'an' if kind[0] in 'aeiou' else 'a'} {kind}?"), item
    if rest == "Edge":
        return Worded(f"Does {item} exist?", is_reversed=True), item
    if rest.lower() in ("silence", "silences"):
        return Worded(f"Is {item} a pause?"), item
    if patterns > 1:
        return Worded(f"Is {item} in the class “{rest}”?"), item
    return Worded(f"Is {item} “{rest}”?"), item
