"""A voice's trees and catalogue in the form that Flite's converter takes."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from voiceclust.errors import VoiceclustError
from voiceclust.formats.festival.clunits import format_leaf
from voiceclust.formats.festival.wagon_tree import format_tree
from voiceclust.formats.files import StrPath, atomic_folder, write_text
from voiceclust.speech.festival_questions import festival_names
from voiceclust.speech.phoneset.english import FEATURES
from voiceclust.trees.table import Column, Table
from voiceclust.trees.threads import serial_blas
from voiceclust.units.building.clustering import ClusterSettings, cluster_points
from voiceclust.units.export.catalogue import Catalogue
from voiceclust.units.names import identifier
from voiceclust.units.voice import Voice

MAX_UNITS = 65_534  # Flite counts units and nodes in 16 bits; leaves of 10 keep the nodes below that too
_SETTINGS = ClusterSettings(
    partition=False, min_leaf=10, balance=0, min_gain=0, candidates=20, prune=0, keep_outliers=True
)
_NOT_IN_FLITE = ("words_out", "punc", "pos")
_C_NAME = re.compile(r"[A-Za-z0-9]*[@#:]?[A-Za-z0-9]*")  # the converter spells out one of these three signs


def export_flite(voice: Voice, folder: StrPath, name: str) -> list[Path]:
    """Flite has no `in`, fewer features and no target cost, so the trees are grown again to suit it."""
    catalogue, kept, types = Catalogue(voice), voice.array("kept"), voice.array("type")
    if len(catalogue.entries) > MAX_UNITS:
        raise VoiceclustError(
            f"Flite holds at most {MAX_UNITS:,} units, and this voice has {len(catalogue.entries):,}; "
            "build it from fewer utterances, with --only"
        )
    if unfit := [type_ for type_ in catalogue.types if not _C_NAME.fullmatch(type_)]:
        raise VoiceclustError(
            f"Flite's converter makes C names of phones, and cannot of {' '.join(unfit)}; "
            "relabel them with letters and digits"
        )
    table, trees = _flite_features(voice), {}
    settings = replace(_SETTINGS, partition=True, min_leaf=20) if voice.is_partition else _SETTINGS
    for number, type_ in enumerate(catalogue.types):
        units = np.flatnonzero((types == number) & kept)
        with serial_blas():
            clusters = cluster_points(
                table.take(units), voice.array("points")[units].astype(np.float32), settings
            )
        edges = np.cumsum(clusters.lists.sizes)[:-1]
        lists = zip(
            np.split(catalogue.numbers[units[clusters.lists.listed]], edges),
            np.split(clusters.lists.costs, edges),
            strict=True,
        )
        leaves = [format_leaf(numbers.tolist(), costs.tolist()) for numbers, costs in lists]
        trees[type_] = format_tree(clusters.tree, leaves.__getitem__)
    texts = catalogue.texts(identifier(name), trees)
    with atomic_folder(folder) as partial:
        for file, text in texts.items():
            write_text(partial / file, text)
    return [Path(folder, file) for file in texts]


def _flite_features(voice: Voice) -> Table:
    phoneset, columns = voice.phoneset, []
    has_features = phoneset.in_festival or phoneset.name == "arpabet"
    for column in voice.features().columns:
        field, last = column.field, column.field.name.rpartition(".")[2]
        if last in _NOT_IN_FLITE or (last.startswith("ph_") and not (has_features and last[3:] in FEATURES)):
            continue
        if last == "name":
            names = festival_names(phoneset, {*(field.values or ())})
            field = replace(field, values=tuple(names[value][0] for value in field.values or ()))
        if not any(sign in value for value in field.values or () for sign in '"\\'):  # it escapes neither
            columns.append(Column(field, column.data))
    return Table(columns, len(voice.array("type")))
