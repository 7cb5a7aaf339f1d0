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
from voiceclust.speech.utterance import Utterance, UtteranceBuilder
from voiceclust.text.espeak.reader import EspeakReader
from voiceclust.text.labelled import reader_for_labels
from voiceclust.text.letter_reader import LetterReader
from voiceclust.text.lexicon import Lexicon
from voiceclust.text.lexicon_reader import LexiconReader
from voiceclust.text.lts.training import open_lexicon
from voiceclust.text.pauses import PauseModel, learn_pauses
from voiceclust.text.tokens import Token, bounded, stretches, tokenize
from voiceclust.text.words import Word, unreadable


class Reader(Protocol):
    """A source of pronunciations."""

    def read(self, tokens: list[Token]) -> list[Word]: ...

    def prepare(self) -> None: ...

    def saved(self, whole: bool) -> tuple[dict[str, Any], dict[str, np.ndarray]]: ...

    @classmethod
    def restored(cls, header: Mapping[str, Any], load_array: Callable[[str], np.ndarray]) -> "Reader": ...


_READERS: dict[str, type[Reader]] = {
    "espeak-ng": EspeakReader,
    "lexicon": LexiconReader,
    "letters": LetterReader,
}


@dataclass(frozen=True, eq=False)
class Sentence:
    """A sentence that is ready to be spoken."""

    utterance: Utterance  # It has no times, and has pauses at both ends and between phrases.
    words: list[Word]  # These are the spoken words, in order.
    phones: list[range]  # Each word has the places of its phones in `utterance.phones`.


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

    def sentences(
        self,
        text: str | Iterable[str],
        phoneset: PhoneSet,
        on_unreadable: Callable[[Word], object] | None = None,
    ) -> Iterator[Sentence]:
        """Read a text one sentence at a time. A very long sentence comes in parts.

        Args:
            text: a string, or its lines as they come. The words' offsets count through the lines joined.
            phoneset: the voice's phone set.
            on_unreadable: is given each word that cannot be read, before that word's sentence is yielded without
                it. If there is no callback, such a word is an error.
        """
        builder = UtteranceBuilder(phoneset)
        for number, tokens in enumerate(stretches(text), 1):
            words = self.reader.read(tokens)
            if missing := unreadable(words):
                if on_unreadable is None:
                    raise VoiceclustError(f"this voice cannot read {', '.join(map(repr, missing))}")
                for word in words:
                    if not word.pronunciations:
                        on_unreadable(word)
            if words := [word for word in words if word.pronunciations]:
                yield self._sentence(f"text_{number:04d}", words, builder)

    def _sentence(self, name: str, words: list[Word], builder: UtteranceBuilder) -> Sentence:
        pause = builder.phoneset.pause
        labels, phones = [pause], []
        rows, punctuation = [("", 0.0, 1.0)], [""]
        for word, has_pause in zip(words, [*self.pauses.pauses(words), True], strict=True):
            start = len(labels)
            # A pause inside a word could merge with the next one, and move all later phones.
            labels += [label for label in word.pronunciations[0] if builder.phoneset.read(label)[0] != pause]
            phones.append(range(start, len(labels)))
            rows.append((word.spelling, start, len(labels)))
            punctuation.append(word.punctuation)
            if has_pause and labels[-1] != pause:
                labels.append(pause)
                rows.append(("", len(labels) - 1, len(labels)))
                punctuation.append("")
        alignment = Alignment(
            name, Path(name), Tier.untimed(labels), Tier.of(rows), timed=False, punctuation=punctuation
        )
        return Sentence(builder(alignment), words, phones)

    def prepare(self) -> None:
        """Do now what the first words would have to wait for: start espeak-ng, or load a lexicon and its trees."""
        self.reader.prepare()

    def saved(self, whole: bool = False) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        """A header for JSON and arrays, whose names begin with `text.`. They hold no path.

        CMUdict and letter-to-sound trees that can be made again are left out, unless it must be `whole`, to read
        the same on another machine.
        """
        header, arrays = self.reader.saved(whole)
        source = next(name for name, kind in _READERS.items() if isinstance(self.reader, kind))
        shared = {"source": source, "phoneset": self.phoneset.to_header(), "pauses": asdict(self.pauses)}
        return {**header, **shared}, arrays

    @classmethod
    def restored(cls, header: Mapping[str, Any], load_array: Callable[[str], np.ndarray]) -> "FrontEnd":
        """From what `saved` gave. `load_array` gives an array by its name there, perhaps much later."""
        reader = _READERS[header["source"]].restored(header, load_array)
        return cls(reader, PhoneSet.from_header(header["phoneset"]), PauseModel(**header["pauses"]))

    def __reduce__(self) -> tuple[Any, ...]:
        header, arrays = self.saved()
        return FrontEnd.restored, (header, arrays.__getitem__)


def make_front_end(
    language: str | None = None, lexicon: StrPath | None = None, transcripts: Iterable[str] = ()
) -> FrontEnd:
    """The front end for a corpus that has only transcripts.

    Parameters
    ----------
    language : one of espeak-ng's codes, such as "es".
    lexicon : a pronouncing dictionary, or a model from `lts`. With `language`, it corrects single words. With
        neither, letters are phones.
    transcripts : the corpus's texts, which give the phone set or the alphabet.

    >>> make_front_end(transcripts=["kia ora"]).read("Kai!")
    [Word(spelling='Kai', pronunciations=(('k', 'a', 'i'),), punctuation='!', start=0, end=3)]
    """
    if language is not None:
        reader = EspeakReader(language, None if lexicon is None else _corrections(lexicon))
        reader.prepare()
        words = [word for text in transcripts for word in FrontEnd(reader, UNKNOWN).read(text)]
        labels = Counter(label for word in words for labels in word.pronunciations for label in labels)
        return FrontEnd(reader, choose_phoneset(labels, None, IPA))
    if lexicon is not None:
        entries, trees = open_lexicon(lexicon)
        phoneset = choose_phoneset(Counter(entries.labels()), None)
        return FrontEnd(LexiconReader.of(entries, phoneset, trees=trees), phoneset)
    return FrontEnd(LetterReader.of(token for text in transcripts for token in tokenize(text)), UNKNOWN)


def _corrections(path: StrPath) -> Lexicon:
    lexicon = open_lexicon(path)[0]
    labels = set(lexicon.labels())
    phoneset = PhoneSet(IPA, (), {}, notation=IPA)
    if strange := sorted(label for label in labels if not phoneset.describes(phoneset.read(label)[0])):
        cause = (
            f"corrects espeak-ng, so it needs IPA with a space between phones, not {' '.join(strange[:8])}"
        )
        raise VoiceclustError(cause, path)
    return lexicon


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
        if (reader := reader_for_labels(utterances, phoneset, lexicon)) is None:
            return None
        front_end = FrontEnd(reader, phoneset)
    return replace(front_end, pauses=learn_pauses(utterances, transcripts or {}))
