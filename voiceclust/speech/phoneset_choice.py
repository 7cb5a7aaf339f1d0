"""Finding the phone set that describes a corpus's labels."""

from collections import Counter
from pathlib import Path

from voiceclust.errors import VoiceclustError
from voiceclust.formats import sexpr
from voiceclust.formats.files import read_text
from voiceclust.speech.english import ARPABET, RADIO
from voiceclust.speech.phoneset import PAUSE, UNALIGNED, PhoneSet


def read_festival_phoneset(path: Path) -> PhoneSet | None:
    """The set that a Scheme file defines, or None if it only loads another."""
    forms = {
        form[0]: form for form in sexpr.parse(read_text(path), path) if form and isinstance(form[0], str)
    }
    if "defPhoneSet" not in forms:
        return None
    try:
        _, name, features, phones = forms["defPhoneSet"]
        silences = tuple(forms.get("PhoneSet.silences", [None, [PAUSE]])[1])
        rows = {phone[0]: tuple(phone[1:]) for phone in phones}
        return PhoneSet(name, tuple(feature[0] for feature in features), rows, silences, in_festival=True)
    except (ValueError, TypeError, IndexError):
        raise VoiceclustError("its defPhoneSet needs a name, features and phones", path) from None


def choose_phoneset(labels: Counter[str], file: Path | None) -> PhoneSet:
    if file is not None and (defined := read_festival_phoneset(file)):
        return defined
    english = (
        ARPABET
        if sum(count for label, count in labels.items() if label.isupper()) * 2 > labels.total()
        else RADIO
    )
    described = sum(
        count for label, count in labels.items() if english.read(label)[0] in (*english.phones, UNALIGNED)
    )
    return english if described >= 0.98 * labels.total() else PhoneSet("unknown", (), {})
