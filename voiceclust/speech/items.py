"""A corpus's segments, syllables, words and phrases as flat arrays, and Festival's paths among them."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from voiceclust.speech.utterance import Utterance

SEGMENT, SYLLABLE, WORD, PHRASE, TOKEN = "Segment", "Syllable", "Word", "Phrase", "Token"
NONE = -1


class Level:
    """All items of one kind. Index arrays end in NONE, so that a path from nowhere stays there."""

    def __init__(
        self, sizes: Sequence[int], parents: Sequence[np.ndarray] = (), sizes_above: Sequence[int] = ()
    ):
        self.size = sum(sizes)
        self.index = np.arange(self.size)
        self.utterance = np.repeat(np.arange(len(sizes)), sizes)
        self.sequence = self.utterance.copy()  # items are neighbours within one of these
        self.count_above = sum(sizes_above)
        self.parent = np.full(self.size + 1, NONE)
        if parents:
            local = np.concatenate(parents)
            offsets = (np.cumsum(sizes_above) - sizes_above)[self.utterance]
            self.parent[:-1] = np.where(local < 0, NONE, local + offsets)

    def neighbour(self, step: int, *, among_siblings: bool) -> np.ndarray:
        group = self.parent[:-1] if among_siblings else self.sequence
        other = np.clip(self.index + step, 0, max(self.size - 1, 0))
        return np.append(
            np.where((other == self.index + step) & (group[other] == group) & (group != NONE), other, NONE),
            NONE,
        )

    @cached_property
    def first_child(self) -> np.ndarray:
        """For each item of the level above, its first item on this one."""
        return self._one_child(self.index[::-1])

    @cached_property
    def last_child(self) -> np.ndarray:
        return self._one_child(self.index)

    def _one_child(self, order: np.ndarray) -> np.ndarray:
        child = np.full(self.count_above + 1, NONE)
        child[self.parent[order]] = order  # the last assignment stands
        child[NONE] = NONE
        return child

    @cached_property
    def first_sibling(self) -> np.ndarray:
        """An item with no parent stands alone."""
        return np.where(self.parent[:-1] == NONE, self.index, self.first_child[self.parent[:-1]])

    @cached_property
    def last_sibling(self) -> np.ndarray:
        return np.where(self.parent[:-1] == NONE, self.index, self.last_child[self.parent[:-1]])

    @cached_property
    def first_in_utterance(self) -> np.ndarray:
        return np.searchsorted(self.utterance, self.utterance)

    @cached_property
    def last_in_utterance(self) -> np.ndarray:
        return np.searchsorted(self.utterance, self.utterance, "right") - 1

    def latest(self, marked: np.ndarray) -> np.ndarray:
        """The nearest marked item at or before each one, or -1."""
        return np.maximum.accumulate(np.where(marked, self.index, -1))

    def earliest(self, marked: np.ndarray) -> np.ndarray:
        """The nearest marked item at or after each one, or the level's size."""
        return np.minimum.accumulate(np.where(marked, self.index, self.size)[::-1])[::-1]


class Items:
    def __init__(self, utterances: Sequence[Utterance]):
        structures = [utterance.structure for utterance in utterances]
        of_phone = [structure.syllable_of_phone for structure in structures]
        of_syllable = [structure.word_of_syllable for structure in structures]
        of_word = [structure.phrase_of_word for structure in structures]
        phones, syllables, words = (
            [len(parents) for parents in level] for level in (of_phone, of_syllable, of_word)
        )
        phrases = [len(structure.phrase_names) for structure in structures]
        self.segments = Level(phones, of_phone, syllables)
        self.syllables = Level(syllables, of_syllable, words)
        self.words = Level(words, of_word, phrases)
        for end, structure in zip(np.cumsum(words), structures, strict=True):
            self.words.sequence[end - structure.stray_words : end] = NONE
        self.phrases = Level(phrases)
        self.levels = {
            SEGMENT: self.segments,
            SYLLABLE: self.syllables,
            WORD: self.words,
            PHRASE: self.phrases,
        }
        self._reached: dict[tuple[str, ...], tuple[str, str, np.ndarray]] = {
            (): (SEGMENT, SEGMENT, self.segments.index)
        }

    def follow(self, steps: tuple[str, ...]) -> tuple[str, str, np.ndarray]:
        """The kind of item, the relation and the item that a path reaches from each segment.

        Raises KeyError for a step that leads nowhere in any utterance.
        """
        if steps not in self._reached:
            self._reached[steps] = self._step(*self.follow(steps[:-1]), steps[-1])
        return self._reached[steps]

    def _step(self, kind: str, relation: str, at: np.ndarray, step: str) -> tuple[str, str, np.ndarray]:
        level = self.levels[kind]
        if step.startswith("R:"):
            relations = {SEGMENT: (), SYLLABLE: (), WORD: (PHRASE, TOKEN), PHRASE: ()}[kind]
            if step[2:] not in (kind, "SylStructure", *relations):
                raise KeyError(step)
            is_pause = kind == SEGMENT and step == "R:SylStructure"
            return kind, step[2:], np.where(level.parent[at] == NONE, NONE, at) if is_pause else at
        if step in ("p", "pp", "n", "nn") and relation != TOKEN:
            among_siblings = relation != kind and (kind, relation) != (WORD, "SylStructure")
            return (
                kind,
                relation,
                level.neighbour(len(step) * (1 if step[0] == "n" else -1), among_siblings=among_siblings)[at],
            )
        if step == "parent":
            above = {
                (SEGMENT, "SylStructure"): SYLLABLE,
                (SYLLABLE, "SylStructure"): WORD,
                (WORD, PHRASE): PHRASE,
            }
            return (
                (TOKEN, TOKEN, at)
                if relation == TOKEN
                else (above[kind, relation], relation, level.parent[at])
            )
        below = {
            (SYLLABLE, "SylStructure"): SEGMENT,
            (WORD, "SylStructure"): SYLLABLE,
            (PHRASE, PHRASE): WORD,
        }[kind, relation]
        children = {"daughter1": self.levels[below].first_child, "daughtern": self.levels[below].last_child}
        return below, relation, children[step][at]
