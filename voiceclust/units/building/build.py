"""From a corpus to a voice."""

from itertools import chain
from pathlib import Path
from typing import NamedTuple, Unpack

import numpy as np

from voiceclust.corpus.corpus import Corpus
from voiceclust.corpus.options import CorpusOptions
from voiceclust.corpus.own_frames import GivenFrames
from voiceclust.corpus.reading import as_corpus
from voiceclust.errors import VoiceclustError, counted
from voiceclust.executor import Executor
from voiceclust.formats.files import StrPath, check_writable
from voiceclust.formats.model_file import model_kind
from voiceclust.signal.distances import EMBEDDING, Distance, choose_distance
from voiceclust.trees.table import Table
from voiceclust.units.arrays import Units, read_only
from voiceclust.units.building.bans import without_banned
from voiceclust.units.building.clustering import (
    ClusterSettings,
    TypeClusters,
    cluster_types,
    joined_clusters,
)
from voiceclust.units.building.halves import half_axes
from voiceclust.units.building.material import Material
from voiceclust.units.building.own_matrices import find_matrix_files
from voiceclust.units.building.space import Space
from voiceclust.units.building.store import Cuts, Store
from voiceclust.units.recordings import Recordings
from voiceclust.units.room_tone import find_room_tone
from voiceclust.units.scales import Scales
from voiceclust.units.voice import KIND, Voice, pause_types

_UNITS_A_TASK = 2500  # small types travel together
_UNITS_A_TREE = 15  # what a tree costs however few its units
MIN_LEAF, PARTITION_MIN_LEAF, CANDIDATES = 3, 20, 80


def build(
    corpus: Corpus | StrPath,
    output: StrPath | None = None,
    *,
    ban: StrPath | None = None,
    unit: str = "phone",
    distance: str | Distance = EMBEDDING,
    frames: GivenFrames | None = None,
    matrices: StrPath | None = None,
    partition: bool = False,
    min_leaf: int | None = None,
    balance: float = 0,
    min_gain: float = 0,
    candidates: int = CANDIDATES,
    prune: float = 0,
    keep_outliers: bool = False,
    **corpus_options: Unpack[CorpusOptions],
) -> Voice:
    """Build a voice: one tree for each unit type, whose leaves list candidate units.

    Args:
        corpus: a folder of recordings with labels or transcripts, or what `read_corpus` gave.
        output: where to save the voice, if anywhere.
        ban: a file of units to leave out, by recording and time. The corpus's banned-units.tsv is read anyway.
        unit: "phone", which `speak` also joins in the middle; "half", "third" or "diphone".
        distance: between units: "embedding", "black-taylor", "dtw", a plug-in's name, or your own.
        frames: your own frame features, as a folder or as arrays by utterance name, to compare in place of the cepstra.
        matrices: a folder of your own distance matrices, one for each unit type.
        partition: let each leaf list only its own units, as wagon's do.
        min_leaf: the fewest units on either side of a question: by default 3, or 20 in a partition.
        balance: if not 0, each side also gets at least 1/balance of its node.
        min_gain: the least fall in impurity that earns a question.
        candidates: how many units a leaf lists.
        prune: the share of each type's units to leave out, the least useful first.
        keep_outliers: keep units that are far from what their context predicts.
        corpus_options: those of `read_corpus`, such as `only`, `language` and `workers`.
    """
    if not 0 <= prune < 1:
        raise VoiceclustError(f"the share to prune must be at least 0 and below 1, not {prune:g}")
    if candidates < 1 or (min_leaf is not None and min_leaf < 1) or not (balance >= 0 and min_gain >= 0):
        raise VoiceclustError(
            "candidates and the leaf size must be above 0, and balance and gain not below it"
        )
    if matrices is not None and (frames is not None or distance != EMBEDDING):
        raise VoiceclustError("matrices take the place of a distance and of frames; give only one")
    compare = choose_distance(distance)
    min_leaf = min_leaf or round((PARTITION_MIN_LEAF if partition else MIN_LEAF) / (1 - prune))
    settings = ClusterSettings(partition, min_leaf, balance, min_gain, candidates, prune, keep_outliers)
    if output is not None:
        check_writable(output, model_kind(KIND))
    corpus, executor = as_corpus(corpus, corpus_options)
    corpus, bans = without_banned(corpus, ban)
    material = Material.of(corpus, unit, executor)
    own_frames = material.own_frames(frames)
    matrix_files = [] if matrices is None else find_matrix_files(Path(matrices), material.inventory, executor)

    with material.measured(compare, own_frames, executor) as store:
        grown = _grow_types(material, store, compare, matrix_files, settings, executor)
    voice = _assemble(material, unit, partition, grown, store.take_cuts())
    voice.history = material.corpus.summary()
    if len(rates := {rate for _, rate in material.lengths}) > 1:
        voice.history += (
            f"\nrecorded at {min(rates):,} to {max(rates):,} Hz; it speaks at {voice.recordings.rate:,} Hz"
        )
    voice.bans, used = bans, set(voice.recordings.names)
    if banned := sum(ban.recording in used for ban in bans):
        voice.history += f"\n{counted(banned, 'phone')} banned, and so among the ignored"
    if output is not None:
        voice.save(output)
    return voice


class _Task(NamedTuple):
    """Some types, whose trees are grown together."""

    table: Table
    spaces: list[Space]
    settings: ClusterSettings
    has_halves: bool


class _Grown(NamedTuple):
    clusters: TypeClusters
    half_axes: np.ndarray | None


def _grow_types(
    material: Material,
    store: Store,
    distance: Distance | None,
    matrix_files: list[Path],
    settings: ClusterSettings,
    executor: Executor,
) -> list[_Grown]:
    """Each type's tree. Its measures are fetched only when a worker is nearly free."""
    members, has_halves = material.inventory.by_type(), material.inventory.has_whole_phones

    def task(group: list[int]) -> _Task:
        files = [matrix_files[type_] if matrix_files else None for type_ in group]
        spaces = [
            Space(store.of_type(type_), distance, file) for type_, file in zip(group, files, strict=True)
        ]
        table = material.table.take(np.concatenate([members[type_] for type_ in group]))
        return _Task(table, spaces, settings, has_halves)

    may_need_matrix = settings.partition and (distance is not None or bool(matrix_files))
    groups = _largest_first(members, 0 if may_need_matrix else _UNITS_A_TASK)
    results = executor.map(_grow, map(task, groups), label="trees", total=len(groups))
    by_type = dict(zip(chain.from_iterable(groups), chain.from_iterable(results), strict=True))
    return [by_type[type_] for type_ in range(len(members))]


def _grow(task: _Task) -> list[_Grown]:
    first = task.spaces[0]  # a type with a matrix comes alone
    matrix = first.matrix if task.settings.partition and first.has_matrix else None
    points = [space.points() for space in task.spaces]
    clusters = cluster_types(task.table, points, task.settings, matrix)
    return [
        _Grown(one, half_axes(own, space.measures.embedding) if task.has_halves else None)
        for one, own, space in zip(clusters, points, task.spaces, strict=True)
    ]


def _largest_first(members: list[np.ndarray], enough: int) -> list[list[int]]:
    """Types in groups of `enough` units. The slowest start first, so that workers end together."""
    groups: list[list[int]] = []
    size = enough
    for type_ in sorted(range(len(members)), key=lambda type_: -len(members[type_])):
        if size >= enough:
            groups.append([])
            size = 0
        groups[-1].append(type_)
        size += len(members[type_]) + _UNITS_A_TREE
    return groups


def _assemble(material: Material, unit: str, is_partition: bool, grown: list[_Grown], cuts: Cuts) -> Voice:
    inventory, columns = material.inventory, [column.data for column in material.table.columns]
    tree, arrays = joined_clusters([one.clusters for one in grown], inventory.by_type())
    arrays |= {
        "type": inventory.type,
        "utterance": inventory.utterance,
        "start": inventory.start,
        "end": inventory.end,
        "joins": cuts.frames,
        "voiced": cuts.is_voiced,
        "features": np.stack(columns) if columns else np.zeros((0, len(inventory)), np.int8),
    }
    if inventory.has_whole_phones:
        arrays["half_axes"] = np.array([one.half_axes for one in grown])
    corpus, front_end_header = material.corpus, None
    if corpus.front_end is not None:
        front_end_header, text_arrays = corpus.front_end.saved()
        arrays |= text_arrays
    units, is_pause = Units(arrays), pause_types(inventory.types, corpus.phoneset)
    recordings = Recordings.of(corpus, material.lengths, corpus.survey()).limited_to(units)
    arrays["room_tone"] = find_room_tone(units, is_pause, recordings)
    own = {name for utterance in corpus.utterances for name in utterance.own}
    return Voice(
        phoneset=corpus.phoneset,
        unit=unit,
        is_partition=is_partition,
        types=inventory.types,
        recordings=recordings,
        tree=tree,
        arrays={name: read_only(array) for name, array in arrays.items()},
        scales=Scales.of(units, tree, is_pause),
        own_features=sorted(own),
        front_end_header=front_end_header,
    )
