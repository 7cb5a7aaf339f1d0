"""The names under which Flite will ask for a voice's units, and the features that it can ask about."""

import re
from dataclasses import replace

import numpy as np

from voiceclust.speech.context import IN_SYLLABLE
from voiceclust.speech.festival_questions import festival_names
from voiceclust.speech.item_features import SEGMENT_FEATURES
from voiceclust.speech.phoneset.english import ARPABET, FEATURES, RADIO
from voiceclust.trees.table import Column, Table
from voiceclust.units.voice import Voice

_NOT_IN_FLITE = ("words_out", "punc", "pos", "seg_onset_stop", "seg_coda_fric")
# The converter spells out one @ or colon. It cuts a type's name at an underscore, and 0_0 means no unit.
_COMPILES = re.compile(r"(?!0$)[A-Za-z0-9]*[@:]?[A-Za-z0-9]*")
_FULL, _REDUCED = "ah", "ax"
_DISTANCES = {"": 0, "p.": -1, "n.": 1, "pp.": -2, "nn.": 2}


def c_name(phone: str) -> str:
    """The phone's name if the converter can make C of it, and otherwise one with its signs in hexadecimal.

    >>> c_name("a:"), c_name("s#"), c_name("t_h")
    ('a:', 'sx23', 'tx5fh')
    """
    if _COMPILES.fullmatch(phone):
        return phone
    return re.sub(r"[^A-Za-z0-9]|^0$", lambda sign: f"x{sign[0].encode().hex()}", phone)


def unit_phones(voice: Voice) -> np.ndarray:
    """(units,): each one's phone as Flite's front end names it."""
    phones = [type_.phone for type_ in voice.types]
    names = festival_names(voice.phoneset, {*phones})
    of_units = np.array([names[phone][0] for phone in phones], object)[voice.units.type]
    of_units[_is_reduced(voice)] = _REDUCED
    return of_units


def _is_reduced(voice: Voice) -> np.ndarray:
    """(units,): whether each is ARPAbet's unstressed AH, which is a phone of its own in Flite."""
    phones, fields = [type_.phone for type_ in voice.types], [field.name for field in voice.tree.fields]
    stress = f"{IN_SYLLABLE}stress"
    if voice.phoneset.name != ARPABET.name or stress not in fields or _REDUCED.upper() in phones:
        return np.zeros(len(voice.units), bool)
    is_full = (np.array(phones) == _FULL.upper())[voice.units.type]
    return is_full & (voice.features()[stress].decoded() == "0")


def flite_features(voice: Voice) -> Table:
    """The features of every unit that Flite has too, with the values that it gives them."""
    is_reduced = _is_reduced(voice)
    columns = []
    for column in voice.features().columns:
        path, dot, last = column.field.name.rpartition(".")
        if not _is_in_flite(voice, column):
            continue
        if last == "name":
            values = column.field.values or ()
            names = festival_names(voice.phoneset, {*values})
            column = Column(replace(column.field, values=tuple(names[one][0] for one in values)), column.data)
        if path + dot in _DISTANCES and last in ("name", "ph_vlng") and is_reduced.any():
            cells = column.decoded().astype(object)
            reduced_value = _REDUCED if last == "name" else RADIO.value(_REDUCED, "vlng")
            cells[_of_neighbour(voice, is_reduced, _DISTANCES[path + dot])] = reduced_value
            column = Column.categorical(column.field.name, cells.tolist())
        columns.append(column)
    return Table(columns, len(voice.units))


def _is_in_flite(voice: Voice, column: Column) -> bool:
    last = column.field.name.rpartition(".")[2]
    if any('"' in value or "\\" in value for value in column.field.values or ()):
        return False  # the converter escapes neither
    if last.startswith("ph_"):
        has_features = voice.phoneset.in_festival or voice.phoneset.name == ARPABET.name
        return has_features and last.removeprefix("ph_") in FEATURES
    is_own = last in voice.own_features and last not in SEGMENT_FEATURES
    return not is_own and last not in _NOT_IN_FLITE


def _of_neighbour(voice: Voice, marked: np.ndarray, distance: int) -> np.ndarray:
    """(units,): whether the unit that was recorded `distance` places after each one is marked."""
    run = np.cumsum(~voice.units.follows)  # the same for units with no gap between them
    return np.roll(marked, -distance) & (np.roll(run, -distance) == run)
