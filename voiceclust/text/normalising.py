"""Rewriting the numbers, amounts, dates and signs of a sentence as words, in any language.

A step leaves a token as it is where the reader can say it, or where no words for it are known. In the second case
the reader finds it unreadable, so nothing is dropped in silence.
"""

import re
import unicodedata
from collections.abc import Iterator
from datetime import date
from decimal import Decimal
from functools import cache
from typing import Protocol

from voiceclust.text import cldr, english
from voiceclust.text.tokens import Place, Token, has_sign_or_digit, is_punctuation, is_sign, places, tokenize

MINUS = "−"
NUMBER = r"\d{1,3}(?:\s\d{3})+(?:[.,]\d+)?|\d+(?:[.,]\d+)*|(?<![\w.])\.\d+"
_PRICE = rf"(?P<minus>[-–{MINUS}]?)(?P<sign>\W)(?P<number>-?(?:{NUMBER}))"
_MOST_DIGITS = 15  # A longer number is read digit by digit.
# These are CLDR's units by their international symbols. Symbols that are also common words are left out.
_UNITS = {
    "km": "length-kilometer", "m": "length-meter", "cm": "length-centimeter", "mm": "length-millimeter",
    "µm": "length-micrometer", "μm": "length-micrometer", "nm": "length-nanometer", "km²": "area-square-kilometer",
    "m²": "area-square-meter", "cm²": "area-square-centimeter", "m³": "volume-cubic-meter",
    "cm³": "volume-cubic-centimeter", "L": "volume-liter", "ml": "volume-milliliter", "mL": "volume-milliliter",
    "kg": "mass-kilogram", "g": "mass-gram", "mg": "mass-milligram", "ms": "duration-millisecond",
    "km/h": "speed-kilometer-per-hour", "m/s": "speed-meter-per-second", "mph": "speed-mile-per-hour",
    "°C": "temperature-celsius", "℃": "temperature-celsius", "°F": "temperature-fahrenheit",
    "℉": "temperature-fahrenheit", "°": "angle-degree", "%": "concentr-percent", "٪": "concentr-percent",
    "％": "concentr-percent", "‰": "concentr-permille", "kB": "digital-kilobyte", "KB": "digital-kilobyte",
    "MB": "digital-megabyte", "GB": "digital-gigabyte", "TB": "digital-terabyte", "Hz": "frequency-hertz",
    "kHz": "frequency-kilohertz", "MHz": "frequency-megahertz", "GHz": "frequency-gigahertz",
    "kW": "power-kilowatt", "MW": "power-megawatt", "kWh": "energy-kilowatt-hour", "kcal": "energy-kilocalorie",
    "hPa": "pressure-hectopascal",
}  # fmt: skip
_CURRENCY_CODES = frozenset(
    ["USD", "EUR", "GBP", "JPY", "CHF", "CNY", "INR", "CAD", "AUD", "BRL", "RUB", "MXN"]
)
_OPERATORS = {
    "!=": "≠", "!==": "≠", "<>": "≠", "<=": "≤", ">=": "≥", "==": "=", "===": "=", ":=": "=", "->": "→", "-->": "→",
    "=>": "→", "+/-": "±", "+-": "±", "~=": "≈", "-=": "-=", "&&": "&&", "||": "||", "**": "^",
}  # fmt: skip
# The reader may know the parts of a sign that it has no name for.
_PARTS_OF_SIGN = {"≤": "<=", "≥": ">=", "±": "+−", "-=": "−=", "&&": "&", "||": "|", "⁄": "/", "÷": "/"}
_EMOJI_PARTS = "[\ufe0e\ufe0f\u20e3\U0001f3fb-\U0001f3ff\U000e0020-\U000e007f]*"
_PIECE = re.compile(
    "[0-9#*]\ufe0f?\u20e3|[\U0001f1e6-\U0001f1ff]{2}"  # A key cap and a flag are each one sign.
    f"|(?P<number>(?P<minus>(?:^|(?<=[=<>+*/×÷^≤≥≠≈~$€£¥])|(?<=\\de))[-–{MINUS}])?(?P<digits>{NUMBER})"
    r"(?P<ending>(?i:st|nd|rd|th)\b)?)"
    f"|{'|'.join(map(re.escape, sorted(_OPERATORS, key=len, reverse=True)))}"
    f"|.{_EMOJI_PARTS}(?:(?<!\\w)\u200d[^\\w\\s]{_EMOJI_PARTS})*",
    re.DOTALL,
)
_SUBTRACTION = re.compile(r"(?<![^\W\d]{2})(?<=[\w)])-(?=\d|[^\W\d](?![^\W\d]))")


class Vocabulary(Protocol):
    """What normalising needs to know of a reader."""

    @property
    def language(self) -> str | None:
        """This is the language in which to write out numbers and signs, if it is known."""

    @property
    def is_english(self) -> bool:
        """This is asked for every sentence, so it must be quick even where finding `language` is slow."""

    def says(self, written: str) -> bool:
        """Whether the reader can say a sign, or a number in digits, as it is written."""


def normalised(tokens: list[Token], reader: Vocabulary) -> list[Token]:
    """Rewrite a sentence's tokens. Those that a lexicon has settled stay as they are."""
    if any(has_sign_or_digit(token.text) for token in tokens):
        tokens = list(_with_subtraction(tokens))
        if (language := reader.language) is not None:
            tokens = list(_with_amounts(tokens, reader, language))
    if reader.is_english:
        tokens = english.normalised(tokens)
    return [part for token in tokens for part in _in_words(token, reader)]


def sign_words(sign: str, reader: Vocabulary) -> str | None:
    """Give the words for a sign, or the sign itself if the reader has a name for it. None means no name is known."""
    sign = _OPERATORS.get(sign, sign)
    if reader.is_english and sign in english.SIGNS:
        return english.SIGNS[sign]
    if sign == MINUS and reader.language is not None and (minus := cldr.minus_word(reader.language)):
        return minus
    if reader.says(sign):
        return sign
    if (language := reader.language) is not None:
        unit = _UNITS.get(sign)
        name = (
            (sign == "&" and cldr.and_word(language))
            or (unit and _unit_name(language, sign, unit, Decimal(5)))
            or (_is_currency(sign) and cldr.currency_name(language, sign, Decimal(5)))
            or cldr.sign_name(language, sign)
        )
        if name:
            # The name of a key cap has its digit or sign.
            words = [token.text for token in tokenize(name.lower()) if token.text != sign]
            return (
                " ".join(piece for word in words for piece in _spoken_pieces(word, reader) if piece) or None
            )
    # ² and ① are forms of plain digits, and an emoji that is new may be made of old ones.
    plain = _PARTS_OF_SIGN.get(sign) or unicodedata.normalize("NFKC", sign)
    if plain != sign and not plain.startswith(" "):
        return " ".join(
            filter(None, _spoken_pieces(" ".join(plain) if sign in _PARTS_OF_SIGN else plain, reader))
        )
    if len(sign) > 1:
        names = [sign_words(part, reader) for part in sign if is_sign(part) or part.isdecimal()]
        return " ".join(filter(None, names)) if all(names) else None
    return english.unicode_name(sign) if reader.is_english else None


def _with_subtraction(tokens: list[Token]) -> Iterator[Token]:
    """In a sentence with an equation, a hyphen between two terms is a minus."""
    is_equation = any(re.search("[=≠≈≤≥]", token.text) and "://" not in token.text for token in tokens)
    for token, following in zip(tokens, [*tokens[1:], None], strict=True):
        if is_equation and not token.pronunciations and not _iso_date(token.text):
            token = token._replace(text=_SUBTRACTION.sub(MINUS, token.text))
        is_between_terms = following is not None and all(
            len(one.text) == 1 or re.search(r"\d", one.text) for one in (token, following)
        )
        if is_equation and is_between_terms and token.after.strip(" )") in ("-", "–"):
            yield token._replace(after=" ", punctuation="")
            yield Token(MINUS, token.end, following.start if following else token.end)
        else:
            yield token


def _with_amounts(tokens: list[Token], reader: Vocabulary, language: str) -> Iterator[Token]:
    """Name the units and currencies beside numbers, and the months of dates."""
    for place in places(tokens):
        token = place.token
        if token.pronunciations:
            yield token
        elif reader.is_english:  # It has its own rules for prices and dates.
            yield from token.said_as(_measure(place, reader, language) or token.text)
        elif day := _iso_date(token.text):
            parts = tokenize(cldr.date_words(language, day) or token.text)
            yield from token.replaced_by([part._replace(start=token.start, end=token.end) for part in parts])
        else:
            yield from token.said_as(
                _price(place, language) or _measure(place, reader, language) or token.text
            )


def _price(place: Place, language: str) -> str | None:
    """Say a currency after its number, or after a word such as "million" that follows the number."""
    earlier = re.fullmatch(_PRICE, place.word_before)
    if earlier and _is_currency(earlier["sign"]) and cldr.is_magnitude(language, place.text):
        name = cldr.currency_name(language, earlier["sign"], Decimal(10**6))
        return name and f"{place.text} {name}"
    price = re.fullmatch(_PRICE, place.text)
    if not price or not _is_currency(price["sign"]):
        return None
    name = cldr.currency_name(language, price["sign"], _value(price["number"], language))
    amount = price["minus"] + price["number"]
    return name and (amount if cldr.is_magnitude(language, place.word_after) else f"{amount} {name}")


def _measure(place: Place, reader: Vocabulary, language: str) -> str | None:
    """Name a symbol that follows a number, in the same token or as the next."""
    if place.text.isalpha() or not (joined := re.fullmatch(f"(.*?)({NUMBER})(\\D{{1,4}})", place.text)):
        count = len(place.text) <= 4 and re.search(f"(?:{NUMBER}|[¼-¾])$", place.word_before)
        return _measure_name(place.text, count[0], reader, language) if count else None
    start, number, symbol = joined.groups()
    if any(map(_is_currency, start)):  # The m of €5m is a million.
        return None
    name = _measure_name(symbol, number, reader, language)
    return name and f"{start}{number} {name}"


def _measure_name(symbol: str, number: str, reader: Vocabulary, language: str) -> str | None:
    """Name the unit or currency that follows a number."""
    if symbol in _CURRENCY_CODES or _is_currency(symbol):
        return cldr.currency_name(language, symbol, _value(number, language))
    if len(symbol) == 1 and is_sign(symbol) and (symbol == "%" if reader.is_english else reader.says(symbol)):
        return None
    if symbol in ("m", "g") and re.fullmatch(r"[12]\d{3}", number) and not reader.is_english:
        return None  # In the Baltic and Slavic languages these stand for "year".
    unit = _UNITS.get(symbol) or (english.UNITS.get(symbol) if reader.is_english else None)
    if unit is None and symbol[0] > "\u036f" and sum(map(str.isalpha, symbol)) > 1:
        unit = _local_units(language).get(symbol)
    return unit and _unit_name(language, symbol, unit, _value(number, language))


def _unit_name(language: str, symbol: str, unit: str, amount: Decimal) -> str | None:
    """Where a language writes a unit only as its symbol after a number, CLDR may still have the unit's own name."""
    names = (cldr.unit_name(language, unit, amount), cldr.unit_heading(language, unit))
    return next((name for name in names if name and name != symbol and not has_sign_or_digit(name)), None)


@cache
def _local_units(language: str) -> dict[str | None, str]:
    """Other scripts have their own symbols, such as the Russian км."""
    return {cldr.unit_name(language, unit, Decimal(5), "short"): unit for unit in _UNITS.values()}


def _is_currency(sign: str) -> bool:
    return len(sign) == 1 and unicodedata.category(sign) == "Sc"


def _iso_date(text: str) -> date | None:
    try:
        return date.fromisoformat(text) if re.fullmatch(r"\d{4}-\d\d-\d\d", text) else None
    except ValueError:
        return None


def number_parts(number: str, language: str) -> tuple[str, str] | None:
    """Give the digits before and after the decimal mark. None means several numbers, as in a version or a date.

    >>> number_parts("1.021,5", "es"), number_parts("1.5", "es"), number_parts("1.2.3", "es")
    (('1021', '5'), ('1', '5'), None)
    """
    if number.isdecimal():
        return number, ""
    point = re.escape(cldr.decimal_mark(language))
    # In India, the groups before the last have two digits.
    if grouped := re.fullmatch(
        f"((?!0)\\d{{1,3}}(?:(?!{point})\\D\\d{{2,3}})*(?!{point})\\D\\d{{3}})(?:\\D(\\d+))?", number
    ):
        return re.sub(r"\D", "", grouped[1]), grouped[2] or ""
    plain = re.fullmatch(r"(\d*)\D(\d+)", number)
    return (plain[1], plain[2]) if plain else None


def _value(number: str, language: str) -> Decimal:
    """Only the grammatical number of a noun depends on this, so the last digits are enough."""
    whole, decimals = number_parts(number.lstrip("-"), language) or ("5", "")
    return Decimal(f"0{whole[-9:]}.{decimals[:6]}")


def _in_words(token: Token, reader: Vocabulary) -> list[Token]:
    if token.pronunciations or not has_sign_or_digit(token.text):
        return [token]
    pieces = list(_PIECE.finditer(token.text))
    has_sign = any(piece["minus"] or _is_sign_piece(piece) for piece in pieces)
    if not has_sign and reader.says(token.text):
        return [token]
    return token.said_as(" ".join(_spoken_pieces(token.text, reader)))


def _is_sign_piece(piece: re.Match[str]) -> bool:
    return not piece["number"] and (any(map(is_sign, piece[0])) or piece[0].endswith("\u20e3"))


def _spoken_pieces(text: str, reader: Vocabulary) -> Iterator[str]:
    """Cut a token at its numbers and signs, and give the words for each piece."""
    place = 0
    for piece in _PIECE.finditer(text):
        if piece["number"] or _is_sign_piece(piece):
            yield _trimmed(text[place : piece.start()])
            place = piece.end()
            yield (
                _signed_number(piece, reader) if piece["number"] else sign_words(piece[0], reader) or piece[0]
            )
    yield _trimmed(text[place:])


def _trimmed(text: str) -> str:
    return text.strip("".join(filter(is_punctuation, text)))


def _signed_number(piece: re.Match[str], reader: Vocabulary) -> str:
    digits, ending = piece["digits"], piece["ending"] or ""
    if reader.says(digits + ending):
        words: str | None = digits + ending
    elif ending and reader.is_english and re.fullmatch(r"\d{1,3}(,?\d{3}){0,3}", digits):
        words = cldr.number_words("en", int(digits.replace(",", "")), "ORDINAL")
    elif words := _number_words(digits, reader):
        words = f"{words} {ending}"
    if words and piece["minus"]:
        # A number without its minus is another number, so the two are unreadable together.
        minus = sign_words(MINUS, reader)
        words = minus and f"{minus} {words}"
    return words or piece[0]


def _number_words(number: str, reader: Vocabulary) -> str | None:
    language = reader.language or "und"

    def whole_number(digits: str) -> list[str | None]:
        is_code = len(digits) > _MOST_DIGITS or (len(digits) > 1 and int(digits[0]) == 0)
        return [one_number(part) for part in (digits if is_code else [digits]) if part]

    def one_number(digits: str) -> str | None:
        digits = str(int(digits))
        return digits if reader.says(digits) else reader.language and cldr.number_words(language, int(digits))

    if (parts := number_parts(number, language)) is None:
        words = [word for digits in re.findall(r"\d+", number) for word in whole_number(digits)]
    elif parts[1]:
        point = cldr.point_word(language) or sign_words(number[-len(parts[1]) - 1], reader)
        words = [*whole_number(parts[0]), point, *map(one_number, parts[1])]
    else:
        words = whole_number(parts[0])
    return " ".join(filter(None, words)) if all(words) else None
