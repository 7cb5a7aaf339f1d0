"""From a corpus to a voice."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from voiceclust.errors import VoiceclustError
from voiceclust.executor import Executor
from voiceclust.formats.files import StrPath, check_writable
from voiceclust.speech.context import Context, standard_features, varying
from voiceclust.speech.corpus import Corpus, as_corpus
from voiceclust.speech.distances import EMBEDDING, Distance, choose_distance
from voiceclust.speech.learned_classes import with_learned_classes
from voiceclust.speech.own_frames import find_frame_files
from voiceclust.trees.table import Table
from voiceclust.trees.tree import Tree
from voiceclust.units.clustering import Clusters, Settings, cluster
from voiceclust.units.inventory import Inventory, cut_units
from voiceclust.units.measuring import Store, measure_units
from voiceclust.units.names import file_stem
from voiceclust.units.recordings import Recordings
from voiceclust.units.space import Space
from voiceclust.units.voice import Voice

_UNITS_A_TASK = 1500  # small types travel together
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
            raise VoiceclustError("has no usable units: every phone is unaligned or empty", corpus.folder)
        table = Context(corpus.utterances, corpus.phoneset).table(standard_features(corpus.phoneset))
        return cls(corpus, lengths, inventory, varying(table.take(inventory.segment)))

    @property
    def audio(self) -> list[Path]:
        return [self.corpus.audio[utterance.name] for utterance in self.corpus.utterances]

    @contextmanager
    def measured(
        self, distance: Distance | None, frames: StrPath | None, executor: Executor
    ) -> Iterator[Store]:
        names = [utterance.name for utterance in self.corpus.utterances]
        own = None if frames is None else find_frame_files(Path(frames), names)
        with measure_units(self.inventory, self.audio, own, distance, executor) as store:
            yield store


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
    if output is not None:
        check_writable(output)
    executor, compare = executor or Executor(), choose_distance(distance)
    least = min_leaf or round((PARTITION_MIN_LEAF if partition else MIN_LEAF) / (1 - prune))
    settings = Settings(partition, least, balance, min_gain, candidates, prune, keep_outliers)
    material = Material.of(as_corpus(corpus, only, executor), unit, executor)
    inventory = material.inventory
    files = [
        None if matrices is None else _matrix_file(Path(matrices), type_.name) for type_ in inventory.types
    ]
    members = inventory.by_type()
    groups = _largest_first(members)
    with material.measured(compare, frames, executor) as store:
        tasks = (
            [
                (material.table.take(members[t]), Space(store.of_type(t), compare, files[t]), settings)
                for t in group
            ]
            for group in groups
        )
        results = executor.map(_cluster_all, tasks, label="trees", total=len(groups))
        done = {
            t: clusters
            for group, result in zip(groups, results, strict=True)
            for t, clusters in zip(group, result, strict=True)
        }
        voice = _assemble(
            material, unit, settings, [done.pop(t) for t in range(len(members))], members, store
        )
    if output is not None:
        voice.save(output)
    return voice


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
        size += len(members[type_]) + 200  # a tree costs something however few its units
    return groups


def _matrix_file(folder: Path, type_name: str) -> Path:
    paths = [(folder / f"{file_stem(type_name)}{suffix}").absolute() for suffix in (".npy", ".disttab")]
    found = [path for path in paths if path.is_file()]
    if len(found) != 1:
        raise VoiceclustError(
            f"needs one of {paths[0].name} and {paths[1].name}, for the units of {type_name!r}", folder
        )
    return found[0]


def _assemble(
    material: Material,
    unit: str,
    settings: Settings,
    clusters: list[Clusters],
    members: list[np.ndarray],
    store: Store,
) -> Voice:
    corpus, inventory = material.corpus, material.inventory
    tree, roots = Tree.join([one.tree for one in clusters])
    places = np.argsort(np.concatenate(members))
    columns = [column.data for column in material.table.columns]
    arrays = {
        "roots": roots,
        "type": inventory.type,
        "utterance": inventory.utterance,
        "start": inventory.start,
        "end": inventory.end,
        "leaf": np.concatenate([one.leaf + root for one, root in zip(clusters, roots, strict=True)])[
            places
        ].astype(np.int32),
        "kept": np.concatenate([one.kept for one in clusters])[places],
        "points": np.concatenate([one.points for one in clusters])[places],
        "joins": store.joins,
        "features": np.stack(columns) if columns else np.zeros((0, len(inventory)), np.int8),
        "list_edges": np.append(0, np.cumsum(np.concatenate([one.list_sizes for one in clusters]))),
        "listed": np.concatenate(
            [units.astype(np.int32)[one.listed] for one, units in zip(clusters, members, strict=True)]
        ),
        "costs": np.concatenate([one.costs for one in clusters]).astype(np.float32, copy=False),
    }
    voice = Voice(
        corpus.phoneset,
        unit,
        settings.partition,
        inventory.types,
        Recordings.of(corpus, material.lengths),
        tree,
        arrays.__getitem__,
    )
    cached = len(corpus.utterances) - store.analysed
    voice.history = f"{corpus.summary()}\n{store.analysed:,} recordings analysed, {cached:,} from the cache"
    return voice
