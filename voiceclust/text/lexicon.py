"""A pronouncing dictionary that is ready as soon as its bytes are in memory."""

import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property

from voiceclust.errors import VoiceclustError
from voiceclust.formats.digests import digest_of
from voiceclust.formats.files import StrPath
from voiceclust.formats.lexicons import read_lexicon
from voiceclust.speech.phoneset import UNALIGNED, PhoneSet
from voiceclust.text.words import Pronunciation

_PLAIN = PhoneSet("plain", (), {})


class Lexicon:
    """Sorted lines of UTF-8: a word, and its pronunciations after tabs. Searching them needs no parsing."""

    def __init__(self, lines: bytes = b""):
        self.lines = lines

    @classmethod
    def of(cls, words: Mapping[str, Sequence[Pronunciation]]) -> "Lexicon":
        lines = ("\t".join([word, *map(" ".join, variants)]) + "\n" for word, variants in words.items())
        return cls(b"".join(sorted(line.encode() for line in lines)))

    @classmethod
    def read(cls, path: StrPath) -> "Lexicon":
        """From a file, with the likeliest variants first, and without the entries for silence and noise."""
        entries = sorted(read_lexicon(path), key=lambda entry: -entry.probability)
        labels = {label for entry in entries for label in entry.phones}
        silent = {label for label in labels if _PLAIN.read(label)[0] in (_PLAIN.pause, UNALIGNED)}
        # Among words in lower case, capitals tell US from us.
        keeps_capitals = not all(entry.word == entry.word.upper() for entry in entries)
        words: dict[str, list[Pronunciation]] = {}
        for word, phones, _ in entries:
            if not silent.isdisjoint(phones):
                phones = tuple(label for label in phones if label not in silent)
            key = _tidy(word) if keeps_capitals and word.isupper() and len(word) > 1 else key_of(word)
            if phones and phones not in words.setdefault(key, []):
                words[key].append(phones)
        if not words:
            raise VoiceclustError("has no pronunciations but silence and noise", path)
        return cls.of(words)

    def lookup(self, word: str) -> tuple[Pronunciation, ...]:
        """The variants of a word, or none.

        >>> Lexicon.of({"a": [("AH0",), ("EY1",)], "an": [("AE1", "N")]}).lookup("A")
        (('AH0',), ('EY1',))
        """
        forms = dict.fromkeys([_tidy(word), key_of(word), _tidy(word).upper()])
        return next(filter(None, map(self._find, forms)), ())

    def _find(self, key: str) -> tuple[Pronunciation, ...]:
        wanted, lines = key.encode() + b"\t", self.lines
        low, high = 0, len(lines)  # each is the start of a line, or the end
        while low < high:
            start = lines.rfind(b"\n", 0, (low + high) // 2) + 1
            end = lines.find(b"\n", start) + 1 or len(lines)
            if lines.startswith(wanted, start):
                return _parsed(lines[start:end].decode(errors="replace"))[1]
            low, high = (end, high) if lines[start:end] < wanted else (low, start)
        return ()

    def __iter__(self) -> Iterator[tuple[str, tuple[Pronunciation, ...]]]:
        return map(_parsed, self.lines.decode(errors="replace").split("\n")[:-1])

    def __len__(self) -> int:
        return self.lines.count(b"\n")

    def labels(self) -> Iterable[str]:
        """Every label of every pronunciation, with repeats."""
        return (label for _, variants in self for labels in variants for label in labels)

    @cached_property
    def digest(self) -> str:
        return digest_of([self.lines])


def key_of(word: str) -> str:
    return _tidy(word).lower()


def _tidy(word: str) -> str:
    return " ".join(unicodedata.normalize("NFC", word).replace("’", "'").split())


def _parsed(line: str) -> tuple[str, tuple[Pronunciation, ...]]:
    word, *variants = line.split("\t")
    return word, tuple(tuple(variant.split()) for variant in variants)
