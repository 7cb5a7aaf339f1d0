"""What durations are predicted from: Festival's features, and a few counts that exports define for it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

import numpy as np

from voiceclust.errors import VoiceclustError
from voiceclust.speech.context import IN_SYLLABLE, IN_WORD, Context, standard_features
from voiceclust.speech.items import NONE, SEGMENT
from voiceclust.speech.phoneset import PhoneSet
from voiceclust.speech.utterance import Utterance
from voiceclust.trees.table import UNKNOWN, Column, Table

OWN = "lisp_voiceclust_"
# Each count, and the number at which it stops.
COUNTS = {
    "phones_to_pause": 24,
    "phones_from_pause": 24,
    "vowels_to_pause": 6,
    "phones_to_stress": 8,
    "phones_from_word_start": 12,
    "phones_to_word_end": 12,
    "phones_in_word": 16,
    "pauses_in_a_row": 8,
}
PAUSES_IN_A_ROW = OWN + "pauses_in_a_row"

# The last steps of the features that have no meaning without stress marks, or without word boundaries.
_NEED_STRESS = {"stress", "ssyl_in", "ssyl_out", OWN + "phones_to_stress"}
_NEED_WORDS = {
    "syl_break", "pbreak", "position_type", "pos_in_word", "word_numsyls", "pos_in_phrase", "words_out",
    *(OWN + name for name in COUNTS if "word" in name),
}  # fmt: skip
_NEED_ACCENTS = {"accented", "last_accent", "next_accent", "asyl_in", "asyl_out"}


def speech_features(phoneset: PhoneSet) -> list[str]:
    syllable = """R:Syllable.n.syl_onsetsize R:Syllable.p.syl_codasize R:Syllable.pp.stress R:Syllable.nn.stress
        R:Syllable.p.accented R:Syllable.n.accented last_accent next_accent"""
    word = """pbreak R:Word.p.pbreak R:Word.p.word_numsyls R:Word.n.word_numsyls R:Word.p.R:Token.parent.punc
        R:Phrase.parent.daughtern.R:Token.parent.punc"""
    return [
        *standard_features(phoneset),
        *(IN_SYLLABLE + name for name in syllable.split()),
        *(IN_WORD + name for name in word.split()),
        *(f"{place}ph_{name}" for place in ("p.pp.", "n.nn.") for name in ("vc", "ctype")),
        *(OWN + name for name in COUNTS if OWN + name != PAUSES_IN_A_ROW),
    ]


def pause_features() -> list[str]:
    """None of these changes when a long pause is labelled as several, except the first."""
    before = ("pos", "pbreak", "R:Token.parent.punc", "R:Word.n.pos")
    return [
        PAUSES_IN_A_ROW, "name", OWN + "phones_to_pause", OWN + "phones_from_pause", "p.name", "p.ph_vc",
        "p.ph_ctype", f"p.{IN_SYLLABLE}stress", *(f"p.{IN_WORD}{name}" for name in before),
    ]  # fmt: skip


def timed_seconds(utterances: Sequence[Utterance]) -> tuple[np.ndarray, np.ndarray]:
    """Every segment's seconds, and whether they can be used."""
    for utterance in utterances:
        if not utterance.timed:
            raise VoiceclustError("has no times, so there are no durations to learn or test", utterance.path)
    return (
        np.concatenate([one.phones.ends - one.phones.starts for one in utterances]),
        np.concatenate([one.usable for one in utterances]),
    )


def whole_pauses(
    pauses: np.ndarray, seconds: np.ndarray, utterance: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Of each run among the rows `pauses`: its first row, its number of rows and its seconds."""
    is_first = np.ones(len(pauses), bool)
    is_first[1:] = (np.diff(pauses) > 1) | (np.diff(utterance[pauses]) != 0)
    run = np.cumsum(is_first) - 1
    return pauses[is_first], np.bincount(run), np.bincount(run, seconds[pauses])


class DurationContext(Context):
    """Festival's features and ours. A pause, to our counts, is any segment outside a syllable."""

    def __init__(self, utterances: Sequence[Utterance], phoneset: PhoneSet):
        super().__init__(utterances, phoneset)

        def capped(count: Callable[[], np.ndarray], most: int) -> Callable[[], np.ndarray]:
            return lambda: np.minimum(count(), most)

        for name, count in self._counts().items():
            self._definitions[SEGMENT][OWN + name] = capped(count, COUNTS[name])

    def rename(self, new_name: Callable[[str], str]) -> None:
        """Respell the phones. It must come before any feature is asked for."""
        renamed = Column.categorical("name", [new_name(name) for name in self.names.field.values or ()])
        self.names = replace(renamed, data=renamed.data[self.names.data])

    @property
    def is_pause(self) -> np.ndarray:
        return self._is(SEGMENT, "name", *self.phoneset.silences)

    def _counts(self) -> dict[str, Callable[[], np.ndarray]]:
        level = self.items.segments
        index, outside = level.index, level.parent[:-1] == NONE
        lengths = np.bincount(level.utterance)
        ends = np.cumsum(lengths)
        starts_utterance = np.zeros(level.size + 1, bool)
        starts_utterance[ends - lengths] = starts_utterance[-1] = True

        def run(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            """The first and last segment of each one's run of equal keys."""
            edge = starts_utterance.copy()
            edge[1:-1] |= keys[1:] != keys[:-1]
            edges = np.flatnonzero(edge)
            return np.repeat(edges[:-1], np.diff(edges)), np.repeat(edges[1:] - 1, np.diff(edges))

        first, last = run(outside)
        word_first, word_last = run(self.items.syllables.parent[level.parent[:-1]])

        # A pause counts the speech that lies beyond its own run.
        def phones_to_pause() -> np.ndarray:
            beyond = (np.append(last, 0)[last + 1] - last) * ~starts_utterance[last + 1]
            return np.where(outside, beyond, last - index)

        def phones_from_pause() -> np.ndarray:
            return np.where(outside, (first - first[first - 1]) * ~starts_utterance[first], index - first)

        def vowels_to_pause() -> np.ndarray:
            so_far = np.cumsum(self._vowel)
            return (so_far[last] - so_far) * ~outside

        def phones_to_stress() -> np.ndarray:
            stress = self.column(IN_SYLLABLE + "stress")
            is_stressed = np.array([value == "1" for value in stress.field.values or ()])[stress.data]
            stressed = level.earliest(self._vowel & is_stressed)
            return np.where(stressed < ends[level.utterance], stressed - index, COUNTS["phones_to_stress"])

        return {
            "phones_to_pause": phones_to_pause,
            "phones_from_pause": phones_from_pause,
            "vowels_to_pause": vowels_to_pause,
            "phones_to_stress": phones_to_stress,
            "phones_from_word_start": lambda: (index - word_first) * ~outside,
            "phones_to_word_end": lambda: (word_last - index) * ~outside,
            "phones_in_word": lambda: (word_last - word_first + 1) * ~outside,
            "pauses_in_a_row": lambda: (last - first + 1) * outside,
        }

    def known_table(self, features: Iterable[str]) -> Table:
        """The features, unknown where the labels do not say.

        A model from Festival utterances may ask for a part of speech, which a TextGrid lacks. Answering "0"
        would send every phone down a branch that was meant for a few.
        """
        lacking = [_lacking(utterance) for utterance in self.utterances]

        def column(feature: str) -> Column:
            column, name = self.column(feature), feature.rpartition(".")[2]
            unknown = np.array([name in names for names in lacking])
            if not unknown.any():
                return column
            mark = np.float32("nan") if column.field.values is None else np.int8(UNKNOWN)
            return replace(column, data=np.where(unknown[self.items.segments.utterance], mark, column.data))

        return Table(map(column, features), self.items.segments.size)


def _lacking(utterance: Utterance) -> set[str]:
    structure = utterance.structure
    lacking = {"pos", "punc"} - structure.words.keys()
    if "accented" not in structure.syllables:
        lacking |= _NEED_ACCENTS
    if utterance.stresses is not None:  # the structure was derived from the labels
        if not any(utterance.stresses):
            lacking |= _NEED_STRESS
        if not utterance.words:
            lacking |= _NEED_WORDS
    return lacking
