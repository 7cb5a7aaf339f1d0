"""Growing letter-to-sound trees from a lexicon."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cache
from itertools import accumulate, chain
from typing import NamedTuple

import numpy as np

from voiceclust.speech.phoneset import PhoneSet
from voiceclust.text.letters import letters_of
from voiceclust.text.lts.letter_alignment import align_letters
from voiceclust.text.lts.model import (
    CHOICES,
    COST_SCALE,
    LETTERS_EACH_SIDE,
    MOST_VOWELS,
    NO_CHOICE,
    History,
    LetterToSound,
    Symbols,
)
from voiceclust.text.tokens import Pronunciation
from voiceclust.trees.criteria.classes import Entropy
from voiceclust.trees.grower import grow
from voiceclust.trees.search.best_question import BestQuestion
from voiceclust.trees.table import Column, Field, Table
from voiceclust.trees.tree import IS, LESS, Tree

MAX_LETTERS = 1000  # A script with more letters does not spell sounds.
MAX_WORD_LETTERS = 40
PARENT_WEIGHT = 6.0  # A node's probabilities are mixed with its parent's, which count as so many examples.
_MOST_CHUNKS = 40  # One letter may stand for so many different chunks.
# A chunk in a smaller share of a letter's occurrences is left out. Most such are mistakes, and they slow the search.
_RARE_CHUNK = 3e-4
_CLASS_FEATURES = ("vc", "ctype", "cvox", "cplace", "vfront", "vlng")


class _Example(NamedTuple):
    letters: list[int]
    chunks: list[tuple[int, ...]]  # Each letter has one.


def grow_letter_to_sound(
    words: Iterable[tuple[str, Pronunciation]], phoneset: PhoneSet, workers: int | None = None
) -> LetterToSound | None:
    """Grow a tree for each letter. The result is None if the words have no alphabet that stands for their phones."""
    spelt = [(letters_of(word), said) for word, said in words if _is_ordinary(word)]
    alphabet = sorted({letter for letters, _ in spelt for letter in letters})
    if not 0 < len(alphabet) <= MAX_LETTERS:
        return None
    labels = set(chain.from_iterable(said for _, said in spelt))
    symbols = _symbols(["", *alphabet], ["", *sorted(labels)], phoneset)
    if not (examples := _aligned(spelt, symbols, phoneset)):
        return None
    symbols = replace(symbols, vowel_letters=_vowel_letters(examples, symbols))
    chunks = sorted({chunk for example in examples for chunk in example.chunks} | {()})
    features, targets, stressed_vowels = _rows(examples, symbols, chunks)
    fields = _fields(symbols, phoneset)
    trees = [
        _letter_tree(fields, features[is_own], targets[is_own], workers)
        for is_own in (features[:, LETTERS_EACH_SIDE] == letter for letter in range(len(symbols.letters)))
    ]
    stress_counts = np.bincount(stressed_vowels, minlength=3) + 1
    return _compact(trees, symbols, chunks, _costs(stress_counts / stress_counts.sum()).tolist())


def _is_ordinary(word: str) -> bool:
    return 0 < len(word) <= MAX_WORD_LETTERS and word[0].isalpha() and not any(map(_is_foreign, word))


@cache
def _is_foreign(character: str) -> bool:
    return character.isdigit() or (character.isascii() and not character.isalpha() and character not in "'-")


def _symbols(letters: list[str], labels: list[str], phoneset: PhoneSet) -> Symbols:
    read = [phoneset.read(label) for label in labels]
    # Where the phone set is unknown, a mark of stress shows a vowel.
    vowels = [
        phoneset.is_vowel(phone) or stress is not None or label.endswith(("0", "1", "2"))
        for label, (phone, stress) in zip(labels, read, strict=True)
    ]
    stressed = [
        label.endswith("1") or (stress == "1" and not label.endswith("2"))
        for label, (_, stress) in zip(labels, read, strict=True)
    ]
    return Symbols(letters, labels, [], vowels, stressed)


def _aligned(
    spelt: list[tuple[list[str], Pronunciation]], symbols: Symbols, phoneset: PhoneSet
) -> list[_Example]:
    codes = {label: code for code, label in enumerate(symbols.phones)}
    unstressed: dict[str, int] = {}
    plain = {label: unstressed.setdefault(phoneset.read(label)[0], len(unstressed)) for label in codes}
    spellings = [[symbols.letter_codes[letter] for letter in letters] for letters, _ in spelt]
    alignments = align_letters(spellings, [[plain[label] for label in said] for _, said in spelt])
    examples = []
    for letters, (_, said), sizes in zip(spellings, spelt, alignments, strict=True):
        if sizes is not None:
            phones = tuple(map(codes.__getitem__, said))
            chunks = [phones[end - size : end] for size, end in zip(sizes, accumulate(sizes), strict=True)]
            examples.append(_Example(letters, chunks))
    return examples


def _vowel_letters(examples: list[_Example], symbols: Symbols) -> list[bool]:
    """Tell for each letter whether it stands for a vowel more often than for a consonant."""
    balance = [0] * len(symbols.letters)
    pairs = Counter(chain.from_iterable(zip(*example, strict=True) for example in examples))
    for (letter, chunk), count in pairs.items():
        if chunk:
            balance[letter] += count if symbols.vowel_phones[chunk[-1]] else -count
    return [excess > 0 for excess in balance]


def _rows(
    examples: list[_Example], symbols: Symbols, chunks: list[tuple[int, ...]]
) -> tuple[np.ndarray, np.ndarray, list[int]]:
    """Give a row of features and a chunk for every letter of every word, and each word's stressed vowels."""
    codes = {chunk: code for code, chunk in enumerate(chunks)}
    after: Callable[[History, tuple[int, ...]], History] = cache(symbols.after)
    cells: list[int] = []
    targets, stressed_vowels = [], []
    for letters, own_chunks in examples:
        history = History()
        for spelling, chunk in zip(symbols.spelling_features(letters)[::-1], own_chunks[::-1], strict=True):
            cells += spelling
            cells += history
            targets.append(codes[chunk])
            history = after(history, chunk)
        stressed_vowels.append(history.stressed_vowels)
    return np.array(cells, np.int16).reshape(len(targets), -1), np.array(targets), stressed_vowels


def _fields(symbols: Symbols, phoneset: PhoneSet) -> list[Field]:
    """Describe the features, in the order of `Symbols.spelling_features` and then of `History`."""
    letters, labels = tuple(symbols.letters), tuple(symbols.phones)
    letter_classes = {
        "vowel": _chosen(letters, symbols.vowel_letters),
        "consonant": _chosen(letters[1:], [not is_vowel for is_vowel in symbols.vowel_letters[1:]]),
    }
    stress = {"stressed": _chosen(labels, symbols.stressed_phones)}
    stress["marked"] = tuple(label for label in labels if phoneset.read(label)[1] not in (None, "0"))
    phone_classes = dict(stress)
    for feature in _CLASS_FEATURES:
        values = [phoneset.value(phoneset.read(label)[0], feature) for label in labels]
        for value in sorted(set(values) - {"0"}):
            phone_classes[f"{feature}={value}"] = _chosen(labels, [own == value for own in values])
    return [
        *(
            Field(f"letter{offset:+}", letters, letter_classes)
            for offset in range(-LETTERS_EACH_SIDE, LETTERS_EACH_SIDE + 1)
        ),
        Field("vowel_runs_before"),
        Field("phone", labels, phone_classes),
        Field("phone_beyond", labels, phone_classes),
        Field("vowel", labels, stress),
        *map(Field, History._fields[3:]),
    ]


def _chosen(values: Sequence[str], wanted: Sequence[bool]) -> tuple[str, ...]:
    return tuple(value for value, is_wanted in zip(values, wanted, strict=True) if is_wanted)


def _letter_tree(fields: list[Field], features: np.ndarray, targets: np.ndarray, workers: int | None) -> Tree:
    """Grow one letter's tree. A node's value is its likeliest chunks, and then their costs."""
    if not len(targets):  # The letter was only in words that could not be aligned, so it is taken as silent.
        features, targets = np.zeros((1, len(fields)), np.int16), np.zeros(1, np.intp)
    counts = np.bincount(targets)
    commonest = np.argsort(-counts, kind="stable")[:_MOST_CHUNKS]
    chunks = np.sort(commonest[counts[commonest] > _RARE_CHUNK * len(targets)])
    is_kept = np.isin(targets, chunks)
    table = Table(map(Column, fields, np.ascontiguousarray(features[is_kept].T)))
    criterion = Entropy(np.searchsorted(chunks, targets[is_kept]), len(chunks))
    tree = grow(BestQuestion(table), criterion, workers=workers)
    chances = tree.value / tree.value.sum(axis=1, keepdims=True)
    for nodes in tree.levels()[1:]:
        own_share = (tree.weight[nodes] / (tree.weight[nodes] + PARENT_WEIGHT))[:, None]
        chances[nodes] = own_share * chances[nodes] + (1 - own_share) * chances[tree.parent[nodes]]
    chances = np.pad(chances, ((0, 0), (0, CHOICES)))
    likeliest = np.argsort(-chances, axis=1, kind="stable")[:, :CHOICES]
    costs = _costs(np.take_along_axis(chances, likeliest, axis=1))
    return replace(tree, value=np.hstack([np.pad(chunks, (0, CHOICES))[likeliest], costs]))


def _costs(chances: np.ndarray) -> np.ndarray:
    return np.minimum(-COST_SCALE * np.log(np.maximum(chances, 1e-30)), NO_CHOICE).round().astype(np.int64)


def _compact(
    trees: list[Tree], symbols: Symbols, chunks: list[tuple[int, ...]], stress_costs: list[int]
) -> LetterToSound:
    tree, roots = Tree.join(trees)
    inner, leaves = np.flatnonzero(~tree.is_leaf), np.flatnonzero(tree.is_leaf)
    asked = np.column_stack([tree.kind, tree.column, tree.operand])[inner]
    _, firsts, question_of_inner = np.unique(asked, axis=0, return_index=True, return_inverse=True)
    values = np.arange(max(len(symbols.letters), len(symbols.phones), MOST_VOWELS + 1))
    answers = np.ones((len(firsts), len(values)), np.uint8)
    for row, node in zip(answers, inner[firsts], strict=True):
        if tree.kind[node] == LESS:
            row[:] = values >= tree.operand[node]
        elif tree.kind[node] == IS:
            row[:] = values != tree.operand[node]
        else:
            branches = tree.branches(node)[:-1]
            row[: len(branches)] = branches
    choices, row_of_leaf = np.unique(tree.value[leaves], axis=0, return_inverse=True)
    question, onward = np.full(len(tree), -1, np.int32), tree.first_child.astype(np.int32)
    question[inner], onward[leaves] = question_of_inner.ravel(), row_of_leaf.ravel()
    return LetterToSound(
        symbols,
        chunks,
        roots.tolist(),
        stress_costs,
        question=question.astype(np.min_scalar_type(-len(firsts) - 1)),
        onward=onward,
        column=tree.column[inner[firsts]].astype(np.uint8),
        answers=answers,
        chunk=choices[:, :CHOICES].astype(np.min_scalar_type(len(chunks))),
        cost=choices[:, CHOICES:].astype(np.uint8),
    )
