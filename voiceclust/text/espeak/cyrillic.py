"""What espeak-ng gets wrong in Cyrillic: it overlooks marks of stress, and spells out Russian prepositions."""

from voiceclust.speech.phoneset import IPA, described
from voiceclust.text.espeak.phones import STRESS_MARKS
from voiceclust.text.tokens import CYRILLIC_VOWELS, Token
from voiceclust.text.words import Pronunciation

# Each vowel letter as the program says it with stress and without.
_SOUNDS = {
    "а": ("ɑ", "a"), "о": ("o", "ʌ"), "у": ("u", "u"), "ы": ("y", "y"), "э": ("ɛ", "ɛ"),
    "я": ("ɑ", "ʌ"), "ё": ("ɵ", "i"), "е": ("e", "i"), "и": ("i", "i"),
}  # fmt: skip
_AFTER_HARD_CONSONANT = {"е": ("ɛ", "y"), "и": ("y", "y"), "ё": ("o", "y")}
_ALWAYS_HARD = ("ж", "ш", "ц")
_CLITICS = {"в": "v", "к": "k", "с": "s", "б": "p", "ж": "ʃ"}


def corrected_cyrillic(
    language: str, tokens: list[Token], said: list[list[Pronunciation]]
) -> list[list[Pronunciation]]:
    """`said` has the spoken words of each token."""
    is_russian = language.partition("-")[0] == "ru"
    corrected = []
    for token, words in zip(tokens, said, strict=True):
        if token.stressed is not None and len(words) == 1:
            words = [_restressed(token.text.lower(), token.stressed, words[0], is_russian)]
        elif is_russian and token.text.lower() in _CLITICS and len(tokens) > 1 and _is_clitic(token, words):
            words = [(_CLITICS[token.text.lower()],)]
        corrected.append(words)
    return corrected


def _is_clitic(token: Token, words: list[Pronunciation]) -> bool:
    """Whether the letter was given its name, though it is neither an initial nor at the end of a sentence."""
    is_named = any(len(labels) > 1 for labels in words)
    return is_named and not token.is_abbreviation and token.punctuation in ("", ",")


def _restressed(word: str, stressed: int, labels: Pronunciation, is_russian: bool) -> Pronunciation:
    """Russian vowels are reduced without stress, so moving the mark changes two of them."""
    letters = [place for place, letter in enumerate(word) if letter in CYRILLIC_VOWELS]
    vowels = [place for place, label in enumerate(labels) if _is_vowel(label)]
    if len(letters) != len(vowels):
        return labels
    moved = list(labels)
    for letter, vowel in zip(letters, vowels, strict=True):
        if labels[vowel].startswith("ˈ") == (letter == stressed):
            continue
        plain = labels[vowel].lstrip(STRESS_MARKS)
        sounds = _SOUNDS | _AFTER_HARD_CONSONANT if word[:letter].endswith(_ALWAYS_HARD) else _SOUNDS
        changes = is_russian and word[letter] in sounds and not plain.startswith("j")
        full, reduced = sounds[word[letter]] if changes else (plain, plain)
        moved[vowel] = "ˈ" + full if letter == stressed else reduced
    return tuple(moved)


def _is_vowel(label: str) -> bool:
    """The very short vowel that stands for a soft sign is none."""
    features = described(label.lstrip(STRESS_MARKS), IPA)
    return features is not None and features["vc"] == "+" and "\u0306" not in label
