"""Saying a word with letter-to-sound trees.

Each letter has a tree that predicts its chunk: the phones that it stands for, perhaps none. A word is read from
its end, since endings decide stress, and the trees also ask about what has been said so far. A beam search finds
the likeliest reading.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from heapq import nsmallest
from typing import Any, NamedTuple

import numpy as np

from voiceclust.errors import VoiceclustError
from voiceclust.text.letters import in_alphabet
from voiceclust.text.tokens import Pronunciation

LETTERS_EACH_SIDE = 4  # A tree may ask about so many letters before and after its own.
MOST_VOWELS = 4  # Counts of vowels stop here.
BEAM = 5  # The search keeps so many readings after each letter.
CHOICES = 3  # A leaf keeps so many of its likeliest chunks.
COST_SCALE = 16  # Costs are whole sixteenths of a nat, so that every machine adds them up alike.
NO_CHOICE = 255  # This cost marks a leaf's unused place for a chunk.
_ARRAYS = ("question", "onward", "column", "answers", "chunk", "cost")


class History(NamedTuple):
    """What has been said so far. A word is read from its end, so this describes the letters after the present one.

    Phones are given by their codes, and 0 means that there is none.
    """

    phone: int = 0  # This is the next phone of the word.
    phone_beyond: int = 0  # This one follows it.
    vowel: int = 0  # This is the next vowel.
    stressed_vowels: int = 0
    vowels: int = 0
    is_silent: int = 0  # This is 1 if the next letter has no phones.


@dataclass(frozen=True, eq=False)
class Symbols:
    """The letters and phones of a lexicon. A code is a place in these lists, where the first stands for none."""

    letters: Sequence[str]
    phones: Sequence[str]
    vowel_letters: Sequence[bool]
    vowel_phones: Sequence[bool]
    stressed_phones: Sequence[bool]

    @cached_property
    def letter_codes(self) -> dict[str, int]:
        return {letter: code for code, letter in enumerate(self.letters) if code}

    def spelling_features(self, word: Sequence[int]) -> list[tuple[int, ...]]:
        """Give a row for each letter, with the letters around it and the number of vowel groups before it."""
        padded = (*[0] * LETTERS_EACH_SIDE, *word, *[0] * LETTERS_EACH_SIDE)
        rows, runs, was_vowel = [], 0, False
        for place, letter in enumerate(word):
            rows.append((*padded[place : place + 2 * LETTERS_EACH_SIDE + 1], min(runs, MOST_VOWELS)))
            runs += self.vowel_letters[letter] and not was_vowel
            was_vowel = self.vowel_letters[letter]
        return rows

    def after(self, history: History, chunk: Sequence[int]) -> History:
        """Give the history after one more letter has been said as `chunk`."""
        phone, beyond, vowel, stressed, vowels, _ = history
        for earlier in reversed(chunk):
            phone, beyond = earlier, phone
            if self.vowel_phones[phone]:
                vowel, vowels = phone, min(vowels + 1, MOST_VOWELS)
                stressed = min(stressed + self.stressed_phones[phone], 2)
        return History(phone, beyond, vowel, stressed, vowels, int(not chunk))


@dataclass(frozen=True, eq=False)
class LetterToSound:
    """The trees of all the letters, as flat arrays that hold only what reading a word needs.

    Attributes:
        symbols: The letters and the phones.
        chunks: Each run of phone codes that a letter may stand for.
        roots: For each letter, the node at which its tree begins.
        stress_costs: The cost of a word with no stressed vowel, with one, and with more.
        question: For each node, the number of the question that it asks. A leaf has -1.
        onward: For each node, its child for the answer yes. The child for no is the node after that one. For a
            leaf, this is its row in `chunk` and `cost`.
        column: For each question, the feature that it asks about.
        answers: For each question and each value of its feature, 0 for yes and 1 for no.
        chunk: In each row, a leaf's `CHOICES` likeliest chunks. Equal leaves share a row.
        cost: The negative log probabilities of those chunks, or `NO_CHOICE`.
    """

    symbols: Symbols
    chunks: Sequence[Sequence[int]]
    roots: Sequence[int]
    stress_costs: Sequence[int]
    question: np.ndarray
    onward: np.ndarray
    column: np.ndarray
    answers: np.ndarray
    chunk: np.ndarray
    cost: np.ndarray

    def __repr__(self) -> str:
        return f"<LetterToSound for {len(self.symbols.letters) - 1:,} letters, with {len(self.question):,} nodes>"

    def predict(self, word: str) -> Pronunciation | None:
        """Give the likeliest pronunciation. It is None if the word is silent, or has a letter that is not known."""
        symbols = self.symbols
        if not (letters := in_alphabet(word, symbols.letter_codes)):
            return None
        codes = [symbols.letter_codes[letter] for letter in letters]
        beam: list[tuple[int, tuple[int, ...], History]] = [(0, (), History())]
        for letter, spelling in zip(codes[::-1], symbols.spelling_features(codes)[::-1], strict=True):
            ways = [
                (total + cost, (*chunk, *said), symbols.after(history, chunk))
                for total, said, history in beam
                for chunk, cost in self._choices(self.roots[letter], spelling + history)
            ]
            beam = nsmallest(BEAM, ways)
        ends = [(total + self.stress_costs[past.stressed_vowels], said) for total, said, past in beam if said]
        return tuple(symbols.phones[phone] for phone in min(ends)[1]) if ends else None

    def _choices(self, node: int, features: tuple[int, ...]) -> list[tuple[Sequence[int], int]]:
        """Go down a tree, and give the chunks at the leaf with their costs."""
        # Indexing a memoryview is much quicker than indexing a NumPy array.
        question, onward, column, answers = (
            self.question.data,
            self.onward.data,
            self.column.data,
            self.answers.data,
        )
        while (asked := question[node]) >= 0:
            node = onward[node] + answers[asked, features[column[asked]]]
        choices = zip(self.chunk[onward[node]].tolist(), self.cost[onward[node]].tolist(), strict=True)
        return [(self.chunks[chunk], cost) for chunk, cost in choices if cost != NO_CHOICE]

    def saved(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        symbols = {name: getattr(self.symbols, name) for name in Symbols.__dataclass_fields__}
        header = {
            "symbols": symbols,
            "chunks": self.chunks,
            "roots": self.roots,
            "stress_costs": self.stress_costs,
        }
        return header, {f"text.lts.{name}": getattr(self, name) for name in _ARRAYS}

    @classmethod
    def restored(cls, header: Mapping[str, Any], load_array: Callable[[str], np.ndarray]) -> "LetterToSound":
        arrays = {name: load_array(f"text.lts.{name}") for name in _ARRAYS}
        model = cls(
            Symbols(**header["symbols"]), header["chunks"], header["roots"], header["stress_costs"], **arrays
        )
        inner = np.flatnonzero(model.question >= 0)
        onward = model.onward[inner]
        if np.any((onward <= inner) | (onward + 1 >= len(model.onward))) or np.any(model.answers > 1):
            raise VoiceclustError("the letter-to-sound trees are damaged; build the model again")
        return model
