"""Context features with Festival's names and values. Training and lookup both get theirs from here."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, partial

import numpy as np

from voiceclust.errors import VoiceclustError, suggestion
from voiceclust.speech.items import NONE, PHRASE, SEGMENT, SYLLABLE, TOKEN, WORD, Items, Level
from voiceclust.speech.own_features import TONE, own_column, own_names, varies_within
from voiceclust.speech.phoneset import PhoneSet
from voiceclust.speech.utterance import Utterance
from voiceclust.trees.table import Column, Field, Table, code_type

IN_SYLLABLE = "R:SylStructure.parent."
IN_WORD = IN_SYLLABLE + "parent."
NEIGHBOURS = ("p.", "n.", "pp.", "nn.")
_BREAKS = {"BB": "4", "B": "3", "mB": "2"}


def standard_features(phoneset: PhoneSet) -> list[str]:
    """The features that trees are grown on. General ones lead, as the earlier of equal questions wins."""
    distinctive = [f"ph_{feature}" for feature in phoneset.features]
    syllable = "stress accented syl_break position_type pos_in_word syl_numphones syl_onsetsize syl_codasize"
    phrase = "syl_in syl_out ssyl_in ssyl_out sub_phrases"
    return [
        *(place + name for place in ("", "p.", "n.") for name in (*distinctive, "name")),
        "pos_in_syl", "syl_initial", "syl_final", "seg_onsetcoda", "p.seg_onsetcoda", "n.seg_onsetcoda",
        *(IN_SYLLABLE + name for name in f"{syllable} {phrase}".split()),
        *(f"{IN_SYLLABLE}R:Syllable.{side}.{name}" for side in "pn" for name in ("stress", "syl_break")),
        *(f"{side}.{IN_SYLLABLE}{name}" for side in "pn" for name in ("stress", "syl_break")),
        *(place + name for place in ("pp.", "nn.") for name in (*distinctive, "name")),
        *(IN_WORD + name for name in ("word_numsyls", "pos_in_phrase", "words_out", "R:Token.parent.punc")),
        *(f"{IN_WORD}{path}pos" for path in ("", "R:Word.p.", "R:Word.n.")),
    ]  # fmt: skip


def available_features(utterances: Sequence[Utterance], phoneset: PhoneSet) -> list[str]:
    """The standard features, then the utterances' own, with their neighbours' where those say more."""
    features = standard_features(phoneset)
    has_contexts = any(one.contexts is not None for one in utterances)  # whose fields cover the neighbours
    for name in own_names(utterances):
        features.append(name)
        if not has_contexts and varies_within(utterances, name):
            features += [f"p.{name}", f"n.{name}"]
            if name == TONE:
                features += [f"{IN_SYLLABLE}R:Syllable.{side}.daughter1.{TONE}" for side in "pn"]
    return features


def _coded(values: Sequence[str], codes: np.ndarray) -> Column:
    """A column of `values[codes]` whose field lists each value once."""
    distinct = Column.categorical("", values)
    return Column(distinct.field, distinct.data[codes.astype(np.intp, copy=False)])


def _count(marked: np.ndarray, first: np.ndarray, last: np.ndarray) -> np.ndarray:
    """How many items from `first` to `last` are marked."""
    before = np.append(0, np.cumsum(marked))
    return np.maximum(before[last + 1] - before[first], 0)


class Context:
    """The features of every segment of some utterances, in order. None depends on a time."""

    def __init__(self, utterances: Sequence[Utterance], phoneset: PhoneSet):
        self.utterances, self.phoneset = utterances, phoneset
        self.items = Items(utterances)
        self.names = Column.categorical("name", [phone for one in utterances for phone in one.phones.labels])
        self._definitions: dict[str, dict[str, Callable[[], Column | np.ndarray]]] = {
            SEGMENT: self._segment_features(),
            SYLLABLE: self._syllable_features(),
            WORD: self._word_features(),
            TOKEN: {"punc": lambda: self._given("words", "punc")},
            PHRASE: {"name": lambda: self._phrase_names},
        }
        for name in own_names(utterances):
            self._definitions[SEGMENT].setdefault(name, partial(own_column, utterances, name))
        self._computed: dict[tuple[str, str], Column] = {}

    def table(self, features: Iterable[str]) -> Table:
        return Table(map(self.column, features), self.items.segments.size)

    def table_for(self, fields: Sequence[Field], *, unseen_is_unknown: bool = False) -> Table:
        """A model's features, coded as its `fields` are. Own features that no utterance has are unknown."""
        columns = []
        for field in fields:
            name = field.name.rpartition(".")[2]
            if any(name in one.own for one in self.utterances) and name not in self._segment_features():
                self._computed[SEGMENT, name] = own_column(self.utterances, name, field)
            if any(name in definitions for definitions in self._definitions.values()):
                columns.append(self.column(field.name))
        return Table(columns, self.items.segments.size).conform(fields, unseen_is_unknown=unseen_is_unknown)

    def column(self, feature: str) -> Column:
        """A feature by its path from the segment. A path that runs off an edge gives 0."""
        *steps, name = feature.split(".")
        try:
            kind, _, at = self.items.follow(tuple(steps))
            own = self._of_items(kind, name)
        except KeyError:
            raise VoiceclustError(
                f"no feature {feature!r}{suggestion(feature, available_features(self.utterances, self.phoneset))}"
            ) from None
        if own.field.values is None:
            return Column(Field(feature), np.append(own.data, own.data.dtype.type(0))[at])
        field = Field(feature, tuple(sorted({*own.field.values, *(["0"] if steps else [])})))
        codes = own.recoded(field, unseen_is_unknown=False).data
        return Column(field, np.append(codes, codes.dtype.type(field.codes.get("0", 0)))[at])

    def _of_items(self, kind: str, name: str) -> Column:
        """A feature of every item of one kind."""
        if (kind, name) not in self._computed:
            own = self._definitions[kind][name]()
            if not isinstance(own, Column):
                own = (
                    _coded("01", own)
                    if own.dtype == bool
                    else Column.numeric("", own.astype(code_type(own.max(initial=0))))
                )
            self._computed[kind, name] = own
        return self._computed[kind, name]

    def _given(self, level: str, name: str) -> Column:
        """What the labels say of each syllable or word."""
        texts: list[str] = []
        for utterance in self.utterances:
            structure = utterance.structure
            size = len(structure.word_of_syllable if level == "syllables" else structure.phrase_of_word)
            texts += getattr(structure, level).get(name) or ["0"] * size
        return Column.categorical("", texts)

    def _is(self, kind: str, name: str, *values: str) -> np.ndarray:
        own = self._of_items(kind, name)
        return np.isin(own.data, [own.field.codes[value] for value in values if value in own.field.codes])

    def _of_phone(self, feature: str) -> Column:
        return _coded(
            [self.phoneset.value(phone, feature) for phone in self.names.field.values or ()], self.names.data
        )

    @cached_property
    def _phrase_names(self) -> Column:
        return Column.categorical(
            "", [name for one in self.utterances for name in one.structure.phrase_names]
        )

    @cached_property
    def _vowel(self) -> np.ndarray:
        return self._is(SEGMENT, "ph_vc", "+")

    @cached_property
    def _outer_vowels(self) -> tuple[np.ndarray, np.ndarray]:
        """For each segment, its syllable's first and last vowel; without one, the places just beyond it."""
        segments = self.items.segments
        first, last = segments.first_sibling, segments.last_sibling
        return np.minimum(segments.earliest(self._vowel)[first], last + 1), np.maximum(
            segments.latest(self._vowel)[last], first - 1
        )

    def _segment_features(self) -> dict[str, Callable[[], Column | np.ndarray]]:
        level = self.items.segments

        def has(manner: str, first: np.ndarray, last: np.ndarray) -> np.ndarray:
            return (_count(self._is(SEGMENT, "ph_ctype", manner), first, last) > 0) & (
                level.parent[:-1] != NONE
            )

        def of_phone(feature: str) -> Callable[[], Column]:
            return lambda: self._of_phone(feature)

        return {
            **{f"ph_{feature}": of_phone(feature) for feature in ("vc", "ctype", *self.phoneset.features)},
            "name": lambda: self.names,
            "pos_in_syl": lambda: level.index - level.first_sibling,
            "syl_initial": lambda: level.index == level.first_sibling,
            "syl_final": lambda: level.index == level.last_sibling,
            "seg_onsetcoda": lambda: _coded(["coda", "onset"], level.index < self._outer_vowels[1]),
            "seg_onset_stop": lambda: has("s", level.first_sibling, self._outer_vowels[0] - 1),
            "seg_coda_fric": lambda: has("f", self._outer_vowels[1] + 1, level.last_sibling),
        }

    @cached_property
    def _phrase_edges(self) -> tuple[np.ndarray, np.ndarray]:
        """The first and last syllable of each syllable's phrase.

        Where there is no phrase, or its outermost word has no syllables,
        Festival counts on to one past the utterance's edge.
        """
        level, words = self.items.syllables, self.items.words
        word = np.where(words.parent[level.parent[:-1]] == NONE, NONE, level.parent[:-1])
        first = level.first_child[np.append(words.first_sibling, NONE)[word]]
        last = level.last_child[np.append(words.last_sibling, NONE)[word]]
        first = np.where(first == NONE, level.first_in_utterance - 1, first)
        return first, np.where(last == NONE, level.last_in_utterance + 1, last)

    def _syllable_features(self) -> dict[str, Callable[[], Column | np.ndarray]]:
        level, segments = self.items.syllables, self.items.segments

        def of_first_phone(numbers: np.ndarray) -> np.ndarray:
            return np.append(numbers, 0)[segments.first_child[:-1]]

        def marked_in(name: str) -> np.ndarray:  # Festival leaves the phrase's first syllable out
            return _count(self._is(SYLLABLE, name, "1"), self._phrase_edges[0] + 1, level.index - 1)

        def marked_out(name: str) -> np.ndarray:
            last = np.minimum(self._phrase_edges[1], level.last_in_utterance)
            return _count(self._is(SYLLABLE, name, "1"), level.index + 1, last)

        def syl_break() -> Column:
            after_word = self._of_items(WORD, "word_break")
            values = after_word.field.values or ()
            codes = np.append(after_word.data, len(values))[level.parent[:-1]]
            return _coded(
                [*values, "1", "0"], np.where(level.index == level.last_sibling, codes, len(values) + 1)
            )

        def syl_vowel() -> Column:
            values, vowel = self.names.field.values or (), self._outer_vowels[0]
            codes = np.append(self.names.data, 0)[np.where(vowel > segments.last_sibling, NONE, vowel)] + 1
            return _coded(["novowel", *values], of_first_phone(codes * (vowel <= segments.last_sibling)))

        def last_accent() -> np.ndarray:
            before = np.append(-1, level.latest(self._is(SYLLABLE, "accented", "1"))[:-1])[: level.size]
            return level.index - 1 - np.maximum(before, level.first_in_utterance - 1)

        def next_accent() -> np.ndarray:
            after = np.append(level.earliest(self._is(SYLLABLE, "accented", "1")), level.size)[1:]
            return np.minimum(after, level.last_in_utterance + 1) - level.index - 1

        def sub_phrases() -> np.ndarray:
            phrases = self.items.phrases
            major = np.append(-1, phrases.latest(self._is(PHRASE, "name", "BB")))[:-1]
            since = phrases.index - np.maximum(major + 1, phrases.first_in_utterance)
            return np.append(since, 0)[self.items.words.parent[level.parent[:-1]]]

        return {
            "stress": lambda: self._given("syllables", "stress"),
            "accented": lambda: self._given("syllables", "accented"),
            "syl_break": syl_break,
            "syl_vowel": syl_vowel,
            "position_type": lambda: _coded(
                ["mid", "initial", "final", "single"],
                (level.index == level.first_sibling) + 2 * (level.index == level.last_sibling),
            ),
            "pos_in_word": lambda: level.index - level.first_sibling,
            "syl_numphones": lambda: _children(segments),
            "syl_onsetsize": lambda: of_first_phone(self._outer_vowels[0] - segments.first_sibling),
            "syl_codasize": lambda: of_first_phone(segments.last_sibling - self._outer_vowels[1]) + 1,
            "syl_in": lambda: level.index - self._phrase_edges[0],
            "syl_out": lambda: self._phrase_edges[1] - level.index,
            "ssyl_in": lambda: marked_in("stress"),
            "ssyl_out": lambda: marked_out("stress"),
            "asyl_in": lambda: marked_in("accented"),
            "asyl_out": lambda: marked_out("accented"),
            "last_accent": last_accent,
            "next_accent": next_accent,
            "sub_phrases": sub_phrases,
        }

    def _word_features(self) -> dict[str, Callable[[], Column | np.ndarray]]:
        level = self.items.words

        def word_break() -> Column:
            names, phrase = self._phrase_names, level.parent[:-1]
            codes = np.append(names.data.astype(np.intp) + 1, 0)[phrase] * (level.index == level.last_sibling)
            return _coded(["1", *(_BREAKS.get(name, name) for name in names.field.values or ())], codes)

        return {
            "name": lambda: self._given("words", "name"),
            "pos": lambda: self._given("words", "pos"),
            "pbreak": lambda: self._given("words", "pbreak"),
            "word_break": word_break,
            "word_numsyls": lambda: _children(self.items.syllables),
            "pos_in_phrase": lambda: level.index - level.first_sibling,
            "words_out": lambda: (level.last_sibling - level.index + 1) * (level.parent[:-1] != NONE),
        }


def _children(level: Level) -> np.ndarray:
    """How many items of `level` each item above it has."""
    return np.bincount(level.parent[level.parent != NONE], minlength=level.count_above)


def varying(table: Table) -> Table:
    """The columns that tell some rows from others."""

    def varies(column: Column) -> bool:
        known = column.data[column.known]
        return bool((known != known[:1]).any())

    return Table(filter(varies, table.columns), len(table))
