"""The distances between a corpus's units, as files for any wagon."""

from pathlib import Path
from typing import Unpack

import numpy as np

from voiceclust.corpus.corpus import Corpus
from voiceclust.corpus.options import CorpusOptions
from voiceclust.corpus.own_frames import GivenFrames
from voiceclust.corpus.reading import as_corpus
from voiceclust.errors import VoiceclustError
from voiceclust.formats.festival.est_matrix import write_matrix
from voiceclust.formats.files import StrPath, atomic_folder, check_writable, write_text
from voiceclust.formats.protection import FileKind
from voiceclust.formats.tables.delimited import format_delimited
from voiceclust.formats.tables.wagon_table import write_wagon_table
from voiceclust.signal.distances import EMBEDDING, DistanceChoice, choose_distance
from voiceclust.speech.context import varying
from voiceclust.trees.table import Column, Table
from voiceclust.units.building.cut_corpus import CutCorpus
from voiceclust.units.building.space import Space
from voiceclust.units.inventory import file_stem

MAX_MATRIX_UNITS = 30_000  # 3.6 GB
_INDEX = "units.tsv"
_DISTANCES_FILE = FileKind("distances", "an output of `distances`")


def distances(
    corpus: Corpus | StrPath,
    output: StrPath,
    *,
    unit: str = "phone",
    distance: DistanceChoice = EMBEDDING,
    frames: GivenFrames | None = None,
    **corpus_options: Unpack[CorpusOptions],
) -> dict[str, Path]:
    """Write STEM.disttab, STEM.feats and STEM.desc for each unit type, and units.tsv.

    Args:
        corpus: A folder, or what `read_corpus` gave.
        output: The folder for the files.
        unit, distance, frames: As for `build`.
        corpus_options: Those of `read_corpus`, such as `only`, `language` and `workers`.

    Returns:
        The STEM of each unit type, by the type's name.

    Example:
        >>> voiceclust.distances("data/demo", "matrices", only=["demo_001"], workers=1)["pau"].name
        'pau'
    """
    compare, folder = choose_distance(distance), Path(output).absolute()
    check_writable(folder / _INDEX, _DISTANCES_FILE)
    corpus, executor = as_corpus(corpus, corpus_options)
    cut = CutCorpus.of(corpus, unit, executor)
    inventory = cut.inventory
    members = inventory.by_type()
    for type_, units in zip(inventory.types, members, strict=True):
        if len(units) > MAX_MATRIX_UNITS:
            raise VoiceclustError(
                f"{type_.name!r} has {len(units):,} units; the limit for a matrix is {MAX_MATRIX_UNITS:,}. "
                "Choose fewer utterances with --only, or use `voiceclust build`, which needs no matrix"
            )
    stems = {type_.name: file_stem(type_.name) for type_ in inventory.types}
    own_frames = cut.own_frames(frames)
    with (
        atomic_folder(folder, _DISTANCES_FILE) as partial,
        cut.measured(compare, own_frames, executor) as store,
    ):
        tasks = (
            (partial / stem, cut.table.take(members[number]), Space(store.of_type(number), compare))
            for number, stem in enumerate(stems.values())
        )
        list(executor.map(_write_type, tasks, label="matrices", total=len(stems)))
        write_text(partial / _INDEX, _index(cut, stems))
    return {type_: folder / stem for type_, stem in stems.items()}


def _index(cut: CutCorpus, stems: dict[str, str]) -> str:
    inventory, utterances = cut.inventory, cut.corpus.utterances
    rows = []
    for (type_, stem), units in zip(stems.items(), inventory.by_type(), strict=True):
        for row, unit in enumerate(units.tolist()):
            times = f"{inventory.start[unit]:.6f}", f"{inventory.end[unit]:.6f}"
            rows.append((type_, stem, row, utterances[inventory.utterance[unit]].name, *times))
    return format_delimited(["type", "file", "row", "utterance", "start", "end"], rows, "\t")


def _write_type(task: tuple[Path, Table, Space]) -> None:
    stem, table, space = task
    write_matrix(f"{stem}.disttab", space.matrix)
    table = Table([Column.numeric("occurid", np.arange(len(table))), *varying(table).columns])
    write_wagon_table(table, f"{stem}.desc", f"{stem}.feats", kinds={"occurid": "cluster"})
