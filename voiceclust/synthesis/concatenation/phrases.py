"""An utterance's sound, a phrase at a time. Pauses part the phrases, so each can be selected and joined alone."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from voiceclust.errors import VoiceclustError
from voiceclust.formats.alignment import Tier
from voiceclust.signal.embedding import JOIN_LOG_F0
from voiceclust.speech.utterance import Utterance
from voiceclust.synthesis.concatenation.joining import Piece, join, margin_of
from voiceclust.synthesis.concatenation.selection import Selection
from voiceclust.synthesis.concatenation.targets import Slot, Targets
from voiceclust.synthesis.overlap import rising
from voiceclust.synthesis.rate_and_pitch import change_rate_and_pitch
from voiceclust.synthesis.speech import Manner, Speech
from voiceclust.units.inventory import PARTS, Inventory, cut_units
from voiceclust.units.voice import Voice

# How much of a recorded pause is played, in seconds: the breath or closure before speech, and the decay after it.
LEAD_IN, LEAD_OUT = 0.06, 0.15
_PAUSE_FADE, _EDGE_FADE = 0.04, 0.005
_LONGEST_PAUSE = 60.0
_SENTENCE_PAUSE = 1.5  # times the speaker's pause within a sentence


class Stretches(NamedTuple):
    """Where the sound of each of a phrase's slots lies. The arrays are (slots,)."""

    units: np.ndarray
    recording: np.ndarray
    first: np.ndarray  # samples
    last: np.ndarray

    @property
    def is_join(self) -> np.ndarray:
        """(slots - 1,): whether each but the first lies apart from the one before."""
        return (self.recording[1:] != self.recording[:-1]) | (self.first[1:] != self.last[:-1])


def stretches_of(voice: Voice, targets: Targets, slots: list[Slot], chosen: list[int]) -> Stretches:
    """Of a pause, only the edge that touches the phrase is taken."""
    units, parts = np.array(chosen), np.array([slot.part for slot in slots])
    start, end = voice.units.start[units], voice.units.end[units]
    middle = (start + end) / 2
    if targets.parts == 2:
        start, end = np.where(parts == 0, start, middle), np.where(parts == 0, middle, end)
    if targets.is_pause[slots[0].target]:
        start[0] = max(middle[0], end[0] - LEAD_IN)
    if targets.is_pause[slots[-1].target]:
        end[-1] = min(middle[-1], start[-1] + LEAD_OUT)
    first, last = np.rint(np.array([start, end]) * voice.recordings.rate).astype(np.intp)
    return Stretches(units, voice.units.utterance[units], first, np.maximum(last, first))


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
    selection = Selection(voice, targets, manner.join_weight, wanted)
    phrases, rate = targets.phrases(), voice.recordings.rate
    pauses = _pause_samples(voice, targets, phrases, wanted, manner)
    if not phrases:
        yield _laid_out(voice, targets, range(len(targets)), np.zeros(pauses[0], np.float32), {}, {})
    place = 0
    lead_out = 0  # samples of the present pause that have been played
    for number, phrase in enumerate(phrases):
        slots = targets.slots(phrase)
        stretches = stretches_of(voice, targets, slots, selection.choose(slots))
        samples, edges = _joined(voice, slots, stretches)
        if manner.rate != 1 or manner.pitch:
            samples = change_rate_and_pitch(samples, rate, manner.rate, manner.pitch, voice.recordings.ranges)
            edges = np.minimum(np.rint(edges / manner.rate).astype(np.intp), len(samples))
        has_lead_in, has_lead_out = targets.is_pause[slots[0].target], targets.is_pause[slots[-1].target]
        lead_in = int(edges[1]) if has_lead_in else 0
        # The silence that fills a pause is split, so that a phrase ends with its pause and need not wait for the next.
        before = max(pauses[number] - lead_out - lead_in, 0)
        lead_out = len(samples) - int(edges[-2]) if has_lead_out else 0
        is_last = number + 1 == len(phrases)
        after = max(
            pauses[number + 1] - lead_out - (0 if is_last else round(LEAD_IN * rate / manner.rate)), 0
        )
        lead_out += after
        covered = range(phrase.start if number else 0, len(targets) if is_last else phrases[number + 1].start)
        starts = {
            slot.target: edge + before
            for slot, edge in zip(slots, edges.tolist(), strict=False)
            if slot.part == 0
        }
        sources = _sources(voice, slots, stretches)
        rise, fall = (max(min(room, round(_PAUSE_FADE * rate)), round(_EDGE_FADE * rate)) for room in (lead_in, lead_out - after))
        whole = _amid_room_tone(samples, (rise, fall), before, after, voice.room_tone, place)
        place += len(whole)
        speech = _laid_out(voice, targets, covered, whole, starts, sources)
        yield replace(speech, joins=(edges[1:-1][stretches.is_join] + before) / rate)


def _per_target(unit: str, asked: Inventory, seconds: np.ndarray) -> np.ndarray:
    if unit == "diphone":
        return (seconds[asked.segment] + seconds[asked.segment + 1]) / 2
    return seconds[asked.segment] / PARTS[unit]


def _pause_samples(
    voice: Voice, targets: Targets, phrases: list[range], wanted: np.ndarray | None, manner: Manner
) -> list[int]:
    """The length of the pause before each phrase, and of the one after the last."""
    firsts, lasts = (
        [0, *(phrase.stop for phrase in phrases)],
        [*(phrase.start for phrase in phrases), len(targets)],
    )
    usual, lengths = voice.scales.pause_seconds, []
    for first, last in zip(firsts, lasts, strict=True):
        is_inner = first > 0 and last < len(targets)
        if first == last:
            seconds = 0.0
        elif wanted is not None and (is_inner or manner.follow_times):
            seconds = min(float(wanted[first:last].sum()), _LONGEST_PAUSE)
        elif last == len(targets):
            seconds = _SENTENCE_PAUSE * usual
        else:
            seconds = usual if is_inner else 0.0
        lengths.append(round(seconds / manner.rate * voice.recordings.rate))
    return lengths


def _joined(voice: Voice, slots: list[Slot], stretches: Stretches) -> tuple[np.ndarray, np.ndarray]:
    """The phrase's samples, and (slots + 1,): where each slot starts in them, and their end."""
    rate, margin = voice.recordings.rate, margin_of(voice.recordings.rate)
    units, recording, first, last = stretches
    opens = np.append(True, stretches.is_join)
    heads, tails = np.flatnonzero(opens), np.flatnonzero(np.append(opens[1:], True))
    parts = np.array([slot.part for slot in slots])
    at = np.array([units[heads], units[tails]]), np.array([parts[heads], parts[tails] + 1])
    log_f0 = np.where(
        voice.units.is_voiced[at], voice.units.joins[(*at, -1)].astype(float) / JOIN_LOG_F0, np.nan
    )
    rows = zip(
        recording[heads].tolist(), first[heads].tolist(), last[tails].tolist(), *log_f0.tolist(), strict=True
    )
    pieces = [
        Piece(voice.recordings.samples(number, start - margin, end - start + 2 * margin), (at_start, at_end))
        for number, start, end, at_start, at_end in rows
    ]
    samples, starts = join(pieces, rate, voice.scales.low_f0)
    piece = np.cumsum(opens) - 1
    edges = np.append(np.array(starts)[piece] + first - first[heads][piece], len(samples))
    return samples, np.maximum.accumulate(edges.clip(0, len(samples)))


def _amid_room_tone(
    samples: np.ndarray, fades: tuple[int, int], before: int, after: int, tone: np.ndarray, place: int
) -> np.ndarray:
    """A phrase with so many samples of room tone before and after it, into which its two ends fade.

    `place` is the number of samples spoken so far, so that the tone goes on unbroken from one phrase to the next.
    """
    whole = np.zeros(before + len(samples) + after, np.float32)
    whole[before : before + len(samples)] = samples
    there_and_back = np.concatenate([tone, tone[::-1]])
    rise, fall = (min(fade, len(samples) // 2) for fade in fades)
    for sound, silent, fade, direction in ((whole, before, rise, 1), (whole[::-1], after, fall, -1)):
        first = place if direction == 1 else place + len(whole) - 1
        room = there_and_back.take(first + direction * np.arange(silent + fade), mode="wrap")
        shares = np.sqrt(rising(fade))  # two unrelated noises add up by their power
        room[silent:] *= shares[::-1]
        sound[silent : silent + fade] *= shares
        sound[: silent + fade] += room
    return whole


def _sources(voice: Voice, slots: list[Slot], stretches: Stretches) -> dict[int, str]:
    """For each target, the recording and times of its piece, or of its two pieces."""
    names, rate = voice.recordings.names, voice.recordings.rate
    spans: dict[int, list[list[int]]] = {}
    for slot, *span in zip(slots, *(array.tolist() for array in stretches[1:]), strict=True):
        own = spans.setdefault(slot.target, [])
        if own and own[-1][::2] == span[:2]:
            own[-1][2] = span[2]
        else:
            own.append(span)
    return {
        target: " + ".join(
            f"{names[number]} {first / rate:.3f} {last / rate:.3f}" for number, first, last in own
        )
        for target, own in spans.items()
    }


def _laid_out(
    voice: Voice,
    targets: Targets,
    covered: range,
    samples: np.ndarray,
    starts: dict[int, int],
    sources: dict[int, str],
) -> Speech:
    """`starts` has the first sample of some targets. The pauses between those share the time evenly."""
    known = {covered.start: 0} | {target: starts[target] for target in covered[1:] if target in starts}
    edges = np.interp(
        np.arange(covered.start, covered.stop + 1), [*known, covered.stop], [*known.values(), len(samples)]
    )
    edges /= voice.recordings.rate
    tier = Tier([voice.types[targets.types[target]].name for target in covered], edges[:-1], edges[1:])
    own_sources = [sources.get(target, "") for target in covered]
    return Speech(samples, voice.recordings.rate, tier, own_sources, targets.substitutes, np.zeros(0))
