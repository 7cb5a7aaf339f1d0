"""Where a speaker pauses, learned from where the pauses of a corpus fall."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from voiceclust.speech.utterance import Utterance
from voiceclust.text.tokens import SENTENCE_ENDS, tokenize
from voiceclust.text.words import Word

# These are the kinds of punctuation, strongest first. Each has the chance of a pause that is assumed at the start.
_MARKS = {
    "stop": ("".join(SENTENCE_ENDS), 0.95),
    "colon": (":;：；؛", 0.9),
    "dash": ("-–—―", 0.8),
    "bracket": ("()[]{}（）", 0.7),
    "comma": (",，、،፣", 0.7),
}
_OTHER, _OTHER_CHANCE = "other", 0.2  # Most other marks are quotation marks.
_PRIOR_WEIGHT = 4  # The assumed chance counts as so many observations.
_SHORTEST_PAUSE = 0.05  # This is in seconds. An aligner's shorter silences are the closures of stops.
_SHORTEST_PHRASE = 3  # A phrase is cut only where it leaves so many words on each side.
_ENOUGH_PHRASES = 50
_MOST_WORDS = 200


class Juncture(NamedTuple):
    """The place between two words of a recording."""

    punctuation: str | None  # This is None if no text tells.
    next_word: str
    has_pause: bool


@dataclass(frozen=True)
class PauseModel:
    """The chances of a pause at each kind of punctuation and, where there is none, before certain words."""

    at_punctuation: Mapping[str, float] = field(default_factory=dict)
    before_word: Mapping[str, float] = field(default_factory=dict)
    longest_phrase: int = 16  # The speaker says at most so many words in one breath.

    def pauses(self, words: list[Word]) -> list[bool]:
        """Whether a pause follows each word but the last.

        One does wherever it is likelier than not. A phrase that is still too long is cut at its likeliest place.
        """
        chances = [self._chance(word, words[place + 1]) for place, word in enumerate(words[:-1])]
        pauses = [chance > 0.5 for chance in chances]
        edges = [0, *(place + 1 for place, pause in enumerate(pauses) if pause), len(words)]
        phrases = list(pairwise(edges))
        while phrases:
            start, end = phrases.pop()
            cuts = range(start + _SHORTEST_PHRASE, end - _SHORTEST_PHRASE + 1)
            if end - start > self.longest_phrase and cuts:
                cut = max((chances[cut - 1], -abs(2 * cut - start - end), cut) for cut in cuts)[-1]
                pauses[cut - 1] = True
                phrases += [(start, cut), (cut, end)]
        return pauses

    def _chance(self, word: Word, next_word: Word) -> float:
        if word.punctuation:
            kind = _kind(word.punctuation)
            return self.at_punctuation.get(kind, _assumed(kind))
        return self.before_word.get(next_word.spelling.lower(), 0.0)


def learn_pauses(utterances: Iterable[Utterance], transcripts: Mapping[str, str]) -> PauseModel:
    """`transcripts` give the punctuation, by utterance name, where the labels have none."""
    junctures: list[Juncture] = []
    phrase_lengths: list[int] = []
    for utterance in utterances:
        if own := _junctures(utterance, transcripts.get(utterance.name)):
            junctures += own
            ends = [place + 1 for place, juncture in enumerate(own) if juncture.has_pause]
            phrase_lengths += np.diff([0, *ends, len(own) + 1]).tolist()
    marked = [(_kind(one.punctuation), one.has_pause) for one in junctures if one.punctuation]
    at_punctuation = _chances(marked, {kind: _assumed(kind) for kind, _ in marked})
    plain = [(one.next_word, one.has_pause) for one in junctures if not one.punctuation]
    before_word = _chances(plain, {})
    if any(one.punctuation is None for one in junctures):
        # Unseen commas caused most of these pauses, so they only rank the places to cut a long phrase.
        before_word = {word: chance / 2 for word, chance in before_word.items()}
    likeliest = sorted(before_word, key=lambda word: (-before_word[word], word))[:_MOST_WORDS]
    longest = PauseModel.longest_phrase
    if len(phrase_lengths) >= _ENOUGH_PHRASES:
        longest = max(int(np.percentile(phrase_lengths, 99)), 2 * _SHORTEST_PHRASE)
    return PauseModel(at_punctuation, {word: before_word[word] for word in likeliest}, longest)


def _kind(punctuation: str) -> str:
    return next((kind for kind, (marks, _) in _MARKS.items() if set(marks) & set(punctuation)), _OTHER)


def _assumed(kind: str) -> float:
    return _MARKS[kind][1] if kind in _MARKS else _OTHER_CHANCE


def _chances(observed: list[tuple[str, bool]], assumed: Mapping[str, float]) -> dict[str, float]:
    """Estimate each key's chance of a pause. With few observations it stays near the assumed chance, or near 0."""
    seen = Counter(key for key, _ in observed)
    paused = Counter(key for key, has_pause in observed if has_pause)
    return {
        key: round((paused[key] + _PRIOR_WEIGHT * assumed.get(key, 0.0)) / (count + _PRIOR_WEIGHT), 3)
        for key, count in sorted(seen.items())
        if paused[key] or key in assumed
    }


def _junctures(utterance: Utterance, transcript: str | None) -> list[Juncture]:
    structure, phones = utterance.structure, utterance.phones
    names = [name.lower() for name in structure.words.get("name", [])]
    if not utterance.timed or not set(names) - {"0"}:
        return []
    spoken = np.flatnonzero(structure.syllable_of_phone >= 0)
    word_of_spoken = structure.word_of_phone[spoken]
    # These are the places in `spoken` of the phones after which a new word begins.
    lasts = np.flatnonzero(np.diff(word_of_spoken))
    has_pause = phones.starts[spoken[lasts + 1]] - phones.ends[spoken[lasts]] >= _SHORTEST_PAUSE
    punctuation = _punctuation(names, structure.words.get("punc"), transcript)
    return [
        Juncture(punctuation[word], names[next_word], pause)
        for word, next_word, pause in zip(
            word_of_spoken[lasts].tolist(),
            word_of_spoken[lasts + 1].tolist(),
            has_pause.tolist(),
            strict=True,
        )
        if transcript is None or punctuation[word] is not None
    ]


def _punctuation(names: list[str], in_labels: list[str] | None, transcript: str | None) -> list[str | None]:
    """Give the punctuation after each word, or None where that is not known."""
    if in_labels and set(in_labels) - {"0", ""}:
        return ["" if marks == "0" else marks for marks in in_labels]
    found: list[str | None] = [None] * len(names)
    tokens = tokenize(transcript or "")
    matcher = SequenceMatcher(None, names, [token.text.lower() for token in tokens], autojunk=False)
    for word, token, size in matcher.get_matching_blocks():
        found[word : word + size] = [one.punctuation for one in tokens[token : token + size]]
    return found
