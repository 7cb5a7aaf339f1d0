"""A corpus's segments, syllables, words and phrases as flat arrays, and Festival's paths among them.

An index that leads nowhere, such as a pause's syllable, is NONE, which is -1. NumPy reads index -1 as an
array's last entry, so an array that is indexed this way has one more entry, for nowhere: see `padded`.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from voiceclust.speech.utterance import Utterance

# The kinds of item. Each is also the relation that lists them in order.
SEGMENT, SYLLABLE, WORD, PHRASE, TOKEN = "Segment", "Syllable", "Word", "Phrase", "Token"
SYL_STRUCTURE = "SylStructure"  # the relation that puts segments in syllables, and those in words
NONE = -1

_OFFSETS = {"p": -1, "pp": -2, "n": 1, "nn": 2}
_OTHER_RELATIONS = {WORD: (PHRASE, TOKEN)}
# For a kind of item and a relation, these give the kind of its parent and of its children.
_ABOVE = {(SEGMENT, SYL_STRUCTURE): SYLLABLE, (SYLLABLE, SYL_STRUCTURE): WORD, (WORD, PHRASE): PHRASE}
_BELOW = {(above, relation): below for (below, relation), above in _ABOVE.items()}


def padded(array: np.ndarray, nowhere: float) -> np.ndarray:
    """The array with a last entry for the index NONE. It does what np.append does, in a fifth of the time."""
    longer = np.empty(len(array) + 1, array.dtype)
    longer[:-1] = array
    longer[NONE] = nowhere
    return longer


class Level:
    """All items of one kind, in all utterances. Arrays have an entry an item, unless they say otherwise.

    `sizes` counts each utterance's items. `parents` gives their parents' places within the utterance, and
    `sizes_above` counts those parents.
    """

    def __init__(
        self, sizes: Sequence[int], parents: Sequence[np.ndarray] = (), sizes_above: Sequence[int] = ()
    ):
        self.size, self.count_above = sum(sizes), sum(sizes_above)
        self.index = np.arange(self.size)
        self.utterance = np.arange(len(sizes)).repeat(sizes)
        self.sequence = self.utterance.copy()  # items are neighbours within one of these
        self.parent = np.full(self.size + 1, NONE)  # padded
        if parents:
            local = np.concatenate(parents)
            offsets = np.array([0, *sizes_above]).cumsum()[self.utterance]
            self.parent[:-1] = np.where(local == NONE, NONE, local + offsets)
        self.is_orphan = self.parent[:-1] == NONE
        self._neighbours: dict[tuple[int, bool], np.ndarray] = {}

    def neighbour(self, offset: int, *, among_siblings: bool) -> np.ndarray:
        """The item `offset` places on, in the same sequence or under the same parent. Padded."""
        if (offset, among_siblings) not in self._neighbours:
            group, distance = self.parent[:-1] if among_siblings else self.sequence, abs(offset)
            first = ((group[:-distance] == group[distance:]) & (group[distance:] != NONE)).nonzero()[0]
            second = first + distance
            forward, backward = np.full((2, self.size + 1), NONE)
            forward[first], backward[second] = second, first
            self._neighbours[distance, among_siblings] = forward
            self._neighbours[-distance, among_siblings] = backward
        return self._neighbours[offset, among_siblings]

    @cached_property
    def first_child(self) -> np.ndarray:
        """For each item of the level above, its first item on this one. Padded."""
        return self._child_that_comes_last(self.index[::-1])

    @cached_property
    def last_child(self) -> np.ndarray:
        return self._child_that_comes_last(self.index)

    def _child_that_comes_last(self, order: np.ndarray) -> np.ndarray:
        child = np.full(self.count_above + 1, NONE)
        child[self.parent[order]] = order  # of several assignments to one place, the last stands
        child[NONE] = NONE  # orphans were written there
        return child

    @cached_property
    def first_sibling(self) -> np.ndarray:
        """An item with no parent stands alone."""
        return np.where(self.is_orphan, self.index, self.first_child[self.parent[:-1]])

    @cached_property
    def last_sibling(self) -> np.ndarray:
        return np.where(self.is_orphan, self.index, self.last_child[self.parent[:-1]])

    @cached_property
    def first_in_utterance(self) -> np.ndarray:
        return self.utterance.searchsorted(self.utterance)

    @cached_property
    def last_in_utterance(self) -> np.ndarray:
        return self.utterance.searchsorted(self.utterance, "right") - 1

    def child_counts(self) -> np.ndarray:
        """For each item of the level above, how many items it has on this one."""
        return np.bincount(self.parent[self.parent != NONE], minlength=self.count_above)

    def latest(self, marked: np.ndarray) -> np.ndarray:
        """The nearest marked item at or before each one, or -1."""
        return np.maximum.accumulate(np.where(marked, self.index, -1))

    def earliest(self, marked: np.ndarray) -> np.ndarray:
        """The nearest marked item at or after each one, or the level's size."""
        return np.minimum.accumulate(np.where(marked, self.index, self.size)[::-1])[::-1]


class Reached(NamedTuple):
    """Where a path leads from each segment."""

    kind: str
    relation: str  # in which the next step is taken
    items: np.ndarray  # (segments,) indices of items of that kind, or NONE


class Items:
    """The four levels of some utterances."""

    def __init__(self, utterances: Sequence[Utterance]):
        structures = [utterance.structure for utterance in utterances]
        of_phone = [structure.syllable_of_phone for structure in structures]
        of_syllable = [structure.word_of_syllable for structure in structures]
        of_word = [structure.phrase_of_word for structure in structures]
        phones, syllables, words = (list(map(len, level)) for level in (of_phone, of_syllable, of_word))
        phrases = [len(structure.phrase_names) for structure in structures]
        self.segments = Level(phones, of_phone, syllables)
        self.syllables = Level(syllables, of_syllable, words)
        self.words = Level(words, of_word, phrases)
        self.phrases = Level(phrases)
        end = 0
        for count, structure in zip(words, structures, strict=True):
            end += count
            self.words.sequence[end - structure.stray_words : end] = NONE
        self.levels = {
            SEGMENT: self.segments,
            SYLLABLE: self.syllables,
            WORD: self.words,
            PHRASE: self.phrases,
        }
        self._reached = {"": Reached(SEGMENT, SEGMENT, self.segments.index)}

    def follow(self, path: str) -> Reached:
        """Follow steps such as "p.R:SylStructure.parent". Raises KeyError for one that never leads anywhere."""
        if path not in self._reached:
            before, _, step = path.rpartition(".")
            self._reached[path] = self._step(*self.follow(before), step)
        return self._reached[path]

    def _step(self, kind: str, relation: str, at: np.ndarray, step: str) -> Reached:
        level = self.levels[kind]
        if step.startswith("R:"):
            relation = step.removeprefix("R:")
            if relation not in (kind, SYL_STRUCTURE, *_OTHER_RELATIONS.get(kind, ())):
                raise KeyError(step)
            if (kind, relation) == (SEGMENT, SYL_STRUCTURE):  # pauses are not in that relation
                at = np.where(level.parent[at] == NONE, NONE, at)
            return Reached(kind, relation, at)
        if step in _OFFSETS and relation != TOKEN:
            among_siblings = (kind, relation) in _ABOVE
            return Reached(kind, relation, level.neighbour(_OFFSETS[step], among_siblings=among_siblings)[at])
        if step == "parent":
            if relation == TOKEN:  # a token's features are kept with its word
                return Reached(TOKEN, TOKEN, at)
            return Reached(_ABOVE[kind, relation], relation, level.parent[at])
        below = self.levels[_BELOW[kind, relation]]
        children = {"daughter1": below.first_child, "daughtern": below.last_child}[step]
        return Reached(_BELOW[kind, relation], relation, children[at])
