"""Festival's features of segments, syllables, words and phrases. To add one, define it here."""

from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from voiceclust.speech.items import NONE, PHRASE, SEGMENT, SYLLABLE, TOKEN, WORD, Items, padded
from voiceclust.speech.phoneset import PhoneSet
from voiceclust.speech.utterance import Utterance
from voiceclust.trees.table import Column, code_type

UNDEFINED = "0"  # Festival's answer where a feature does not apply
SEGMENT_FEATURES = (
    "name", "pos_in_syl", "syl_initial", "syl_final", "seg_onsetcoda", "seg_onset_stop", "seg_coda_fric",
)  # fmt: skip
_BREAKS = {"BB": "4", "B": "3", "mB": "2"}  # after a phrase with that name
_WORD_BREAK, _NO_BREAK = "1", "0"


class Named(NamedTuple):
    """Item i has the value `values[codes[i]]`. A value may be listed twice, and None is unknown."""

    values: Sequence[str | None]
    codes: np.ndarray

    @classmethod
    def of(cls, texts: Sequence[str | None]) -> "Named":
        code_of = {text: code for code, text in enumerate(dict.fromkeys(texts))}
        codes = np.fromiter(map(code_of.__getitem__, texts), code_type(len(code_of)), len(texts))
        return cls(list(code_of), codes)


# A feature of every item of one kind: named values, numbers, or truth values, which become "0" and "1".
Definition = Callable[[], Named | np.ndarray]


def _count(marked: np.ndarray, first: np.ndarray, last: np.ndarray) -> np.ndarray:
    """How many items from `first` to `last` are marked."""
    before = np.zeros(len(marked) + 1, np.intp)
    marked.cumsum(out=before[1:])
    return np.maximum(before[last + 1] - before[first], 0)


class ItemFeatures:
    """Each feature is computed when it is first asked for, for all items of its kind at once."""

    def __init__(self, utterances: Sequence[Utterance], phoneset: PhoneSet):
        self.utterances, self.phoneset = utterances, phoneset
        self.items = Items(utterances)
        self.names = Column.categorical("name", [phone for one in utterances for phone in one.phones.labels])
        self._definitions: dict[str, dict[str, Definition]] = {
            SEGMENT: self._segment_features(),
            SYLLABLE: self._syllable_features(),
            WORD: self._word_features(),
            TOKEN: {"punc": partial(self._given, WORD, "punc")},
            PHRASE: {"name": self._phrase_names},
        }
        self._computed: dict[tuple[str, str], Named | np.ndarray] = {}

    def of_items(self, kind: str, name: str) -> Named | np.ndarray:
        """A feature of every item of one kind. Raises KeyError if there is no such feature."""
        if (kind, name) not in self._computed:
            feature = self._definitions[kind][name]()
            if isinstance(feature, np.ndarray) and feature.dtype.kind == "b":
                feature = Named(("0", "1"), feature.view(np.int8))
            elif isinstance(feature, np.ndarray) and feature.dtype.kind == "i":
                feature = feature.astype(code_type(int(feature.max(initial=0))))
            self._computed[kind, name] = feature
        return self._computed[kind, name]

    def _named(self, kind: str, name: str) -> Named:
        feature = self.of_items(kind, name)
        assert isinstance(feature, Named)
        return feature

    def _is(self, kind: str, name: str, *wanted: str) -> np.ndarray:
        """Whether each item of a kind has one of these values."""
        values, codes = self._named(kind, name)
        return np.array([value in wanted for value in values], bool)[codes]

    def _given(self, kind: str, name: str) -> Named:
        """What the labels say of each syllable or word."""
        texts: list[str] = []
        for utterance in self.utterances:
            structure = utterance.structure
            if kind == SYLLABLE:
                texts += structure.syllables.get(name) or [UNDEFINED] * len(structure.word_of_syllable)
            else:
                texts += structure.words.get(name) or [UNDEFINED] * len(structure.phrase_of_word)
        return Named.of(texts)

    def _phrase_names(self) -> Named:
        return Named.of([name for one in self.utterances for name in one.structure.phrase_names])

    # Segments

    def _of_phone(self, feature: str) -> Named:
        phones = self.names.field.values or ()
        return Named([self.phoneset.value(phone, feature) for phone in phones], self.names.data)

    @cached_property
    def _vowel(self) -> np.ndarray:
        return self._is(SEGMENT, "ph_vc", "+")

    @cached_property
    def _first_vowel(self) -> np.ndarray:
        """For each segment, its syllable's first vowel; without one, the place just after the syllable."""
        segments = self.items.segments
        return np.minimum(segments.earliest(self._vowel)[segments.first_sibling], segments.last_sibling + 1)

    @cached_property
    def _last_vowel(self) -> np.ndarray:
        """For each segment, its syllable's last vowel; without one, the place just before the syllable."""
        segments = self.items.segments
        return np.maximum(segments.latest(self._vowel)[segments.last_sibling], segments.first_sibling - 1)

    def _segment_features(self) -> dict[str, Definition]:
        level = self.items.segments

        def has(manner: str, first: np.ndarray, last: np.ndarray) -> np.ndarray:
            return (_count(self._is(SEGMENT, "ph_ctype", manner), first, last) > 0) & ~level.is_orphan

        distinctive = ("vc", "ctype", *self.phoneset.features)
        return {
            **{f"ph_{feature}": partial(self._of_phone, feature) for feature in distinctive},
            "name": lambda: Named(self.names.field.values or (), self.names.data),
            "pos_in_syl": lambda: level.index - level.first_sibling,
            "syl_initial": lambda: level.index == level.first_sibling,
            "syl_final": lambda: level.index == level.last_sibling,
            "seg_onsetcoda": lambda: Named(("coda", "onset"), (level.index < self._last_vowel).view(np.int8)),
            "seg_onset_stop": lambda: has("s", level.first_sibling, self._first_vowel - 1),
            "seg_coda_fric": lambda: has("f", self._last_vowel + 1, level.last_sibling),
        }

    # Syllables

    @cached_property
    def _phrase_edges(self) -> tuple[np.ndarray, np.ndarray]:
        """The first and last syllable of each syllable's phrase.

        Where there is no phrase, or its outermost word has no syllables,
        Festival counts on to one past the utterance's edge.
        """
        level, words = self.items.syllables, self.items.words
        phrase = words.parent[level.parent[:-1]]
        first, last = level.first_child[words.first_child[phrase]], level.last_child[words.last_child[phrase]]
        return (
            np.where(first == NONE, level.first_in_utterance - 1, first),
            np.where(last == NONE, level.last_in_utterance + 1, last),
        )

    def _syllable_features(self) -> dict[str, Definition]:
        level, segments = self.items.syllables, self.items.segments

        def of_first_phone(numbers: np.ndarray) -> np.ndarray:
            return padded(numbers, 0)[segments.first_child[:-1]]

        def marked_in(name: str) -> np.ndarray:  # Festival leaves the phrase's first syllable out
            return _count(self._is(SYLLABLE, name, "1"), self._phrase_edges[0] + 1, level.index - 1)

        def marked_out(name: str) -> np.ndarray:
            last = np.minimum(self._phrase_edges[1], level.last_in_utterance)
            return _count(self._is(SYLLABLE, name, "1"), level.index + 1, last)

        def syl_break() -> Named:
            values, after_word = self._named(WORD, "word_break")
            codes = padded(after_word, len(values))[level.parent[:-1]]
            is_final = level.index == level.last_sibling
            return Named([*values, _WORD_BREAK, _NO_BREAK], np.where(is_final, codes, len(values) + 1))

        def syl_vowel() -> Named:
            vowel = np.where(self._first_vowel > segments.last_sibling, NONE, self._first_vowel)
            codes = padded(self.names.data.astype(np.intp) + 1, 0)[vowel]
            return Named(["novowel", *(self.names.field.values or ())], of_first_phone(codes))

        def position_type() -> Named:
            is_first, is_last = level.index == level.first_sibling, level.index == level.last_sibling
            return Named(("mid", "initial", "final", "single"), is_first + 2 * is_last)

        def last_accent() -> np.ndarray:
            # At index - 1, the first syllable of all reads the padding.
            before = padded(level.latest(self._is(SYLLABLE, "accented", "1")), -1)[level.index - 1]
            return level.index - 1 - np.maximum(before, level.first_in_utterance - 1)

        def next_accent() -> np.ndarray:
            after = padded(level.earliest(self._is(SYLLABLE, "accented", "1")), level.size)[1:]
            return np.minimum(after, level.last_in_utterance + 1) - level.index - 1

        def sub_phrases() -> np.ndarray:
            phrases = self.items.phrases
            major_before = padded(phrases.latest(self._is(PHRASE, "name", "BB")), -1)[phrases.index - 1]
            since = phrases.index - np.maximum(major_before + 1, phrases.first_in_utterance)
            return padded(since, 0)[self.items.words.parent[level.parent[:-1]]]

        return {
            "stress": partial(self._given, SYLLABLE, "stress"),
            "accented": partial(self._given, SYLLABLE, "accented"),
            "syl_break": syl_break,
            "syl_vowel": syl_vowel,
            "position_type": position_type,
            "pos_in_word": lambda: level.index - level.first_sibling,
            "syl_numphones": segments.child_counts,
            "syl_onsetsize": lambda: of_first_phone(self._first_vowel - segments.first_sibling),
            "syl_codasize": lambda: of_first_phone(segments.last_sibling - self._last_vowel) + 1,
            "syl_in": lambda: level.index - self._phrase_edges[0],
            "syl_out": lambda: self._phrase_edges[1] - level.index,
            "ssyl_in": partial(marked_in, "stress"),
            "ssyl_out": partial(marked_out, "stress"),
            "asyl_in": partial(marked_in, "accented"),
            "asyl_out": partial(marked_out, "accented"),
            "last_accent": last_accent,
            "next_accent": next_accent,
            "sub_phrases": sub_phrases,
        }

    # Words

    def _word_features(self) -> dict[str, Definition]:
        level = self.items.words

        def word_break() -> Named:
            names, of_phrase = self._named(PHRASE, "name")
            after_phrase = padded(of_phrase.astype(np.intp) + 1, 0)[level.parent[:-1]]
            codes = np.where(level.index == level.last_sibling, after_phrase, 0)
            return Named([_WORD_BREAK, *(_BREAKS.get(name or "", name) for name in names)], codes)

        return {
            "name": partial(self._given, WORD, "name"),
            "pos": partial(self._given, WORD, "pos"),
            "pbreak": partial(self._given, WORD, "pbreak"),
            "word_break": word_break,
            "word_numsyls": self.items.syllables.child_counts,
            "pos_in_phrase": lambda: level.index - level.first_sibling,
            "words_out": lambda: np.where(level.is_orphan, 0, level.last_sibling - level.index + 1),
        }
