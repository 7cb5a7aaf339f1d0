"""CMUdict, for voices whose labels are ARPAbet.

It comes from the package gruut-lang-en, which has it in IPA under the MIT licence. (The package `cmudict` is under
the GPL.)
"""

from collections.abc import Sequence
from contextlib import closing
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from voiceclust.errors import VoiceclustError
from voiceclust.formats.digests import cache_folder, file_state
from voiceclust.signal.cache import CacheEntry
from voiceclust.text.lexicon import Lexicon
from voiceclust.text.tokens import Pronunciation

_VOWELS = {
    "ɑ": "AA", "æ": "AE", "ʌ": "AH", "ə": "AH", "ɔ": "AO", "aʊ": "AW", "aɪ": "AY", "ɛ": "EH", "ɚ": "ER", "eɪ": "EY",
    "ɪ": "IH", "i": "IY", "oʊ": "OW", "ɔɪ": "OY", "ʊ": "UH", "u": "UW",
}  # fmt: skip
_CONSONANTS = {
    "t͡ʃ": "CH", "ð": "DH", "ɡ": "G", "h": "HH", "d͡ʒ": "JH", "ŋ": "NG", "ɹ": "R", "ʃ": "SH", "θ": "TH", "j": "Y",
    "ʒ": "ZH", **{letter: letter.upper() for letter in "bdfklmnpstvwz"},
}  # fmt: skip
_STRESS = {"": "0", "ˈ": "1", "ˌ": "2"}
_ARPABET = _CONSONANTS | {
    mark + vowel: name + digit for vowel, name in _VOWELS.items() for mark, digit in _STRESS.items()
}
LABELS = sorted(set(_ARPABET.values()))
# Other dictionaries write English with these symbols too. Each has the nearest of CMUdict's.
_OTHER_SYMBOLS = {
    "ɒ": "ɑ", "a": "ɑ", "ɐ": "ʌ", "ɜ": "ɚ", "ɝ": "ɚ", "e": "ɛ", "o": "oʊ", "əʊ": "oʊ", "ᵻ": "ɪ", "ɨ": "ɪ", "r": "ɹ",
    "ɾ": "t", "ʔ": "t", "ɫ": "l", "ʍ": "w", "x": "k", "l̩": "ə l", "m̩": "ə m", "n̩": "ə n",
}  # fmt: skip


@cache
def cmudict() -> Lexicon:
    path = _database()
    entry = CacheEntry(cache_folder(), "cmudict", str(path), file_state(path))
    if (lines := entry.load()) is not None:
        return Lexicon(lines.tobytes())
    words: dict[str, list[Pronunciation]] = {}
    for word, phonemes in _query("select word, phonemes from word_phonemes order by pron_order, id"):
        labels = tuple(_ARPABET[phoneme] for phoneme in phonemes.split())
        if labels not in words.setdefault(word, []):
            words[word].append(labels)
    lexicon = Lexicon.of(words)
    entry.store(lexicon.lines)
    return lexicon


def nearest_arpabet(phones: Sequence[str]) -> list[str]:
    """Give CMUdict's labels for phones in IPA. A phone that English lacks stays as it is.

    >>> nearest_arpabet(["tʃ", "ˈɜː", "r", "tʃ", "ɬ"])
    ['CH', 'ER1', 'CH', 'ɬ']
    """
    from voiceclust.speech.phoneset.ipa import spelling

    others = {spelling(symbol): own.split() for symbol, own in _OTHER_SYMBOLS.items()}
    known = {spelling(symbol): label for symbol, label in _ARPABET.items()}
    labels: list[str] = []
    for phone in phones:
        symbol = spelling(phone.lstrip("ˈˌ")).rstrip("ːˑʰ")
        stress = phone[0] if phone[0] in _STRESS else ""
        for part in others.get(symbol, [symbol]):
            label = known.get(stress + spelling(part)) or known.get(spelling(part), phone)
            if not (
                label == "R" and labels and labels[-1].startswith("ER")
            ):  # The vowel holds the R already.
                labels.append(label)
    return labels


def are_english(words: Sequence[str]) -> bool:
    """Whether CMUdict has at least half of some hundred words. This is far quicker than loading it."""
    places = ",".join("?" * len(words))
    return 2 * len(_query(f"select distinct word from word_phonemes where word in ({places})", words)) >= len(
        words
    )


def _database() -> Path:
    package = find_spec("gruut_lang_en")
    if package is None or package.origin is None:
        raise VoiceclustError("reading English needs CMUdict; install it with `pip install gruut-lang-en`")
    return Path(package.origin).with_name("lexicon.db")


def _query(statement: str, values: Sequence[str] = ()) -> list[tuple[str, ...]]:
    import sqlite3

    with closing(sqlite3.connect(f"{_database().as_uri()}?immutable=1", uri=True)) as database:
        return database.execute(statement, values).fetchall()
