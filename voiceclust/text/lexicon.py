"""A pronouncing dictionary that is ready as soon as its bytes are in memory."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache

from voiceclust.errors import VoiceclustError
from voiceclust.formats.digests import digest_of
from voiceclust.formats.files import StrPath
from voiceclust.formats.lexicons import LexiconEntry, name_bad_rows, read_lexicon
from voiceclust.speech.phoneset import IPA, UNALIGNED, PhoneSet, described
from voiceclust.speech.phoneset.english import TIMIT
from voiceclust.text.letters import lower_case
from voiceclust.text.tokens import Pronunciation

RESPELLING = "="  # A variant that begins with this label has words to read, and not phones.

_PLAIN = PhoneSet("plain", (), {})
_LEAST_DOTLESS = 0.02  # A lexicon is Turkish if this share of its words have ı. Others may list a few names.
_LEAST_ROWS_FOR_RARITY = 1000  # In a smaller lexicon, a phone that occurs once need not be a slip.


class Lexicon:
    """Sorted lines of UTF-8, each with a word and then its pronunciations after tabs. Searching needs no parsing."""

    def __init__(self, lines: bytes = b""):
        self.lines = lines
        self._line_from = lru_cache(maxsize=4096)(self._search)  # Most words of a text are common ones.

    @classmethod
    def of(cls, words: Mapping[str, Sequence[Pronunciation]]) -> "Lexicon":
        lines = ("\t".join([word, *map(" ".join, variants)]) + "\n" for word, variants in words.items())
        return cls(b"".join(sorted(line.encode() for line in lines)))

    @classmethod
    def of_entries(cls, entries: Sequence[LexiconEntry]) -> "Lexicon":
        """Gather each word's variants, with the likeliest first."""
        # Capitals tell US from us, unless the whole dictionary is in capitals, as CMUdict once was.
        keeps_capitals = any(one.word != one.word.upper() or one.phones[0] == RESPELLING for one in entries)
        has_dotless_i = sum(
            "ı" in entry.word or "İ" in entry.word for entry in entries
        ) > _LEAST_DOTLESS * len(entries)
        words: dict[str, list[Pronunciation]] = {}
        for entry in sorted(entries, key=lambda entry: -entry.probability):
            key = _tidy(entry.word)
            if not (keeps_capitals and key.isupper() and len(key) > 1):
                key = lower_case(key, has_dotless_i)
            if entry.phones not in words.setdefault(key, []):
                words[key].append(entry.phones)
        return cls.of(words)

    @classmethod
    def read(cls, path: StrPath) -> "Lexicon":
        """Read a file whose own phones are to be the voice's. A row with a mistyped phone is named and left out."""
        entries = read_entries(path)
        slips = _mistyped_labels(entries)
        bad_rows = [
            (entry.line, f"{entry.word!r} has {wrong[0]!r}, which is not a phone like the others")
            for entry in entries
            if (wrong := [label for label in entry.phones if label in slips])
        ]
        entries = [entry for entry in entries if slips.isdisjoint(entry.phones)]
        name_bad_rows(bad_rows, path, has_good_rows=bool(entries))
        return cls.of_entries(entries)

    def lookup(self, word: str, *, in_any_case: bool = True) -> tuple[Pronunciation, ...]:
        """Give the variants of a word, or none. Without `in_any_case`, an entry such as US does not serve for "us".

        >>> Lexicon.of({"a": [("AH0",), ("EY1",)], "an": [("AE1", "N")]}).lookup("A")
        (('AH0',), ('EY1',))
        """
        if not self.lines:
            return ()
        for key in self._keys(word, in_any_case):
            wanted = key.encode() + b"\t"
            if (line := self._line_from(wanted)).startswith(wanted):
                return _parsed(line.decode(errors="replace"))[1]
        return ()

    def begins_entry(self, text: str) -> bool:
        """Whether any listed word or phrase begins with this text."""
        beginnings = (key.encode() for key in self._keys(text, in_any_case=True))
        return any(self._line_from(beginning).startswith(beginning) for beginning in beginnings)

    def _keys(self, word: str, in_any_case: bool) -> Iterable[str]:
        word = _tidy(word)
        keys = [word, lower_case(word, "I" in word and self._has_dotless_i), word.lower()]
        if in_any_case or len(word) > 3:
            keys.append(word.upper())
        return dict.fromkeys(keys)

    @cached_property
    def _has_dotless_i(self) -> bool:
        return "ı".encode() in self.lines and self.lines.count("ı".encode()) > _LEAST_DOTLESS * len(self)

    def _search(self, wanted: bytes) -> bytes:
        """Find, by halving, the first line that does not sort before `wanted`."""
        lines, found = self.lines, b""
        low, high = 0, len(lines)  # Each is the start of a line, or the end of all.
        while low < high:
            start = lines.rfind(b"\n", 0, (low + high) // 2) + 1
            end = lines.find(b"\n", start) + 1 or len(lines)
            if (line := lines[start:end]) < wanted:
                low = end
            else:
                high, found = start, line
        return found

    def __iter__(self) -> Iterator[tuple[str, tuple[Pronunciation, ...]]]:
        return map(_parsed, self.lines.decode(errors="replace").split("\n")[:-1])

    def __len__(self) -> int:
        return self.lines.count(b"\n")

    def labels(self) -> Iterable[str]:
        """Yield every label of every pronunciation, with repeats."""
        return (label for _, variants in self for labels in variants for label in labels)

    @cached_property
    def digest(self) -> str:
        return digest_of([self.lines])


def read_entries(path: StrPath) -> list[LexiconEntry]:
    """Read a file's entries, with IPA cut into phones and without the labels for silence and noise."""
    entries = read_lexicon(path)
    if any(entry.is_unspaced for entry in entries):
        from voiceclust.speech.phoneset.ipa import split_phones

        entries = [
            one._replace(phones=split_phones(" ".join(one.phones))) if one.is_unspaced else one
            for one in entries
        ]
    labels = {label for entry in entries for label in entry.phones}
    silent = {label for label in labels if _PLAIN.read(label)[0] in (_PLAIN.pause, UNALIGNED)}
    spoken = [
        entry if silent.isdisjoint(entry.phones) else entry._replace(phones=_without(entry.phones, silent))
        for entry in entries
    ]
    if not (spoken := [entry for entry in spoken if entry.phones]):
        raise VoiceclustError("has no pronunciations but silence and noise", path)
    return spoken


def _without(labels: Pronunciation, unwanted: set[str]) -> Pronunciation:
    return tuple(label for label in labels if label not in unwanted)


def _mistyped_labels(entries: Sequence[LexiconEntry]) -> set[str]:
    """Find the labels that occur in one row only, and are not of the alphabet that the others are of."""
    rows = Counter(label for entry in entries for label in set(entry.phones))
    arpabet = {label for label in rows if TIMIT.describes(TIMIT.read(label.rstrip("012") or label)[0])}
    has_arpabet_stress = any(re.fullmatch("[A-Z]{2}[012]", label) for label in arpabet)
    if has_arpabet_stress and 2 * sum(rows[label] for label in arpabet) > rows.total():
        known, is_sure = arpabet, all(rows[label] == 1 for label in rows.keys() - arpabet)
    else:
        known, is_sure = {label for label in rows if described(label.lstrip("ˈˌ"), IPA)}, False
    is_large = (
        len(entries) >= _LEAST_ROWS_FOR_RARITY and sum(rows[label] for label in known) > 0.99 * rows.total()
    )
    return {label for label in rows.keys() - known if rows[label] == 1} if is_sure or is_large else set()


def key_of(word: str) -> str:
    return lower_case(_tidy(word), has_dotless_i=False)


def _tidy(word: str) -> str:
    if word.isascii() and word.isalpha():
        return word
    return re.sub(r"\s+", " ", unicodedata.normalize("NFC", word).replace("’", "'"))


def _parsed(line: str) -> tuple[str, tuple[Pronunciation, ...]]:
    word, *variants = line.split("\t")
    return word, tuple(tuple(variant.split()) for variant in variants)
