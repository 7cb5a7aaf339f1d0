"""An utterance's sound, a phrase at a time. Pauses part the phrases, so each can be selected and joined alone."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from voiceclust.errors import VoiceclustError
from voiceclust.formats.alignment import Tier
from voiceclust.speech.utterance import Utterance
from voiceclust.synthesis.concatenation.pauses import LEAD_IN, Room, pause_seconds
from voiceclust.synthesis.concatenation.selection import Selection
from voiceclust.synthesis.concatenation.stretches import Stretches
from voiceclust.synthesis.concatenation.targets import Targets
from voiceclust.synthesis.rate_and_pitch import change_rate_and_pitch
from voiceclust.synthesis.speech import Manner, Speech
from voiceclust.units.inventory import PARTS, Inventory, cut_units
from voiceclust.units.voice import Voice


class _Phrase(NamedTuple):
    """A phrase's own sound. Places and lengths are in samples."""

    samples: np.ndarray
    leads: tuple[int, int]  # how much of it is the pause before, and the pause after
    starts: dict[int, int]  # by target
    joins: np.ndarray
    sources: dict[int, str]  # by target


def speak_phrases(
    voice: Voice, utterance: Utterance, manner: Manner, seconds: np.ndarray | None
) -> Iterator[Speech]:
    """Each phrase with the pause after it; the first also with the pause before it.

    `seconds` is the length wanted of each phone, or None to leave that to the trees.
    """
    asked = cut_units([utterance], voice.unit, usable_only=False)
    if not len(asked):
        raise VoiceclustError("is too short for one diphone", utterance.path)
    targets = Targets.of(voice, utterance, asked)
    wanted = None if seconds is None else _per_target(voice.unit, asked, seconds)
    selection, room = (
        Selection(voice, targets, manner, wanted),
        Room(voice.room_tone, voice.recordings.rate),
    )
    phrases, samples_a_second = targets.phrases(), voice.recordings.rate / manner.rate
    lengths = pause_seconds(targets, phrases, voice.scales.pause_seconds, wanted, manner.follow_times)
    pauses = [round(length * samples_a_second) for length in lengths]
    if not phrases:
        nothing = _Phrase(np.zeros(0, np.float32), (0, 0), {}, np.zeros(0), {})
        yield _laid_out(voice, targets, range(len(targets)), nothing, room, 0, max(pauses[0], 1))

    played = 0  # of the pause before the next phrase
    for number, own in enumerate(phrases):
        phrase = _say(voice, targets, selection, own, manner)
        is_last = number + 1 == len(phrases)
        # A piece ends with all of its pause but what the next phrase may bring, so that it need not wait for that.
        to_come = 0 if is_last else round(LEAD_IN * samples_a_second)
        before = max(pauses[number] - played - phrase.leads[0], 0)
        after = max(pauses[number + 1] - phrase.leads[1] - to_come, 0)
        played = phrase.leads[1] + after
        covered = range(own.start if number else 0, len(targets) if is_last else phrases[number + 1].start)
        yield _laid_out(voice, targets, covered, phrase, room, before, after)


def _per_target(unit: str, asked: Inventory, seconds: np.ndarray) -> np.ndarray:
    if unit == "diphone":
        return (seconds[asked.segment] + seconds[asked.segment + 1]) / 2
    return seconds[asked.segment] / PARTS[unit]


def _say(voice: Voice, targets: Targets, selection: Selection, own: range, manner: Manner) -> _Phrase:
    slots, recordings = targets.slots(own), voice.recordings
    stretches = Stretches.of(voice, targets, slots, selection.choose(slots))
    samples, edges = stretches.joined()
    if manner.rate != 1 or manner.pitch:
        samples = change_rate_and_pitch(
            samples, recordings.rate, manner.rate, manner.pitch, recordings.ranges
        )
        edges = np.minimum(np.rint(edges / manner.rate).astype(np.intp), len(samples))
    lead_in = edges.item(1) if targets.is_pause[slots[0].target] else 0
    lead_out = len(samples) - edges.item(-2) if targets.is_pause[slots[-1].target] else 0
    starts = {slot.target: edge for slot, edge in zip(slots, edges.tolist(), strict=False) if slot.part == 0}
    starts.setdefault(own.stop, len(samples))
    return _Phrase(
        samples, (lead_in, lead_out), starts, edges[1:-1][stretches.is_join], stretches.sources(slots)
    )


def _laid_out(
    voice: Voice, targets: Targets, covered: range, phrase: _Phrase, room: Room, before: int, after: int
) -> Speech:
    """The phrase amid room tone, with the times of the targets that it covers. Pauses in a row share theirs evenly."""
    samples, rate = room.around(phrase.samples, phrase.leads, before, after), voice.recordings.rate
    known = {covered.start: 0}
    for target in covered[1:]:
        is_within_pause = targets.is_pause[target - 1] and targets.is_pause[target]
        if target in phrase.starts and not is_within_pause:
            known[target] = before + phrase.starts[target]
    known[covered.stop] = len(samples)
    edges = np.interp(np.arange(covered.start, covered.stop + 1), list(known), list(known.values())) / rate
    return Speech(
        samples=samples.clip(-1, 1, out=samples),
        rate=rate,
        units=Tier([targets.name(voice, target) for target in covered], edges[:-1], edges[1:]),
        sources=[phrase.sources.get(target, "") for target in covered],
        substitutes=targets.substitutes,
        joins=(before + phrase.joins) / rate,
    )
