"""Reading English as a person does: prices, dates, times, abbreviations, addresses and code.

Each rule looks at one token and its neighbours, and gives the words to say or None. Most numbers stay in digits,
for the next step or for espeak-ng to read. A capital alone is the name of a letter.
"""

import re
import unicodedata
from collections.abc import Callable
from decimal import Decimal

from voiceclust.text import cldr
from voiceclust.text.tokens import Place, Pronunciation, Token, has_sign_or_digit, places

SIGNS = {
    "%": "percent", "&": "and", "@": "at", "+": "plus", "=": "equals", "#": "hash", "/": "slash", "\\": "backslash",
    "°": "degrees", "×": "times", "÷": "divided by", "§": "section", "¶": "paragraph", "<": "less than",
    ">": "greater than", "≠": "not equal to", "≤": "less than or equal to", "≥": "greater than or equal to",
    "≈": "approximately", "±": "plus or minus", "−": "minus", "*": "star", "^": "caret", "~": "tilde", "|": "bar",
    "_": "underscore", "&&": "and", "||": "or", "→": "arrow", "←": "left arrow", "$": "dollar", "£": "pound",
    "€": "euro", "¥": "yen", "¢": "cents", "©": "copyright", "®": "registered", "™": "trademark", "²": "squared",
    "³": "cubed", "№": "number", "′": "prime", '"': "quote", "-": "dash",
    "`": "backtick", "[": "left bracket", "]": "right bracket", "{": "left brace", "}": "right brace",
}  # fmt: skip
UNITS = {
    "ft": "length-foot", "mi": "length-mile", "yd": "length-yard", "lb": "mass-pound", "lbs": "mass-pound",
    "oz": "mass-ounce", "tsp": "volume-teaspoon", "tbsp": "volume-tablespoon", "h": "duration-hour",
    "hr": "duration-hour", "hrs": "duration-hour", "min": "duration-minute", "mins": "duration-minute",
    "sec": "duration-second", "secs": "duration-second", "kph": "speed-kilometer-per-hour", "px": "graphics-pixel",
}  # fmt: skip
_SHORT_FORMS = {
    "e.g": "for example", "i.e": "that is", "etc": "et cetera", "vs": "versus", "approx": "approximately",
    "dept": "department", "Dept": "department", "Ave": "avenue", "Blvd": "boulevard", "Rd": "road", "Mt": "mount",
    "Jr": "junior", "Ltd": "limited", "w/": "with", "w/o": "without", "and/or": "and or", "n/a": "N A", "N/A": "N A",
    "Ctrl": "control", "Cmd": "command", "Esc": "escape", "Fwd": "forward", "24/7": "24 7", "9/11": "9 11",
}  # fmt: skip
_TITLES = {
    "Dr": "doctor", "St": "saint", "Prof": "professor", "Rev": "reverend", "Gen": "general", "Sen": "senator",
    "Gov": "governor", "Capt": "captain", "Sgt": "sergeant", "Lt": "lieutenant", "Col": "colonel",
}  # fmt: skip
_STREETS = {"Dr": "drive", "St": "street"}
_BEFORE_NUMBERS = {
    "no": "number",
    "fig": "figure",
    "vol": "volume",
    "p": "page",
    "pp": "pages",
    "ext": "extension",
}
_MONTHS = (
    "January", "February", "March", "April", "May", "June", "July", "August", "September", "October", "November",
    "December",
)  # fmt: skip
_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_CALENDAR = {name[:3]: name for name in (*_MONTHS, *_WEEKDAYS)} | {
    "Sept": "September", "Tues": "Tuesday", "Thurs": "Thursday",
}  # fmt: skip
# The names of the unit and of its hundredth are each given for one and for several.
_CURRENCIES = {
    "$": ("dollar", "dollars", "cent", "cents"),
    "€": ("euro", "euros", "cent", "cents"),
    "£": ("pound", "pounds", "penny", "pence"),
}
_MAGNITUDES = {"k": "thousand", "m": "million", "b": "billion", "bn": "billion", "tn": "trillion"}
_RULERS = (
    "Henry|Edward|George|William|Charles|James|Richard|John|Paul|Elizabeth|Mary|Louis|Philip|Peter|Catherine|Ivan"
    "|Alexander|Nicholas|Frederick|Napoleon|Leo|Pius|Benedict|Gregory|Clement|Francis|Ferdinand|Wilhelm|Ramses"
)
_NUMBERED = "Chapter|Part|Book|Volume|Act|Scene|Section|Article|War|Phase|Stage|Type|Class|Bowl|Title"
_ROMAN = "(?=.)M{0,3}(?:CM|CD|D?C{0,3})(?:XC|XL|L?X{0,3})(?:IX|IV|V?I{0,3})"
_ROMAN_VALUES = {"I": 1, "V": 5, "X": 10, "L": 50, "C": 100, "D": 500, "M": 1000}
_AMOUNT = r"\d+(?:,\d{2,3})*(?:\.\d+)?|\.\d+"
_CLOCK = r"([01]?\d|2[0-4])(?::([0-5]\d))?(?::([0-5]\d))?"
_HALF_OF_DAY = r"([AaPp])\.?[Mm]"
_PRICE = (
    rf"(?P<minus>[-–−])?(?P<country>US|[ACR]|NZ|HK)?(?P<sign>[^\w\s])(?P<inner_minus>[-−])?(?P<amount>{_AMOUNT})"
    r"(?P<magnitude>(?i:k|m|bn|b|tn))?(?P<rest>[/+].*)?"
)
# These give the words for a sign in the places where its plain name would be wrong.
_NOTATIONS = (
    (r"(?<=\w)\.(?=[a-z]{2})|(?<=\*)\.(?=\w)", " dot "),
    (r"^#(?=\d)", "number "),
    (r"(?<=^[A-G])#$", " sharp"),
    (r"^~(?=[\d$£€])", "about "),
    (r"(?<=\w)\*(?=\w)", " times "),
    (r"(?<=\w)(?:\^|\*\*)(?=-?\w)", " to the power of "),
    (r"(?<=[1-9]\d)x(?=\d)|(?<=[1-9])x(?=\d)|(?<=\d0)x(?=\d)", " by "),
    (r"^([1-8])['’](\d\d?)$", r"\1 foot \2"),
    (r"^(\d+):(\d+)$", r"\1 to \2"),
)
_SIBILANTS = frozenset(["s", "z", "sh", "zh", "ch", "jh", "ʃ", "ʒ", "tʃ", "dʒ", "t͡ʃ", "d͡ʒ", "ts", "dz"])
_VOICELESS = frozenset(["p", "t", "k", "f", "th", "θ"])
# No other word in small letters has a rule.
_SMALL_WORDS = frozenset(["a", "am", "pm", *_SHORT_FORMS, *_BEFORE_NUMBERS, *_MAGNITUDES.values()])


def normalised(tokens: list[Token]) -> list[Token]:
    """Rewrite the tokens of a sentence.

    >>> from voiceclust.text.tokens import tokenize
    >>> " ".join(token.text for token in normalised(tokenize("Henry VIII owed $3.50 on 2024-03-01")))
    'Henry the 8th owed 3 dollars and 50 cents on March 1st 20 24'
    """
    rewritten: list[Token] = []
    for place in places(tokens):
        token = place.token
        if (
            token.text.isalpha()
            and token.text.islower()
            and token.text not in _SMALL_WORDS
            and not token.before
        ):
            rewritten.append(token)
            continue
        rules = _RULES_FOR_SIGNS if has_sign_or_digit(token.text) else _RULES_FOR_WORDS
        words = None if token.pronunciations else next(filter(None, (rule(place) for rule in rules)), None)
        parts = [token] if words is None else token.said_as(words)
        if _is_letter(place):
            parts = [token._replace(is_letter=True)]
        if opening := _opening_sign(place):
            parts = [Token(word, token.start, token.end) for word in opening.split()] + parts
            parts = [part._replace(before="") for part in parts]
            if rewritten:  # The sign is no longer a reason to pause.
                marks = rewritten[-1].punctuation.removesuffix(token.before)
                rewritten[-1] = rewritten[-1]._replace(punctuation=marks)
        rewritten += parts
    return rewritten


def is_abbreviation(word: str) -> bool:
    return word in ("approx.", "dept.", "Sept.", "Thurs.") or word[:-1] in _TITLES


def unicode_name(character: str) -> str | None:
    """Give the name that Unicode has for a character, without the words that nobody says.

    >>> unicode_name("∞"), unicode_name("é"), unicode_name("π")
    ('infinity', 'E with acute', 'pi')
    """
    if character == "\ufffd":  # It stands for a character that was lost.
        return None
    name = re.sub(r"^(LATIN|GREEK) (SMALL|CAPITAL) LETTER | SIGN$", "", unicodedata.name(character, ""))
    return " ".join(word if len(word) == 1 else word.lower() for word in re.split("[ -]", name)) or None


def plural_ending(stem: Pronunciation, say: Callable[[str], Pronunciation]) -> Pronunciation:
    """Give the phones of 's after a stem. They are taken from a model word, so they suit any phone set."""
    last = stem[-1].lower()
    model = "box" if last in _SIBILANTS else "cat" if last in _VOICELESS else "dog"
    return say(model + ("es" if model == "box" else "s"))[len(say(model)) :]


def _short_form(place: Place) -> str | None:
    text, is_short = place.text, place.token.is_abbreviation
    is_before_name = place.word_after[:1].isupper()
    is_after_name = place.word_before[:1].isupper() or place.word_before[:1].isdecimal()
    if text in _STREETS and is_after_name and not is_before_name:
        return _STREETS[text]
    if text in _TITLES and (is_short or (is_before_name and text in ("Dr", "St", "Prof"))):
        return _TITLES[text]
    if is_short and place.word_after[:1].isdecimal() and text.lower() in _BEFORE_NUMBERS:
        return _BEFORE_NUMBERS[text.lower()]
    is_in_date = place.following.text[:1].isdecimal() or place.following.text[:3] in _CALENDAR
    if text in _CALENDAR and (is_in_date or place.word_before[:1].isdecimal()):
        return _CALENDAR[text]
    return _SHORT_FORMS.get(text) or (_SHORT_FORMS.get(text.lower()) if "." in text else None)


def _half_of_day(place: Place) -> str | None:
    found = re.fullmatch(_HALF_OF_DAY, place.text)
    return (
        f"{found[1].upper()} M"
        if found and re.fullmatch(_CLOCK, place.word_before.replace(".", ":"))
        else None
    )


def _roman_numeral(place: Place) -> str | None:
    numeral = place.text.removesuffix("'s").removesuffix("’s")
    ending = place.text[len(numeral) :]
    if not numeral.isupper() or not re.fullmatch(_ROMAN, numeral):
        return None
    values = [_ROMAN_VALUES[letter] for letter in numeral]
    value = sum(-one if one < later else one for one, later in zip(values, [*values[1:], 0], strict=True))
    is_small = set(numeral) <= set("IVX") and not place.token.is_abbreviation
    may_be_pronoun = numeral == "I" and place.word_after not in ("", "of", "and")
    if re.fullmatch(_RULERS, place.word_before) and is_small and not may_be_pronoun:
        return (
            f"the {cldr.number_words('en', value, 'ORDINAL')}{ending}" if ending else f"the {_ordinal(value)}"
        )
    is_numbered = re.fullmatch(_NUMBERED, place.word_before if numeral == "I" else place.word_before.title())
    is_sure = (
        is_small and len(numeral) > 1 and (place.word_before.istitle() or numeral not in ("IV", "XX", "XXX"))
    )
    if (is_numbered and (is_small or len(numeral) > 1)) or is_sure:
        return f"{cldr.number_words('en', value)}{ending}" if ending else str(value)
    return None


def _magnitude_of_price(place: Place) -> str | None:
    """The currency of "$1.5 million" is said last."""
    price = _price_in(place.word_before) if place.text.lower() in _MAGNITUDES.values() else None
    return price and f"{place.text} {_currency(price, is_one=False)}"


def _price(place: Place) -> str | None:
    first, *others = re.split(r"(?<=\w)[-–](?=\W?\d)", place.text, maxsplit=1)
    if (price := _price_in(first)) is None:
        return None
    if others:  # This is a range, such as $5-10.
        upper = _price_in(others[0]) or _price_in(price["sign"] + others[0])
        return upper and f"{_price_words(price, '')} to {_price_words(upper, place.word_after)}"
    return _price_words(price, place.word_after)


def _price_in(text: str) -> re.Match[str] | None:
    price = re.fullmatch(_PRICE, text)
    return price if price and unicodedata.category(price["sign"]) == "Sc" else None


def _price_words(price: re.Match[str], word_after: str) -> str:
    amount, minus = price["amount"], "minus " if price["minus"] or price["inner_minus"] else ""
    whole, _, cents = amount.partition(".")
    rest = re.sub("^/(?=[a-z])", "per ", price["rest"] or "")
    if word_after.lower() in _MAGNITUDES.values():
        return minus + amount
    if price["magnitude"]:
        return f"{minus}{amount} {_MAGNITUDES[price['magnitude'].lower()]} {_currency(price, is_one=False)} {rest}"
    if len(cents) != 2 or (price["sign"] not in _CURRENCIES and int(cents)):
        return f"{minus}{amount} {_currency(price, is_one=amount == '1')} {rest}"
    parts = (
        [f"{whole or 0} {_currency(price, is_one=whole == '1')}"]
        if whole.strip("0") or not int(cents)
        else []
    )
    if int(cents):
        parts.append(f"{int(cents)} {_CURRENCIES[price['sign']][2 if int(cents) == 1 else 3]}")
    return f"{minus}{' and '.join(parts)} {rest}"


def _currency(price: re.Match[str], is_one: bool) -> str:
    sign, amount = price["sign"], Decimal(1 if is_one else 5)
    if price["country"] and sign == "$":
        code = {"US": "USD", "A": "AUD", "C": "CAD", "R": "BRL", "NZ": "NZD", "HK": "HKD"}[price["country"]]
        return (cldr.currency_name("en", code, amount) or code).replace("US ", "U S ")
    if sign in _CURRENCIES:
        return _CURRENCIES[sign][0 if is_one else 1]
    return (cldr.currency_name("en", sign, amount) or sign).split()[-1]


def _time(place: Place) -> str | None:
    ends = [re.fullmatch(f"{_CLOCK}(?:{_HALF_OF_DAY})?", end) for end in re.split("[-–]", place.text)]
    if len(ends) > 2 or not all(ends) or not any(end and (end[2] or end[4]) for end in ends):
        return None
    has_half = re.fullmatch(_HALF_OF_DAY, place.word_after) is not None
    return " to ".join(_time_words(end, has_half) for end in ends if end)


def _time_words(time: re.Match[str], has_half: bool) -> str:
    hour, minutes, seconds, half = time.groups("")
    words = [str(int(hour))]
    if minutes.strip("0"):
        words.append(_pair(minutes))
    elif minutes and not half and not has_half:
        words.append("o'clock" if 1 <= int(hour) <= 12 else "hundred")
    if seconds.strip("0"):
        words.append(f"and {int(seconds)} {'second' if int(seconds) == 1 else 'seconds'}")
    return " ".join([*words, f"{half.upper()} M"] if half else words)


def _date(place: Place) -> str | None:
    if found := re.fullmatch(r"(\d{4})([-/])(\d\d)\2(\d\d)(?:T(\d.*))?", place.text):
        year, month, day, time = found[1], int(found[3]), int(found[4]), found[5] or ""
    elif found := re.fullmatch(r"(\d\d?)([-/.])(\d\d?)\2(\d{4})", place.text):
        year, time, (month, day) = found[4], "", sorted([int(found[1]), int(found[3])])
        if month != day <= 12:  # Countries differ in which of the two is the month, so neither is named.
            return f"{int(found[1])} {int(found[3])} {_year_words(year)}"
    else:
        is_day = re.fullmatch(r"[12]?\d|3[01]|0\d", place.text) and int(place.text)
        if is_day and (place.word_before in _MONTHS or _CALENDAR.get(place.word_before) in _MONTHS):
            return _ordinal(int(place.text))
        return None
    if not (1 <= month <= 12 and 1 <= day <= 31):
        return None
    if time:
        clock = _time(place._replace(token=Token(time.removesuffix("Z"))))
        time = f"at {clock} U T C" if clock and time.endswith("Z") else f"at {clock or time}"
    return f"{_MONTHS[month - 1]} {_ordinal(day)} {_year_words(year)} {time}"


def _year(place: Place) -> str | None:
    if decade := re.fullmatch(r"(1\d|20)?([1-9]0|00)['’]?s", place.text):
        year = cldr.number_words("en", int(decade[0].rstrip("'’s")), "YEAR") or ""
        return re.sub("y$", "ie", year) + "s" if year != "zero" else None
    is_amount = bool(place.word_after and place.following.written) or place.token.written
    return (
        _year_words(place.text) if re.fullmatch(r"1[1-9]\d\d|20\d\d", place.text) and not is_amount else None
    )


def _year_words(year: str) -> str:
    if not re.fullmatch(r"1[1-9]\d\d|20[1-9]\d", year):
        return year
    return f"{year[:2]} {'hundred' if year.endswith('00') else _pair(year[2:])}"


def _pair(digits: str) -> str:
    return f"oh {digits[1]}" if digits[0] == "0" else digits


def _telephone(place: Place) -> str | None:
    is_area_code = re.fullmatch(r"\d{3}", place.text) and re.fullmatch(r"\d{3}-\d{4}", place.following.text)
    if is_area_code or re.fullmatch(
        r"(\+?\d{1,2}-)?(\d{3}[-.])?\d{3}-(?!\d000)\d{4}|\d{3}\.\d{3}\.\d{4}", place.text
    ):
        return " ".join(re.sub("[-.]", "", place.text))
    return None


def _range(place: Place) -> str | None:
    found = re.fullmatch(rf"({_AMOUNT})(%?)[-–]((?:{_AMOUNT})%?)", place.text)
    return found and f"{_year_words(found[1])}{found[2]} to {_year_words(found[3])}"


def _fraction(place: Place) -> str | None:
    text = unicodedata.normalize("NFKC", re.sub("(?<=\\d)(?=[¼-¾⅐-⅞])", " ", place.text))
    found = re.fullmatch(r"(?:(\d+) )?([1-9])[/⁄]([2-9]|10|16)", text)
    if not found or int(found[2]) >= int(found[3]):
        return None
    name = {"2": "half", "4": "quarter"}.get(found[3]) or cldr.number_words("en", int(found[3]), "ORDINAL")
    whole = f"{found[1]} and " if found[1] else "and " if place.word_before.isdecimal() else ""
    if whole and text.endswith(("1/2", "1⁄2")):
        return f"{whole}a half"
    return f"{whole}{found[2]} {name}{'' if found[2] == '1' else 's'}"


def _notation(place: Place) -> str | None:
    """Read the signs of addresses, versions and arithmetic, whose names depend on what stands around them."""
    text = place.text
    if text in ("*", "^") and all(_is_term(one) for one in (place.previous.text, place.following.text)):
        return "times" if text == "*" else "to the power of"
    if "://" in text or "@" in text[1:] or text.startswith("www."):
        names = {":": "colon", "-": "dash", "?": "question mark", ".": "dot"}
        return "".join(f" {names[character]} " if character in names else character for character in text)
    if text.isalpha():
        return None
    for pattern, words in _NOTATIONS:
        text = re.sub(pattern, words, text)
    if re.fullmatch(r"v?\d+(\.\d+){2,}", text):
        text = text.replace(".", " point ")
    return text if text != place.text else None


def _is_term(text: str) -> bool:
    return len(text) == 1 or text[-1:].isdecimal()


def _is_letter(place: Place) -> bool:
    """Whether an "a" or "A" is the letter, as in "Plan A" and "a = b", and not the article."""
    if place.text not in ("a", "A") or place.token.pronunciations:
        return False
    after = place.word_after
    if not place.following.text or place.token.punctuation[:1] in tuple(".,;:)?!"):
        return bool(place.previous.text) or place.text == "A" or not place.following.text
    if after[:1] in tuple("=+<>!*/&×−≠≤≥") and not after[1:].isalnum():
        return True
    return place.text == "A" and (after in ("and", "or", "is") or bool(place.word_before and after.islower()))


def _opening_sign(place: Place) -> str | None:
    """Name the punctuation that means something at the start of a word, as in `!done`, `-x` and `.txt`."""
    before, text = place.token.before.lstrip("([{"), place.text
    if before == "!" and text[0].isalpha():
        return "not"
    if before == "." and text[0].isalpha():
        return "dot"
    if before in ("-", "--") and text[0].islower() and place.previous.text:
        return "minus" if before == "-" and place.previous.text[-1] in "=+*/<>" else "dash " * len(before)
    return None


def _ordinal(number: int) -> str:
    ending = "th" if number % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    return f"{number}{ending}"


_RULES_FOR_WORDS = (_short_form, _half_of_day, _roman_numeral, _magnitude_of_price, _notation)
_RULES_FOR_SIGNS = (_short_form, _price, _time, _date, _year, _telephone, _range, _fraction, _notation)
