"""Numbers written out by Unicode's rules for each language, and the commonest signs in English."""

import re
import unicodedata
from collections.abc import Callable
from functools import cache
from itertools import groupby
from typing import Any

ENGLISH = "en"
_MOST_DIGITS = 15  # a longer number is read digit by digit
_ENOUGH_NUMBER_WORDS = 8  # of those for 1 to 10
_TELLING_NUMBERS = (*range(21), *range(30, 101, 10))
# Besides English, few of these languages have a decimal point; they have a comma.
_DECIMAL_POINT = frozenset(["en", "am", "fil", "ga", "cy", "he", "hi", "ja", "ko", "ms", "mt", "my", "ne", "sw", "ta",
                            "th", "yue", "zh", "zu"])  # fmt: skip
_ENGLISH_SIGNS = {
    "%": "percent", "&": "and", "@": "at", "+": "plus", "=": "equals", "#": "number", "/": "slash",
    "\\": "backslash", "°": "degrees", "×": "times", "§": "section", "<": "less than", ">": "greater than",
    "$": "dollars", "£": "pounds", "€": "euros", "−": "minus", "©": "copyright",
    "½": "one half", "¼": "one quarter", "¾": "three quarters",
}  # fmt: skip
_ENGLISH_CENTS = {"$": ("cent", "cents"), "€": ("cent", "cents"), "£": ("penny", "pence")}


def written_out(text: str, language: str | None) -> list[str]:
    """The words in a token, with numbers in letters. Without a language, and for unknown signs, they stay as written.

    >>> written_out("$3.50", "en"), written_out("B-52", "en")
    (['three', 'dollars', 'fifty', 'cents'], ['B', 'fifty', 'two'])
    """
    if language == ENGLISH:
        text = _english_forms(text)
    if language is not None:
        point, between = (r"\.", ",") if language.partition("_")[0] in _DECIMAL_POINT else (",", r"\.")
        number = rf"(^[-−])?(\d{{1,3}}(?:{between}\d{{3}})+(?!\d)|\d+|^(?={point}\d))(?:{point}(\d+))?"
        text = re.sub(number, lambda match: f" {_number(language, *match.groups(''))} ", text)
    parts = []
    for kind, run in groupby(text, _kind_of):
        if kind == "word":
            parts.append("".join(run).strip("'’"))
        elif kind == "sign":
            parts += [word for sign in run for word in _sign(sign, language).split()]
    return list(filter(None, parts))


def number_language(is_known: Callable[[str], object]) -> str | None:
    """The language whose words for numbers are in a vocabulary, if there is one."""
    from unicode_rbnf import RbnfEngine

    def known(language: str, numbers: Any) -> int:
        return sum(all(map(is_known, written_out(_spelt(language, number), None))) for number in numbers)

    languages = sorted(RbnfEngine.get_supported_languages())
    fitting = [language for language in languages if known(language, range(1, 11)) >= _ENOUGH_NUMBER_WORDS]
    # A large lexicon of another language often has the English words too.
    return max(
        fitting, key=lambda one: (known(one, _TELLING_NUMBERS), not one.startswith(ENGLISH)), default=None
    )


def _kind_of(character: str) -> str:
    category = unicodedata.category(character)
    if category[0] in "LM" or category in ("Nd", "Cf") or character in "'’":
        return "word"
    return "gap" if category[0] in "PZ" and character not in _ENGLISH_SIGNS else "sign"


def _sign(sign: str, language: str | None) -> str:
    return _ENGLISH_SIGNS.get(sign, sign) if language == ENGLISH else sign


@cache
def _engine(language: str) -> Any:
    from unicode_rbnf import RbnfEngine

    return RbnfEngine.for_language(language)


def _spelt(language: str, number: int | str, purpose: str = "CARDINAL") -> str:
    from unicode_rbnf import FormatPurpose
    from unicode_rbnf.engine import RbnfError

    try:
        return _engine(language).format_number(number, FormatPurpose[purpose]).text.replace("\u00ad", " ")
    except RbnfError:
        return str(number)


def _number(language: str, minus: str, whole: str, decimals: str) -> str:
    whole = re.sub(r"\D", "", whole) or "0"
    is_code = len(whole) > _MOST_DIGITS or (len(whole) > 1 and int(whole[0]) == 0)
    words = _digits(language, whole) if is_code else _spelt(language, int(whole))
    if decimals:
        if (point := _word_for_point(language)) is None:
            return f"{whole}{decimals}"  # stays in digits, and so is named as unreadable
        words = f"{words} {point} {_digits(language, decimals)}"
    return f"{_spelt(language, -7).removesuffix(_spelt(language, 7))} {words}" if minus else words


def _word_for_point(language: str) -> str | None:
    """None where fractions are not read digit by digit: the library garbles those."""
    seven, five, eight = (re.escape(_spelt(language, digit)) for digit in (7, 5, 8))
    found = re.fullmatch(f"{seven}(.+){five} ?{eight}", _spelt(language, "7.58"))
    return found[1] if found else None


def _digits(language: str, digits: str) -> str:
    return " ".join(_spelt(language, int(digit)) for digit in digits)


def _english_forms(text: str) -> str:
    """Money, ordinals, years, decades, times of day, versions and addresses."""
    if money := re.fullmatch(r"([$£€])(\d[\d,]*)(?:\.(\d\d)|(\.\d+))?", text):
        sign, whole, cents, decimals = money.groups("")
        unit = _ENGLISH_SIGNS[sign].removesuffix("s") if whole + decimals == "1" else _ENGLISH_SIGNS[sign]
        if not int(cents or 0):
            return f"{whole}{decimals} {unit}"
        one_cent, many_cents = _ENGLISH_CENTS[sign]
        return f"{whole} {unit} {int(cents)} {one_cent if int(cents) == 1 else many_cents}"
    if clock := re.fullmatch(r"(\d\d?):(\d)(\d)(\D*)", text):
        hour, tens, units, rest = clock.groups()
        minutes = {"00": "" if rest else "o'clock", f"0{units.strip('0')}": f"oh {units}"}
        return f"{int(hour)} {minutes.get(tens + units, tens + units)} {rest}"
    if decade := re.fullmatch(r"(1\d\d0|20\d0|[1-9]0)['’]?s", text):
        return re.sub("y$", "ie", _spelt(ENGLISH, int(decade[1]), "YEAR")) + "s"
    if re.fullmatch(r"1[1-9]\d\d|20\d\d", text):
        return _spelt(ENGLISH, int(text), "YEAR")
    if re.fullmatch(r"\d+(\.\d+){2,}", text):
        return text.replace(".", " point ")
    text = re.sub(r"(?<=\w)\.(?=[a-z]{2})", " dot ", text)
    ordinal = rf"(?<![\d,.])(\d{{1,{_MOST_DIGITS}}})(?:st|nd|rd|th)\b"
    return re.sub(ordinal, lambda match: f" {_spelt(ENGLISH, int(match[1]), 'ORDINAL')} ", text)
