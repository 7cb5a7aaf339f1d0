"""Pronouncing dictionaries in the forms of CMUdict, the Montreal Forced Aligner and Festival."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from voiceclust.errors import VoiceclustError
from voiceclust.formats.festival.sexpr import Form, line_of, parse
from voiceclust.formats.files import StrPath, read_text

MAX_LEXICON_BYTES = 256 << 20

_FESTIVAL_START = re.compile(r"(?:\s|;[^\n]*+)*+(?:MNCL\s|\(\s*(?:\"|lex\.|[^\s()]+\s+[^\s()]+\s*\())")
_COMMENT = re.compile(r"^\s*(?:;;|#(?:\s|$)|##).*|\s# [a-z]{4}.*")  # CMUdict also has "# place, danish"
_VARIANT_NUMBER = re.compile(r"(?<=.)\(\d+\)$")
_PROBABILITY = re.compile(r"\d*\.\d+(?:e-?\d+)?|\d+e-\d+")  # a whole number may be a phone of X-SAMPA
_VOWEL = re.compile(r"[aeiouAEIOU@{ɑɐɒæɛəɜɪɨɔøœʊʌʉɯ]")
_HEADINGS = {"pronunciation", "pronunciations", "phones", "phonemes", "transcription"}


class LexiconEntry(NamedTuple):
    word: str
    phones: tuple[str, ...]  # with stress as the file marks it; a Festival syllable's is a digit on its vowel
    probability: float = 1.0


def read_lexicon(path: StrPath) -> list[LexiconEntry]:
    """The entries in the file's order. A word with variants has an entry for each."""
    text = read_text(path, limit=MAX_LEXICON_BYTES)
    entries = list(
        _festival_entries(text, path) if _FESTIVAL_START.match(text) else _line_entries(text, path)
    )
    if not entries:
        raise VoiceclustError("has no pronunciations", path)
    return entries


def _line_entries(text: str, path: StrPath) -> Iterator[LexiconEntry]:
    """A line has a word, up to four of the aligner's numbers, and the phones."""
    for number, line in enumerate(text.split("\n"), 1):
        if "#" in line or ";" in line:
            line = _COMMENT.sub("", line)
        if not line.strip(" \t,;"):
            continue
        columns = _columns(line.strip())
        word, phones = _VARIANT_NUMBER.sub("", columns[0]), " ".join(columns[1:]).split()
        if len(phones) == 1 and phones[0].lower() in _HEADINGS:
            continue
        probabilities = []
        while phones and (
            _PROBABILITY.fullmatch(phones[0]) or (phones[0] in columns[1:-1] and phones[0] == "1")
        ):
            probabilities.append(float(phones.pop(0)))
        if not (labels := _with_marks_attached(phones)):
            raise VoiceclustError(
                f"{word!r} has no phones; a line is a word and then its phones", path, number
            )
        yield LexiconEntry(word, labels, *probabilities[:1])


def _columns(line: str) -> list[str]:
    if "\t" in line:
        return [column.strip() for column in line.split("\t") if column.strip()]
    if from_spreadsheet := re.fullmatch(r'"?([^\s,;"]+)"?[,;] ?"?([^,;"]+)"?', line):
        return list(from_spreadsheet.groups())
    return line.split(maxsplit=1)


def _with_marks_attached(phones: list[str]) -> tuple[str, ...]:
    """IPA may stand between slashes, with stress and syllable marks apart from the phones."""
    spaced = " ".join(phones)
    if spaced[:1] + spaced[-1:] in ("//", "[]") and len(phones) > 1:
        spaced = spaced[1:-1]
    spaced = spaced.replace(" . ", " ")
    return tuple(re.sub(r"(?<!\S)([ˈˌ]) ", r"\1", spaced).split())


def _festival_entries(text: str, path: StrPath) -> Iterator[LexiconEntry]:
    for form in parse(text, path):
        if not isinstance(form, Form):
            continue  # MNCL, which starts a compiled lexicon
        entry = form[1] if len(form) == 2 and form[0] == "lex.add.entry" else form
        match entry:
            case [str() as word, _, [_, *_] as said, *_] if phones := _festival_phones(said):
                yield LexiconEntry(str(word), phones)
            case [str() as word, _, "nil" | [], *_]:
                pass  # punctuation
            case [str() as call, *_] if call.startswith("lex.") and call != "lex.add.entry":
                pass
            case _:
                cause = 'an entry should be ("word" pos (phones)) or ("word" pos (((phones) stress) ...))'
                raise VoiceclustError(cause, path, line_of(form, text))


def _festival_phones(said: list[Any]) -> tuple[str, ...]:
    """Nothing if the entry has neither of the two forms."""
    phones: list[str] = []
    for item in said:
        match item:
            case str():
                phones.append(str(item))
            case [[_, *_] as syllable, str() as stress] if all(isinstance(one, str) for one in syllable):
                vowel = next((place for place, one in enumerate(syllable) if _VOWEL.match(one)), None)
                phones += [one + stress if place == vowel else str(one) for place, one in enumerate(syllable)]
            case _:
                return ()
    return tuple(phones)
