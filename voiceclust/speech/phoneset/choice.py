"""Finding the phone set that describes a corpus's labels."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from voiceclust.errors import VoiceclustError, suggestion
from voiceclust.formats.files import StrPath
from voiceclust.plugins import PHONESETS, load_plugins
from voiceclust.speech.phoneset import IPA, UNALIGNED, XSAMPA, PhoneSet, described
from voiceclust.speech.phoneset.english import ARPABET, RADIO, TIMIT
from voiceclust.speech.phoneset.phone_tables import phoneset_of, read_phoneset

UNKNOWN = PhoneSet("unknown", (), {})
LEARNED = "learned"
_ENGLISH = {english.name: english for english in (ARPABET, RADIO, TIMIT)}
_NOTATIONS = {"ipa": IPA, "xsampa": XSAMPA, "x-sampa": XSAMPA, "sampa": XSAMPA}
_STRESS_DIGITS = {"0": "0", "1": "1", "2": "2"}
# The share of the labels that a set must describe. Most ASCII letters are X-SAMPA for something, so only
# the few labels such as `sh` show that an alphabet is another one.
_ENOUGH, _ENOUGH_FOR_XSAMPA = 0.9, 0.99


def choose_phoneset(
    labels: Counter[str], file: Path | None, wanted: PhoneSet | StrPath | None = None
) -> PhoneSet:
    """`wanted` is a set, its name or its file. Without it, the corpus's own `file` or the labels decide."""
    spoken = Counter({label: count for label, count in labels.items() if _is_speech(UNKNOWN, label)})
    if wanted is not None:
        phoneset = wanted if isinstance(wanted, PhoneSet) else _named(wanted, spoken)
        if not _coverage(phoneset, spoken):
            examples = " ".join(label for label, _ in spoken.most_common(8))
            raise VoiceclustError(f"the phone set {phoneset.name} describes none of the labels: {examples}")
        return phoneset
    if file is not None and (defined := read_phoneset(file)):
        return _with_marks(defined, spoken)
    best, most = UNKNOWN, 0.0
    for candidate in _candidates(spoken):
        coverage = _coverage(candidate, spoken)
        # A wider set must earn its place: a stray label or two is no reason for it.
        if coverage >= (_ENOUGH_FOR_XSAMPA if candidate.notation == XSAMPA else _ENOUGH) and (
            coverage > most + 0.01
        ):
            best, most = candidate, coverage
        if most >= 0.99:
            break
    return best


def _is_speech(phoneset: PhoneSet, label: str) -> bool:
    return phoneset.read(label)[0] not in (*phoneset.silences, UNALIGNED)


def _coverage(phoneset: PhoneSet, labels: Counter[str]) -> float:
    known = sum(count for label, count in labels.items() if phoneset.read(label)[0] in phoneset.phones)
    return known / labels.total() if labels else 1.0


def _candidates(labels: Counter[str]) -> Iterator[PhoneSet]:
    capitals = sum(count for label, count in labels.items() if label.isupper())
    yield ARPABET if 2 * capitals > labels.total() else RADIO
    yield TIMIT
    # Before the notations, which would accept many of a registered set's symbols with other meanings.
    yield from (_with_marks(added, labels) for added in _added().values())
    if not all(label.isascii() for label in labels):
        yield _in_notation(IPA, labels)
    yield _in_notation(XSAMPA, labels)


def _added() -> dict[str, PhoneSet]:
    added = load_plugins(PHONESETS)
    for name, phoneset in added.items():
        if not isinstance(phoneset, PhoneSet):
            raise VoiceclustError(f"the plug-in {name!r} of {PHONESETS} is not a PhoneSet")
    return added


def _named(wanted: StrPath, labels: Counter[str]) -> PhoneSet:
    name = wanted.lower() if isinstance(wanted, str) else ""
    if name in _ENGLISH:
        return _ENGLISH[name]
    if name in _NOTATIONS:
        return _in_notation(_NOTATIONS[name], labels)
    if Path(wanted).is_file():
        if defined := read_phoneset(Path(wanted)):
            return _with_marks(defined, labels)
        raise VoiceclustError("has no defPhoneSet", wanted)
    if str(wanted) in _added():
        return _with_marks(_added()[str(wanted)], labels)
    names = [*_ENGLISH, IPA, XSAMPA, LEARNED, *_added()]
    raise VoiceclustError(
        f"the phone set {str(wanted)!r} is not a file, nor one of {', '.join(names)}{suggestion(name, names)}"
    )


def _stress_digits(labels: list[str]) -> dict[str, str]:
    """Final digits are stress if only 0, 1 and 2 occur, and otherwise tones."""
    endings = {label[len(label.rstrip("0123456789")) :] for label in labels if not label.isdecimal()} - {""}
    return _STRESS_DIGITS if endings and endings <= _STRESS_DIGITS.keys() else {}


def _in_notation(notation: str, labels: Counter[str]) -> PhoneSet:
    """The corpus's own phones, each under its commonest spelling."""
    from voiceclust.speech.phoneset.ipa import spelling

    marks = _stress_digits(list(labels)) if notation == IPA else {}
    reader = PhoneSet(notation, (), {}, marks=marks, notation=notation)
    phones: dict[str, str] = {}
    for label in sorted(labels, key=lambda label: (-labels[label], label)):
        phone = reader.read(label)[0]
        phones.setdefault(spelling(phone) if notation == IPA else phone, phone)
    rows = {phone: row for phone in sorted(phones.values()) if (row := described(phone, notation))}
    return replace(phoneset_of(notation, rows), marks=marks, notation=notation)


def _with_marks(phoneset: PhoneSet, labels: Counter[str]) -> PhoneSet:
    """A table lists plain phones; the labels may add stress or tone to them."""
    if not (missing := [label for label in labels if phoneset.read(label)[0] not in phoneset.phones]):
        return phoneset
    from voiceclust.speech.phoneset.ipa import split_tone

    toned = {label: parts for label in missing if (parts := split_tone(label))[0] in phoneset.phones}
    if marks := _stress_digits(list(toned)):
        return replace(phoneset, marks=marks)
    if not toned or "tone" in phoneset.features:
        return phoneset
    phones = {phone: (*row, "0") for phone, row in phoneset.phones.items()}
    phones |= {
        UNKNOWN.read(label)[0]: (*phoneset.phones[plain], tone) for label, (plain, tone) in toned.items()
    }
    return replace(phoneset, features=(*phoneset.features, "tone"), phones=phones, in_festival=False)
