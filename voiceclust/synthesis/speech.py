"""What speaking gives: the samples, with the words, phones and recorded pieces in them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, groupby
from typing import NamedTuple

import numpy as np

from voiceclust.formats.alignment import Tier
from voiceclust.synthesis.plan import Plan


class SpokenWord(NamedTuple):
    """A written word, and when it is heard."""

    text: str
    offsets: (
        tuple[int, int] | None
    )  # It is `text[offsets[0]:offsets[1]]` of what was given. Labels have no text.
    start: float  # Seconds into the samples.
    end: float
    caption: str = ""  # The word with the punctuation and the space around it, as a subtitle shows it.


class SpokenMark(NamedTuple):
    """A <mark> of SSML, and when speech reaches it."""

    name: str
    offset: int  # Its place in the SSML.
    time: float


class Selected(NamedTuple):
    """A stretch of a recording that was chosen for a unit, or for one half of it."""

    unit: int  # Its place among the speech's `units`.
    recording: str
    start: float  # Seconds into the recording.
    end: float
    costs: Mapping[str, float]  # What each term of the search cost here, by name.


@dataclass(frozen=True, eq=False, repr=False)
class Speech:
    """Synthetic speech. All times are in seconds from its first sample."""

    samples: np.ndarray  # They are mono, from -1 to 1.
    sample_rate: int
    words: list[SpokenWord]
    phones: Tier
    units: Tier  # These differ from the phones where a voice has other units, or a stand-in for one.
    selected: list[Selected] = field(default_factory=list)  # Generated sound has none.
    joins: np.ndarray = field(default_factory=lambda: np.zeros(0))  # Here one recording gives way to another.
    substitutes: Mapping[str, str] = field(
        default_factory=dict
    )  # What stood in for each type that the voice lacks.
    marks: list[SpokenMark] = field(default_factory=list)

    @property
    def rate(self) -> int:
        """The same as `sample_rate`."""
        return self.sample_rate

    @property
    def seconds(self) -> float:
        return len(self.samples) / self.sample_rate

    @cached_property
    def sources(self) -> list[str]:
        """Each unit's recording and times there, as a ban list takes them. Two halves have " + " between them."""
        sources = [""] * len(self.units)
        for unit, own in groupby(self.selected, lambda one: one.unit):
            spans: list[Selected] = []
            for one in own:
                goes_on = spans and (spans[-1].recording, spans[-1].end) == (one.recording, one.start)
                spans.append(spans.pop()._replace(end=one.end) if goes_on else one)
            sources[unit] = " + ".join(f"{one.recording} {one.start:.3f} {one.end:.3f}" for one in spans)
        return sources

    @classmethod
    def joined(cls, pieces: Sequence["Speech"]) -> "Speech":
        """The pieces, one after another."""
        if len(pieces) == 1:
            return pieces[0]
        timeline, edges = Timeline(), [0.0]
        selected: list[Selected] = []
        earlier_units = 0
        for piece in pieces:
            timeline.add(piece)
            edges.append(timeline.seconds)
            selected += [Selected(one.unit + earlier_units, *one[1:]) for one in piece.selected]
            earlier_units += len(piece.units)

        def joined_tier(tiers: list[Tier]) -> Tier:
            starts = np.concatenate([tier.starts + delay for tier, delay in zip(tiers, edges, strict=False)])
            return Tier(
                [*chain.from_iterable(tier.labels for tier in tiers)],
                starts,
                np.append(starts[1:], edges[-1]),
            )

        return cls(
            np.concatenate([piece.samples for piece in pieces]),
            pieces[0].sample_rate,
            timeline.words,
            joined_tier([piece.phones for piece in pieces]),
            joined_tier([piece.units for piece in pieces]),
            selected,
            np.concatenate([piece.joins + delay for piece, delay in zip(pieces, edges, strict=False)]),
            {missing: used for piece in pieces for missing, used in piece.substitutes.items()},
            timeline.marks,
        )

    @classmethod
    def silence(cls, seconds: float, sample_rate: int, pause: str) -> "Speech":
        samples = np.zeros(round(seconds * sample_rate), np.float32)
        tier = Tier.of([(pause, 0, len(samples) / sample_rate)] if len(samples) else [])
        return cls(samples, sample_rate, [], tier, tier)

    def between(self, first: int, stop: int) -> "Speech":
        """Some of the samples, with what is heard in them."""
        start, end = first / self.sample_rate, stop / self.sample_rate
        rounding = 1 / self.sample_rate

        def cut(tier: Tier) -> tuple[range, Tier]:
            own = range(
                int(np.searchsorted(tier.ends, start + rounding, "right")),
                int(np.searchsorted(tier.starts, end - rounding)),
            )
            edges = np.concatenate([[0], tier.starts[own.start + 1 : own.stop] - start, [end - start]])
            return own, Tier(tier.labels[own.start : own.stop], edges[:-1], edges[1:]) if own else Tier.of([])

        kept, units = cut(self.units)
        return replace(
            self,
            samples=self.samples[first:stop],
            words=[
                word._replace(start=max(word.start - start, 0), end=min(word.end, end) - start)
                for word in self.words
                if start <= (word.start + word.end) / 2 < end
            ],
            phones=cut(self.phones)[1],
            units=units,
            selected=[one._replace(unit=one.unit - kept.start) for one in self.selected if one.unit in kept],
            joins=self.joins[(start <= self.joins) & (self.joins < end)] - start,
            marks=[mark._replace(time=mark.time - start) for mark in self.marks if start <= mark.time < end],
        )

    def __repr__(self) -> str:
        return f"<Speech: {len(self.words):,} words, {self.seconds:.2f} s at {self.sample_rate:,} Hz>"


@dataclass
class Timeline:
    """The words and marks of pieces that follow one another, with times from the start of the first."""

    words: list[SpokenWord] = field(default_factory=list)
    marks: list[SpokenMark] = field(default_factory=list)
    seconds: float = 0

    def add(self, piece: Speech) -> None:
        for word in piece.words:
            # A long number may have a pause inside it, and so lie in two pieces.
            goes_on = self.words and word.offsets is not None and self.words[-1].offsets == word.offsets
            start = self.words.pop().start if goes_on else word.start + self.seconds
            self.words.append(word._replace(start=start, end=word.end + self.seconds))
        self.marks += [mark._replace(time=mark.time + self.seconds) for mark in piece.marks]
        self.seconds += float(piece.units.ends.max(initial=0))


def timed_words_and_phones(plan: Plan, first_phone: int, edges: np.ndarray) -> tuple[list[SpokenWord], Tier]:
    """The words and phones of a piece of a plan. `edges` has the start of each of its phones, and then its end."""
    times, stop = edges.tolist(), first_phone + len(edges) - 1
    words = [
        SpokenWord(
            text,
            offsets,
            times[max(own.start, first_phone) - first_phone],
            times[min(own.stop, stop) - first_phone],
            caption,
        )
        for text, offsets, own, caption in plan.words
        if own.start < stop and own.stop > first_phone
    ]
    return words, Tier(plan.utterance.phones.labels[first_phone:stop], edges[:-1], edges[1:])
