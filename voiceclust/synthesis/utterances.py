"""What is to be spoken, in whatever form it was given, as utterances in a voice's phone set."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from voiceclust.corpus.faults import some_of
from voiceclust.corpus.features.user_values import with_own_features
from voiceclust.corpus.reading import read_utterance
from voiceclust.errors import VoiceclustError, suggestion
from voiceclust.formats.alignment import Tier
from voiceclust.formats.files import StrPath
from voiceclust.speech.phoneset import PhoneSet
from voiceclust.speech.utterance import Utterance, UtteranceBuilder
from voiceclust.synthesis.any_voice import AnyVoice
from voiceclust.units.voice import Voice

if TYPE_CHECKING:
    from voiceclust.durations.timing import Timing

Labels: TypeAlias = "StrPath | Utterance | Timing"

_ADDED_PAUSE = 0.2  # seconds
_VALUES_SHOWN = 10


def utterances_to_speak(
    voice: AnyVoice,
    labels: "Labels | None",
    text: str | Iterable[str] | None,
    features: Mapping[str, Any] | None,
    tier: str | None,
    speaker: str | None,
    on_unreadable: Callable[[str], object] | None,
) -> tuple[Iterable[Utterance], bool]:
    """The utterances, and whether their times are predictions to follow. The arguments are those of `speak_pieces`."""
    if (labels is None) == (text is None):
        raise VoiceclustError("give either labels or text to speak")
    if isinstance(text, bytes):
        raise VoiceclustError("text must be a string, not bytes")
    for name, given in (features or {}).items():
        _check_feature(voice, name, given)
    if text is not None:
        if voice.front_end is None:
            raise VoiceclustError(
                "cannot read text, as it has no front end; "
                "build it again, with --language or --lexicon if its labels have no words",
                voice.path,
            )
        tell = None if on_unreadable is None else lambda word: on_unreadable(word.spelling)
        read = voice.front_end.sentences(text, voice.phoneset, tell)
        sentences = _at_least_one(sentence.utterance for sentence in read)
        return (with_own_features([sentence], features or {})[0] for sentence in sentences), False
    assert labels is not None
    if isinstance(labels, str | os.PathLike):
        utterance = read_utterance(labels, voice.phoneset, tier=tier, speaker=speaker)
    elif not hasattr(labels, "phones"):
        raise VoiceclustError(
            f"labels must be a file, a string of phones or an utterance, not a {type(labels).__name__}"
        )
    else:
        utterance = labels if isinstance(labels, Utterance) else labels.as_utterance()
        utterance = in_terms_of(voice.phoneset, utterance, voice.phoneset)
    utterance = with_own_features([utterance], features or {})[0]
    return [with_needed_pauses(voice, utterance)], not isinstance(labels, str | os.PathLike | Utterance)


def _check_feature(voice: AnyVoice, name: str, given: Any) -> None:
    """A value that training never saw would change nothing, and is most likely mistyped."""
    if name not in voice.own_features:
        known = suggestion(name, voice.own_features) or f"; it has {', '.join(voice.own_features) or 'none'}"
        raise VoiceclustError(f"the voice has no feature of its own called {name!r}{known}")
    fields = voice.tree.fields if isinstance(voice, Voice) else ()
    seen = next((field.values for field in fields if field.name == name), None)
    for value in given if isinstance(given, list | tuple) else [given]:
        if seen and isinstance(value, str) and value not in seen:
            raise VoiceclustError(f"the voice has no {name} {value!r}; it has {some_of(seen, _VALUES_SHOWN)}")


def _at_least_one(sentences: Iterator[Utterance]) -> Iterator[Utterance]:
    if (first := next(sentences, None)) is None:
        raise NothingToSayError("the text holds no word to speak")
    yield first
    yield from sentences


class NothingToSayError(VoiceclustError):
    """The text is empty, or only punctuation."""


def in_terms_of(phoneset: PhoneSet, utterance: Utterance, source: PhoneSet) -> Utterance:
    """An utterance that was read in the phone set `source`."""
    return UtteranceBuilder(phoneset).respelt(utterance, source)


def with_needed_pauses(voice: AnyVoice, utterance: Utterance) -> Utterance:
    """Phones without times get a pause at each end that lacks one. So does anything that is spoken in diphones."""
    pause = voice.phoneset.pause
    if isinstance(voice, Voice):
        is_needed = not utterance.timed or voice.unit == "diphone"
        is_needed = is_needed and any(type_.phone == pause for type_ in voice.types)
    else:
        is_needed = not utterance.timed and not utterance.contexts
    return _between_pauses(utterance, pause) if is_needed else utterance


def _between_pauses(utterance: Utterance, pause: str) -> Utterance:
    phones = utterance.phones
    before, after = int(phones.labels[0] != pause), int(phones.labels[-1] != pause)
    if not (before or after):
        return utterance

    def padded(values: Any, filler: Any) -> list:
        return [*[filler][:before], *values, *[filler][:after]]

    edges = np.array(padded([*phones.starts, phones.ends[-1]], 0.0))
    if before:
        edges[0] = edges[1] - _ADDED_PAUSE
    if after:
        edges[-1] = edges[-2] + _ADDED_PAUSE
    of_phone = np.array(padded(utterance.structure.syllable_of_phone, -1), np.int32)
    return replace(
        utterance,
        phones=Tier(padded(phones.labels, pause), edges[:-1], edges[1:]),
        usable=np.array(padded(utterance.usable, False)),
        structure=replace(utterance.structure, syllable_of_phone=of_phone),
        stresses=utterance.stresses and padded(utterance.stresses, None),
        spellings=utterance.spellings and padded(utterance.spellings, ""),
        contexts=None,
        own={name: padded(values, None) for name, values in utterance.own.items()},
    )
