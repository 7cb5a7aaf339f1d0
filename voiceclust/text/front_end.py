"""Text to phones. A voice keeps the front end that labelled its corpus, so that training and speaking agree."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from voiceclust.errors import VoiceclustError
from voiceclust.formats.alignment import Alignment, Tier
from voiceclust.formats.files import StrPath
from voiceclust.speech.phoneset import IPA, PhoneSet
from voiceclust.speech.phoneset.choice import UNKNOWN, choose_phoneset
from voiceclust.speech.utterance import Interpreter, Utterance
from voiceclust.text.espeak import EspeakReader
from voiceclust.text.letters import LetterReader
from voiceclust.text.pauses import PauseModel, learn_pauses
from voiceclust.text.tokens import Token, bounded, stretches, tokenize
from voiceclust.text.words import Word, unreadable


class Reader(Protocol):
    """A source of pronunciations."""

    def read(self, tokens: list[Token]) -> list[Word]: ...

    def saved(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]: ...


@dataclass(frozen=True, eq=False)
class FrontEnd:
    """Reads text. It can be pickled, and used from several threads."""

    reader: Reader
    phoneset: PhoneSet  # reads the labels of its pronunciations
    pauses: PauseModel = field(default_factory=PauseModel)

    def read(self, text: str) -> list[Word]:
        """The words of a text. One that cannot be read is there too, with no pronunciation."""
        return [word for run in bounded(tokenize(text)) for word in self.reader.read(run)]

    def read_all(self, texts: Iterable[str]) -> list[list[Word]]:
        return [self.read(text) for text in texts]

    def utterances(
        self,
        text: str | Iterable[str],
        phoneset: PhoneSet,
        on_unreadable: Callable[[str], object] | None = None,
    ) -> Iterator[Utterance]:
        """Untimed utterances, a sentence or a bounded stretch at a time, with pauses at both ends and inside.

        Parameters
        ----------
        text : a string, or lines as they come.
        phoneset : the voice's phone set.
        on_unreadable : is told each word that cannot be read, and the rest is spoken. Without it, such a word
            is an error.
        """
        builder = Interpreter(phoneset)
        for number, tokens in enumerate(stretches(text), 1):
            words = self.reader.read(tokens)
            if missing := unreadable(words):
                if on_unreadable is None:
                    raise VoiceclustError(f"this voice cannot read {', '.join(map(repr, missing))}")
                for spelling in missing:
                    on_unreadable(spelling)
            if words := [word for word in words if word.pronunciations]:
                yield builder(self._alignment(f"text_{number:04d}", words, phoneset.pause))

    def _alignment(self, name: str, words: list[Word], pause: str) -> Alignment:
        labels = [pause]
        rows = [("", 0.0, 1.0)]
        for word, has_pause in zip(words, [*self.pauses.pauses(words), True], strict=True):
            start = len(labels)
            labels += word.pronunciations[0]
            rows.append((word.spelling, start, len(labels)))
            if has_pause:
                labels.append(pause)
                rows.append(("", len(labels) - 1, len(labels)))
        return Alignment(name, Path(name), Tier.untimed(labels), Tier.of(rows), timed=False)

    def saved(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        """A header for JSON and arrays, whose names begin with `text.`. They hold no path."""
        header, arrays = self.reader.saved()
        return {**header, "phoneset": self.phoneset.to_header(), "pauses": asdict(self.pauses)}, arrays

    @classmethod
    def restored(cls, header: Mapping[str, Any], load_array: Callable[[str], np.ndarray]) -> "FrontEnd":
        """From what `saved` gave. `load_array` gives an array by its name there."""
        reader: Reader
        reader = (
            EspeakReader(header["language"]) if "language" in header else LetterReader(header["alphabet"])
        )
        return cls(reader, PhoneSet.from_header(header["phoneset"]), PauseModel(**header["pauses"]))


def make_front_end(
    language: str | None = None, lexicon: StrPath | None = None, transcripts: Iterable[str] = ()
) -> FrontEnd:
    """The front end for a corpus that has only transcripts.

    Parameters
    ----------
    language : one of espeak-ng's codes, such as "es".
    lexicon : a pronouncing dictionary. With `language`, it corrects single words. With neither, letters are phones.
    transcripts : the corpus's texts, which give the phone set or the alphabet.
    """
    if lexicon is not None:
        raise VoiceclustError("lexicons are not read yet", lexicon)
    if language is None:
        return FrontEnd(LetterReader.of(token for text in transcripts for token in tokenize(text)), UNKNOWN)
    front_end = FrontEnd(EspeakReader(language), UNKNOWN)
    words = [word for text in transcripts for word in front_end.read(text)]
    labels = Counter(label for word in words for labels in word.pronunciations for label in labels)
    return replace(front_end, phoneset=choose_phoneset(labels, None, IPA))


def learn_front_end(
    front_end: FrontEnd | None,
    utterances: Sequence[Utterance],
    phoneset: PhoneSet,
    lexicon: StrPath | None = None,
    transcripts: Mapping[str, str] | None = None,
) -> FrontEnd | None:
    """The front end that a model should keep, or None if nothing tells how its words are said.

    Parameters
    ----------
    front_end : the one that labelled the corpus, if it came with only transcripts.
    utterances, phoneset : the corpus.
    lexicon : a pronouncing dictionary, for a corpus that came with labels.
    transcripts : texts by utterance name, whose punctuation shows where the speaker pauses.
    """
    if front_end is None:
        return None
    return replace(front_end, pauses=learn_pauses(utterances, transcripts or {}))
