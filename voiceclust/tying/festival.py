"""An .htsvoice as a Festival voice that reads English text."""

import string
from importlib.resources import files
from pathlib import Path

from voiceclust.errors import VoiceclustError
from voiceclust.formats.alignment import Tier
from voiceclust.formats.festival import sexpr
from voiceclust.formats.festival.voice_script import ENGLISH_FRONT_END, folder_finder, identifier
from voiceclust.formats.files import StrPath, atomic_folder, write_text
from voiceclust.formats.htsvoice import read_htsvoice, write_htsvoice
from voiceclust.formats.protection import FESTIVAL_EXPORT
from voiceclust.speech.festival_questions import festival_names
from voiceclust.speech.phoneset import PAUSE
from voiceclust.speech.phoneset.english import RADIO, has_cmudict_phones
from voiceclust.speech.syllables import Syllabifier
from voiceclust.tying.labels import (
    DESCRIPTIONS,
    ENGLISH,
    FIELDS,
    NO_PHONE,
    OURS,
    escape,
    escape_phone,
    own_key,
    voice_format,
)
from voiceclust.tying.training_record import TrainingRecord, read_training_record

_SOME_VOWEL = "aa"


def export_festival(voice: StrPath, folder: StrPath, *, name: str | None = None) -> list[Path]:
    """Write festvox/NAME.scm, which defines the Festival voice, and the copy hts/NAME.htsvoice that it loads.

    The voice must have been trained on English phones, or on Festival's own English labels.
    """
    contents, folder = read_htsvoice(voice), Path(folder).absolute()
    name = identifier(name or Path(voice).stem)
    record, kind = read_training_record(contents, voice), voice_format(contents)
    if kind == OURS and has_cmudict_phones(record.phoneset, or_timit=True):
        labels, synthesis = _label_writer(record, name), f"{name}::with_own_labels"
    elif kind == ENGLISH and f"*-{PAUSE}+*" in contents.silence_patterns:
        labels, synthesis = "", f"{name}::with_festival_labels"
    else:
        causes = {
            OURS: f"has the phone set {record.phoneset.name}, but Festival reads text into ARPAbet or radio",
            ENGLISH: f"was trained on labels whose pauses are not called {PAUSE}, as Festival's are",
        }
        cause = causes.get(kind, f"was trained on {DESCRIPTIONS[kind]}, which Festival does not write")
        raise VoiceclustError(f"{cause}; `speak` and hts_engine can play it", voice)
    script = _template("festival_voice.scm").substitute(
        name=name,
        folder_finder=folder_finder(name),
        labels=labels,
        synthesis=synthesis,
        front_end=ENGLISH_FRONT_END,
    )
    definition, copy = f"festvox/{name}.scm", f"hts/{name}.htsvoice"
    with atomic_folder(folder, FESTIVAL_EXPORT) as partial:
        write_text(partial / definition, script)
        write_htsvoice(partial / copy, contents)
    return [folder / definition, folder / copy]


def _template(file: str) -> string.Template:
    return string.Template(files(__package__).joinpath(file).read_text(encoding="utf-8"))


def _label_writer(record: TrainingRecord, name: str) -> str:
    """Scheme that gives an utterance of Festival's the labels that `utterance_labels` would."""

    def pair(first: str, second: str) -> str:
        return f"({sexpr.string(first)} {sexpr.string(second)})"

    return _template("festival_labels.scm").substitute(
        name=name,
        no_phone=NO_PHONE,
        spellings=" ".join(pair(theirs, escape_phone(ours)) for theirs, ours in _our_phones(record).items()),
        fields="\n".join(f"  {pair(f'/{key}:', feature)}" for key, (_, feature) in FIELDS.items()),
        unknown_fields=sexpr.string("".join(f"/{own_key(own)}:{NO_PHONE}" for own in record.own_features)),
        escapes=" ".join(pair(mark, escape(mark)) for mark in string.punctuation),
        had_syllables="t" if record.had_syllables else "nil",
        had_words="t" if record.had_words else "nil",
        onsets="\n".join(f"  ({sexpr.atoms([first, *rest])})" for first, rest in _onsets().items()),
    )


def _our_phones(record: TrainingRecord) -> dict[str, str]:
    """For each of Festival's phones, the voice's own or else the nearest that it was trained on."""
    phoneset = record.phoneset
    names = festival_names(phoneset, set(record.phones))
    ours = {theirs: phone for phone in record.phones for theirs in names[phone]}
    return {
        theirs: ours.get(theirs) or phoneset.nearest(phoneset.read(theirs)[0], record.phones)
        for theirs in RADIO.phones
    }


def _onsets() -> dict[str, list[str]]:
    """What each consonant may precede at the start of a syllable, found by asking our own syllabifier."""
    syllabifier = Syllabifier(RADIO)

    def is_onset(*consonants: str) -> bool:
        word = [_SOME_VOWEL, *consonants, _SOME_VOWEL]
        structure = syllabifier.structure(Tier.untimed(word), [None] * len(word), None, None, None)
        return structure.syllable_of_phone[1] == 1

    consonants = [one for one in RADIO.phones if not RADIO.is_vowel(one) and one not in RADIO.silences]
    return {
        first: ["vowel", *(second for second in consonants if is_onset(first, second))]
        for first in consonants
        if is_onset(first)
    }
