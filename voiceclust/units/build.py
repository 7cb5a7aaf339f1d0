"""From a corpus to a voice."""

from collections.abc import Iterable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np

from voiceclust.corpus.learned_classes import with_learned_classes
from voiceclust.corpus.own_frames import FrameFile, find_frame_files
from voiceclust.corpus.reading import Corpus, as_corpus
from voiceclust.errors import VoiceclustError
from voiceclust.executor import Executor
from voiceclust.formats.files import StrPath, check_writable
from voiceclust.signal.distances import EMBEDDING, Distance, choose_distance
from voiceclust.speech.context import Context, standard_features, varying
from voiceclust.trees.table import Table
from voiceclust.trees.tree import Tree
from voiceclust.units.clustering import Clusters, Settings, cluster
from voiceclust.units.inventory import Inventory, cut_units
from voiceclust.units.measuring import measure_units
from voiceclust.units.own_matrices import find_matrix_files
from voiceclust.units.recordings import Recordings
from voiceclust.units.space import Space
from voiceclust.units.store import Store
from voiceclust.units.voice import Voice

_UNITS_A_TASK = 1500  # small types travel together
_UNITS_A_TREE = 200  # what a tree costs however few its units
MIN_LEAF, PARTITION_MIN_LEAF, CANDIDATES = 3, 20, 80


@dataclass(frozen=True, eq=False)
class Material:
    """A corpus cut into units, with each unit's features."""

    corpus: Corpus
    lengths: list[tuple[float, int]]
    inventory: Inventory
    table: Table

    @classmethod
    def of(cls, corpus: Corpus, unit: str, executor: Executor) -> "Material":
        lengths = corpus.require_audio()
        corpus = with_learned_classes(corpus, executor=executor)
        inventory = cut_units(corpus.utterances, unit)
        if not len(inventory):
            wanted = "two neighbouring phones" if unit == "diphone" else "phones"
            raise VoiceclustError(f"has no {wanted} that are aligned and not empty", corpus.folder)
        table = Context(corpus.utterances, corpus.phoneset).table(standard_features(corpus.phoneset))
        return cls(corpus, lengths, inventory, varying(table.take(inventory.segment)))

    @property
    def audio(self) -> list[Path]:
        return [self.corpus.audio[utterance.name] for utterance in self.corpus.utterances]

    def frame_files(self, folder: StrPath | None) -> list[FrameFile]:
        names = [utterance.name for utterance in self.corpus.utterances]
        return [] if folder is None else find_frame_files(Path(folder), names)

    def measured(
        self, distance: Distance | None, frames: list[FrameFile] | None, executor: Executor
    ) -> AbstractContextManager[Store]:
        return measure_units(self.inventory, self.audio, frames, distance, executor)


def build(
    corpus: Corpus | StrPath,
    output: StrPath | None = None,
    *,
    only: StrPath | Iterable[str] | None = None,
    unit: str = "phone",
    distance: str | Distance = EMBEDDING,
    frames: StrPath | None = None,
    matrices: StrPath | None = None,
    partition: bool = False,
    min_leaf: int | None = None,
    balance: float = 0,
    min_gain: float = 0,
    candidates: int = CANDIDATES,
    prune: float = 0,
    keep_outliers: bool = False,
    executor: Executor | None = None,
) -> Voice:
    """Grow one tree for each unit type, and save the voice if `output` is given.

    Each leaf lists the `candidates` units nearest its predicted acoustics or, with `partition`, its own
    members. `unit` is phone, half, third or diphone. `distance` is embedding, black-taylor or dtw; `frames`
    is a folder of the user's own frame features, and `matrices` one of distance matrices. `prune` is the
    share of units to leave out.
    """
    if not 0 <= prune < 1:
        raise VoiceclustError(f"the share to prune must be at least 0 and below 1, not {prune:g}")
    if candidates < 1 or (min_leaf is not None and min_leaf < 1) or not (balance >= 0 and min_gain >= 0):
        raise VoiceclustError(
            "candidates and the leaf size must be above 0, and balance and gain not below it"
        )
    if matrices is not None and (frames is not None or distance != EMBEDDING):
        raise VoiceclustError("matrices take the place of a distance and of frames; give only one")
    executor, compare = executor or Executor(), choose_distance(distance)
    min_leaf = min_leaf or round((PARTITION_MIN_LEAF if partition else MIN_LEAF) / (1 - prune))
    settings = Settings(partition, min_leaf, balance, min_gain, candidates, prune, keep_outliers)
    material = Material.of(as_corpus(corpus, only, executor), unit, executor)
    frame_files = material.frame_files(frames)
    matrix_files = [] if matrices is None else find_matrix_files(Path(matrices), material.inventory, executor)
    if output is not None:
        check_writable(output, [*material.corpus.files, *(file.path for file in frame_files), *matrix_files])

    with material.measured(compare, frame_files, executor) as store:
        clusters = _cluster_types(material, store, compare, matrix_files, settings, executor)
    voice = _assemble(material, unit, partition, clusters, store.take_joins())
    cached = len(material.lengths) - store.analysed
    voice.history = (
        f"{material.corpus.summary()}\n{store.analysed:,} recordings analysed, {cached:,} from the cache"
    )
    if output is not None:
        voice.save(output)
    return voice


def _cluster_types(
    material: Material,
    store: Store,
    distance: Distance | None,
    matrix_files: list[Path],
    settings: Settings,
    executor: Executor,
) -> list[Clusters]:
    """Each type's clusters. Its measures are fetched only when a worker is nearly free."""
    members = material.inventory.by_type()

    def task(type_: int) -> tuple[Table, Space, Settings]:
        space = Space(store.of_type(type_), distance, matrix_files[type_] if matrix_files else None)
        return material.table.take(members[type_]), space, settings

    groups = _largest_first(members)
    tasks = (list(map(task, group)) for group in groups)
    results = executor.map(_cluster_all, tasks, label="trees", total=len(groups))
    by_type = dict(zip(chain.from_iterable(groups), chain.from_iterable(results), strict=True))
    return [by_type[type_] for type_ in range(len(members))]


def _cluster_all(tasks: list[tuple[Table, Space, Settings]]) -> list[Clusters]:
    return [cluster(*task) for task in tasks]


def _largest_first(members: list[np.ndarray]) -> list[list[int]]:
    """Types in groups that are each worth a task. The slowest start first, so that workers end together."""
    groups: list[list[int]] = []
    size = _UNITS_A_TASK
    for type_ in sorted(range(len(members)), key=lambda type_: -len(members[type_])):
        if size >= _UNITS_A_TASK:
            groups.append([])
            size = 0
        groups[-1].append(type_)
        size += len(members[type_]) + _UNITS_A_TREE
    return groups


def _assemble(
    material: Material, unit: str, is_partition: bool, clusters: list[Clusters], joins: np.ndarray
) -> Voice:
    """Clusters number their nodes and units within a type; a voice numbers them throughout."""
    inventory, members = material.inventory, material.inventory.by_type()
    tree, roots = Tree.join([one.tree for one in clusters])
    places = np.argsort(np.concatenate(members))

    def as_recorded(by_type: Iterable[np.ndarray]) -> np.ndarray:
        return np.concatenate(list(by_type))[places]

    leaves = (one.leaf + root for one, root in zip(clusters, roots, strict=True))
    listed = (units.astype(np.int32)[one.listed] for one, units in zip(clusters, members, strict=True))
    columns = [column.data for column in material.table.columns]
    arrays = {
        "roots": roots,
        "type": inventory.type,
        "utterance": inventory.utterance,
        "start": inventory.start,
        "end": inventory.end,
        "leaf": as_recorded(leaves).astype(np.int32),
        "kept": as_recorded(one.kept for one in clusters),
        "points": as_recorded(one.points for one in clusters),
        "joins": joins,
        "features": np.stack(columns) if columns else np.zeros((0, len(inventory)), np.int8),
        "list_edges": np.append(0, np.cumsum(np.concatenate([one.list_sizes for one in clusters]))),
        "listed": np.concatenate(list(listed)),
        "costs": np.concatenate([one.costs for one in clusters]).astype(np.float32, copy=False),
    }
    phoneset, recordings = material.corpus.phoneset, Recordings.of(material.corpus, material.lengths)
    return Voice(phoneset, unit, is_partition, inventory.types, recordings, tree, arrays.__getitem__)
