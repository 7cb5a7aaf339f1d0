"""Repairs of what espeak-ng is known to get wrong, before it reads a word and after."""

import re
import unicodedata

from voiceclust.text.espeak.phones import STRESS_MARKS, SpokenWord, is_vowel
from voiceclust.text.tokens import CYRILLIC_VOWELS, Pronunciation, Token

# The program loses the vowel after these Bengali letters unless each is one character, which NFC never makes it.
_BENGALI_LETTERS = {"\u09a1\u09bc": "\u09dc", "\u09a2\u09bc": "\u09dd", "\u09af\u09bc": "\u09df"}
# It also loses an Arabic vowel that comes before the sign of doubling, which is where NFC puts it.
_VOWEL_AND_SHADDA = re.compile("([\u064b-\u0650])\u0651")
_GLOTTAL_LETTERS = "ʻʼ'’‘"
_GLOTTAL_STOP = re.compile(f"[aeiouy][\u0300-\u036f]*[{_GLOTTAL_LETTERS}](?=[aeiouy])", re.IGNORECASE)
# Each Russian vowel letter has the sound that the program gives it with stress, and the one without.
_RUSSIAN_VOWELS = {
    "а": ("ɑ", "a"), "о": ("o", "ʌ"), "у": ("u", "u"), "ы": ("y", "y"), "э": ("ɛ", "ɛ"),
    "я": ("ɑ", "ʌ"), "ё": ("ɵ", "i"), "е": ("e", "i"), "и": ("i", "i"),
}  # fmt: skip
_AFTER_HARD_CONSONANT = _RUSSIAN_VOWELS | {"е": ("ɛ", "y"), "и": ("y", "y"), "ё": ("o", "y")}
_ALWAYS_HARD = ("ж", "ш", "ц")
_RUSSIAN_CLITICS = {"в": "v", "к": "k", "с": "s", "б": "p", "ж": "ʃ"}


def encoded(text: str) -> str:
    """Of the ways to encode the same letters and digits, choose the one that the program reads.

    >>> encoded("e\u0301te\u0301 ٣\u00a0000")
    'été 3 000'
    """
    if text.isascii():
        return text
    composed = unicodedata.normalize("NFC", text)
    text = composed if len(composed) < len(text) else text
    for apart, together in _BENGALI_LETTERS.items():
        text = text.replace(apart, together)
    text = re.sub(r"\d", lambda digit: str(int(digit[0])), re.sub(r"\s", " ", text))
    return _VOWEL_AND_SHADDA.sub("\u0651\\1", text)


def repaired(language: str, token: Token, spoken: list[SpokenWord], is_alone: bool) -> list[Pronunciation]:
    """Give the phones of a token's spoken words. `is_alone` tells that the token is all of its sentence."""
    is_russian = language.partition("-")[0] == "ru"
    text = token.text.lower()
    if len(spoken) == 1 and token.stressed is not None:
        return [_restressed(text, token.stressed, spoken[0].labels, is_russian)]
    # Before a comma the program gives a preposition its letter's name, as it rightly does for an initial.
    is_clitic = not is_alone and not token.is_abbreviation and token.punctuation in ("", ",")
    is_named = len(spoken) == 1 and len(spoken[0].labels) == 2
    if is_russian and is_clitic and is_named and text in _RUSSIAN_CLITICS:
        return [(_RUSSIAN_CLITICS[text],)]
    if len(spoken) == 1:
        return [_with_glottal_stops(language, token, spoken[0])]
    return [word.labels for word in spoken]


def _with_glottal_stops(language: str, token: Token, word: SpokenWord) -> Pronunciation:
    """For a written glottal stop the program makes only a short pause, which is no phone."""
    labels = list(word.labels)
    written = len(_GLOTTAL_STOP.findall(unicodedata.normalize("NFD", token.text)))
    between_vowels = [
        place for place in word.pauses if written and all(map(is_vowel, labels[place - 1 : place + 1]))
    ]
    for place in reversed(between_vowels[:written]):
        labels.insert(place, "ʔ")
    # Hawaiian's ʻokina is often typed as a quotation mark.
    is_typed_as_quote = language == "haw" and token.before.endswith(tuple(_GLOTTAL_LETTERS))
    if (token.text[0] in "ʻʼ" or is_typed_as_quote) and is_vowel(labels[0]):
        labels.insert(0, "ʔ")
    return tuple(labels)


def _restressed(word: str, stressed: int, labels: Pronunciation, is_russian: bool) -> Pronunciation:
    """Move the stress to the vowel that the writer marked. In Russian this changes the sound of two vowels."""
    letters = [place for place, letter in enumerate(word) if letter in CYRILLIC_VOWELS]
    vowels = [place for place, label in enumerate(labels) if is_vowel(label)]
    if len(letters) != len(vowels):
        return labels
    moved = list(labels)
    for letter, vowel in zip(letters, vowels, strict=True):
        if labels[vowel].startswith("ˈ") == (letter == stressed):
            continue
        plain = labels[vowel].lstrip(STRESS_MARKS)
        sounds = _AFTER_HARD_CONSONANT if word[:letter].endswith(_ALWAYS_HARD) else _RUSSIAN_VOWELS
        changes = is_russian and word[letter] in sounds and not plain.startswith("j")
        full, reduced = sounds[word[letter]] if changes else (plain, plain)
        moved[vowel] = "ˈ" + full if letter == stressed else reduced
    return tuple(moved)
