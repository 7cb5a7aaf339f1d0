"""What kind of sentence each phone is in, as its punctuation and its first words show."""

import re
from enum import IntEnum

import numpy as np

from voiceclust.speech.utterance import Utterance

FULL_STOPS = frozenset(".!…。！۔।॥።։။")
QUESTION_MARKS = frozenset("?？؟")

# A question that begins with one of these words asks for more than yes or no, and falls like a statement.
_QUESTION_WORDS = {
    "de": "wann warum was welche welchem welchen welcher welches wem wen wer weshalb wessen wie wieso wo woher wohin",
    "en": "how what when where which who whom whose why",
    "es": "adónde cuál cuáles cuándo cuánta cuántas cuánto cuántos cómo dónde quién quiénes qué",
    "fr": "combien comment lequel laquelle où pourquoi quand qu que quel quelle quelles quels qui quoi",
    "it": "che chi come cosa dove perché qual quale quali quando quanta quante quanti quanto",
    "nl": "hoe hoeveel waar waarom wanneer wat welk welke wie",
    "pt": "aonde como onde quais qual quando quanta quantas quanto quantos que quem",
    "ru": "где зачем как какая какие какое какой кем когда кого кому кто куда откуда отчего почему "
    "сколько чего чем что",
}
# These may stand before the question word, as in "And to whom?"
_LEADING_WORDS = {
    "de": "aber an auf aus für in mit und von zu",
    "en": "and at but by for from in now of oh on since so then to well with",
    "es": "a con de desde en hasta para pero por y",
    "fr": "alors avec dans de depuis et mais pour à",
    "it": "a con da di e in ma per",
    "nl": "en maar met van voor",
    "pt": "a com de e em mas o para por",
    "ru": "а в да для за и из к на но ну о от по с у",
}
_SHORTEST_CLAUSE = 3  # In words.


class SentenceKind(IntEnum):
    UNKNOWN = -1  # The labels have no punctuation, or the text stops without any.
    STATEMENT = 0
    QUESTION = 1  # It asks for yes or no, or is in a language whose question words are not listed here.
    WH_QUESTION = 2


def sentence_kinds(utterance: Utterance, language: str | None) -> np.ndarray:
    """(phones,): the `SentenceKind` of each. `language` is a code such as "en-us", if it is known."""
    words = utterance.structure.words
    kinds = np.full(len(utterance.structure.phrase_of_word) + 1, SentenceKind.UNKNOWN, np.int8)
    names, clause_starts = words.get("name", []), [0]
    for word, marks in enumerate(words.get("punc", [])):
        if not QUESTION_MARKS.isdisjoint(marks):
            # The question is the last clause, as in "Anna, where are you?", unless that is only a name or the like.
            is_afterthought = word - clause_starts[-1] < _SHORTEST_CLAUSE - 1
            clauses = (names[start : word + 1] for start in clause_starts[-2 if is_afterthought else -1 :])
            is_wh = any(
                _begins_with_question_word(clause, (language or "").partition("-")[0]) for clause in clauses
            )
            kinds[clause_starts[0] : word + 1] = SentenceKind.WH_QUESTION if is_wh else SentenceKind.QUESTION
            clause_starts = [word + 1]
        elif not FULL_STOPS.isdisjoint(marks):
            kinds[clause_starts[0] : word + 1] = SentenceKind.STATEMENT
            clause_starts = [word + 1]
        elif marks != "0":
            clause_starts.append(word + 1)
    return kinds[utterance.structure.word_of_phone]  # A pause is in word -1, which is the spare last entry.


def _begins_with_question_word(words: list[str], language: str) -> bool:
    for word in words:
        # This takes off an ending such as "'s", and the stress mark of Festival's Russian prompts.
        plain = re.split("['’]", word.lower().replace("+", ""))[0]
        if plain not in _LEADING_WORDS.get(language, "").split():
            return plain in _QUESTION_WORDS.get(language, "").split()
    return False
