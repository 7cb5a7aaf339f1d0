"""A corpus's features and distances as files for any wagon."""

import os
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from voiceclust.corpus.learned_classes import with_learned_classes
from voiceclust.corpus.reading import Corpus, as_corpus
from voiceclust.errors import VoiceclustError
from voiceclust.executor import Executor
from voiceclust.formats.festival.est_matrix import write_matrix
from voiceclust.formats.files import StrPath, atomic_folder, check_writable, write_text
from voiceclust.formats.tables.wagon_table import write_wagon_table
from voiceclust.signal.distances import EMBEDDING, Distance, choose_distance
from voiceclust.speech.context import Context, standard_features, varying
from voiceclust.trees.table import Column, Table
from voiceclust.units.build import Material
from voiceclust.units.names import file_stem
from voiceclust.units.space import Space

MAX_MATRIX_UNITS = 30_000  # 3.6 GB
_INDEX = "units.tsv"


def features(
    corpus: Corpus | StrPath,
    output: StrPath | None = None,
    *,
    only: StrPath | Iterable[str] | None = None,
    names: Iterable[str] | None = None,
    executor: Executor | None = None,
) -> Table:
    """One row for each usable phone: `segment_duration`, then the features `names` or all that vary.

    With `output`, the table is also written to OUTPUT.data and OUTPUT.desc.
    """
    corpus = as_corpus(corpus, only, executor)
    if output is not None:
        if f"{output}".endswith(("/", os.sep)) or not Path(output).name:
            raise VoiceclustError("is a folder; give the start of the two files' names", output)
        for suffix in (".desc", ".data"):
            check_writable(f"{output}{suffix}", corpus.files)
    corpus = with_learned_classes(corpus, executor=executor)
    context, utterances = Context(corpus.utterances, corpus.phoneset), corpus.utterances
    usable = np.flatnonzero(np.concatenate([one.usable for one in utterances]))
    if not len(usable):
        raise VoiceclustError("has no usable phones: every one is unaligned or empty", corpus.folder)
    seconds = np.concatenate([(one.phones.ends - one.phones.starts) * one.timed for one in utterances])
    table = context.table(standard_features(corpus.phoneset) if names is None else dict.fromkeys(names)).take(
        usable
    )
    durations = Column.numeric("segment_duration", seconds[usable].round(6).astype(np.float32))
    table = Table([durations, *(varying(table) if names is None else table).columns])
    if output is not None:
        write_wagon_table(table, f"{output}.desc", f"{output}.data")
    return table


def distances(
    corpus: Corpus | StrPath,
    output: StrPath,
    *,
    only: StrPath | Iterable[str] | None = None,
    unit: str = "phone",
    distance: str | Distance = EMBEDDING,
    frames: StrPath | None = None,
    executor: Executor | None = None,
) -> dict[str, Path]:
    """Write STEM.disttab, STEM.feats and STEM.desc for each unit type, and units.tsv. Returns each type's stem."""
    executor, compare, folder = executor or Executor(), choose_distance(distance), Path(output).absolute()
    corpus = as_corpus(corpus, only, executor)
    check_writable(folder / _INDEX, corpus.files)
    material = Material.of(corpus, unit, executor)
    inventory = material.inventory
    members = inventory.by_type()
    for type_, units in zip(inventory.types, members, strict=True):
        if len(units) > MAX_MATRIX_UNITS:
            raise VoiceclustError(
                f"{type_.name!r} has {len(units):,} units; the limit for a matrix is {MAX_MATRIX_UNITS:,}. "
                "Choose fewer utterances with --only, or use `voiceclust build`, which needs no matrix"
            )
    stems = {type_.name: file_stem(type_.name) for type_ in inventory.types}
    frame_files = material.frame_files(frames)
    with atomic_folder(folder) as partial, material.measured(compare, frame_files, executor) as store:
        tasks = (
            (partial / stem, material.table.take(members[number]), Space(store.of_type(number), compare))
            for number, stem in enumerate(stems.values())
        )
        list(executor.map(_write_type, tasks, label="matrices", total=len(stems)))
        write_text(partial / _INDEX, _index(material, stems))
    return {type_: folder / stem for type_, stem in stems.items()}


def _index(material: Material, stems: dict[str, str]) -> str:
    inventory, utterances = material.inventory, material.corpus.utterances
    lines = ["type\tfile\trow\tutterance\tstart\tend\n"]
    for (type_, stem), units in zip(stems.items(), inventory.by_type(), strict=True):
        for row, unit in enumerate(units.tolist()):
            name, start, end = (
                utterances[inventory.utterance[unit]].name,
                inventory.start[unit],
                inventory.end[unit],
            )
            lines.append(f"{type_}\t{stem}\t{row}\t{name}\t{start:.6f}\t{end:.6f}\n")
    return "".join(lines)


def _write_type(task: tuple[Path, Table, Space]) -> None:
    stem, table, space = task
    write_matrix(f"{stem}.disttab", space.matrix)
    table = Table([Column.numeric("occurid", np.arange(len(table))), *varying(table).columns])
    write_wagon_table(table, f"{stem}.desc", f"{stem}.feats", kinds={"occurid": "cluster"})
