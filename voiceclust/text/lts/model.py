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

REACH = 4  # letters on each side
MOST_VOWELS = 4  # counts stop here
BEAM = 5
CHOICES = 3  # chunks kept at a leaf
COST_SCALE = 16  # costs are whole sixteenths of a nat, so that every machine adds them up alike
NO_CHOICE = 255
_ARRAYS = ("question", "onward", "column", "answers", "chunk", "cost")


class History(NamedTuple):
    """What has been said of the letters after this one. Phones are codes, and 0 is none."""

    phone: int = 0
    phone_beyond: int = 0
    vowel: int = 0
    stressed_vowels: int = 0
    vowels: int = 0
    is_silent: int = 0  # whether the next letter is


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
        """For each letter: those around it, and the runs of vowel letters before it."""
        padded = (*[0] * REACH, *word, *[0] * REACH)
        rows, runs, was_vowel = [], 0, False
        for place, letter in enumerate(word):
            rows.append((*padded[place : place + 2 * REACH + 1], min(runs, MOST_VOWELS)))
            runs += self.vowel_letters[letter] and not was_vowel
            was_vowel = self.vowel_letters[letter]
        return rows

    def after(self, history: History, chunk: Sequence[int]) -> History:
        """The history once the letter before has been said as `chunk`."""
        phone, beyond, vowel, stressed, vowels, _ = history
        for earlier in reversed(chunk):
            phone, beyond = earlier, phone
            if self.vowel_phones[phone]:
                vowel, vowels = phone, min(vowels + 1, MOST_VOWELS)
                stressed = min(stressed + self.stressed_phones[phone], 2)
        return History(phone, beyond, vowel, stressed, vowels, int(not chunk))


@dataclass(frozen=True, eq=False)
class LetterToSound:
    """The trees of all letters, with no more than a descent needs. Every question is "is it one of these?"."""

    symbols: Symbols
    chunks: Sequence[Sequence[int]]
    roots: Sequence[int]  # by letter
    stress_costs: Sequence[int]  # of a word with no, one and more stressed vowels
    question: np.ndarray  # (nodes,): -1 at a leaf
    onward: (
        np.ndarray
    )  # (nodes,): the child for yes, which that for no follows; at a leaf, its row in `chunk`
    column: np.ndarray  # (questions,): the feature that is asked about
    answers: np.ndarray  # (questions, values): 0 for yes and 1 for no
    chunk: np.ndarray  # (kinds of leaf, CHOICES): the likeliest chunks
    cost: np.ndarray  # (kinds of leaf, CHOICES): their negative log probabilities, or NO_CHOICE

    def __repr__(self) -> str:
        return f"<LetterToSound: trees for {len(self.symbols.letters) - 1:,} letters>"

    def predict(self, word: str) -> Pronunciation | None:
        """The likeliest pronunciation. None if the word has a letter that the lexicon never had, or no sound."""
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
        # A single row goes down far quicker through memoryviews than through NumPy's calls.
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
