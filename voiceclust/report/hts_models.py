"""Outlines of HTS trees and voices. A question is worded from its name, by the conventions of HTS's demos."""

import math
import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import TYPE_CHECKING

import numpy as np

from voiceclust.errors import counted
from voiceclust.formats.htk.hts_questions import Question
from voiceclust.formats.hts_trees import HtsTree
from voiceclust.formats.htsvoice import HtsVoice, VoiceStream
from voiceclust.report.outline import LeafText, Outline, OutlinedModel, QuestionText
from voiceclust.report.own_models import vector_words
from voiceclust.report.wording import PHONE, Worded, Wording
from voiceclust.speech.context import NEXT_SYLLABLE, PREVIOUS_SYLLABLE
from voiceclust.speech.utterance import TONE
from voiceclust.tying.labels import FIELDS

if TYPE_CHECKING:
    from voiceclust.tying.tie import TrainedVoice

Describer = Callable[[list[float]], LeafText]  # puts a leaf's distribution in words

_HIGHEST_LOG_F0 = 10
_LEAST_VOICED = 0.05  # If a smaller share of a state is voiced, its pitch means nothing.
_MEANS = {
    "MCP": "Mean spectral envelope of its frames, as coefficients whose first is the log gain",
    "MGC": "Mean spectral envelope of its frames, as coefficients whose first is the log gain",
    "LF0": "Mean natural logarithm of F0 in its voiced frames",
    "LPF": "Taps of the low-pass filter that mixes pulses with noise",
}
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


def _hts_outlines(trees: Mapping[str, tuple[HtsTree, Describer | None]]) -> list[Outline]:
    """Outline some named trees. Each comes with a function that describes its leaves, or with None."""
    asked, outlines = cache(hts_question), []
    for name, (named, describe) in trees.items():
        tree, nodes = named.tree, list[QuestionText | LeafText]()
        for node, is_leaf in enumerate(tree.is_leaf.tolist()):
            if is_leaf:
                words, detail = describe(tree.value[node].tolist()) if describe else ("", "")
                nodes.append(LeafText(": ".join(filter(None, [named.names[node], words])), detail))
            else:
                question = tree.fields[tree.column.item(node)]
                assert isinstance(question, Question)
                nodes.append(asked(question))
        outlines.append(Outline(name, tree, nodes))
    return outlines


def _named(stem: str, trees: Sequence[HtsTree]) -> dict[str, HtsTree]:
    named: dict[str, HtsTree] = {}
    for one in trees:
        owner = "" if one.patterns in ((), ("*",)) else one.patterns[0]
        name = stem if stem and len(trees) == 1 else f"{stem or owner or 'state'}[{one.state}]"
        named[name if name not in named else f"{name} ({len(named) + 1})"] = one
    return named


def outline_hts_trees(trees: Sequence[HtsTree]) -> OutlinedModel:
    outlines = _hts_outlines({name: (one, None) for name, one in _named("", trees).items()})
    return OutlinedModel("HTS trees", outlines, note="A leaf is a tied state.", raw_form="HTS's form")


def _duration_text(voice: HtsVoice, pdf: list[float]) -> LeafText:
    states = [1000 * frames * voice.frame_period / voice.rate for frames in pdf[: voice.states]]
    return LeafText(f"{sum(states):.0f} ms", f"Its states last {', '.join(f'{ms:.0f}' for ms in states)} ms.")


def _state_text(stream: VoiceStream, pdf: list[float]) -> LeafText:
    """`pdf` starts with the static means and, in a multi-space stream, ends with the voiced share."""
    meaning = _MEANS.get(stream.name.upper(), "Means of its frames' parameters")
    detail = f"{meaning}: {vector_words(pdf[: stream.vector_length])}"
    if not (stream.multi_space and stream.name.upper() == "LF0"):
        return LeafText("", detail)
    words = f"{pdf[-1]:.0%} voiced"
    if 0 < pdf[0] < _HIGHEST_LOG_F0 and pdf[-1] > _LEAST_VOICED:
        words = f"{math.exp(pdf[0]):.0f} Hz, {words}"
    return LeafText(words, detail)


def _global_variance_text(pdf: list[float]) -> LeafText:
    means = vector_words(pdf[: len(pdf) // 2])
    return LeafText("", f"Mean variance of each parameter over an utterance, which engines restore: {means}")


def outline_htsvoice(voice: HtsVoice) -> OutlinedModel:
    describers: dict[str, Describer] = {stream.name: partial(_state_text, stream) for stream in voice.streams}
    describers["DURATION"] = partial(_duration_text, voice)
    trees = {
        name: (one, describers.get(stem, _global_variance_text))
        for stem, model in voice.models().items()
        for name, one in _named(stem, model.trees).items()
    }
    facts = {"sampling rate": f"{voice.rate / 1000:g} kHz", "a phone": counted(voice.states, "state")}
    note = "A leaf is a tied state. The number in a tree's name is its state, counted from 2 as in HTK."
    return OutlinedModel("HTS voice", _hts_outlines(trees), facts=facts, note=note, raw_form="HTS's form")


def outline_tied(tied: "TrainedVoice") -> OutlinedModel:
    """Outline a newly tied voice, with the occupancies and gains that an .htsvoice file does not keep.

    The low-pass filters' trees and the global variances come last, and have neither.
    """
    outlined, hmms = outline_htsvoice(tied.voice), tied.hmms
    outlines, gains = [], Counter[str]()
    trained = [hmms.duration, *hmms.spectrum.trees, *hmms.pitch.trees]
    for outline, states in zip(outlined.outlines, trained, strict=False):
        grown = np.empty(len(outline.tree), np.intp)  # The file numbers the nodes differently.
        grown[[node for node, _ in outline.tree.preorder()]] = [node for node, _ in states.tree.preorder()]
        noun = "phone" if states is hmms.duration else "frame"
        outlines.append(replace(outline, sizes=states.tree.weight[grown], noun=noun))
        for node, gain in zip(outline.nodes, states.tree.gain[grown].tolist(), strict=True):
            if isinstance(node, QuestionText):
                gains[node.about] += gain
    total = gains.total()
    shares = {about: gain / total for about, gain in gains.most_common() if gain > 0}
    return replace(outlined, outlines=[*outlines, *outlined.outlines[len(outlines) :]], importance=shares)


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
    """The question in words, and the feature that it asks about."""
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
