"""Words for numbers, currencies, units, dates and signs in many languages, from Unicode's CLDR.

The data comes in libraries that take tens of milliseconds to load, so each is imported only when a text needs it.
A language is a code such as "es" or "pt-br". A function gives None where the libraries have no word.
"""

import os
import re
import unicodedata
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import date
from decimal import Decimal
from functools import cache, lru_cache
from importlib.util import find_spec
from itertools import islice
from pathlib import Path
from typing import Any

from voiceclust.errors import VoiceclustError, suggestion
from voiceclust.formats.digests import cache_folder, file_state
from voiceclust.signal.cache import CacheEntry

# CLDR has no rules for the numbers of these languages, so they come from the library indic-numtowords.
_INDIC = ("as", "bn", "gu", "kn", "ml", "mr", "or", "pa", "te", "ur")
_CLDR_CODES = {"cmn": "zh"}
_TELLING_NUMBERS = (*range(1, 21), 0, *range(30, 101, 10))
LEAST_NUMBER_WORDS = 8  # A vocabulary needs so many of a language's words for 1 to 10.
# Many currencies share these signs. The sign's own name is what their names have in common.
_SHARED_SIGNS = {"$": ("USD", "CAD"), "£": ("GBP", "EGP")}
_OTHER_SIGNS = {
    "₽": "RUB", "₺": "TRY", "₴": "UAH", "₦": "NGN", "฿": "THB", "৳": "BDT", "₸": "KZT", "₾": "GEL", "֏": "AMD",
    "₼": "AZN", "₵": "GHS", "₲": "PYG", "₡": "CRC", "₭": "LAK", "₮": "MNT", "៛": "KHR",
}  # fmt: skip


def is_english(language: str | None) -> bool:
    return language is not None and _codes(language)[-1] == "en"


def _codes(language: str) -> list[str]:
    """List CLDR's codes for a language, the most exact first.

    >>> _codes("pt-br"), _codes("cmn-latn-pinyin")
    (['pt_BR', 'pt'], ['zh_Latn', 'zh'])
    """
    first, *others = re.split("[-_]", language.lower())
    first = _CLDR_CODES.get(first, first)
    return [
        *(f"{first}_{other.title() if len(other) == 4 else other.upper()}" for other in others[:1]),
        first,
    ]


@cache
def _locale(language: str) -> Any:
    from babel import Locale, localedata, parse_locale

    code = next(filter(localedata.exists, _codes(language)), None)
    # `Locale.parse` would first load a large table of all languages.
    return code and Locale(*parse_locale(code)[:3])


def script(language: str) -> str | None:
    """Give the code of the script in which a language is usually written, such as "Cyrl"."""
    from babel.core import get_global, parse_locale

    likely = get_global("likely_subtags").get(_codes(language)[-1])
    return parse_locale(likely)[2] if likely else None


@cache
def _number_rules(language: str) -> Any:
    from unicode_rbnf import RbnfEngine

    known = RbnfEngine.get_supported_languages()
    return next((RbnfEngine.for_language(code) for code in _codes(language) if code in known), None)


def _number_languages() -> list[str]:
    from unicode_rbnf import RbnfEngine

    return sorted({*RbnfEngine.get_supported_languages(), *_INDIC} - {"root"})


def check_number_language(language: str) -> None:
    if number_words(language, 1) is None:
        nearest = suggestion(language, _number_languages())
        raise VoiceclustError(f"there are no rules for the numbers of the language {language!r}{nearest}")


@lru_cache(maxsize=4096)
def number_words(language: str, number: int | str, purpose: str = "CARDINAL") -> str | None:
    """Write a number out. The purpose may also be "ORDINAL" or "YEAR".

    >>> number_words("es", 21), number_words("en", 3, "ORDINAL")
    ('veintiuno', 'third')
    """
    code = _codes(language)[-1]
    if code in _INDIC:
        from indic_numtowords import num2words

        return num2words(number, lang=code) if isinstance(number, int) and number >= 0 else None
    if (rules := _number_rules(language)) is None:
        return None
    from unicode_rbnf import FormatPurpose
    from unicode_rbnf.engine import RbnfError

    try:
        words = rules.format_number(number, FormatPurpose[purpose]).text
    except (RbnfError, ValueError):
        return None
    return None if re.search(r"\d", words) else re.sub("[\u00ad\u200b]", " ", words).strip() or None


def minus_word(language: str) -> str | None:
    negative, positive = number_words(language, -7), number_words(language, 7)
    word = (
        negative.replace(positive, "").strip(" -−") if negative and positive and positive in negative else ""
    )
    return word or None


def point_word(language: str) -> str | None:
    """Give the word for the decimal mark. The library garbles fractions that are not read digit by digit."""
    seven, five, eight = (re.escape(number_words(language, digit) or "") for digit in (7, 5, 8))
    found = re.fullmatch(f"{seven}(.+){five} ?{eight}", number_words(language, "7.58") or "")
    return found[1].strip() if found else None


@cache
def decimal_mark(language: str) -> str:
    if is_english(language) or (locale := _locale(language)) is None:
        return "."
    from babel.numbers import get_decimal_symbol

    return get_decimal_symbol(locale)


def number_language(is_known: Callable[[str], object]) -> str | None:
    """Find the language whose words for numbers are in a vocabulary, if there is one."""

    def has(number: str | None) -> bool:
        return number is not None and all(map(is_known, re.split("[ -]+", number)))

    def fits(numbers: Sequence[str | None]) -> bool:
        missing = (number for number in numbers[:10] if not has(number))
        return not list(islice(missing, 10 - LEAST_NUMBER_WORDS, 11 - LEAST_NUMBER_WORDS))

    # A large lexicon of another language often has the English words too, so English comes last.
    ranks = {
        language: (min(numbers[0] or "a") > "\u036f", sum(map(has, numbers)), not is_english(language))
        for language, numbers in _telling_words().items()
        if fits(numbers)
    }
    return max(ranks, key=ranks.__getitem__, default=None)


@cache
def _telling_words() -> dict[str, list[str | None]]:
    """Loading every language's rules takes a second, so their first numbers are kept in the cache."""
    libraries = [find_spec(name) for name in ("unicode_rbnf", "indic_numtowords")]
    states = [file_state(library.origin) for library in libraries if library and library.origin]
    entry = CacheEntry(cache_folder(), "number words", _TELLING_NUMBERS, _INDIC, states)
    if (words := entry.load_json()) is None:
        words = {
            one: [number_words(one, number) for number in _TELLING_NUMBERS] for one in _number_languages()
        }
        entry.store_json(words)
    return words


def currency_name(language: str, sign: str, amount: Decimal) -> str | None:
    """Name the currency of a sign or of a code such as "EUR", in the form that the amount needs.

    >>> currency_name("es", "$", Decimal(5)), currency_name("ru", "₽", Decimal(2))
    ('dólares', 'российских рубля')
    """
    if (locale := _locale(language)) is None:
        return None
    from babel.numbers import get_currency_name

    sign = unicodedata.normalize("NFKC", sign)
    codes = _SHARED_SIGNS.get(sign) or [
        _currency_of(language).get(sign) or _currency_of("en").get(sign, sign)
    ]
    if codes[0] not in locale.currencies:
        return None
    first, *others = (re.split(r"[\s-]", get_currency_name(code, amount, locale)) for code in codes)
    return " ".join([word for word in first if all(word in other for other in others)] or first)


@cache
def _currency_of(language: str) -> dict[str, str]:
    symbols = _locale(language).currency_symbols
    return _OTHER_SIGNS | {unicodedata.normalize("NFKC", sign): code for code, sign in symbols.items()}


def is_magnitude(language: str, word: str) -> bool:
    """Whether a word is one such as "million", which stands between an amount and its currency."""
    if not word or (locale := _locale(language)) is None:
        return False
    from babel.numbers import format_compact_decimal

    amounts = (count * 10**power for power in (3, 5, 6, 7, 9, 12) for count in (1, 2, 5))
    written = " ".join(format_compact_decimal(one, format_type="long", locale=locale) for one in amounts)
    return not word.isdecimal() and word.lower() in written.lower().split()


@lru_cache(maxsize=1024)
def unit_name(language: str, unit: str, amount: Decimal, length: str = "long") -> str | None:
    """Name one of CLDR's units, in the form that the amount needs. The length "short" gives its symbol.

    >>> unit_name("pl", "length-kilometer", Decimal(5))
    'kilometrów'
    """
    if (locale := _locale(language)) is None:
        return None
    from babel.units import format_unit

    written = format_unit(amount, unit, length, format="0", locale=locale)  # type: ignore[arg-type]
    return None if unit in written else re.sub(r"(?<![^\W\d])\d+|^\d+|\d+$", "", written).strip() or None


def unit_heading(language: str, unit: str) -> str | None:
    """Name a unit as the heading of a column would."""
    locale = _locale(language)
    return locale and locale.unit_display_names.get(unit, {}).get("long")


def and_word(language: str) -> str | None:
    if (locale := _locale(language)) is None:
        return None
    from babel.lists import format_list

    return format_list(["1", "2"], locale=locale).strip("12, ") or None


def date_words(language: str, day: date) -> str | None:
    """Write a date with the name of its month.

    >>> date_words("es", date(2024, 3, 1))
    '1 de marzo de 2024'
    """
    if (locale := _locale(language)) is None:
        return None
    from babel.dates import format_date

    # Some languages end a date with a short form of "year", which would be spelt out.
    return re.sub(r"(?<=\d{4})\s\w{1,2}\.$", "", format_date(day, "long", locale))


def sign_name(language: str, sign: str) -> str | None:
    """Name an emoji, a symbol or a mark of punctuation."""
    return _emoji_name(language, sign) or _annotations(language).get(sign.replace("\ufe0f", ""))


def _emoji_name(language: str, sign: str) -> str | None:
    if sign.isascii():
        return None
    import emoji

    if (code := _codes(language)[-1]) not in emoji.LANGUAGES or sign not in emoji.EMOJI_DATA:
        return None
    name = emoji.demojize(sign, ("", ""), language=code)
    return None if sign[0] in name and not sign[0].isascii() else re.sub("[_\ufe0f\u20e3]", " ", name).strip()


@cache
def _annotations(language: str) -> dict[str, str]:
    """No Python library has CLDR's names of symbols, so they are read from the system's copy if it has one."""
    from xml.etree import ElementTree

    from platformdirs import site_data_dir

    names: dict[str, str] = {}
    for folder in site_data_dir("unicode", multipath=True).split(os.pathsep):
        for code in _codes(language):
            with suppress(OSError, ElementTree.ParseError):
                file = ElementTree.parse(Path(folder, "cldr/common/annotations", f"{code}.xml"))
                spoken = file.iterfind(".//annotation[@type='tts']")
                # Arrows mean that the name is that of the more general language.
                names = {
                    one.attrib["cp"]: one.text for one in spoken if one.text and one.text != "↑↑↑"
                } | names
    return names
